import pytest

from emdb.media.words.cues import parse_cues
from emdb.schemas.footage import Cue
from emdb.text.transcripts import format_transcript


def vtt(*texts):
    return "WEBVTT\n" + "".join(
        f"\n00:{n:02}.000 --> 00:{n + 1:02}.000\n{text}\n" for n, text in enumerate(texts)
    )


def said(*texts):
    return [(cue.speaker, cue.text) for cue in parse_cues(vtt(*texts))]


def test_voice_tags_name_the_speaker():
    assert said(
        "<v Quill, Marta>Yes.</v>", "<v.loud R&amp;D  Room>Yes.", "Both: no.", "<v Al>Al: <i>so</i>"
    ) == [
        ("Quill, Marta", "Yes."),
        ("R&D Room", "Yes."),
        (None, "Both: no."),
        ("Al", "so"),
    ]


@pytest.mark.parametrize("text", ["<v Ann>Ready?</v>\n<v Bo>Always</v>", "- Ann: Ready?\n- Bo: Always"])
def test_a_cue_with_two_speakers_is_shared_out(text):
    assert parse_cues(vtt(text)) == [Cue(0, 0.5, "Ready?", "Ann"), Cue(0.5, 1, "Always", "Bo")]


@pytest.mark.parametrize(
    "name",
    [
        "Dr. Ana de la Cruz",
        "Zoë O'Neil (she/her)",
        "iPhone (2)",
        "ana.cruz",
        "+1 555 0100",
        "田中",
        "SPEAKER_01",
    ],
)
def test_a_name_before_a_colon_is_the_speaker(name):
    assert said("Ida: The plan: paint at 10:30.", f"{name}: Fine.", "Ida: Good.", "Ida: Next.") == [
        ("Ida", "The plan: paint at 10:30."),
        (name, "Fine."),
        ("Ida", "Good."),
        ("Ida", "Next."),
    ]


def test_a_name_at_the_start_of_each_turn_holds_until_the_next():
    lines = said("Ida: a", "b", "and so to sum up: c", "Bo: d", "e", "Ida: f", "g", "h", "Bo:\ni", "j")
    assert "".join(speaker[0] for speaker, _ in lines) == "IIIBBIIIBB"


@pytest.mark.parametrize(
    "texts",
    [
        ["Warning: hot"],
        ["Step 1: peel", "Step 2: chop", "Note: mind your fingers"],
        ["Here is the thing: it works.", "The reason is simple: luck."],
        ["Star Wars: A New Hope came first.", "It ran for years.", "See https://example.org at 10:30."],
    ],
)
def test_other_colons_stay_in_the_words(texts):
    assert said(*texts) == [(None, text) for text in texts]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_exported_subtitles_read_back_with_their_speakers(format):
    cues = [
        Cue(0, 1, "Hello.", "Ida Fenwick"),
        Cue(1, 2, "Hi: there.", "Speaker 2"),
        Cue(2, 3, "So.", "Ida Fenwick"),
    ]
    assert parse_cues(format_transcript(cues, format)) == cues


def test_a_name_cannot_pass_for_markup():
    cues = [Cue(0, 1, "Hello.", "a><b>x</b> --> y")]
    assert parse_cues(format_transcript(cues, "vtt")) == cues
    assert "<b>" not in format_transcript(cues, "srt")

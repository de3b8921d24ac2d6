from types import SimpleNamespace

import numpy as np
import pytest

from emdb.errors import InputError, MediaError, ModelError
from emdb.ingest.stages.speech import SpeechChunk, SpeechOptions, read_speech, spoken_chunks, subtitle_chunks
from emdb.models.roles import Transcript
from emdb.schemas.footage import Cue
from tests.fakes import FakeModels, FakeTranscriber
from tests.ingest.helpers import write_subtitles
from tests.media.tracks import sound_tracks

RATE = 16_000


class Words:
    """Hears each unbroken run of sound as a word, which is its loudness in tenths."""

    def __init__(self, lost=()):
        self.lost = lost

    def knows(self, language):
        return language != "zu"

    def speech_s(self, tracks):
        return sum(cue.end_s - cue.start_s for cue in self.words(tracks))

    def transcribe(self, tracks, language=None, terms=()):
        yield 0.5
        yield Transcript(self.words(tracks), self.lost)

    def words(self, tracks):
        return [
            Cue(first / RATE, stop / RATE, str(round(10 * np.median(track[first:stop]))))
            for track in tracks
            for first, stop in np.flatnonzero(np.diff(track[:, 0] > 0.05, prepend=0, append=0)).reshape(-1, 2)
        ]


def talk(duration_s):
    """Words of 1.4 s every 1.7 s, so that one lies across each chunk's end."""
    return (np.arange(duration_s * RATE) % (17 * RATE // 10) < 14 * RATE // 10).astype(np.float32)[:, None]


def chunks(tracks, start_s):
    return [event for event in spoken_chunks(tracks, start_s, Words()) if isinstance(event, tuple)]


def listen(path, duration_s=20, transcriber=None, **speech_options):
    """The words, where they came from, and the warnings."""
    models = FakeModels()
    models = SimpleNamespace(
        transcriber=transcriber or Words(),
        text_embedder=models.text_embedder,
        speaker_embedder=models.speaker_embedder,
        chosen=lambda _: "small-ears",
    )
    video = SimpleNamespace(path=path, duration_s=duration_s)
    heard = [
        event
        for event in read_speech(video, 0.0, models, SpeechOptions(**speech_options))
        if isinstance(event, SpeechChunk)
    ]
    words = [(row["text"], row["origin"]) for event in heard for row in event.rows or ()]
    return words, [event.warning.message for event in heard if event.warning]


@pytest.mark.parametrize("duration_s", [17, 119, 136, 255, 122 + 14 * 17])
def test_no_word_is_cut_lost_or_doubled(duration_s):
    sound = talk(duration_s)
    heard = [cue for _, said in chunks([np.array_split(sound, 7)], 0.0) for cue in said.cues]
    assert np.allclose(
        [(cue.start_s, cue.end_s) for cue in heard],
        [(cue.start_s, cue.end_s) for cue in Words().words([sound])],
    )


@pytest.mark.parametrize("duration_s", [123, 300])
def test_resuming_hears_the_same_though_a_track_has_ended(duration_s):
    sound = talk(duration_s)
    whole = chunks([[talk(17)], [sound]], 0.0)
    assert chunks([[], np.array_split(sound[120 * RATE :], 3)], 120.0) == whole[1:]


def test_the_time_reached_moves_within_a_chunk():
    assert [event for event in spoken_chunks([[talk(17)]], 0.0, Words()) if isinstance(event, float)] == [8.5]


def test_subtitles_go_to_the_chunk_they_start_in_and_empty_chunks_cost_nothing():
    early, across, late = Cue(1, 2, "a"), Cue(119, 123, "b"), Cue(360_000, 360_001, "c")
    first, last = (0, Transcript([early, across])), (360_000, Transcript([late]))
    assert subtitle_chunks([early, across, late], 0) == [first, last]
    assert subtitle_chunks([early, across, late], 120) == [last]


@pytest.mark.parametrize(
    ("tracks", "speech_options", "expected"),
    [
        ([(0.0, {}), (0.2, {})], {}, "2"),
        ([(0.1, {}), (0.2, {})], {}, "12"),
        ([(0.1, {}), (0.2, {})], {"audio_track": 2}, "2"),
        ([(0.1, {"language": "eng"}), (0.2, {"language": "fre"})], {}, "1"),
        ([(0.1, {"language": "eng"}), (0.2, {"language": "fre"})], {"language": "fr-CA"}, "2"),
        ([(0.0, {"language": "eng"}), (0.2, {"language": "fre"})], {}, "2"),
        ([(0.1, {"title": "Director's Commentary"}), (0.2, {})], {}, "2"),
        ([(0.1, {"title": "Commentary"}), (0.0, {})], {}, "1"),
    ],
)
def test_microphones_are_heard_together_and_dubs_only_for_want_of_speech(
    tmp_path, tracks, speech_options, expected
):
    path = sound_tracks(tmp_path / "a.mkv", [(np.full((4 * RATE, 1), level), tags) for level, tags in tracks])
    assert listen(path, **speech_options) == ([(word, "whisper") for word in expected], [])


@pytest.mark.parametrize(
    ("cue", "speech_options", "expected", "warned"),
    [
        ("00:00:00,000 --> 00:00:05,000\nGood morning", {}, ("Good morning", "sidecar"), False),
        ("00:00:00,000 --> 00:00:05,000\nGood morning", {"audio_track": 1}, ("3", "whisper"), False),
        ("00:00:00,000 --> 00:00:02,000\nPARIS", {}, ("3", "whisper"), True),
        ("00:00:00,000 --> 00:00:12,000\nGPS(8.61,41.14,17) H 3.2m", {}, ("3", "whisper"), False),
    ],
)
def test_subtitles_serve_only_if_they_hold_what_is_said(tmp_path, cue, speech_options, expected, warned):
    path = sound_tracks(tmp_path / "a.mkv", [(np.full((12 * RATE, 1), 0.3), {})])
    path.with_suffix(".srt").write_text(f"1\n{cue}\n")
    words, warnings = listen(path, **speech_options)
    assert words == [expected]
    assert ["a.srt holds little" in warning for warning in warnings] == [True] * warned


def test_lost_speech_and_wrong_choices_name_their_cause(tmp_path):
    path = sound_tracks(tmp_path / "a.mkv", [(np.zeros((RATE, 1)), {})])
    _, [warning] = listen(path, transcriber=Words(lost=("ta",)))
    assert all(part in warning for part in ("Tamil", "small-ears", "transcriber=openai/whisper-large-v3"))
    with pytest.raises(MediaError, match="no audio track 2: it has 1"):
        listen(path, audio_track=2)
    with pytest.raises(ModelError, match="does not know Zulu"):
        listen(path, language="zu")


@pytest.mark.parametrize("typed", ["de", "DE", " de-AT", "de_DE", "ger", "deu", "German", "deutsch"])
def test_a_language_is_taken_as_people_write_it(typed):
    assert SpeechOptions(typed).language == "de"


@pytest.mark.parametrize(
    "wrong", [("", None), ("xx", None), ("en,fr", None), (7, None), (None, 0), (None, "1"), (None, True)]
)
def test_other_choices_are_refused(wrong):
    with pytest.raises(InputError):
        SpeechOptions(*wrong)


@pytest.mark.parametrize(
    ("tag", "languages", "expected", "listens"),
    [
        ("fre", "de en fr", "fr", 0),
        ("eng", "de en fr", "de", 1),
        ("und", "de en", "de", 1),
        ("und", "en", "en", 0),
    ],
)
def test_the_sound_chooses_between_subtitles(db, tmp_path, monkeypatch, tag, languages, expected, listens):
    heard, said = [], Cue(0, 2, "Heute backen wir ein dunkles Brot, und der Teig muss über Nacht ruhen.")
    monkeypatch.setattr(FakeTranscriber, "speech_s", lambda *_: 3.0)
    monkeypatch.setattr(FakeTranscriber, "transcribe", lambda *_: heard.append(said) or [Transcript([said])])
    video = sound_tracks(tmp_path / "a.mkv", [(np.zeros((3 * RATE, 1)), {"language": tag})])
    for language in languages.split():
        write_subtitles(video, f"These are in {language}", suffix=f".{language}.srt")
    db.ingest(video, only="speech")
    assert (db.speech("a")[0].text, len(heard)) == (f"These are in {expected}", listens)

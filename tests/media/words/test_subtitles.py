import shutil
from fractions import Fraction

import av
import pytest
from av.stream import Disposition
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb.errors import InputError
from emdb.media.finding.sidecar_index import SidecarIndex
from emdb.media.words.cues import parse_cues
from emdb.media.words.subtitles import Subtitles, find_subtitles, read_subtitles
from emdb.schemas.footage import Cue
from emdb.text.speakers import attributed

CUES = [Cue(1.0, 2.5, "Où est le café, garçon?"), Cue(3.0, 4.0, "Table 42 & 43")]
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<font color="red"><i>Où est le café,</i>
garçon?

2
00:00:03,000 --> 00:00:04,000
Table 42 & 43
"""
VTT = """WEBVTT

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start
<lang fr>Où<00:00:01.200><c> est</c><00:00:01.400><c.loud> le café, garçon?</c>

NOTE checked twice
by ear

closing
00:03.000 --> 00:04.000
Table 42 &amp; 43
"""
ASS = r"""[Script Info]
[V4+ Styles]
Format: Name, Fontname
[Events]
Format: Start, End, Style, Text
Dialogue: 0:00:03.00,0:00:04:00,Main,Table\h42 & 43
Comment: 0:00:00.00,0:00:01.00,Main,Not said
Dialogue: 0:00:00.00,0:00:01.00,Main,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0:00:01.00,0:00:02.50,Main,{\i1}Où est le café,\Ngarçon?{a remark}
"""


def srt(*cues):
    return "".join(f"1\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n\n" for start, end, text in cues)


@pytest.mark.parametrize("text", [SRT, VTT, ASS], ids=["srt", "vtt", "ass"])
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("utf-8", "\r\n")]
)
def test_formats_and_encodings_give_the_same_cues(tmp_path, text, encoding, line_end):
    (tmp_path / "a.srt").write_text(text, encoding, newline=line_end)
    assert read_subtitles(tmp_path / "a.srt") == CUES


@pytest.mark.parametrize("line_end", ["\n\n", " \n"])
def test_stray_blank_lines_and_spaces_change_nothing(line_end):
    assert parse_cues(SRT.replace("\n", line_end)) == parse_cues(SRT.replace("\n\n", "\n")) == CUES


@pytest.mark.parametrize("text", ["42", "if a <b and c> d", "<script>x</script> {k}", r"C:\new", "R&D&copy"])
def test_what_is_not_markup_stays(text):
    assert parse_cues(srt((0, 1, text), (5, 6, text))) == [Cue(0, 1, text), Cue(5, 6, text)]


def test_rolling_captions_say_each_line_once():
    rolling = srt(
        (0, 1, "we went"), (1, 2, "we went north"), (2, 3, "we went north\nby train"), (3, 4, "by train")
    )
    assert parse_cues(rolling) == [Cue(0, 2, "we went north"), Cue(2, 4, "by train")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Only notes.", "no line is a timing"), (SRT.replace("00:00:04,000", "soon"), "line 7")],
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, text, expected):
    (tmp_path / "a.srt").write_text(text)
    with pytest.raises(InputError, match=rf"a\.srt.*{expected}"):
        read_subtitles(tmp_path / "a.srt")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 59), st.floats(0, 59), st.text("ab <>/i{}\\&;\n1", max_size=12))))
def test_cues_are_ordered_single_lines(cues):
    parsed = parse_cues(srt(*cues))
    assert [cue.start_s for cue in parsed] == sorted(cue.start_s for cue in parsed)
    assert all(cue.text and "\n" not in cue.text and cue.start_s <= cue.end_s for cue in parsed)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["talk [1].en.srt", "TALK [1].VTT"], "TALK [1].VTT"),
        (["talk [1].de.srt", "talk [1].en-GB.ass"], "talk [1].en-GB.ass"),
        (["talk [1].en.forced.srt", "talk [1].mp4.srt"], "talk [1].mp4.srt"),
        (["talk [1].af.vtt", "talk [1].en-de.vtt", "talk [1].de-orig.vtt"], "talk [1].de-orig.vtt"),
        (["talk [1].part2.srt", "talk [1].part2.mp4", "talk [1]2.srt"], None),
        (["talk [1].b.srt", "talk [1].b.ts", "talk [1].c.srt", "talk [1].c.mp3"], None),
    ],
)
def test_the_best_sidecar_is_chosen(counting, tmp_path, names, chosen):
    video = shutil.copy(counting, tmp_path / "talk [1].mp4")
    for name in names:
        (tmp_path / name).write_text(srt((0, 1, name)))
    assert next(find_subtitles(video), None) == (chosen and Subtitles([Cue(0, 1, chosen)], "sidecar"))


@pytest.mark.parametrize("ending", ["", "_640x360", "_gallery_1920x1080", "_avo_1280x720", "_gallery"])
def test_zooms_transcript_is_found_whatever_the_layout_and_size(counting, tmp_path, ending):
    video = shutil.copy(counting, tmp_path / f"GMT20240305-140000_Recording{ending}.mp4")
    for name in ("140000_Recording.transcript", "140000_Recording.cc", "150000_Recording"):
        (tmp_path / f"GMT20240305-{name}.vtt").write_text(srt((0, 1, f"This is {name}")))
    assert next(find_subtitles(video)).cues[0].text == "This is 140000_Recording.transcript"
    assert len(SidecarIndex().subtitle_files(video)) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<v Marta Quill>I will send it.</v>", "Marta Quill: I will send it."),
        ("<v.loud Ann>Ready?</v>\n<v Bo &amp; Cy>Yes.", "Ann: Ready? Bo & Cy: Yes."),
        ("<v Ann>One line</v>\n<v Ann>and another.</v>", "Ann: One line and another."),
        ("<v Ann>Ann: Hello.</v>", "Ann: Hello."),
        ("<v\xa0Ann\xa0Lee >Hello.</v>", "Ann Lee: Hello."),
        ("<v>Hello.</v> <v >Bye.", "Hello. Bye."),
    ],
)
def test_a_voice_tag_names_the_speaker(text, expected):
    cues = parse_cues(f"WEBVTT\n\n0:0:0.0 --> 0:0:4.320\n{text}\n")
    assert " ".join(attributed(cue.speaker, cue.text) for cue in cues) == expected


def with_tracks(source, path, tracks, start_s=10):
    """A copy that starts late, with SubRip tracks of (language, disposition, text shown from 1 s to 2 s)."""
    template = path.with_name("template.srt")
    template.write_text(srt((0, 1, "x")))
    with av.open(source) as old, av.open(template) as subrip, av.open(path, "w") as new:
        video = new.add_stream_from_template(old.streams.video[0])
        added = [new.add_stream_from_template(subrip.streams[0]) for _ in tracks]
        for stream, (language, disposition, _) in zip(added, tracks, strict=True):
            stream.metadata["language"], stream.disposition = language, disposition
        for packet in old.demux(video=0):
            if packet.size:
                ticks = round(start_s / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, video
                new.mux(packet)
        for stream, (*_, text) in zip(added, tracks, strict=True):
            packet = av.Packet(text.encode())
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1), 1
            packet.pts = packet.dts = start_s + 1
            new.mux(packet)
    return path


def test_a_full_embedded_track_serves_unless_there_is_a_sidecar(counting, tmp_path):
    tracks = [
        ("eng", Disposition.forced, "A sign"),
        ("ger", Disposition.default, "Hallo"),
        ("eng", Disposition(0), "<i>Hello,</i>\nthere"),
    ]
    video = with_tracks(counting, tmp_path / "a.mkv", tracks)
    (tmp_path / "a.vtt").write_text("WEBVTT\n")
    assert next(find_subtitles(video), None) == Subtitles([Cue(1, 2, "Hello, there")], "embedded")
    (tmp_path / "a.srt").write_text(SRT)
    assert next(find_subtitles(video), None) == Subtitles(CUES, "sidecar")


def test_the_stated_language_comes_first_and_a_bad_file_hides_no_other(counting, tmp_path):
    video = shutil.copy(counting, tmp_path / "a.mp4")
    (tmp_path / "a.srt").write_text("Only notes.")
    for tag, words in [("en", "Hello"), ("ger", "Hallo"), ("de.signs", "Ausgang")]:
        (tmp_path / f"a.{tag}.srt").write_text(srt((0, 1, words)))
    german, fault, english = find_subtitles(video, "de")
    assert (german.cues[0].text, english.cues[0].text) == ("Hallo", "Hello")
    assert isinstance(fault, InputError)


def test_a_sidecar_is_found_however_its_accents_are_spelled(counting, tmp_path):
    video = shutil.copy(counting, tmp_path / "cafe\u0301.mp4")
    (tmp_path / "Caf\u00e9.srt").write_text(SRT)
    assert next(find_subtitles(video)).cues == CUES


def test_a_track_in_the_spoken_language_beats_a_file_that_is_a_translation(counting, tmp_path):
    video = with_tracks(counting, tmp_path / "a.mkv", [("ger", Disposition.default, "Guten Morgen")])
    (tmp_path / "a.srt").write_text(srt((0, 1, "Good morning to all of you, and welcome to the kitchen.")))
    assert [found.origin for found in find_subtitles(video, listen=lambda: "de")] == ["embedded", "sidecar"]
    assert [found.origin for found in find_subtitles(video, listen=lambda: "en")] == ["sidecar", "embedded"]

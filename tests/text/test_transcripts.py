import av
import pytest

from emdb.errors import InputError
from emdb.schemas.results import Cue
from emdb.text.transcripts import format_transcript

AWKWARD = [
    Cue(1.0, 2.5, "if a < b && c > d"),
    Cue(3.0, 4.0, "first\n\n2\n00:00:09,000 --> 00:00:10,000\nsecond"),
    Cue(5.0, 6.0, "the <b>bold</b> tag, <unknown> and &amp;"),
    Cue(7.0, 8.0, "00:00:20,000 --> 00:00:21,000"),
    Cue(3599.9996, 3661.25, "42"),
]


def test_each_format():
    cues = [Cue(1.5, 3, "Hello,\nworld"), Cue(4, 5, " \n"), Cue(3725, 3725, "Bye")]
    assert format_transcript(cues, "text") == "[0:01] Hello, world\n[1:02:05] Bye\n"
    assert format_transcript(cues, "srt") == (
        "1\n00:00:01,500 --> 00:00:03,000\nHello, world\n\n2\n01:02:05,000 --> 01:02:05,001\nBye\n\n"
    )
    assert format_transcript(cues, "vtt") == (
        "WEBVTT\n\n00:00:01.500 --> 00:00:03.000\nHello, world\n\n01:02:05.000 --> 01:02:05.001\nBye\n"
    )
    with pytest.raises(InputError, match="choose from text, srt, vtt"):
        format_transcript(cues, "pdf")


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_reads_back_the_same_times_and_words(format, tmp_path):
    path = tmp_path / f"speech.{format}"
    path.write_text(format_transcript(AWKWARD, format), "utf-8")
    with av.open(path) as container:
        read = [
            (packet.pts, packet.duration, line.ass.decode().split(",", 8)[8].replace("\u2060", ""))
            for packet in container.demux()
            if packet.size
            for line in packet.decode()
        ]
    assert read == [
        (round(cue.start_s * 1000), round((cue.end_s - cue.start_s) * 1000), " ".join(cue.text.split()))
        for cue in AWKWARD
    ]

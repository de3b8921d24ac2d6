import av
import pytest

from emdb.errors import InputError
from tests.footage import make_sound
from tests.ingest.helpers import write_subtitles

LINES = ("Welcome to the programme.", "The harbour bridge opened in spring.", "Goodbye for now.")


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [(".mp3", None), (".m4a", None), (".wav", None), (".flac", None), (".opus", "libopus"), (".aac", None)],
)
def test_a_sound_file_is_heard_and_clipped(db, tmp_path, suffix, codec):
    [result] = db.ingest(make_sound(tmp_path / f"memo{suffix}", 4, codec))
    video = result.video
    assert (video.status, video.stages, video.width, video.warnings) == ("ready", ("speech",), 0, ())
    assert video.duration_s == pytest.approx(4, abs=0.1) == db.speech("memo")[0].end_s
    with av.open(db.clip("memo", 1, 2.5, tmp_path / "clip.mp4")) as clip:
        assert not clip.streams.video and clip.duration / av.time_base == pytest.approx(1.5, abs=0.05)


def test_a_sound_file_is_searched_asked_about_and_summarised(db, tmp_path, fake_models):
    write_subtitles(podcast := make_sound(tmp_path / "podcast.m4a", 40), *LINES)
    with pytest.raises(InputError, match="no videos found"):
        db.ingest(tmp_path)
    assert "sound only" in db.ingest(podcast, only="frames")[0].error
    assert [db.ingest(podcast)[0].outcome for _ in range(2)] == ["ingested", "unchanged"]
    assert db.search("harbour bridge")[0].text == LINES[1]
    for video in ("podcast", None):
        answer = db.ask(video, "When did the harbour bridge open?")
        assert answer.found and LINES[1] in answer.evidence[0].speech and not answer.evidence[0].frame_times_s
    assert not db.ask("podcast", "When is a giraffe shown?").found
    for question, options in [
        ("Summarise it", ()),
        ("What happens at 0:30?", ()),
        ("What comes after the welcome?", ()),
        ("How many people are there?", ()),
        ("Which comes first, the harbour or goodbye?", ()),
        ("Which comes first?", ("the harbour", "goodbye")),
        ("What colour is the bridge?", ("red", "blue")),
    ]:
        assert db.ask("podcast", question, options).stats.frames == 0
    [outline] = db.remember()
    assert [chapter.title for chapter in outline.chapters][1:] == ["No speech"]
    assert "harbour" in outline.summary and db.show("podcast").chapters == outline.chapters
    assert db.frames("podcast") == [] and not fake_models.calls["narrator"] + fake_models.calls["detector"]
    with pytest.raises(InputError, match="not inside"):
        db.clip("podcast", 50, 55, tmp_path / "clip.mp4")

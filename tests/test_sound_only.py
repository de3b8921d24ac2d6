import av
import pytest

from emdb.errors import InputError
from emdb.query.ask.prompts import KINDS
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


def test_a_sound_file_is_searched_asked_about_and_summarised(db, tmp_path, fake_models, plans):
    write_subtitles(podcast := make_sound(tmp_path / "podcast.m4a", 40), *LINES)
    with pytest.raises(InputError, match="no videos found"):
        db.ingest(tmp_path, only="frames")
    assert "sound only" in db.ingest(podcast, only="frames")[0].error
    assert [db.ingest(tmp_path)[0].outcome for _ in range(2)] == ["ingested", "unchanged"]
    assert db.search("harbour bridge")[0].text == LINES[1]
    for video in ("podcast", None):
        answer = db.ask(video, "When did the harbour bridge open?")
        assert answer.found and LINES[1] in answer.evidence[0].speech and not answer.evidence[0].frame_times_s
    assert not db.ask("podcast", "When is a giraffe shown?").found
    for kind in KINDS:
        for question, options in [("And the bridge?", ()), ("At 0:30?", ()), ("Which?", ("red", "blue"))]:
            plans[question] = [kind, "harbour bridge"]
            answer = db.ask("podcast", question, options)
            assert answer.answer and answer.stats.frames == 0
    [outline] = db.remember()
    assert [chapter.title for chapter in outline.chapters][1:] == ["No speech"]
    assert "harbour" in outline.summary and db.show("podcast").chapters == outline.chapters
    assert db.frames("podcast") == [] and not fake_models.calls["narrator"] + fake_models.calls["detector"]
    with pytest.raises(InputError, match="not inside"):
        db.clip("podcast", 50, 55, tmp_path / "clip.mp4")

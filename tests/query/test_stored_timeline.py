import pytest

from emdb import Chapter, Cue, InputError, ModelError, TimelineEpisode, VideoTimeline
from emdb.query.timeline_formats import format_timeline
from emdb.schemas.footage import NOTE_KEY_PREFIX, Memory
from tests.fakes import FakeLanguageModel


def test_each_episode_has_its_own_words_and_newest_narrative(meeting):
    content_hash = meeting.video("meeting").content_hash
    for key, *span, words in [
        ("old", 40, 80, "Outdated."),
        ("new", 40, 80, "Paint dries."),
        ("across", 30, 50, "Of two episodes."),
        ("part", 90, 100, "Of a part."),
        (NOTE_KEY_PREFIX + "1", 70, 73, "The budget is settled."),
    ]:
        meeting._store.derived.save_memories([Memory(key, content_hash, *span, words, "", "", "any")])
    timeline = meeting.timeline("meeting")
    assert [episode.narrative for episode in timeline.episodes] == ["", "Paint dries.", "Of a part."]
    assert [[cue.start_s for cue in episode.speech] for episode in timeline.episodes] == [
        [2, 22],
        [44, 47, 70],
        [100],
    ]
    middle = timeline.episodes[1]
    assert [cue.text for cue in middle.screen_text + middle.notes] == ["WET PAINT", "The budget is settled."]
    [part] = meeting.timeline("meeting", 60, 75).episodes
    assert (part.number, [cue.start_s for cue in part.speech]) == (2, [70])
    for wrong in ({"start_s": -1}, {"start_s": 9, "end_s": 3}, {"end_s": float("nan")}, {"format": "pdf"}):
        with pytest.raises(InputError):
            meeting.timeline("meeting", **wrong)


def test_words_stay_text():
    words = "<b>*a*</b> [x](http://y.z)\n# www.y.z\x1b[2J"
    episode = TimelineEpisode(1, 0, 9, words, (Cue(0, 1, words),), (), {}, ())
    timeline = VideoTimeline("a_b", 0, 9, "1. one\n---", (Chapter(0, 9, words, ""),), (episode,), ())
    markdown = format_timeline(timeline, "markdown")
    assert markdown.startswith("# a\\_b (0:00-0:09)\n\n## Summary\n\n1\\. one\n\n\\---\n")
    assert markdown.count(r"\<b\>\*a\*\</b\> \[x\](http\://y.z) \# www\.y.z\\x1b\[2J") == 4
    text = format_timeline(timeline, "text", width=40)
    assert "\x1b" not in text and "    seen:    <b>*a*</b> [x](http://y.z)\n             # www" in text


def test_a_failed_redo_keeps_the_old_summary(ingested, monkeypatch):
    def fail(*_, **__):
        raise ModelError("out of memory")

    old = ingested.summary("colours")
    monkeypatch.setattr(FakeLanguageModel, "generate", fail)
    with pytest.raises(ModelError):
        ingested.summary("colours", redo=True)
    assert ingested.summary("colours") == old

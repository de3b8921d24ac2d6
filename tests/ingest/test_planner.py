"""Reading again: after a change of subtitles or choices, and with `redo`."""

import shutil

import pytest

import emdb
from emdb.errors import InputError, ModelError, StoreError
from emdb.models.roles import Writing
from emdb.schemas.footage import Box
from emdb.store.migration import upgraded_record
from emdb.store.store import Store
from emdb.store.tables import Tables, as_rows
from tests.fakes import FakeEmbedder, FakeModels
from tests.footage import make_video
from tests.ingest.helpers import column, stored, write_subtitles


@pytest.fixture
def talk(tmp_path):
    return make_video(tmp_path / "in/talk.mp4", [("red", 3), ("yellow", 3)], sound=True)


def said(db):
    return [cue.text for cue in db.speech("talk")]


def store_as_format_1(db, warning=None):
    """Leave the video's record with only what format 1 kept of it."""
    store = Store(db.path)
    [row] = store.tables.read_all("videos")
    older = {name: row[name] for name in list(row)[: list(row).index("recorded_at")]} | {"warning": warning}
    with store.folder.writing():
        store.tables.upsert("videos", as_rows("videos", [upgraded_record(older)]), ["content_hash"])


def test_subtitles_that_are_added_mended_or_deleted(db, talk, fake_models):
    db.ingest(talk, only="frames,speech")
    db.tag("talk", "kept")
    talk.with_suffix(".srt").write_text("not subtitles")
    assert "talk.srt" in db.ingest(talk, only="speech")[0].video.warnings[0].message
    fake_models.calls.clear()
    for line in ("Mind the gap", "Mind the cap"):
        write_subtitles(talk, line)
        [result] = db.ingest(talk, only="frames,speech")
        assert (result.outcome, result.video.warnings) == ("updated", ())
        assert said(db) == [line]
    assert not fake_models.calls["embedder"] and db.video("talk").tags == ("kept",)
    moved = shutil.copytree(talk.parent, talk.parent.with_name("out"), copy_function=shutil.copy)
    shutil.rmtree(talk.parent)
    assert db.ingest(moved, only="speech")[0].outcome == "moved"
    (moved / "talk.srt").unlink()
    assert db.ingest(moved, only="speech")[0].outcome == "unchanged"
    assert said(db) == ["Mind the cap"]


def test_removing_bad_subtitles_clears_their_warning(db, talk):
    talk.with_suffix(".srt").write_text("not subtitles")
    assert db.ingest(talk, only="speech")[0].video.warnings
    talk.with_suffix(".srt").unlink()
    assert db.ingest(talk, only="speech")[0].video.warnings == ()


def test_format_1_is_read_again_only_if_its_subtitles_differ(db, talk):
    write_subtitles(talk, "Mind the gap")
    db.ingest(talk, only="speech")
    old = "subtitles passed over: no cues; mend or remove it, then forget the video and ingest it again"
    store_as_format_1(db, f"damaged in places; kept all that could be read; {old}")
    assert db.ingest(talk, only="speech")[0].outcome == "unchanged"
    write_subtitles(talk, "Mind the cap")
    assert [warning.kind for warning in db.ingest(talk, only="speech")[0].video.warnings] == ["damaged"]
    assert said(db) == ["Mind the cap"]


def test_a_language_or_track_is_kept_until_another_is_given(db, talk, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "emdb.ingest.stages.speech.read_speech", lambda *given: asked.append(given[3]) or iter(())
    )
    for choices in ({"language": "ta"}, {}, {"language": "TA"}, {"audio_track": 1}, {"redo": "speech"}):
        db.ingest(talk, only="speech", **choices)
    assert [(options.language, options.audio_track) for options in asked] == [
        ("ta", None),
        ("ta", 1),
        (None, None),
    ]


def test_redo_runs_only_its_stages_and_outdates_what_came_of_them(db, talk, fake_models, monkeypatch):
    db.ingest(talk)
    db.remember("talk")
    narratives = column(db, "SELECT narrative FROM memories")
    assert db.search("wet paint")[0].text == db.ask("talk", "What is written?").evidence[0].screen_text
    monkeypatch.setattr(
        "tests.fakes.FakeTextReader.read", lambda *_, **__: [Writing("DRY CLEANING", Box(0, 0, 40, 10))]
    )
    fake_models.calls.clear()
    assert db.ingest(talk, redo="text")[0].video.status == "ready"
    assert set(fake_models.calls) == {"text_embedder"}
    assert db.search("dry cleaning")[0].text == "DRY CLEANING"
    assert column(db, "SELECT DISTINCT text FROM screen_text") == ["DRY CLEANING"]
    assert db.ask("talk", "What is written?").evidence[0].screen_text == "DRY CLEANING"
    assert not db.show("talk").chapters
    assert column(db, "SELECT narrative FROM memories") == narratives != []
    db.ingest(talk, redo="objects")
    assert not column(db, "SELECT narrative FROM memories")


def test_a_redo_that_fails_at_any_write_is_finished_by_a_plain_ingest(db, talk, monkeypatch):
    db.ingest(talk, only="frames,speech")
    before, writes = stored(db), []

    def failing(write):
        def wrapper(self, table, *args):
            writes.append(table)
            if len(writes) == fatal:
                raise KeyboardInterrupt
            return write(self, table, *args)

        return wrapper

    for name in ("append", "replace"):
        monkeypatch.setattr(Tables, name, failing(getattr(Tables, name)))
    for fatal in range(1, 100):
        writes.clear()
        try:
            db.ingest(talk, only="frames,speech", redo="frames,speech")
            break
        except KeyboardInterrupt:
            db.ingest(talk, only="frames,speech")
        assert stored(db) == before, f"after a failure at write {fatal}"
    assert 5 < fatal < 99 and stored(db) == before


def test_a_redo_with_a_model_that_cannot_be_had_loses_nothing(db, talk, monkeypatch):
    def refuse(self):
        raise ModelError("cannot download it")

    db.ingest(talk, only="frames,speech")
    before = stored(db)
    monkeypatch.setattr(FakeModels, "transcriber", property(refuse))
    with pytest.raises(ModelError):
        db.ingest(talk, only="frames,speech", redo="frames,speech")
    with pytest.raises(InputError, match="both redone and left out"):
        db.ingest(talk, only="frames", redo="speech")
    assert stored(db) == before


def test_the_embedder_changes_only_with_all_its_videos(db, talk, video, monkeypatch):
    db.ingest(talk, video, only="frames,speech")
    better, before = emdb.open(db.path, roles={"embedder": "someone/else"}), stored(db)
    with pytest.raises(StoreError, match="all its videos at once with --redo frames"):
        better.ingest(talk, only="frames", redo="frames")
    assert stored(db) == before
    for name in ("embed_images", "embed_texts"):
        embed = getattr(FakeEmbedder, name)
        monkeypatch.setattr(FakeEmbedder, name, lambda *given, embed=embed: embed(*given).repeat(2, axis=1))
    better.ingest(talk, video, only="frames", redo="frames")
    assert better.search("blue")[0].video_id == "colours" and said(better)
    with pytest.raises(StoreError, match="someone/else"):
        emdb.open(db.path).search("blue")


@pytest.mark.parametrize(
    "text", ["not subtitles", "1\n00:00:00,000 --> 00:00:05,000\nGPS(12.1,4.5) H:1.0m\n"]
)
def test_a_file_that_is_not_dialogue_leaves_the_transcript(db, talk, monkeypatch, text):
    db.ingest(talk, only="speech")
    before = said(db)
    monkeypatch.setattr("emdb.ingest.stages.speech.read_speech", lambda *_: iter(()))
    talk.with_suffix(".srt").write_text(text)
    assert db.ingest(talk, only="speech")[0].outcome == "unchanged"
    assert said(db) == before != []


@pytest.mark.parametrize("line", ["Hm", "We plant the roses in the garden on Monday morning, if it is dry."])
def test_a_language_does_not_outdate_format_1_words_that_may_be_in_it(db, talk, line):
    write_subtitles(talk, line)
    db.ingest(talk, only="speech")
    talk.with_suffix(".srt").unlink()
    store_as_format_1(db)
    assert db.ingest(talk, only="speech", language="en")[0].outcome == "unchanged"
    assert said(db) == [line]

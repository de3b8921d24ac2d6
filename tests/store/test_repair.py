"""Whichever file is damaged, the doctor says so, a repair keeps every byte, and ingest restores every row."""

import os
import shutil
from pathlib import Path

import pytest

import emdb
from emdb.schemas.footage import FINISHED
from emdb.schemas.tables import STAGE_TABLES
from emdb.store.store import Store
from emdb.store.tables import manifests
from emdb.store.upkeep.checks import check_store
from emdb.store.upkeep.compaction import compact
from emdb.store.upkeep.repair import repair_store
from tests.footage import make_video
from tests.store.rows import add_video, hash_of, memory_of
from tests.store.writes import CHUNK_S, stored_rows

ANT, BEE = hash_of("ant"), hash_of("bee")
HARMS = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "removed": Path.unlink,
}


def files(folder):
    """Oldest first."""
    found = (path for path in folder.rglob("*") if path.is_file() and ".locks" not in path.parts)
    return sorted(found, key=lambda path: path.stat().st_mtime_ns)


def problems(path):
    try:
        return [check.detail for check in check_store(Store(path)) if not check.ok]
    except emdb.StoreError as error:
        return [str(error)]


def repaired(path):
    """What the repair said. Every file that it found is still somewhere, and the doctor is content."""
    found = {file.read_bytes() for file in files(path) if file.suffix != ".json"}
    said = "\n".join(check.detail for check in repair_store(path, lambda _: True))
    assert found <= {file.read_bytes() for file in files(path)}
    assert problems(path) == []
    return said


def marks(path):
    """Those that are not finished, by video and stage."""
    return {
        (record.video.video_id, stage): mark_s
        for record in Store(path).ledger.records()
        for stage, mark_s in record.marks_s.items()
        if mark_s != FINISHED
    }


def newest(store, table, part):
    return files(store.folder.path / f"{table}.lance" / part)[-1]


def in_turn(path):
    """With EMDB_EVERY_FILE set, each file with each harm; else the newest of a few kinds, with one."""
    chosen = [file.relative_to(path) for file in files(path)]
    if os.environ.get("EMDB_EVERY_FILE"):
        return [(file, harm) for file in chosen for harm in HARMS]
    kinds = {
        "videos.lance/_versions/*.manifest": "emptied",
        "keyframes.lance/data/*": "cut short",
        "speech.lance/data/*": "removed",
        "episodes.lance/data/*": "emptied",
    }
    return [([file for file in chosen if file.match(kind)][-1], harm) for kind, harm in kinds.items()]


def test_each_file_in_turn(fake_models, monkeypatch, tmp_path):
    monkeypatch.setattr("emdb.ingest.stages.speech.CHUNK_S", CHUNK_S)
    monkeypatch.setattr("emdb.config.ingest.CHUNK_S", CHUNK_S)
    film = make_video(tmp_path / "film.mp4", [("red", 7), ("yellow", 6)], fps=1)
    film.with_suffix(".srt").write_text(
        "1\n00:00:02,000 --> 00:00:04,000\nit is red\n\n2\n00:00:11,000 --> 00:00:12,000\nand now yellow\n"
    )
    whole = emdb.open(tmp_path / "whole")
    whole.ingest(film)
    if os.environ.get("EMDB_EVERY_FILE") == "compacted":
        whole.compact()
    expected = stored_rows(whole.path)
    for file, harm in in_turn(whole.path):
        path = shutil.copytree(whole.path, tmp_path / "db")
        HARMS[harm](path / file)
        told = problems(path)
        assert all("doctor --repair" in line for line in told), (file, harm)
        if told:
            assert repaired(path), (file, harm)
            emdb.open(path).ingest(film)
        assert stored_rows(path) == expected, (file, harm)
        assert Store(path).search.match_passages("yellow", 1)[0].text == "and now yellow"
        shutil.rmtree(path)


@pytest.mark.parametrize(("place", "is_changed"), [(0, False), (1, True), (2, False)])
def test_without_its_file_a_video_keeps_the_rows_that_are_left(db, monkeypatch, tmp_path, place, is_changed):
    monkeypatch.setattr("emdb.ingest.stages.speech.CHUNK_S", 6)
    monkeypatch.setattr("emdb.config.ingest.CHUNK_S", 6)
    monkeypatch.setattr("emdb.models.doctor.check_models", lambda _: [])
    film = make_video(tmp_path / "film.mp4", [("red", 6), ("yellow", 6), ("blue", 6)], fps=1)
    lines = (
        f"{n + 1}\n00:00:{6 * n + 1:02},000 --> 00:00:{6 * n + 3:02},000\nA kettle, part {n}.\n\n"
        for n in range(3)
    )
    film.with_suffix(".srt").write_text("".join(lines))
    db.ingest(film, only="frames,change,speech")
    whole, stills = db.video("film"), db.frames("film", limit=18)
    away = film.rename(tmp_path / "away")
    if is_changed:
        film.write_bytes(b"another film")
    for table in ("keyframes", "changes", "speech"):
        files(db.path / f"{table}.lance" / "data")[place].write_bytes(b"")

    checks = db.doctor(repair=True)
    assert all(check.ok for check in checks)
    assert any("film keeps 2 of the 3 rows of its speech stage" in check.detail for check in checks)
    assert "frames" in db.video("film").stages_with_gaps
    assert db.frames("film", limit=18) == [still for still in stills if still.time_s // 6 != place]
    assert len(db.speech("film")) == 2
    diffs = Store(db.path).reads.timeline(whole.content_hash).spatial_diffs
    assert diffs[6 if place == 2 else 12] > 0  # a cut is still at its own second
    assert db.search("kettle") and db.summary("film").chapters
    for question in ("What is this about?", "When is it red?", "What is shown at 0:02?", "What is at 0:16?"):
        assert db.ask("film", question).answer

    away.replace(film)
    db.ingest(film, only="frames,change,speech")
    assert (db.video("film"), db.frames("film", limit=18), len(db.speech("film"))) == (whole, stills, 3)
    assert problems(db.path) == []


def test_a_sound_or_absent_database_needs_no_repair(store, tmp_path):
    before = stored_rows(store.folder.path)
    assert repair_store(store.folder.path, bool) == repair_store(tmp_path / "absent", bool) == []
    assert stored_rows(store.folder.path) == before and not (tmp_path / "absent").exists()


@pytest.mark.parametrize("part", ["_versions", "data"])
def test_a_lost_last_commit_costs_the_end_of_one_stage(store, part):
    path = store.folder.path
    add_video(store, "cat", chunks=3)
    found = manifests(path, "speech")
    (found[max(found)] if part == "_versions" else newest(store, "speech", part)).write_bytes(b"")
    with pytest.raises(emdb.StoreError, match=r"^[^\n]*speech.lance is damaged; run `emdb doctor --repair`"):
        emdb.open(path).speech("cat")
    said = repaired(path)
    assert "cat lost its speech stage from 0:10 on (intact rows dropped with it: 1); ingest /videos/" in said
    assert marks(path) == {("cat", "speech"): 10}


def test_an_old_file_costs_only_its_own_video(store):
    path = store.folder.path
    for table in ("keyframes", "screen_text"):
        files(path / f"{table}.lance" / "data")[1].write_bytes(b"")
    assert "keyframes.lance lost 5 of its 20 rows" in repaired(path)
    assert marks(path) == {("ant", "frames"): 0, ("ant", "text"): 0}
    assert len(Store(path).reads.pictures(BEE, range(0, 20, 2))) == 10


def test_a_power_cut_while_files_are_merged_loses_nothing(store, monkeypatch):
    def cut(path):
        if "keyframes.lance/data/" in path.as_posix():
            path.write_bytes(b"")
            raise KeyboardInterrupt

    before = stored_rows(store.folder.path)
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("emdb.store.disk.files.flush", cut)
        compact(store)
    assert "keyframes.lance went back" in repaired(store.folder.path)
    assert stored_rows(store.folder.path) == before


def test_rows_are_on_the_disk_before_the_record_that_counts_them(store, monkeypatch):
    flushed, before = [], set(files(store.folder.path))
    monkeypatch.setattr("emdb.store.disk.files.flush", flushed.append)
    add_video(store, "cat", chunks=1, finish=False)
    added = {file for file in set(files(store.folder.path)) - before if ".spare" not in file.parts}
    assert added | {file.parent for file in added} <= set(flushed)
    tables = [file.parts[-3] for file in flushed if file.suffix == ".manifest"]
    assert tables == [f"{name}.lance" for name in (*STAGE_TABLES.values(), "videos")]


@pytest.mark.parametrize("table", ["videos", "speech"])
def test_a_missing_table_is_reported_and_nothing_is_erased(store, table):
    path = store.folder.path
    store.derived.save_memories([memory_of("ant")])
    shutil.rmtree(path / f"{table}.lance")
    before = {file: file.read_bytes() for file in files(path)}
    assert f"{table}.lance is missing" in problems(path)[0]
    for act in (lambda: emdb.open(path).speech("ant"), lambda: compact(Store(path)), lambda: compact(store)):
        with pytest.raises(emdb.StoreError, match=rf"{table}.lance is missing; .*--repair"):
            act()
    assert {file: file.read_bytes() for file in files(path)} == before

    repaired(path)
    assert marks(path) == ({} if table == "videos" else {("ant", "speech"): 0, ("bee", "speech"): 0})
    assert Store(path).derived.video_memories(ANT) == [memory_of("ant")]


def test_a_forgotten_video_does_not_come_back_from_a_spare(store):
    store.ledger.forget(ANT)
    shutil.rmtree(store.folder.path / "videos.lance")
    repaired(store.folder.path)
    assert [record.video.video_id for record in Store(store.folder.path).ledger.records()] == ["bee"]


def test_each_file_of_a_word_index_is_rebuilt_by_the_doctor(store):
    compact(store)
    path = store.folder.path
    for place, name in enumerate(sorted(file.name for file in path.glob("speech.lance/_indices/*/*"))):
        for file in path.glob(f"speech.lance/_indices/*/{name}"):
            list(HARMS.values())[place % len(HARMS)](file)
        assert check_store(store)[-1].detail == "rebuilt: that within speech.lance was damaged", name
        assert len(Store(path).search.match_passages("bark", 9, ANT)) == 2


def test_a_folder_that_was_emptied_by_hand_starts_afresh(store):
    path = store.folder.path
    for file in path.glob("[!.]*"):
        shutil.rmtree(file) if file.is_dir() else file.unlink()
    assert Store(path).ledger.records() == []
    add_video(Store(path), "cat", chunks=1)
    assert repair_store(path, bool) == []


@pytest.mark.parametrize("table", ["videos", "speech"])
def test_format_1_has_no_backup_and_keeps_its_rows_aside(table, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1.zip", tmp_path)
    path = tmp_path / "db"
    if table == "videos":
        shutil.rmtree(path / "videos.lance")
    else:
        for manifest in manifests(path, table).values():
            manifest.write_bytes(b"")
    with pytest.raises(emdb.StoreError, match="--repair"):
        compact(Store(path))
    assert ("rows and no record: 1" if table == "videos" else "film lost its speech stage") in repaired(path)
    compact(Store(path))
    assert any(b"kettle" in file.read_bytes() for file in files(path / "set-aside"))


def test_the_doctor_repairs_the_marker_of_an_open_database(store, monkeypatch):
    monkeypatch.setattr("emdb.models.doctor.check_models", lambda _: [])
    store.ledger.claim_model("embedder", "eye")
    (store.folder.path / "emdb.json").write_bytes(b"")
    db = emdb.open(store.folder.path)
    assert [check.detail for check in db.doctor() if not check.ok] == [
        "emdb.json is damaged; run `emdb doctor --repair`"
    ]
    assert all(check.ok for check in db.doctor(repair=True))
    assert (len(db.videos()), store.folder.models()) == (2, {"embedder": "eye"})

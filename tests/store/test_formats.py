import json
import shutil
from pathlib import Path

import pytest

import emdb
from emdb.media.images import decode_jpeg
from emdb.store.folder import FORMAT_VERSION
from emdb.store.store import Store
from emdb.store.upkeep import check_store
from tests.fakes import colour_of
from tests.fixtures.make_database import shown


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_database_of_each_format_opens_whole(version, fake_models, video, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"format-{version}.zip", tmp_path)
    db, store = emdb.open(tmp_path / "db"), Store(tmp_path / "db")
    for view, rows in json.loads((tmp_path / "views.json").read_text()).items():
        assert [{column: row[column] for column in rows[0]} for row in shown(db, view)] == rows
        assert rows
    assert all(check.ok for check in check_store(store))
    assert colour_of(decode_jpeg(db.frames("film", 8, 8)[0].jpeg)) == "yellow"
    pictures = store.pictures(db.video("film").content_hash, [0])
    assert store.load_features("sample", pictures) == {pictures[0]: b"features"}
    assert db.search("kettle")[0].text == "The kettle is boiling."
    assert "yellow" in db.ask("film", "When is it yellow?").answer

    db.ingest(video)
    db.forget("film")
    db.compact()
    assert [one.video_id for one in db.videos()] == ["colours"]

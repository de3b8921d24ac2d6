import logging
import shutil
import sys
import time

import pytest

import emdb
from tests.fakes import FakeLanguageModel, FakeModels


@pytest.fixture(autouse=True)
def _own_database(tmp_path, monkeypatch):
    """No test reaches the database of whoever runs it."""
    monkeypatch.setenv("EMDB_DB", str(tmp_path / "default-db"))


@pytest.fixture
def time_zone():
    """Call it with a zone's name to put this process, and the SQL workers that it starts, in that zone."""

    def apply_zone():
        time.tzset()
        if client := sys.modules.get("emdb.store.sql.client"):
            client._stop_idle()

    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), apply_zone())
    apply_zone()


@pytest.fixture
def logged(monkeypatch):
    """The messages that emdb logs, whatever an earlier command did to its logger."""
    messages, handler = [], logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    monkeypatch.setattr(logging.getLogger("emdb"), "handlers", [handler])
    return messages


@pytest.fixture
def fake_models(monkeypatch):
    """Every Database opened in the test runs on fakes. The value's `calls` counts the work of them all."""
    models = FakeModels()

    def build(choices, feature_cache=None):
        built = FakeModels(choices, feature_cache)
        built.calls = models.calls
        return built

    monkeypatch.setattr("emdb.models.registry.Models", build)
    return models


@pytest.fixture
def plans(monkeypatch):
    """Set `plans[question]` to what the fake language model is to plan for it."""
    monkeypatch.setattr(FakeLanguageModel, "plans", {})
    return FakeLanguageModel.plans


@pytest.fixture(scope="session")
def _colours(tmp_path_factory):
    from tests.footage import make_video

    return make_video(tmp_path_factory.mktemp("footage") / "colours.mp4")


@pytest.fixture
def video(_colours, tmp_path):
    """Six seconds each of red, green and blue."""
    return shutil.copy(_colours, tmp_path / "colours.mp4")


@pytest.fixture
def db(fake_models, tmp_path):
    return emdb.open(tmp_path / "db")


@pytest.fixture
def ingested(db, video):
    db.ingest(video)
    assert [video.status for video in db.videos()] == ["ready"]
    return db

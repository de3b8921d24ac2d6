import threading

import pytest

from tests.serve.servers import TOKEN, client_of, serving


@pytest.fixture(autouse=True)
def _own_token(tmp_path, monkeypatch):
    """No test touches the token file or the cache of whoever runs it."""
    monkeypatch.setenv("EMDB_TOKEN", TOKEN)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def url(db):
    with serving(db) as address:
        yield address


@pytest.fixture
def api(url):
    with client_of(url) as client:
        yield client


@pytest.fixture
def subtitled(db, video):
    """The test video, with one line of speech that looks like markup."""
    video.with_suffix(".srt").write_text("1\n00:00:07,000 --> 00:00:09,000\nthe kettle & x < y boils\n")
    db.ingest(video)
    return db


@pytest.fixture
def paused_ingest(monkeypatch):
    """Makes ingest wait at the first green frame, having set `reached`, until the test sets `release`."""
    from tests.fakes import FakeEmbedder, colour_of

    class Pause:
        reached = threading.Event()
        release = threading.Event()

    embed = FakeEmbedder.embed_images

    def paused(self, images):
        if "green" in map(colour_of, images):
            Pause.reached.set()
            Pause.release.wait()
        return embed(self, images)

    monkeypatch.setattr(FakeEmbedder, "embed_images", paused)
    monkeypatch.setattr("emdb.config.ingest.CHUNK_S", 4)  # so that a part is committed by then
    yield Pause
    Pause.release.set()


@pytest.fixture
def paused_answer(monkeypatch):
    """Makes the answerer stop after its first word until the test sets `release`."""
    from tests.fakes import FakeLanguageModel

    class Pause:
        release = threading.Event()
        ended = threading.Event()
        completed = False

    generate = FakeLanguageModel.generate

    def paused(self, prompts, max_tokens, on_text=None, **options):
        if on_text is None:
            return generate(self, prompts, max_tokens, **options)
        try:
            on_text("Well ")
            Pause.release.wait()
            replies = generate(self, prompts, max_tokens, on_text, **options)
            Pause.completed = True
            return replies
        finally:
            Pause.ended.set()

    monkeypatch.setattr(FakeLanguageModel, "generate", paused)
    yield Pause
    Pause.release.set()

import socket
import threading

import httpx
import pytest

from emdb.serve.web import create_server


@pytest.fixture
def url(db):
    """A real server on a free loopback port. Requests wait in the socket's backlog until it is up."""
    server = create_server(db)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def api(url):
    with httpx.Client(base_url=f"{url}/api", timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def subtitled(db, video):
    """The colours, with one line of speech that looks like markup."""
    video.with_suffix(".srt").write_text("1\n00:00:07,000 --> 00:00:09,000\nthe kettle & x < y boils\n")
    db.ingest(video)
    return db


@pytest.fixture
def held_answer(monkeypatch):
    """Makes the answerer stop after its first word until the test sets `release`."""
    from tests.fakes import FakeLanguageModel

    class Held:
        release = threading.Event()
        ended = threading.Event()
        completed = False

    generate = FakeLanguageModel.generate

    def held(self, prompts, max_tokens, on_text=None):
        if on_text is None:
            return generate(self, prompts, max_tokens)
        try:
            on_text("Well, ")
            Held.release.wait()
            replies = generate(self, prompts, max_tokens, on_text)
            Held.completed = True
            return replies
        finally:
            Held.ended.set()

    monkeypatch.setattr(FakeLanguageModel, "generate", held)
    yield Held
    Held.release.set()

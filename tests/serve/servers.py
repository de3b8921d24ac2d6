"""Real servers on loopback. Run as a module, this is the command line with an ingest that never ends."""

import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx

from emdb.serve.login import Login
from emdb.serve.web import create_server

TOKEN = "a-token-for-the-tests"


@contextmanager
def serving(db, port=0, watch=()):
    """Requests wait in the socket's backlog until the server is up."""
    server = create_server(db, Login(TOKEN), watch)
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(db, module="tests.fake_cli"):
    """`emdb serve` as a subprocess, with the link that it prints. It is killed on exit."""
    command = [sys.executable, "-m", module, "serve", "--port", "0", "--db", db.path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def client_of(url, token=TOKEN):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(headers=headers, base_url=f"{url}/api", timeout=120, trust_env=False)


if __name__ == "__main__":
    from emdb.cli import main
    from tests.fakes import FakeEmbedder, FakeModels

    with (
        patch("emdb.models.registry.Models", FakeModels),
        patch.object(FakeEmbedder, "embed_images", lambda *_: threading.Event().wait()),
    ):
        main()

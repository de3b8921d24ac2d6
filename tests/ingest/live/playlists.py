"""HLS from a plain web server on loopback. A finished playlist is read at once, so minutes take no time."""

import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch

import av

from tests.footage import make_video


def make_playlist(folder, scenes, *, name="index", fps=2, hls_options=None, **encoding):
    source = make_video(folder / f"{name}.mp4", scenes, fps=fps, **encoding)
    options = {"hls_time": "20", "hls_list_size": "0", **(hls_options or {})}
    with (
        av.open(source) as old,
        av.open(folder / f"{name}.m3u8", "w", "hls", container_options=options) as new,
    ):
        streams = [new.add_stream_from_template(stream) for stream in old.streams]
        for packet in old.demux():
            if packet.size:
                packet.stream = streams[packet.stream_index]
                new.mux(packet)
    return folder / f"{name}.m3u8"


@contextmanager
def serving_folder(folder):
    """Its `url`, and the `requests` that it has had. Put a path in `redirects` to send it elsewhere."""
    site = SimpleNamespace(requests=[], redirects={})

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if self.path not in site.redirects:
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", site.redirects[self.path])
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


def record(db, folder, scenes, *, at_s=None, making=None, **options):
    """Add the scenes to the stream `door`; with `at_s`, as if they came at that time of it."""
    make_playlist(folder, scenes, **(making or {}))
    now_s = time.time() if at_s is None else db.video("door").recorded_at.timestamp() + at_s
    clock = SimpleNamespace(time=lambda: now_s + 7.5)  # when the first piece has all come
    with serving_folder(folder) as site, patch("emdb.ingest.live.recorder.time", clock):
        [result] = db.ingest(f"{site.url}/index.m3u8", live=True, name="door", **options)
    return result.video

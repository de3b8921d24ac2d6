"""A camera on loopback: MediaMTX serves, over RTSP and HLS, a file that is played to it in a loop."""

import itertools
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import av

USER, PASSWORD = "viewer", "s3cret@word"
_INSTALLED = Path(__file__).parents[3] / ".programs" / "bin"  # by .ci/run


def server_program():
    return shutil.which("mediamtx") or shutil.which("mediamtx", path=_INSTALLED)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Camera:
    """Reading needs the password. It listens on 127.0.0.1 alone."""

    def __init__(self, folder, **settings):
        self.ports = {"rtsp": free_port(), "hls": free_port()}
        self.started_at_s = None  # the Unix time at which the file last began to be played
        self._config = Path(folder) / "mediamtx.yml"
        self._config.write_text(
            json.dumps(
                {
                    "logLevel": "error",
                    "rtspAddress": f"127.0.0.1:{self.ports['rtsp']}",
                    "rtspTransports": ["tcp"],
                    "hlsAddress": f"127.0.0.1:{self.ports['hls']}",
                    "hlsVariant": "mpegts",
                    "hlsAlwaysRemux": True,
                    **dict.fromkeys(["rtmp", "webrtc", "srt"], False),
                    "authInternalUsers": [
                        {"user": "any", "permissions": [{"action": "publish"}]},
                        {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
                    ],
                    "paths": {"all_others": {}},
                    **settings,
                }
            )
        )

    def url(self, kind="rtsp", login=f"{USER}:{PASSWORD}@"):
        place = f"{login}127.0.0.1:{self.ports[kind]}/door"
        return f"rtsp://{place}" if kind == "rtsp" else f"http://{place}/index.m3u8"

    @contextmanager
    def playing(self, video):
        """The server is killed on exit, or sooner by `cut_power`."""
        stop, is_sending = threading.Event(), threading.Event()
        sender = threading.Thread(target=self._send, args=(video, stop, is_sending))
        with subprocess.Popen([server_program(), self._config], cwd=self._config.parent) as server:
            self.cut_power = server.kill
            try:
                while not self._is_listening():
                    assert server.poll() is None, "MediaMTX did not start"
                    time.sleep(0.02)
                sender.start()
                assert is_sending.wait(60)
                yield self
            finally:
                stop.set()
                server.kill()
                if sender.ident:
                    sender.join()

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.ports["rtsp"])):
            return True
        return False

    def _send(self, video, stop, is_sending):
        options = {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(self.url(login=""), "w", "rtsp", options) as output:
            with av.open(video) as file:
                streams = [output.add_stream_from_template(stream, True) for stream in file.streams]
                length_s = float(file.duration / av.time_base)
            output.start_encoding()
            self.started_at_s = time.time()
            for turn in itertools.count():
                with av.open(video) as file:
                    for packet in file.demux():
                        if packet.dts is None or (turn and packet.pts < 0):
                            continue
                        shift = round(turn * length_s / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        if stop.wait(self.started_at_s + float(packet.dts * packet.time_base) - time.time()):
                            return
                        packet.stream = streams[packet.stream_index]
                        output.mux(packet)
                        is_sending.set()

"""The only code that has FFmpeg open an address. FFmpeg's errors quote the URL, so none is passed on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import av
import certifi
from av.container import InputContainer
from av.stream import Discard

from emdb.config.limits import MAX_FRAME_PIXELS
from emdb.config.live import OPEN_TIMEOUT_S, READ_TIMEOUT_S
from emdb.errors import MediaError
from emdb.media.container import LENIENT_TAGS, TOO_LARGE, frame_pixels
from emdb.text.addresses import Address

# The lists also bind all that the stream names. Without `file`, no playlist or redirect reads the disk.
_OPTIONS = {
    "rtsp": {
        "protocol_whitelist": "tcp,tls,udp,rtp",
        "format_whitelist": "rtsp,mpegts",
        "rtsp_flags": "prefer_tcp",  # UDP loses packets whenever the machine is busy
        "allowed_media_types": "video+audio",
    },
    "hls": {
        "protocol_whitelist": "http,https,httpproxy,tcp,tls,crypto",
        "format_whitelist": "hls,mpegts,mov,aac,ac3,eac3,mp3,webvtt",
        "live_start_index": "-1",  # older segments would be given the wrong clock times
    },
}
_REFUSED = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError)
_NOT_A_STREAM = {
    "rtsp": "it does not answer as an RTSP stream",
    "hls": "it is not an HLS playlist, or its segments cannot be fetched over HTTP",
}


class StreamError(MediaError):
    """The stream is not to be had just now."""

    def __init__(self, address: Address, cause: str, is_refusal: bool = False) -> None:
        super().__init__(f"cannot record {address.shown}: {cause}")
        self.cause = cause
        self.is_refusal = is_refusal


class Connection:
    """The largest picture that the stream offers, and the sound that goes with it."""

    def __init__(self, container: InputContainer, address: Address) -> None:
        self._container = container
        self._address = address
        pictures = [stream for stream in container.streams.video if stream.codec_context]
        if not pictures:
            raise StreamError(address, "it has no picture that can be decoded")
        self.picture = max(pictures, key=frame_pixels)
        if not frame_pixels(self.picture):
            raise StreamError(address, "no picture has come from it")
        if frame_pixels(self.picture) > MAX_FRAME_PIXELS:
            raise StreamError(address, f"it {TOO_LARGE}")
        variant = self.picture.metadata.get("variant_bitrate")
        self.sound = min(
            (stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate),
            key=lambda stream: stream.metadata.get("variant_bitrate") != variant,
            default=None,
        )
        self.is_finished = address.kind == "hls" and bool(container.duration)  # its playlist has an end
        self._wanted = [stream for stream in (self.picture, self.sound) if stream]
        for stream in container.streams:
            if stream not in self._wanted:
                stream.discard = Discard.all  # or every variant would be downloaded

    def packets(self) -> Iterator[av.Packet]:
        """Until the server ends the stream. Any other end is a StreamError."""
        try:
            for packet in self._container.demux(self._wanted):
                if packet.size and packet.pts is not None:
                    yield packet
        except IndexError:  # PyAV's, where a new track has appeared
            raise StreamError(self._address, "its tracks have changed") from None
        except av.FFmpegError as error:
            raise _explained(error, self._address) from None


@contextmanager
def connect(address: Address) -> Iterator[Connection]:
    trust = {"tls_verify": "1", "ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where()}
    container = failure = None
    try:
        container = av.open(
            address.url,
            "r",
            format=address.kind,
            container_options=_OPTIONS[address.kind] | trust,
            timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S[address.kind]),
            **LENIENT_TAGS,
        )
    except av.FFmpegError as error:
        failure = _explained(error, address)
    if failure:
        raise failure  # out here, so that it does not hold FFmpeg's error as its context
    assert container is not None
    with container:
        yield Connection(container, address)


def _explained(error: av.FFmpegError, address: Address) -> StreamError:
    if isinstance(error, _REFUSED):
        return StreamError(address, "it refuses the user name or password", is_refusal=True)
    if isinstance(error, av.error.HTTPNotFoundError):
        return StreamError(address, "the server has no stream at that path")
    if isinstance(error, av.error.ExitError | TimeoutError):
        return StreamError(address, "it has stopped answering")
    if isinstance(error, av.error.InvalidDataError | av.error.ArgumentError | av.error.EOFError):
        return StreamError(address, _NOT_A_STREAM[address.kind])
    cause = str(error.strerror).lower()
    if cause == "input/output error":  # all that FFmpeg says of either
        is_secure = address.shown.startswith(("rtsps", "https"))
        cause = "its host is unknown" + ", or its certificate is not trusted" * is_secure
    return StreamError(address, cause)

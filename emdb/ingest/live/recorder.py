"""Writes a stream to pieces on a thread of its own, so that no model delays it, and reconnects."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable

import av

from emdb.config import live as config
from emdb.errors import MediaError
from emdb.ingest.live.clock import StreamClock
from emdb.media.live.connection import Connection, StreamError, connect
from emdb.media.live.cutting import Cut, Cutter
from emdb.media.live.pieces import piece_bytes
from emdb.store.disk.pieces import PieceFolder
from emdb.text.addresses import Address

log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self,
        address: Address,
        pieces: PieceFolder,
        clock: StreamClock,
        on_first_piece: Callable[[Connection], None],
    ) -> None:
        """`on_first_piece` is called before that of a new video is written."""
        self.has_tried = threading.Event()  # it has connected, or failed to
        self.has_sound = False
        self.error: BaseException | None = None  # what ended it
        self._address = address
        self._pieces = pieces
        self._clock = clock
        self._on_first_piece = on_first_piece
        self._cutter = Cutter(skips_repeats=address.kind == "hls")
        self._stop = threading.Event()
        self._has_connected = False
        self._failures = 0  # since the last piece
        self._has_warned_of_keyframes = False
        self._thread = threading.Thread(target=self._run, name="emdb-recorder", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_cut_off(self) -> bool:
        """Whether the connection has been lost since the last piece."""
        return self._failures > 0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns once the last piece is written. A connection that has gone silent is waited out."""
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._stop.is_set():
                try:
                    self._record()
                    return
                except StreamError as error:
                    self._recover(error)
        except BaseException as error:
            self.error = error
        finally:
            self.has_tried.set()

    def _record(self) -> None:
        """Returns if it is stopped, or the stream is over for good."""
        with connect(self._address) as connection:
            if connection.is_finished:
                if self._has_connected:  # it ended while it was being recorded
                    return
                log.warning("%s is not live: it is recorded once, as if it began now", self._address.shown)
            self._has_connected, self.has_sound = True, connection.sound is not None
            self.has_tried.set()
            try:
                for packet in connection.packets():
                    self._write(connection, self._cutter.feed(packet, time.time()))
                    if self._stop.is_set():
                        return
            finally:
                self._write(connection, self._cutter.flush())
            if not connection.is_finished:
                raise StreamError(self._address, "the server ended the stream")

    def _recover(self, error: StreamError) -> None:
        """A mistyped URL or password is an error. A camera that is known may only be off."""
        if self._stop.is_set():
            return
        if not self._has_connected and (error.is_refusal or self._clock.zero_at_s is None):
            raise error
        if not self._failures:
            log.warning("lost %s (%s); reconnecting", self._address.shown, error.cause)
        self.has_tried.set()
        wait_s = config.RETRY_S[min(self._failures, len(config.RETRY_S) - 1)]
        self._failures += 1
        self._stop.wait(config.REFUSED_RETRY_S if error.is_refusal else wait_s)

    def _write(self, connection: Connection, cuts: Iterable[Cut]) -> None:
        for cut in cuts:
            is_first = self._clock.zero_at_s is None
            try:
                content = piece_bytes(cut)
            except (av.FFmpegError, ValueError):
                cause = f"its {connection.picture.codec_context.name} cannot be stored as it comes"
                if is_first:
                    raise MediaError(f"cannot record {self._address.shown}: {cause}; choose H.264") from None
                raise StreamError(self._address, cause) from None
            if cut.length_s > config.SLOW_PIECE_S and not self._has_warned_of_keyframes:
                self._has_warned_of_keyframes = True
                log.warning(
                    "%s sends keyframes so seldom that events take %.0f s or more to be searchable; "
                    "shorten its keyframe interval",
                    self._address.shown,
                    cut.length_s,
                )
            began_at_s = None if connection.is_finished and cut.follows_on else cut.began_at_s
            span_s = self._clock.place(began_at_s, cut.length_s, cut.follows_on)
            if is_first:
                self._on_first_piece(connection)
            self._pieces.add(*span_s, content)
            self._failures = 0

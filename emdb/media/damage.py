"""Notice that a file is damaged or cut off. FFmpeg reads past most of it without an error."""

import math

import av
from av.container import InputContainer

from emdb.config.media import MAX_SHORTFALL_S, SEAM_S
from emdb.media.clock import Clock
from emdb.media.container import is_format
from emdb.schemas.results import VideoWarning
from emdb.text.timecodes import format_time

_AVI_UNKNOWN_FRAMES = 2**30  # what an AVI written to a pipe states
_MATROSKA_FRAMING_BYTES = 256  # more than the headers between two blocks take
_MATROSKA_STEP_S = 0.15  # above the usual time between blocks, below that of a held picture


def stated_length_s(container: InputContainer, stream: av.stream.Stream) -> float | None:
    """The stream's length by the header, or else the whole file's. FFmpeg's guesses are left out."""
    tick_s = float(stream.time_base or 0)
    if is_format(container, "avi") and 0 < stream.frames < _AVI_UNKNOWN_FRAMES:
        return stream.frames * tick_s  # FFmpeg scales a cut AVI's duration down to fit
    if is_format(container, "mov", "mxf") and stream.duration:
        return stream.duration * tick_s
    if is_format(container, "matroska", "flv", "asf") and container.duration:
        start = container.start_time or 0  # most muxers state the end, not the length
        return (container.duration - (start if 0 < start < container.duration else 0)) / av.time_base
    return None


class Damage:
    """The damage found in one pass over a file. Times are the file's own."""

    def __init__(self, container: InputContainer, stream: av.stream.Stream, clock: Clock) -> None:
        self.first_s = math.inf  # when the first picture is shown
        self._container, self._stream, self._clock = container, stream, clock
        self._skips_silently = is_format(container, "matroska")
        self._faults_s: set[float] = set()
        self._picture_s = -math.inf
        self._packets_end_s = 0.0
        self._last_byte = math.inf
        self._last_s = math.inf

    @property
    def found(self) -> bool:
        """A broadcast may begin, and be joined to another, in the middle of a picture; that is no damage."""
        if not self._clock.may_restart:
            return bool(self._faults_s)
        seams = {round(seam_s / SEAM_S) for seam_s in self._clock.seams_s}
        return any(
            fault_s >= self.first_s and not seams & {round(fault_s / SEAM_S) + step for step in (-1, 0, 1)}
            for fault_s in self._faults_s
        )

    def note(self, time_s: float | None = None) -> None:
        """A fault at the given time, or else at the last picture."""
        self._faults_s.add(self._picture_s if time_s is None else time_s)

    def saw_picture(self, time_s: float, corrupt: bool) -> None:
        self.first_s, self._picture_s = min(self.first_s, time_s), time_s
        if corrupt:
            self.note()

    def inspect(self, packet: av.Packet) -> None:
        if packet.is_corrupt:
            self.note(self._clock.now_s)
        if packet.pts is not None:
            end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            self._packets_end_s = max(self._packets_end_s, end_s)
        if self._skips_silently and packet.pos is not None:
            # The demuxer drops damaged clusters. That shows as bytes and time that no packet accounts for.
            unread_bytes = packet.pos - self._last_byte
            if unread_bytes > _MATROSKA_FRAMING_BYTES and self._clock.now_s - self._last_s > _MATROSKA_STEP_S:
                self.note()
            laced = -math.inf < unread_bytes < 0
            extra_bytes = sum(side.data_size for side in packet.iter_sidedata())
            self._last_byte = (self._last_byte if laced else packet.pos) + packet.size + extra_bytes
            self._last_s = self._clock.now_s

    def warning(self, duration_s: float) -> VideoWarning | None:
        """What to tell the user, once the whole file has been read."""
        stated_s = stated_length_s(self._container, self._stream)
        if stated_s and self._is_cut_off(duration_s, stated_s):
            span = f"{format_time(duration_s)} of {format_time(stated_s)}"
            return VideoWarning("cut_off", f"cut off at {span}; kept all that could be read")
        if self.found:
            return VideoWarning("damaged", "damaged in places; kept all that could be read")
        if self._clock.seams_s and not self._clock.may_restart:
            jump = f"timestamps jump at {format_time(max(0, self._clock.seams_s[0] - self.first_s))}"
            message = f"{jump}; the gap was closed, so later times may differ from a player's"
            return VideoWarning("timestamp_jump", message)
        return None

    def _is_cut_off(self, duration_s: float, stated_s: float) -> bool:
        container, stream = self._container, self._stream
        if (
            is_format(container, "mov") and stream.frames
        ):  # a full index, which is exact where lengths are not
            last = stream.index_entries[len(stream.index_entries) - 1]
            return last.pos + last.size > (container.size or math.inf)
        if self._clock.seams_s:
            return False
        if not is_format(container, "mov", "avi", "mxf"):  # sound or subtitles may outlast the picture
            duration_s = max(
                duration_s, self._packets_end_s - max(0, container.start_time or 0) / av.time_base
            )
        rate = stream.guessed_rate if isinstance(stream, av.VideoStream) else None
        return stated_s - duration_s > MAX_SHORTFALL_S + 1 / (rate or math.inf)

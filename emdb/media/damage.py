"""Notice that a file is damaged or cut off. FFmpeg reads past most of it without an error."""

import math

import av
from av.container import InputContainer

from emdb.config.media import MAX_SHORTFALL_S, SEAM_S
from emdb.media.clock import Clock
from emdb.media.container import is_format
from emdb.timecodes import format_time

_MATROSKA_FRAMING_BYTES = 256  # more than the headers between two blocks take
_MATROSKA_STEP_S = 0.15  # more than the time between two blocks, short of a held picture


def stated_length_s(container: InputContainer, video: av.VideoStream) -> float | None:
    """The picture's length by the header, or else the whole file's."""
    tick_s = float(video.time_base or 0)
    if is_format(container, "avi") and video.frames:  # FFmpeg scales a cut AVI's duration down to fit
        return video.frames * tick_s
    if video.duration and not is_format(container, "matroska", "asf"):
        return video.duration * tick_s
    return container.duration / av.time_base if container.duration else None


class Damage:
    """What one pass over a file met, in the file's own time."""

    def __init__(self, container: InputContainer, video: av.VideoStream, clock: Clock) -> None:
        self.first_s = math.inf  # when the first picture is shown
        self._container, self._video, self._clock = container, video, clock
        self._skips_silently = is_format(container, "matroska")
        self._faults_s: list[float] = []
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

    def note(self) -> None:
        if not self._faults_s or self._faults_s[-1] != self._picture_s:
            self._faults_s.append(self._picture_s)

    def saw_picture(self, time_s: float, corrupt: bool) -> None:
        self.first_s, self._picture_s = min(self.first_s, time_s), time_s
        if corrupt:
            self.note()

    def inspect(self, packet: av.Packet) -> None:
        if packet.is_corrupt:
            self.note()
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

    def warning(self, duration_s: float) -> str | None:
        """One line for the user, once the whole file has been read."""
        faults = []
        stated_s = stated_length_s(self._container, self._video)
        if self._clock.seams_s and not self._clock.may_restart:
            faults.append("its timestamps jump, so later times may differ from a player's")
        elif stated_s and not self._clock.may_restart:
            # Only MP4 and AVI state the picture's own length; elsewhere sound or subtitles may outlast it.
            own = is_format(self._container, "mov", "avi")
            read_s = duration_s if own else max(duration_s, self._packets_end_s)
            if stated_s - read_s > MAX_SHORTFALL_S:
                faults.append(f"cut off at {format_time(duration_s)} of {format_time(stated_s)}")
        if self.found and not faults:
            faults.append("damaged in places")
        return f"{faults[0]}; kept all that could be read" if faults else None

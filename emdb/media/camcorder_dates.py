"""The date that a DV or AVCHD camcorder writes into the picture stream. FFmpeg reads neither."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from itertools import islice

from emdb.config.media import DATED_PACKETS
from emdb.media.source import Source

# DV (IEC 61834) is blocks of 80 bytes. By a block's section, where its packs of five bytes start.
_BLOCK_BYTES = 80
_PACK_BYTES = 5
_PACK_STARTS = {1: range(6, 51, 8), 2: range(3, 78, 5), 3: range(3, 4)}  # subcode, picture data, sound
_DV_DATE_AND_TIME = ((0x62, 0x63), (0x52, 0x53))  # the packs of the picture, and of the sound
_DV_FIRST_YEAR = 1970  # of the hundred that two digits stand for

# AVCHD keeps such packs in an H.264 user-data message that starts with this.
_AVCHD_SIGN = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_AVCHD_DATE, _AVCHD_TIME = 0x18, 0x19
_AVCHD_MOST_BYTES = 2048
_UNKNOWN_ZONE = 0xFF


def camcorder_dates(source: Source) -> Iterator[datetime]:
    """Those of the first frames. They have no time zone where the camcorder states none."""
    readers = {"dvvideo": _dv_date, "h264": _avchd_date}
    if source.picture and (read := readers.get(source.picture.codec_context.name)):
        for packet in islice(source.packets(source.picture), DATED_PACKETS):
            with suppress(KeyError, ValueError):  # no date, or the filler of a clock that is not set
                yield read(bytes(packet))


def _dv_date(frame: bytes) -> datetime:
    packs: dict[int, bytes] = {}
    for block in range(0, len(frame) - _BLOCK_BYTES + 1, _BLOCK_BYTES):
        for start in _PACK_STARTS.get(frame[block] >> 5, ()):
            packs.setdefault(frame[block + start], frame[block + start + 1 : block + start + _PACK_BYTES])
    for date_pack, time_pack in _DV_DATE_AND_TIME:
        with suppress(KeyError, ValueError):
            _, day, month, year = packs[date_pack]
            _, second, minute, hour = packs[time_pack]
            digits = (year, month & 0x1F, day & 0x3F, hour & 0x3F, minute & 0x7F, second & 0x7F)
            year, month, day, hour, minute, second = map(_decimal, digits)
            return datetime(_DV_FIRST_YEAR + (year - _DV_FIRST_YEAR) % 100, month, day, hour, minute, second)
    raise ValueError("the frame holds no date")


def _avchd_date(frame: bytes) -> datetime:
    # H.264 puts a 3 after each two zeros, as in the time 12:00:00.
    message = frame.partition(_AVCHD_SIGN)[2][:_AVCHD_MOST_BYTES].replace(b"\0\0\3", b"\0\0")
    starts = range(1, len(message), _PACK_BYTES)[: message[0] if message else 0]
    packs = {message[start]: message[start + 1 : start + _PACK_BYTES] for start in starts}
    zone, *digits = packs[_AVCHD_DATE] + packs[_AVCHD_TIME]
    century, year, month, day, hour, minute, second = map(_decimal, digits)
    offset = timedelta(minutes=30 * (zone & 0x1F)) * (-1 if zone & 0x20 else 1)
    stated = None if zone == _UNKNOWN_ZONE else timezone(offset)
    return datetime(100 * century + year, month, day, hour, minute, second, tzinfo=stated)


def _decimal(byte: int) -> int:
    """Each half of the byte is a digit."""
    return int(f"{byte:x}")

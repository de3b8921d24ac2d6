"""The pictures of all of a camera's lenses, each of which has a track of its own."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import av

from emdb.media.container import open_container
from emdb.media.source import Source, TimedFrame

Choice = Callable[[Source], Iterable[av.Packet]]  # the packets of one lens that are to be decoded


def whole_pictures(source: Source, choose: Choice, threads: bool = True) -> Iterator[TimedFrame]:
    """The source's pictures, each with what the other lenses show at its time."""
    with ExitStack() as stack:
        pictures = source.pictures(choose(source), threads)
        for lens in range(1, len(source.lenses)):
            other = Source(
                stack.enter_context(open_container(source.path)), source.path, source.origin_s, lens
            )
            pictures = _joined(pictures, other.pictures(choose(other), threads))
        yield from pictures


def _joined(pictures: Iterator[TimedFrame], others: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
    """A lens whose track starts late or ends early holds its nearest picture."""
    shown = coming = next(others, None)
    for picture in pictures:
        while coming and coming.start_s < (picture.start_s + picture.end_s) / 2:
            shown, coming = coming, next(others, None)
        yield replace(picture, beside=(*picture.beside, shown.frame)) if shown else picture

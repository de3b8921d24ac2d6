"""Clock times in searches and questions about streams.

`since` and `until` choose whole files, but of a stream the part that was recorded then.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from emdb.config.limits import MAX_RESULTS
from emdb.errors import InputError
from emdb.library.selection import When, period
from emdb.query.findings import Span
from emdb.query.question import Question
from emdb.schemas.results import Answer, Moment, Video
from emdb.text.timecodes import format_span, format_time

_WIDENING = 10  # from one search to the next, while too few of the results lie within the period
_TIME_OF_DAY = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?!:?\d)"
    r"(?: ?(?P<half>[ap])(?:m\b|\.m\.))?",
    re.ASCII | re.IGNORECASE,
)


def stream_spans(
    videos: Iterable[Video], chosen: frozenset[str] | None, since: When | None, until: When | None
) -> dict[str, Span]:
    """By id, for the chosen streams that also hold footage from outside the period."""
    spans = {}
    for video in videos:
        if (zero := video.clock_time(0.0)) and video.content_hash in (chosen or ()):
            start_s = 0.0 if since is None else max(0.0, _seconds_after(zero, period(since)[0]))
            end_s = math.inf if until is None else _seconds_after(zero, period(until)[1])
            if start_s > video.kept_from_s or end_s < video.duration_s:
                spans[video.video_id] = Span(start_s, end_s)
    return spans


def on_streams_clock(
    question: Question, videos: Sequence[Video], chosen: frozenset[str] | None, spans: Mapping[str, Span]
) -> Question:
    """The question within the period, and with its times of day as times in the video.

    It has one span and one clock, which streams that began at different times cannot share.
    """
    asked = [video for video in videos if video.content_hash in (chosen or ())]
    if len(asked) != 1 or not asked[0].is_stream:
        if spans:
            raise InputError(f"--since or --until falls within the stream {min(spans)}; ask about it alone")
        return question
    video = asked[0]
    span = question.span.within(spans.get(video.video_id, Span()))
    if span.end_s < video.kept_from_s:
        raise InputError(f"{video.video_id} has dropped its footage before {format_time(video.kept_from_s)}")
    kept = span.within(Span(video.kept_from_s, video.duration_s))
    text = _TIME_OF_DAY.sub(lambda match: _in_video(match, video, kept), question.text)
    return replace(question, text=text, span=span)


def with_clock_times(answer: Answer, videos: Iterable[Video]) -> Answer:
    streams = {video.video_id: video for video in videos if video.is_stream}
    evidence = tuple(
        replace(cited, clock_time=streams[cited.video_id].clock_time(cited.start_s))
        if cited.video_id in streams
        else cited
        for cited in answer.evidence
    )
    return replace(answer, evidence=evidence)


def best_within(search: Callable[[int], list[Moment]], k: int, spans: Mapping[str, Span]) -> list[Moment]:
    """The index knows nothing of periods, so it is asked for more until enough results lie within."""
    wanted = k
    while True:
        found = search(wanted)
        inside = [part for moment in found if (part := _part_within(moment, spans.get(moment.video_id)))]
        if not spans or len(inside) >= k or wanted >= MAX_RESULTS:
            return inside[:k]
        wanted = min(wanted * _WIDENING, MAX_RESULTS)


def _in_video(match: re.Match[str], video: Video, bounds: Span) -> str:
    """The latest such time within the bounds; one without seconds is its whole minute. Else it stays."""
    hour, latest = int(match["hour"]), video.clock_time(bounds.end_s)
    assert latest
    if half := match["half"]:
        hour = hour % 12 + 12 * (half.lower() == "p")
    of_day = time(hour, int(match["minute"]), int(match["second"] or 0))
    for days in (0, 1):
        instant = datetime.combine(latest.date() - timedelta(days=days), of_day)
        start_s = bounds.end_s + _seconds_after(latest, instant)
        named = Span(start_s, start_s + (0 if match["second"] else 60))
        if named.meets(bounds):
            start_s, end_s = map(round, named.within(bounds))
            return format_span(start_s, end_s) if end_s > start_s else format_time(start_s)
    return match[0]


def _part_within(moment: Moment, span: Span | None) -> Moment | None:
    if span is None:
        return moment
    if not span.meets(Span(moment.start_s, moment.end_s)):
        return None
    start_s, end_s = Span(moment.start_s, moment.end_s).within(span)
    time_s = min(max(moment.time_s, start_s), end_s)
    clock_time = moment.clock_time and moment.clock_time + timedelta(seconds=time_s - moment.time_s)
    return replace(moment, start_s=start_s, end_s=end_s, time_s=time_s, clock_time=clock_time)


def _seconds_after(zero: datetime, instant: datetime) -> float:
    """An instant without a zone is on this machine's clock."""
    try:
        return instant.timestamp() - zero.timestamp()
    except (OSError, OverflowError, ValueError):  # a year that the system's clock cannot hold
        return math.copysign(math.inf, instant.year - zero.year)

"""Summaries. They read the top level of memory, and build it if need be."""

from __future__ import annotations

import re

from emdb.config import ask as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import spread
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.memory.summaries import Summariser
from emdb.query.properties import Form, Reach
from emdb.query.tools.outline import outline, stored_outline, titled
from emdb.schemas.results import Chapter
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import coverage, shortened

_CHARS_A_WORD = 5  # with its space, on the short side so that the limit in words holds


def overview(inquiry: Inquiry) -> Draft | None:
    """None unless a summary of everything in the span is asked for."""
    plan, footage, memories = inquiry.plan, inquiry.footage, inquiry.memories
    is_asked = plan.form is Form.SUMMARY and plan.reach is Reach.WHOLE
    if not (is_asked and footage and memories and plan.span.length_s > config.SHORT_SPAN_S):
        return None

    def tell(chapter: Chapter) -> None:
        inquiry.note("remember", f"{format_span(chapter.start_s, chapter.end_s)} {chapter.title}")

    if plan.span == footage.span:
        whole = stored_outline(inquiry.library, footage.video) or outline(
            inquiry.library, footage, memories, tell
        )
        chapters = list(whole.chapters)
    else:
        chapters = [Summariser(inquiry.library, memories).chapter(footage, plan.span)]
    spans = [Span(one.start_s, one.end_s) for one in chapters]
    cited = tuple(Finding(footage, span, sum(span) / 2, "memory") for span in spans)
    worded_s = sum(
        span.length_s for span in spans if footage.words_in(span, "speech") or footage.words_in(span, "text")
    )
    text = chapters[0].summary if len(chapters) == 1 else _by_chapter(chapters)
    return Draft(text, "outlined", cited, config.GIVEN_FIT * worded_s / plan.span.length_s)


def _by_chapter(chapters: list[Chapter]) -> str:
    """A line a chapter, with room in proportion to the root of its length."""
    unrepeated: list[Chapter] = []
    for one in chapters:
        if all(
            coverage(one.summary, other.summary) < config.SAME_PASSAGE_SHARE
            for other in unrepeated
            if other.title == one.title
        ):
            unrepeated.append(one)
    listed = spread(unrepeated, config.SUMMARY_WORDS // 10)
    weights = [(one.end_s - one.start_s) ** 0.5 for one in listed]
    lines: list[str] = []
    for place, one in enumerate(listed):
        spare_chars = _CHARS_A_WORD * config.SUMMARY_WORDS - sum(map(len, lines))
        room = max(round(spare_chars * weights[place] / sum(weights[place:])), len(one.title))
        lines.append(_whole_sentences(titled(one), room))
    return "\n".join(f"{format_time(one.start_s)} {line}" for one, line in zip(listed, lines, strict=True))


def _whole_sentences(text: str, most_chars: int) -> str:
    """The first is kept whole too, if it is not much longer."""
    ends = [match.end() for match in re.finditer(r"[.!?]\u201d?(?= [A-Z\u201c]|$)", text)]
    fitting = [end for end in ends if end <= most_chars] or [
        end for end in ends[:1] if end <= 1.3 * most_chars
    ]
    return text[: fitting[-1]] if fitting and " / " not in text else shortened(text, most_chars)

"""What a chapter's screen text says of it, without logos, toolbars and slips of OCR."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from emdb.config import memory as config
from emdb.config.search import SAME_PASSAGE_SHARE, SLIDE_LINES, SLIDE_S, STEADY_SCREEN_S, VIDEOS_CACHED
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.memory.timeline import in_time_order, only_new_text, read_speech
from emdb.schemas.footage import Passage
from emdb.text.words import content_words, coverage, is_wordy, length_in_words, letters, words_of


def main_screen(footage: Footage, span: Span) -> list[str]:
    """The steady lines of the screenful that is most typical of the span; none if text comes and goes."""
    shown_s = seconds_shown(footage, span)

    def steady(text: str) -> list[str]:
        lines = (line for line in text.splitlines() if not is_furniture(footage, line) and is_wordy(line))
        return [line for line in lines if shown_s[letters(line)] >= config.MAIN_SCREEN_SHARE * span.length_s]

    screens = (steady(screen.text) for screen in footage.words_in(span, "text"))
    return max(screens, key=lambda lines: sum(shown_s[letters(line)] for line in lines), default=[])


def one_for_each_slide(footage: Footage, spans: Sequence[Span]) -> list[Span]:
    """Neighbours under one slide are joined: their titles and summaries would be the same."""
    joined: list[Span] = []
    earlier = ""
    for span in spans:
        screen = " ".join(main_screen(footage, span))
        is_slide = min(len(words_of(screen)), len(words_of(earlier))) >= config.SLIDE_WORDS
        if is_slide and max(coverage(screen, earlier), coverage(earlier, screen)) >= SAME_PASSAGE_SHARE:
            span = Span(joined.pop().start_s, span.end_s)
        joined.append(span)
        earlier = screen
    return joined


def is_slide(footage: Footage, shown: Span) -> bool:
    """Whether what is on the screen then is meant to be read whole."""
    lines = (screen.text.count("\n") + 1 for screen in footage.words_in(shown, "text"))
    return shown.length_s >= SLIDE_S and max(lines, default=0) <= SLIDE_LINES


def headings(footage: Footage, span: Span) -> list[Finding]:
    """The first line of each screenful where it first comes, those that stay longest first."""
    shown_s = seconds_shown(footage, footage.span)
    firsts = []
    for screen in footage.words_in(span, "text"):
        lines = (line for line in screen.text.splitlines() if not is_furniture(footage, line))
        if (text := heading(list(islice(lines, 1)))) and is_wordy(text):
            shown = Span(screen.start_s, screen.end_s).within(span)
            firsts.append(Finding(footage, shown, shown.start_s, "text", text))
    return sorted(only_new_text(firsts), key=lambda first: -shown_s[letters(first.text)])


def telling_words(footage: Footage, span: Span) -> list[Finding]:
    """A span's timeline, for summing it up: no taskbar, and of a crowded web page only its top."""
    has_more, entries = _has_more_to_tell(footage), []
    for screen in footage.words_in(span, "text"):
        lines = [line for line in screen.text.splitlines() if not is_furniture(footage, line)]
        shown = Span(screen.start_s, screen.end_s)
        near = footage.words_in(shown.widened(STEADY_SCREEN_S), "text")
        crowded = list(filter(_is_crowded, near)) if has_more else []
        if screen in crowded:
            lines = lines[: config.CROWDED_LINES]
        elif crowded and shown.length_s < SLIDE_S:  # a part of that page that changed
            continue
        shown = shown.within(span)
        entries.append(Finding(footage, shown, shown.start_s, "text", "\n".join(lines)))
    return in_time_order([*read_speech(footage, span), *only_new_text(entries)])


def _is_crowded(screen: Passage) -> bool:
    return length_in_words(screen.text) > config.CROWDED_WORDS


@lru_cache(VIDEOS_CACHED)
def _has_more_to_tell(footage: Footage) -> bool:
    """Than its crowded pages: a silent video of a document has not."""
    crowded = filter(_is_crowded, footage.words_in(footage.span, "text"))
    crowded_s = sum(screen.end_s - screen.start_s for screen in crowded)
    return bool(footage.words_in(footage.span, "speech")) or crowded_s < footage.span.length_s / 2


def heading(screen: list[str]) -> str:
    shortest, longest = config.HEADING_CHARS
    return screen[0] if screen and shortest <= len(screen[0]) <= longest else ""


def is_furniture(footage: Footage, line: str) -> bool:
    """A logo, a footer or a taskbar. OCR reads the last a little differently each time, so its words tell."""
    words = _plain_words(line)
    in_footer = sum(word in _footer_words(footage) for word in words)
    return _without_figures(line) in _lasting(footage) or in_footer >= max(
        config.FOOTER_SHARE * len(words), 2
    )


@lru_cache(VIDEOS_CACHED)
def _lasting(footage: Footage) -> frozenset[str]:
    """Lines that stay while the rest of the screen changes."""
    shown_s, screens = seconds_shown(footage, footage.span), footage.words_in(footage.span, "text")
    with_text_s = sum(screen.end_s - screen.start_s for screen in screens)
    lasting = {line for line, seconds in shown_s.items() if seconds > config.FURNITURE_SHARE * with_text_s}
    return frozenset(filter(None, map(_without_figures, lasting if len(lasting) < len(shown_s) / 4 else ())))


@lru_cache(VIDEOS_CACHED)
def _footer_words(footage: Footage) -> frozenset[str]:
    """Those that stand at the foot of the screen under many headings."""
    headings = defaultdict(set)
    for screen in footage.words_in(footage.span, "text"):
        first, *rest = screen.text.splitlines() or [""]
        if screen.end_s - screen.start_s >= SLIDE_S:
            for word in _plain_words(" ".join(rest[-config.FOOTER_LINES :])):
                headings[word].add(_without_figures(first))
    least = max(config.FOOTER_HEADINGS, config.FOOTER_SHARE * len(set().union(*headings.values())))
    return frozenset(word for word, above in headings.items() if len(above) >= least)


def _plain_words(line: str) -> list[str]:
    return [word for word in content_words(line) if word.isalpha() and word[1:]]


def _without_figures(line: str) -> str:
    """So that a clock or a page number is one line."""
    return "".join(filter(str.isalpha, letters(line)))


@lru_cache(VIDEOS_CACHED)
def seconds_shown(footage: Footage, span: Span) -> Counter[str]:
    shown_s: Counter[str] = Counter()
    for screen in footage.words_in(span, "text"):
        seconds = round(Span(screen.start_s, screen.end_s).within(span).length_s)
        shown_s.update(dict.fromkeys(map(letters, screen.text.splitlines()), seconds))
    return shown_s

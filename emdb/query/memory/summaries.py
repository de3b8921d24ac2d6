"""A title and a summary for a span, from what is said, written and seen in it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from emdb.config import memory as config
from emdb.config.ask import QUOTE_WORDS, READABLE_SHARE
from emdb.models.roles import Prompt
from emdb.query import prompts
from emdb.query.findings import Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.memory.captions import sentences_of, tells_more, told_in_captions
from emdb.query.memory.episodes import memorable_spans
from emdb.query.memory.narratives import Excerpt, Recollection
from emdb.query.memory.slides import heading, main_screen
from emdb.query.pages import look_like_pages
from emdb.query.quotes import quoted
from emdb.query.tools.look import look
from emdb.query.tools.read import read_screen, read_speech
from emdb.schemas.results import Chapter
from emdb.text.languages import language_of
from emdb.text.words import STOP_WORDS, coverage, latin_share, shortened, without_repeats, words_of


@dataclass
class Summariser:
    """A capable answerer writes. Beside a small one the reader does, and what it cannot read is quoted."""

    library: Library
    memories: Recollection

    @property
    def is_small(self) -> bool:
        return self.library.models.is_small("answerer")

    def chapter(self, footage: Footage, span: Span, title: str = "") -> Chapter:
        said = [line for passage in read_speech(footage, span) for line in passage.text.splitlines()]
        if not (said or footage.video.has_picture):
            return Chapter(*span, title or "No speech", "")
        screen = main_screen(footage, span)
        summary = (
            self._small(footage, span, said, screen) if self.is_small else self._capable(footage, span, said)
        )
        # Beside speech, a few words on screen are more often a logo than a heading.
        is_logo = _is_telling(said) and len(words_of(" ".join(screen))) < config.SLIDE_WORDS // 2
        title = title or (not is_logo and heading(screen)) or self._title(summary)
        return Chapter(*span, shortened(title, config.TITLE_CHARS), summary)

    def video(self, chapters: Sequence[Chapter]) -> str:
        chapters = [one for one in chapters if one.summary] or chapters
        if len(chapters) == 1:
            return chapters[0].summary
        if not self.is_small:
            return self._condensed([f"{one.title}: {one.summary}" for one in chapters], is_whole=True)
        # The reader keeps one idea of whatever it is given, so the longest chapters speak for themselves.
        gists = {
            one: _sentence(_gist(one)) for one in sorted(chapters, key=lambda one: one.start_s - one.end_s)
        }
        ends = itertools.accumulate(map(len, gists.values()))
        longest = [one for one, end in zip(gists, ends, strict=True) if end <= config.VIDEO_SUMMARY_CHARS]
        return " ".join(without_repeats(gists[one] for one in chapters if one in longest))

    def _capable(self, footage: Footage, span: Span, said: list[str]) -> str:
        written = [f"On screen: {' / '.join(one.text.splitlines())}" for one in read_screen(footage, span)]
        episodes = 1 if _is_telling([*said, *written]) else config.CHAPTER_EPISODES
        seen = self._narratives(self._sources(footage, span, episodes))
        return self._condensed([*(f"Seen: {one}" for one in seen), *written, *said], is_whole=False)

    def _small(self, footage: Footage, span: Span, said: list[str], screen: list[str]) -> str:
        language = language_of(said) if _is_telling(said) else None
        if language == "en" and footage.video.language in (None, "en"):
            return self._paraphrased(said)
        if len(words_of(" ".join(screen))) >= config.SLIDE_WORDS:
            return shortened(" / ".join(screen), config.EXCERPT_CHARS)
        # A transcript that is guessed at wanders among languages.
        if (language and language == footage.video.language) or not footage.video.has_picture:
            return shortened(" ".join(self._most_typical(said, 2)), config.EXCERPT_CHARS)
        if written := self._page_text(footage, span):
            return shortened(written, config.EXCERPT_CHARS)
        written = f"On screen: {quoted(' / '.join(screen))}" if screen else ""
        return " ".join([*self._best_captions(footage, span), written]).strip()

    def _paraphrased(self, said: list[str]) -> str:
        """The reader's sentences, which are bare, and a typical line in the speaker's own words."""
        summary = self._condensed(said, is_whole=False)
        whole = [line for line in said if config.SLIDE_WORDS <= len(line.split()) <= QUOTE_WORDS]
        typical = self._most_typical([line for line in whole if coverage(line, summary) < 0.7], 1)
        return " ".join(filter(None, [summary, *map(quoted, typical)]))

    def _page_text(self, footage: Footage, span: Span) -> str:
        """Of credits and the like, where no text stays and a narrator would only make it up."""
        lines = [line for one in read_screen(footage, span) for line in one.text.splitlines()]
        is_page = lines and look_like_pages(self.library, footage)[footage.frames_in(*span)].mean() > 0.5
        return " / ".join(lines) if is_page else ""

    def _best_captions(self, footage: Footage, span: Span) -> list[str]:
        """In their order: those that the embedder finds truest of the span, and that differ."""
        sources = self._sources(footage, span, config.CHAPTER_EPISODES)
        told = self._glimpses(footage, span) if self._is_dear(sources) else self._narratives(sources)
        captions = without_repeats(sentence for narrative in told for sentence in sentences_of(narrative))
        frames, kept = footage.frames_in(*span), list[str]()
        fits = {one: float(np.quantile(self.library.match(footage, one)[frames], 0.9)) for one in captions}
        for caption in sorted(captions, key=lambda one: -fits[one]):
            if len(kept) < config.SUMMARY_CAPTIONS and (not kept or tells_more(caption, kept)):
                kept.append(caption)
        return [_sentence(one) for one in captions if one in kept]

    def _sources(self, footage: Footage, span: Span, most: int) -> list[Excerpt]:
        """Of the episodes that lie mostly in the span, so that `remember` and chapters share them."""
        inside = [one for one in memorable_spans(footage) if one.within(span).length_s > one.length_s / 2]
        return [self.memories.source(footage, one) for one in spread(inside, most) or [span]]

    def _narratives(self, sources: Sequence[Excerpt]) -> list[str]:
        return [memory.narrative for memory in self.memories.memories(sources) if memory.narrative]

    def _is_dear(self, sources: Sequence[Excerpt]) -> bool:
        stored = self.memories.stored(sources)
        return sum(len(one.times_s) for one in sources if one not in stored) > config.CHAPTER_FRAMES

    def _glimpses(self, footage: Footage, span: Span) -> list[str]:
        """Captions of a few frames, since a summary would drop most of what the episodes' memories say."""
        times_s = [footage.time_of(frame) for frame in look(footage, span, config.CHAPTER_FRAMES)]
        pictures = self.library.store.reads.pictures(footage.video.content_hash, times_s)
        return told_in_captions(self.library, [[picture] for picture in pictures])

    def _condensed(self, lines: Sequence[str], *, is_whole: bool) -> str:
        """In passes that fit the model, each level from the summaries of the one below."""
        is_small = self.is_small
        while True:
            parts = _packed(lines, config.PASS_CHARS[not is_small])
            asked = [
                prompts.summary(part, is_small=is_small, is_whole=is_whole and len(parts) == 1)
                for part in parts
            ]
            lines = self._write(asked, config.SUMMARY_TOKENS[not is_small])
            lines = without_repeats(map(_grounded, lines, parts) if is_small else lines)
            if len(lines) <= (config.SUMMARY_PARTS if is_small else 1):
                return " ".join(map(_sentence, lines))

    def _title(self, summary: str) -> str:
        if self.is_small and latin_share(summary) < READABLE_SHARE:
            return shortened(summary, config.TITLE_CHARS // 2)
        if self.is_small and (first := heading(summary.split(" / ")[:-1])):  # it is quoted from the screen
            return first
        if self.is_small and summary.endswith(
            "\u201d"
        ):  # its first sentence is the reader's best try already
            return _first_sentence(summary).rstrip(".")
        [title] = self._write([prompts.title(summary)], config.TITLE_TOKENS)
        title = title.strip("\"'*#. \n")
        # A small model's title may break off, or be about something else altogether.
        is_sound = coverage(title, summary) >= config.GROUNDED_SHARE and title.split()[-1] not in STOP_WORDS
        return title if title and (is_sound or not self.is_small) else _first_sentence(summary).rstrip(".")

    def _write(self, asked: Sequence[Prompt], max_tokens: int) -> list[str]:
        models = self.library.models
        return (models.reader if self.is_small else models.answerer).generate(asked, max_tokens)

    def _most_typical(self, lines: Sequence[str], count: int) -> list[str]:
        """In their order. A line that the others bear out is the less likely to be a slip."""
        lines = without_repeats(lines)
        if len(lines) <= count or not self.library.models.name("text_embedder"):
            return spread(lines, count)
        vectors = self.library.models.text_embedder.embed(lines)
        ranked = (-(vectors @ vectors.mean(axis=0))).argsort(kind="stable")
        return [lines[place] for place in sorted(ranked[:count])]


def _packed(lines: Iterable[str], most_chars: int) -> list[str]:
    """Parts of about equal length. A line longer than a part is divided."""
    step = most_chars // 4
    pieces = [line[start : start + step] for line in lines for start in range(0, len(line), step)]
    total = sum(len(piece) + 1 for piece in pieces)
    even = total / max(-(-total // (most_chars - step)), 1)
    parts, used = [""], 0
    for piece in pieces:
        if used >= even * len(parts):
            parts.append("")
        parts[-1] += f"{piece}\n"
        used += len(piece) + 1
    return [part.strip() for part in parts]


def _is_telling(lines: Sequence[str]) -> bool:
    return len(words_of(" ".join(lines))) >= config.TELLING_WORDS


def _grounded(summary: str, material: str) -> str:
    """The reader's first sentence, or the line nearest to it if it brings words of its own."""
    first = _first_sentence(summary)
    if coverage(first, material) >= config.GROUNDED_SHARE:
        return first
    return max(material.splitlines(), key=lambda line: coverage(first, line))


def _gist(chapter: Chapter) -> str:
    first = _first_sentence(chapter.summary)
    return first if len(first) <= config.GIST_CHARS and " / " not in first else chapter.title


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.) (?=[A-Z\u201c])", text)[0]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() or text.endswith(")") else "")

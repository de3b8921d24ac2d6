"""The language model writes each chapter from its timeline, and the summary from the chapters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emdb.config import memory as config
from emdb.models.language.conversation import Prompt
from emdb.query.findings import Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.memory import prompts, timeline
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.memory.episodes import episode_spans
from emdb.query.memory.slides import heading, main_screen, telling_words
from emdb.query.memory.support import supported
from emdb.schemas.results import Chapter
from emdb.text.words import length_in_words, shortened


@dataclass
class Summariser:
    library: Library
    memories: MemoryBuilder

    def chapters(self, footage: Footage, bare: Sequence[Chapter]) -> list[Chapter]:
        """In one batch, which costs little more than one chapter. A title from the file is kept."""
        timelines = [self._timeline(footage, Span(chapter.start_s, chapter.end_s)) for chapter in bare]
        summaries = self._summed_up(timelines, prompts.chapter_summary, config.CHAPTER_TOKENS)
        summaries = [
            summary or self._narrative(footage, chapter)
            for chapter, summary in zip(bare, summaries, strict=True)
        ]
        untitled = [summary * (not chapter.title) for chapter, summary in zip(bare, summaries, strict=True)]
        titles = self._write(
            [summary and prompts.title(summary) for summary in untitled], config.TITLE_TOKENS
        )
        return [
            Chapter(
                chapter.start_s,
                chapter.end_s,
                shortened(
                    chapter.title or title.strip("\"'*#. ") or _plain_title(footage, chapter),
                    config.TITLE_CHARS,
                ),
                summary,
            )
            for chapter, title, summary in zip(bare, titles, summaries, strict=True)
        ]

    def video(self, chapters: Sequence[Chapter]) -> str:
        """In passes that fit the model, each from the summaries of the one before."""
        lines = [chapter.summary for chapter in chapters if chapter.summary]
        budget = self.library.models.budget("answerer")
        while len(lines) > 1:
            size_bytes = max(len(line.encode()) for line in lines)
            count = max(config.SUMMARY_ROOM * budget.context_chars // size_bytes, 2)
            parts = ["\n".join(lines[first : first + count]) for first in range(0, len(lines), count)]
            written = self._summed_up(parts, prompts.video_summary, config.SUMMARY_TOKENS)
            lines = [text or part.partition("\n")[0] for text, part in zip(written, parts, strict=True)]
        return "".join(lines)

    def _narrative(self, footage: Footage, chapter: Chapter) -> str:
        """Of its longest episode, for a chapter of which the model wrote nothing that stands."""
        span = Span(chapter.start_s, chapter.end_s)
        told = [it for it in self.memories.remembered(footage, span, footage.span) if it.source == "memory"]
        return max(told, key=lambda it: it.span.within(span).length_s).text if told else ""

    def _timeline(self, footage: Footage, span: Span) -> str:
        """Where little is said or written, some of the chapter's episodes are narrated first."""
        budget, words = self.library.models.budget("answerer"), telling_words(footage, span)
        if (
            footage.video.has_picture
            and length_in_words(" ".join(entry.text for entry in words)) < config.TELLING_WORDS
        ):
            inside = [
                episode
                for episode in episode_spans(footage)
                if episode.within(span).length_s > episode.length_s / 2
            ]
            episodes = spread(inside, max(budget.frames // 2, 1)) or [span]
            self.memories.memories([self.memories.source(footage, episode) for episode in episodes])
        seen = [
            entry
            for entry in self.memories.remembered(footage, span, footage.span)
            if entry.source == "memory"
        ]
        entries = timeline.thinned(timeline.in_time_order([*words, *seen]), budget.context_chars)
        return "\n".join(map(timeline.line, entries))

    def _summed_up(
        self, sources: Sequence[str], prompt: Callable[[str], Prompt], max_tokens: int
    ) -> list[str]:
        written = self._write([source and prompt(source) for source in sources], max_tokens)
        return [
            supported(text, source, config.PARAPHRASE_SHARE)
            for text, source in zip(written, sources, strict=True)
        ]

    def _write(self, asked: Sequence[Prompt], max_tokens: int) -> list[str]:
        """An empty prompt gets an empty reply."""
        wanted = list(filter(None, asked))
        replies = iter(self.library.models.answerer.generate(wanted, max_tokens) if wanted else ())
        return [" ".join(next(replies).split()) if prompt else "" for prompt in asked]


def _plain_title(footage: Footage, chapter: Chapter) -> str:
    """For a chapter with no summary."""
    span = Span(chapter.start_s, chapter.end_s)
    said = (" ".join(entry.text.split()) for entry in timeline.read_speech(footage, span))
    return heading(main_screen(footage, span)) or next(said, "No speech")

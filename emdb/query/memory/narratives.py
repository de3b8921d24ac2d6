"""The language model tells an episode from what was seen, said and written, and from the episode before."""

from __future__ import annotations

from emdb.config import memory as config
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory import prompts, timeline
from emdb.query.memory.slides import telling_words
from emdb.query.memory.support import supported


def narrate(library: Library, footage: Footage, span: Span, seen: str, before: str) -> str:
    """`seen` is the vision model's report, which stands in for a narrative that strays from its sources."""
    words = timeline.thinned(telling_words(footage, span), config.EPISODE_WORDS_BYTES)
    if not words and not (seen and before):
        return seen
    [text] = library.models.answerer.generate(
        [prompts.episode(before, seen, words)], config.EPISODE_TOKENS, primer=prompts.NARRATING
    )
    # The episode before is no source: it may lend a name, and no more.
    sources = " ".join([seen, *(entry.text for entry in words)])
    return supported(text, sources, config.PARAPHRASE_SHARE if words else config.RETOLD_SHARE) or seen

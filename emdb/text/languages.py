"""The language of a transcript or a question."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from emdb.config import details as config
from emdb.text.words import latin_share

_NO_LANGUAGE = ("und", "zxx")  # ISO 639's "undetermined" and "no linguistic content"


def language_of(lines: Iterable[str]) -> str | None:
    """An ISO 639 code; None for too little text, or text with no one main language."""
    samples = _samples(lines)
    if not samples:
        return None
    step = -(-len(samples) // config.LANGUAGE_SAMPLES)
    votes = Counter(_identifier().classify(sample)[0] for sample in samples[::step])
    [(language, count)] = votes.most_common(1)
    is_sure = language not in _NO_LANGUAGE and count >= config.MIN_LANGUAGE_SHARE * votes.total()
    return language if is_sure else None


def may_be_english(text: str) -> bool:
    """False only where another language is likely: a few words are little to go by."""
    language, chance = _identifier().classify(text)
    return latin_share(text) >= 0.5 and (
        language in ("en", *_NO_LANGUAGE) or chance < config.SURE_LANGUAGE_SCORE
    )


def _samples(lines: Iterable[str]) -> list[str]:
    samples = [""]
    for line in dict.fromkeys(lines):  # a repeated line votes once
        if any(char.isalpha() for char in line):
            if len(samples[-1].encode()) >= config.LANGUAGE_SAMPLE_BYTES:
                samples.append("")
            samples[-1] += f"{line} "
    return [sample for sample in samples if len(sample.encode()) >= config.MIN_LANGUAGE_BYTES]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(
        MODEL_FILE, norm_probs=True, min_confidence=config.MIN_LANGUAGE_SCORE
    )

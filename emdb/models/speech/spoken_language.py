"""Reads Whisper's language probabilities: which one is spoken, and where it changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from emdb.config import speech as config
from emdb.models.speech.vad import Span, length_s

Chances = Mapping[str, float]


def likeliest(chances: Chances, unsupported: Collection[str] = ()) -> tuple[str, float]:
    """A model confuses the languages that it cannot transcribe, so their probabilities are added up."""
    pooled = sum(chances.get(language, 0.0) for language in unsupported)
    is_unsupported = pooled >= config.SURE_LANGUAGE or set(chances) <= set(unsupported)
    language = max(
        (code for code in chances if (code in unsupported) == is_unsupported), key=chances.__getitem__
    )
    return language, pooled if is_unsupported else chances[language]


def averaged(chances: Sequence[Chances], weights: Sequence[float]) -> Chances:
    mean: dict[str, float] = defaultdict(float)
    total = sum(weights)
    for distribution, weight in zip(chances, weights, strict=True):
        for language, chance in distribution.items():
            mean[language] += chance * weight / total
    return mean


def chance_of(language: str, chances: Chances, unsupported: Collection[str] = ()) -> float:
    return sum(chances.get(code, 0.0) for code in (unsupported if language in unsupported else [language]))


def runs_of_one_language(
    spans: Sequence[Span], chances: Sequence[Chances], unsupported: Collection[str] = ()
) -> list[list[Span]]:
    """Separates the phrases in the main language from the others. A short run stays with its neighbour."""
    main, _ = likeliest(averaged(chances, [length_s([span]) for span in spans]), unsupported)
    runs: list[tuple[bool, list[Span]]] = []
    phrases = zip(spans, chances, strict=True)
    for differs, members in groupby(
        phrases, lambda phrase: chance_of(main, phrase[1], unsupported) < config.OTHER_LANGUAGE
    ):
        group = list(members)
        is_other = differs and _is_another_language(group, unsupported)
        run = [span for span, _ in group]
        if runs and (is_other == runs[-1][0] or length_s(run) < config.MIN_LANGUAGE_S):
            runs[-1][1].extend(run)
        elif runs and length_s(runs[-1][1]) < config.MIN_LANGUAGE_S:
            runs[-1] = is_other, runs[-1][1] + run
        else:
            runs.append((is_other, run))
    return [run for _, run in runs]


def _is_another_language(phrases: Sequence[tuple[Span, Chances]], unsupported: Collection[str]) -> bool:
    """A short phrase often sounds like no language in particular, and a split costs encoder passes."""
    spans, chances = [span for span, _ in phrases], [distribution for _, distribution in phrases]
    _, chance = likeliest(averaged(chances, [length_s([span]) for span in spans]), unsupported)
    return chance >= config.SURE_LANGUAGE or length_s(spans) >= config.MIN_UNCLEAR_LANGUAGE_S

"""Takes the speakers out of a transcript that writes `Name:` before their words, as Zoom's does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from emdb.config import speakers as config
from emdb.config.limits import MAX_SPEAKER_CHARS
from emdb.schemas.footage import Cue

Turn = tuple[str | None, str]  # a speaker, and their words

# A colon with no space after it is part of a time or an address, unless it is the full-width one.
_LABEL = re.compile(rf"(?:-|>>)? ?([\w+][^:\uff1a!?\"]{{0,{MAX_SPEAKER_CHARS - 1}}}?) ?(?::(?: |$)|\uff1a ?)")
_HEADING = re.compile(
    r"(note|warning|caution|tip|hint|example|step|part|chapter|section|lesson|rule|option|question|answer"
    r"|problem|solution|result|summary|source|first|second|third|one|two|three)( \w{1,3})?|\d{1,4}",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


def with_speakers(cues: Sequence[Cue]) -> list[Cue]:
    """The cues come with their line breaks, and leave on one line. One with two speakers becomes two."""
    labels = [[_label(line) for line in cue.text.split("\n")] for cue in cues]
    names = set() if any(cue.speaker for cue in cues) else _names(labels)
    firsts = [own[0] for own in labels]
    # Some name the speaker of every cue. Where none does so twice running, a name holds until the next.
    carries = not any(first in names and first == second for first, second in pairwise(firsts))
    named: list[Cue] = []
    speaker = None
    for cue in cues:
        turns: list[Turn] = [(cue.speaker or (speaker if carries else None), "")]
        for line in cue.text.split("\n"):
            if (match := _LABEL.match(line)) and match[1] in names:
                turns.append((match[1], line[match.end() :]))
            else:
                turns[-1] = turns[-1][0], f"{turns[-1][1]} {line}"
        speaker = turns[-1][0] if names else None
        named += in_parts(cue, turns)
    return named


def in_parts(cue: Cue, turns: Sequence[Turn]) -> Iterator[Cue]:
    """A cue for each turn that has words, with a share of the time by its length."""
    spoken = [(speaker, text.strip()) for speaker, text in turns if text.strip()]
    letter_s = (cue.end_s - cue.start_s) / max(sum(len(text) for _, text in spoken), 1)
    start_s = cue.start_s
    for place, (speaker, text) in enumerate(spoken, 1):
        end_s = cue.end_s if place == len(spoken) else round(start_s + letter_s * len(text), 3)
        yield Cue(start_s, end_s, text, speaker)
        start_s = end_s


def _label(line: str) -> str | None:
    match = _LABEL.match(line)
    if not match or _HEADING.fullmatch(match[1]):
        return None
    return match[1] if len(_BRACKETS.sub("", match[1]).split()) <= config.MAX_NAME_WORDS else None


def _names(labels: Sequence[Sequence[str | None]]) -> set[str]:
    """Which labels are speakers. It is judged over the whole file, since any sentence may have a colon."""
    counts = Counter(label for own in labels for label in own if label)
    openers = {own[0] for own in labels}
    labelled = sum(own[0] is not None for own in labels)
    if labelled >= max(config.MIN_NAMED_SHARE * len(labels), 1) and counts.total() > 1:
        is_always = labelled == len(labels) and counts.total() > len(counts)
        return {
            label
            for label, times in counts.items()
            if times > 1 or _is_capitalised(label) or (is_always and label in openers)
        }
    names = set(filter(_is_capitalised, counts))
    takes_turns = sum(counts[name] > 1 for name in names) > 1
    is_frequent = labelled >= config.MIN_TURN_SHARE * len(labels)
    return names if takes_turns and is_frequent and labels[0][0] in names else set()


def _is_capitalised(label: str) -> bool:
    """Its first word and its last, so that "van" and "de" may stand between."""
    words = _BRACKETS.sub("", label).split() or [label]
    return not (words[0][0].islower() or words[-1][0].islower())

"""Words that point outside a question: at the last answer, or at the playhead."""

from __future__ import annotations

import re

from emdb.query.english.subject import VAGUE, VIDEO
from emdb.text.words import content_words

_CARRIES_ON = re.compile(r"^(?:and|but|so|also|then|ok(?:ay)?|(?:what|how) about)\b,? ?", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(?:it|its|them|they|their|those|him|else|same|other|another|that one|(?<!is )(?<!are )there"
    r"|that(?=\W*$| (?:mean|happen|for\b))|(?<=is )that|(?<=was )that)\b",
    re.IGNORECASE,
)
_POINTS_HERE = re.compile(r"\b(?:here\b|now\b|currently|just (?:sa|happen|did))", re.IGNORECASE)
_MAY_POINT_HERE = re.compile(
    r"\b(?:this|(?<!of )these)\b(?! (?:video|clip|recording|footage|movie|film|lecture|lesson|talk|meeting))",
    re.IGNORECASE,
)
_OWN_WORDS = 3  # with more than these, "they" and "it" more likely point within the question


def follows_up(text: str) -> bool:
    own = set(content_words(text)) - VAGUE
    if _CARRIES_ON.search(text) or (_POINTS_BACK.search(text) and len(own) <= _OWN_WORDS):
        return True
    return not own and not re.search(VIDEO, text, re.IGNORECASE)


def without_lead_in(text: str) -> str:
    return _CARRIES_ON.sub("", text) or text


def wants_more(text: str) -> bool:
    return bool(re.search(r"\b(?:else|other|another|more|again)\b", text, re.IGNORECASE))


def side_of_last_answer(text: str) -> int:
    """1 for "What happens next?", -1 for "And before that?", else 0."""
    if re.search(r"\b(?:before (?:that|this|then)|beforehand|earlier)\b", text, re.IGNORECASE):
        return -1
    return int(
        bool(re.search(r"\b(?:after (?:that|this)|afterwards?|then|next(?=\W*$))", text, re.IGNORECASE))
    )


def points_here(text: str, subject: str) -> bool:
    """ "Who is this person?" does. "The deadline of this project" says enough to be looked for anywhere."""
    is_bare = len(set(content_words(subject)) - VAGUE) <= 1
    return bool(_POINTS_HERE.search(text)) or (is_bare and may_point_here(text))


def may_point_here(text: str) -> bool:
    return bool(_POINTS_HERE.search(text) or _MAY_POINT_HERE.search(text))

"""What a question describes, worded more like the captions that embedders learn from."""

from __future__ import annotations

import itertools
import re

from emdb.text.words import STOP_WORDS, content_words, fold, singular

VIDEO = (
    r"(?:the|this) (?:whole |entire )?(?:video|clip|recording|footage"
    r"|(?:movie|film|lecture|lesson|talk|meeting)(?=\W*$| (?:about|end|begin|start|cover)))"
)
HOW_MANY = r"\b(?:how many|what(?: is the|'s the| was the)?(?: total)? number of)\b"
AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)"
_PLACE_IN_TIME = r"(?:times?|moments?|places?|points?|parts?|bits?|scenes?|shots?|occasions?|instances?)"
EVERY_TIME = (
    rf"\b(?:(?:every|each|all(?: of)?(?: the)?) {_PLACE_IN_TIME}|whenever|everywhere|how often"
    rf"|{HOW_MANY} times)\b"
)
GO_TO = r"(?:find|show me|locate|(?:jump|go|skip|take me) to)"
_MENTIONS = r"(?:mentions?|says?(?: about)?|(?:talks?|speaks?) (?:about|of)|discuss(?:es)?|brings? up)"

# The words that make a description into a question, in the order they are peeled off.
_ASKING = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:(?:according to|in|of|during|throughout|from|over) )?{VIDEO}(?: (?:shows?|contains?)\b)?,?",
        rf"(?:\b(?:list|{GO_TO}) )?{EVERY_TIME}(?: (?:that|when|where|with|{AUXILIARY})\b)?",
        rf"^\W*{GO_TO} the {_PLACE_IN_TIME}(?: (?:that|when|where|with|about)\b)?",
        HOW_MANY,
        rf"\b(?:(?:at|in|on|under|for|from) )?(?:what|which|how)(?:'?s| much| long)?"
        rf"(?: (?:colou?rs?|shape|time|point|moment|(?:kind|type|sort)s? of|of (?:these|the following)))?\b"
        rf"(?: {AUXILIARY}\b)?",
        rf"^\W*(?:(?:who|whose|when|where|why)\b(?:'s| {AUXILIARY}\b)?"
        rf"|(?:{AUXILIARY}|{GO_TO}|describe|list(?: all)?|summari[sz]e|sum up)\b)",
        rf"^\W*(?:he|she|they|the \w+) (?:ever )?{_MENTIONS}\b",
        r"^\W*(?:there|(?:we|i|you) see|happen(?:s|ed|ing)?(?: to)?)\b",
        r"\b(?:(?:can )?be seen|appears?|(?:is |are )?(?:shown|visible)|do(?:es|ing)?|on screen)\b",
    )
]
_POLITE = re.compile(
    r"^(?:please )?(?:(?:can|could) you )?(?:please )?"
    r"(?:(?:(?:tell|show) me|see),? (?=(?:what|who|which|how|when|where|why)\b))?",
    re.IGNORECASE,
)
# They say where to look or how much to give, and no passage holds them.
_ASIDES = re.compile(
    r"\b(?:(?:(?:is|are|was|were) )?(?:(?:written|shown|listed) )?(?:on|in) the (?:slides?|screen|board)"
    rf"|(?:(?:in|of|during|throughout|over) )?{VIDEO}|all of them|please|pls)\b",
    re.IGNORECASE,
)
_PLACE = re.compile(r" (?:in front of|next to|in|on|at|near|beside|behind|inside|outside|under|against) ")
# Words about the asking or the video itself, which describe nothing that could be looked for.
_META = (
    "going happening happens happened happen comes come see seen showing show shows scene scenes screen "
    "object objects thing things here tell give please pls describe explain main key event events take takes "
    "place filmed set said say says saying talk talking discussed first last next most mostly mainly overall "
    "video footage all others rest best describes detail details briefly brief list points everything whats "
    "thanks sentence sentences videos short few words now right just moment else then again more one mean "
    "means cover covers covered mention mentions mentioned currently up"
)
VAGUE = frozenset(_META.split())
# Nouns that no box can be drawn around. Told to find one, a detector boxes something all the same.
_ABSTRACT = (
    "point kind type sort way time part reason idea topic subject step example question answer problem "
    "method rule word name number amount colour color shape size second minute hour day week year difference"
)
_PHRASE_WORDS = 4


def plainly(question: str) -> str:
    """With straight apostrophes, and without a polite opening."""
    return _POLITE.sub("", question.replace("\u2019", "'"))


def described(question: str) -> str:
    """The question without its asking; nothing if that leaves nothing to look for."""
    for pattern in _ASKING:
        question = pattern.sub(" ", question).strip()
    subject = " ".join(question.split()).strip(" ?.,:")
    return subject if set(content_words(subject)) - VAGUE else ""


def quoted_phrase(question: str) -> str:
    match = re.search(r'["\u201c\u300c]([^"\u201d\u300d]+)["\u201d\u300d]', question)
    return match[1].strip() if match else ""


def without_asides(question: str) -> str:
    rest = " ".join(_ASIDES.sub(" ", question).split())
    return rest if set(content_words(rest)) - VAGUE else question


def split_subject(subject: str) -> tuple[str, str]:
    """Eq. 1's object and scene cues: "a dog on a beach" gives "a dog" and "a beach"."""
    thing, *place = _PLACE.split(subject, maxsplit=1)
    return (thing, place[0]) if place and content_words(thing) else (subject, subject)


def first_phrase(text: str) -> str:
    """The first run of content words: "a copper kettle on the stove" gives "copper kettle"."""
    words = itertools.dropwhile(STOP_WORDS.__contains__, re.findall(r"[\w-]+", fold(text)))
    return " ".join(list(itertools.takewhile(lambda word: word not in STOP_WORDS, words))[:_PHRASE_WORDS])


def detectable(phrase: str) -> str:
    """The phrase as a label for a detector; nothing unless it ends in a thing that can be pointed at."""
    last = phrase.rpartition(" ")[2]
    return "" if {last, singular(last)} & {*VAGUE, *_ABSTRACT.split()} else phrase


def counted_thing(question: str) -> str:
    """In the singular, the words that follow "how many", up to the first that names nothing."""
    match = re.search(rf"{HOW_MANY} (?:different )?([\w -]+)", fold(question))
    words = first_phrase(match[1]).split() if match else []
    plurals = [place for place, word in enumerate(words) if singular(word) != word]
    return singular(" ".join(words[: plurals[0] + 1] if plurals else words))

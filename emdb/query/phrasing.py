"""What can be read off an English question without a model. Other languages pass through unchanged."""

from __future__ import annotations

import itertools
import re
import unicodedata

VIDEO = (
    r"(?:the|this) (?:whole |entire )?"
    r"(?:video|clip|recording|footage|movie(?=\W*$| (?:about|end|begin|start)))"
)
HOW_MANY = r"\b(?:how many|what(?: is the|'s the| was the)?(?: total)? number of)\b"

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_VALUES |= {"none": 0, "once": 1, "twice": 2}
NUMBER = (
    rf"(?:[0-9]{{1,6}}(?:\.[0-9]+)?|\b(?:(?:{_TENS.replace(' ', '|')})[ -])?"
    rf"(?:{'|'.join(_VALUES)})\b)"
)

_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)"
_FUNCTION_WORDS = (
    "a an the of in on at to for from by with into onto about as and or but that this these those it its "
    "he she they him her them his their is are was were be been being do does did has have had can could "
    "will would what which who whom whose when where why how there i you we me my your our s t"
)
_PHRASE_WORDS = 4
_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child", "knives": "knife"}
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())

# The words that make a description into a question, in the order they are peeled off.
_ASKING = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:(?:according to|in|of|during|throughout|from) )?{VIDEO}(?: (?:shows?|contains?)\b)?,?",
        HOW_MANY,
        rf"\b(?:(?:at|in|on|under|for|from) )?(?:what|which|how)(?:'s| much| long)?"
        rf"(?: (?:colou?rs?|shape|time|point|moment|(?:kind|type|sort)s? of|of (?:these|the following)))?\b"
        rf"(?: {_AUXILIARY}\b)?",
        rf"^\W*(?:(?:who|whose|when|where|why)\b(?:'s| {_AUXILIARY}\b)?"
        rf"|(?:{_AUXILIARY}|show me|find|describe)\b)",
        r"^\W*(?:there|(?:we|i|you) see|happen(?:s|ed|ing)?(?: to)?)\b",
        r"\b(?:(?:can )?be seen|appears?|(?:is |are )?(?:shown|visible)|do(?:es|ing)?|on screen)\b",
    )
]
_POLITE = re.compile(
    r"^(?:please )?(?:(?:can|could) you )?(?:please )?(?:(?:tell|show) me|see),? "
    r"(?=(?:what|who|which|how|when)\b)",
    re.IGNORECASE,
)
_POSITION = re.compile(
    r"\b(?:where|left|right|above|below|under|behind|beside|next to|side|position|direction|moves?)\b",
    re.IGNORECASE,
)
_SEEING = re.compile(r"\b(?:show(?:s|n)?(?! me)|see|seen|appears?|visible|on screen)\b", re.IGNORECASE)
_PLACE = re.compile(r" (?:in front of|next to|in|on|at|near|beside|behind|inside|outside|under|against) ")
_SPEAKER = r"(?:speaker|narrat(?:or|ion)|voice(?:[ -]?over)?|lecturer|presenter)"
_WHAT_IS_SAID = re.compile(
    r"\b(?:says?|said|spoken|tells?(?! me)|told|asks|asked|mention\w*|explains|discuss(?:es|ed)?|claims?"
    r"|heard?|repl(?:y|ies)"
    rf"|(?:does|did|according to|going by) the {_SPEAKER}(?!'| wear| hold| do\b| look))\b",
    re.IGNORECASE,
)
_NEAR_SPEECH = re.compile(
    rf"\b(?:{_SPEAKER}|saying|speak(?:s|ing)?|talk(?:s|ed|ing)?|ask|explain\w*|discuss\w*|according to)\b",
    re.IGNORECASE,
)
_ABOUT_WRITING = re.compile(
    r"\b(?:written|writing|words?|text|titles?|captions?|subtitles?|slides?|signs?|labels?|logos?|credit(?:s|ed)|spell\w*"
    r"|reads?|printed|listed|heading|headline|banner|letters|url|website)\b|\"|\u201c",
    re.IGNORECASE,
)
_BOTH_ENDS = re.compile(
    rf"{VIDEO} (?:start|begin|open)s?(?: with)?,? and (?:(?:how|what) does it )?(?:end|close|finish)"
    rf"|\b(?:start|beginning|first|opening) and (?:at )?(?:the )?"
    rf"(?:end|ending|last|closing)(?: \w+)? of {VIDEO}",
    re.IGNORECASE,
)


def number_of(text: str) -> float | None:
    """The first number in a text, in figures or in words."""
    match = re.search(NUMBER, text.lower())
    if not match:
        return None
    return (
        float(match[0])
        if match[0][0].isdigit()
        else sum(map(_VALUES.__getitem__, re.split("[ -]", match[0])))
    )


def plainly(question: str) -> str:
    """With straight apostrophes, and without a polite opening."""
    return _POLITE.sub("", question.replace("\u2019", "'"))


def subject_of(question: str) -> str:
    """What the question describes, worded more like the captions that embedders learn from."""
    for pattern in _ASKING:
        question = pattern.sub(" ", question).strip()
    return " ".join(question.split()).strip(" ?.,:")


def split_subject(subject: str) -> tuple[str, str]:
    """Eq. 1's object and scene cues: "a dog on a beach" gives "a dog" and "a beach"."""
    thing, *place = _PLACE.split(subject, maxsplit=1)
    return (thing, place[0]) if place and content_words(thing) else (subject, subject)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", fold(text)) if word not in _STOP_WORDS]


def asks_what_is_said(question: str) -> bool:
    """Not "What does the sign say?", nor "What is the speaker wearing?"."""
    return bool(_WHAT_IS_SAID.search(question)) and not asks_about_writing(question)


def asks_about_speech(question: str) -> bool:
    return bool(_WHAT_IS_SAID.search(question) or _NEAR_SPEECH.search(question))


def asks_what_is_seen(question: str) -> bool:
    return bool(_SEEING.search(question)) and not asks_about_speech(question)


def asks_about_position(question: str) -> bool:
    return bool(_POSITION.search(question))


def asks_about_writing(question: str) -> bool:
    return bool(_ABOUT_WRITING.search(question))


def asks_about_both_ends(question: str) -> bool:
    return bool(_BOTH_ENDS.search(question))


def first_phrase(text: str) -> str:
    """The first run of content words: "a copper kettle on the stove" gives "copper kettle"."""
    words = itertools.dropwhile(_STOP_WORDS.__contains__, re.findall(r"[\w-]+", fold(text)))
    return " ".join(list(itertools.takewhile(lambda word: word not in _STOP_WORDS, words))[:_PHRASE_WORDS])


def counted_thing(question: str) -> str:
    """The words that follow "how many", up to the first that names nothing."""
    match = re.search(rf"{HOW_MANY} (?:different )?([\w -]+)", fold(question))
    words = first_phrase(match[1]).split() if match else []
    plurals = [place for place, word in enumerate(words) if singular(word) != word]
    return " ".join(words[: plurals[0] + 1] if plurals else words)


def singular(phrase: str) -> str:
    head, space, noun = phrase.rpartition(" ")
    return (
        head
        + space
        + _IRREGULAR.get(noun, re.sub(r"(?<=ss|ch|sh|us)(?<!ous)es$|(?<=x)es$|(?<![su])s$", "", noun))
    )

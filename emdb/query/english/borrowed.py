"""The cue words of other languages, so that their questions get a form and a reach too."""

from __future__ import annotations

import re

from emdb.config.ask import READABLE_SHARE
from emdb.query.properties import Form, Reach, Sense
from emdb.text.languages import language_of
from emdb.text.words import fold, latin_share

# Spanish and Portuguese, French, German, Italian, Russian; then Chinese, Japanese, Korean and Hindi.
_EVERY = (
    r"cada vez|todas [al]+s ve[cz]es|chaque fois|toutes les fois|jedes mal|alle stellen|ogni volta|каждый раз"
    "|每次|每一次|すべての場面|全ての場面|たびに|때마다|हर बार"
)
_TIMES = (
    r"cuántas veces|quantas vezes|combien de fois|wie oft|quante volte|сколько раз"
    "|几次|幾次|多少次|何回|몇 번|कितनी बार"
)
_WHEN = (
    r"^\W*(?:cuándo|quando|quand|wann|когда)\b|qu[eé] momento|quel moment|welcher stelle"
    "|什么时候|什麼時候|何时|いつ|どの(?:辺|へん|あたり|場面)|何分|언제|कब"
)
_SUMMARY = (
    r"\bresum[aei]|\brésum|zusammenfass|^fasse\b|riass[ua]|de qu[eé] (?:se )?trata|de quoi parle|worum geht"
    "|di cosa parla|\u043e ч[её]м (?:это|видео)|кратко|总结|總結|概括|讲了什么|要約|まとめて|概要|요약|सारांश"
)
_LOOKS = r"\bcolor\b|\bcor\b|couleur|farbe|colore|цвет|颜色|顏色|何色|服装|무슨 색|색깔|रंग"


_ENGLISH = re.compile(r"\b(?:the|what|which|who|when|where|why|how|does|did|is|are|and|of|that|this|it)\b")


def is_english(text: str) -> bool:
    """A few words with no accent are too few to tell, and count as English."""
    if latin_share(text) < READABLE_SHARE:
        return False
    return (
        bool(_ENGLISH.search(fold(text))) or (language_of([text]) or ("en" if text.isascii() else "")) == "en"
    )


def read_cue_words(text: str) -> tuple[Form, Reach, Sense] | None:
    folded = fold(text)
    sense = Sense.SEEN if re.search(_LOOKS, folded) else Sense.ANY
    for cue, form, reach in (
        (_TIMES, Form.NUMBER, Reach.EVERY),
        (_EVERY, Form.TIME, Reach.EVERY),
        (_WHEN, Form.TIME, Reach.ONE),
        (_SUMMARY, Form.SUMMARY, Reach.WHOLE),
    ):
        if re.search(cue, folded):
            return form, reach, sense
    return None

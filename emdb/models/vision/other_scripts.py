"""Lines in scripts that RapidOCR lacks: tells them from junk, and has Tesseract read them if it is there."""

from __future__ import annotations

import io
import os
import re
import shutil
import subprocess
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import cv2
import numpy as np
from PIL import Image

from emdb.config import text as config
from emdb.schemas.footage import Greys

GREEK = re.compile(r"[\u0370-\u03ff]{3}")  # RapidOCR knows these letters, but not their accents

_FORMULA = re.compile(r"=|[+^\u00b2\u00b3\u221a].*[-+^\u00b2\u00b3()]|[()].*\+")
_WORD_LEVEL = "5"  # in Tesseract's table
_HEIGHT_PX = 64  # of a line's box, at which its letters are the size that Tesseract was trained on
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F])


def is_print(greys: Greys) -> bool:
    """Whether a line's box holds a row of separate, sharp marks on a plain ground."""
    height, width = greys.shape
    if height < config.PRINT_HEIGHT_PX or width < config.PRINT_ASPECT * height:
        return False
    ink = _ink(greys)
    if not 0 < ink.mean() < 0.5:
        return False
    contrast = abs(greys[ink].mean() - greys[~ink].mean())
    sharpness = ink.mean() * (1 - ink.mean()) * contrast**2 / greys.var()
    marks = cv2.connectedComponents(ink.astype(np.uint8))[0] - 1
    is_framed = ink[[0, -1]].mean() < ink.mean() / 4  # stripes, such as railings, continue past the box
    return bool(
        contrast >= config.PRINT_LEVELS and sharpness >= config.PRINT_SHARPNESS and marks > 2 and is_framed
    )


def may_be_words(reading: str, greys: Greys) -> bool:
    """False for a formula and for a row of icons, which the recogniser fails on too."""
    inked = np.flatnonzero(_ink(greys).any(axis=0))
    return not _FORMULA.search(reading) and bool(len(inked) >= config.INKED_SHARE * (np.ptp(inked) + 1))


def share_read(text: str, greys: Greys) -> float:
    """How much of the box the text would fill. The recogniser passes over letters that it does not know."""
    letters = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
    return letters * config.LETTER_ASPECT * greys.shape[0] / greys.shape[1]


def other_letters(text: str) -> int:
    return sum(
        char.isalpha() and not unicodedata.name(char, "").startswith(("LATIN", "CJK")) for char in text
    )


class Tesseract:
    @cached_property
    def languages(self) -> list[str]:
        """The installed languages of other scripts. Each costs time, so if there are many, one a script."""
        if not shutil.which("tesseract"):
            return []
        installed = _run(["--list-langs"]).split()
        scripts = [[code for code in script if code in installed] for script in config.TESSERACT_LANGUAGES]
        is_many = sum(map(len, scripts)) > config.MAX_TESSERACT_LANGUAGES
        chosen = [language for script in scripts for language in script[: 1 if is_many else None]]
        return [*chosen, "eng"] if chosen and "eng" in installed else chosen

    def read(self, lines: Sequence[tuple[Greys, str]]) -> list[str]:
        """Each line comes with RapidOCR's reading. Its text is empty unless surely in another script."""
        if not lines or not self.languages:
            return [""] * len(lines)
        first_page, *rest = (_page(greys) for greys, _ in lines)
        first_page.save(pages := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
        options = ["-l", "+".join(self.languages), "--psm", "7", "-c", "tessedit_create_tsv=1"]
        words = defaultdict(list)
        for row in _run(["stdin", "stdout", *options], pages.getvalue()).split("\n"):
            if row.startswith(_WORD_LEVEL):
                _, page, *_, percent, word = row.split("\t")
                words[int(page) - 1].append((word.translate(_DIRECTION_MARKS).strip(), float(percent) / 100))
        return [_if_sure(words[place], first) for place, (_, first) in enumerate(lines)]


def _if_sure(words: list[tuple[str, float]], first_reading: str) -> str:
    text = " ".join(word for word, _ in words if word)
    if other_letters(text) <= config.MIN_LETTERS:
        return ""
    score = fmean([score for _, score in words], [len(word) for word, _ in words])
    return text if score >= config.MIN_TESSERACT_SCORE or _share_greek(text, first_reading) else ""


def _share_greek(text: str, other: str) -> bool:
    """Whether both recognisers read the same three Greek letters, which outweighs a low score."""
    return any(text[place : place + 3] in other for place in range(len(text) - 2) if GREEK.match(text, place))


def _ink(greys: Greys) -> np.ndarray:
    light = cv2.threshold(greys, 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    return ~light if light.mean() > 0.5 else light


def _page(greys: Greys) -> Image.Image:
    """Dark on light, with a margin."""
    ink = _ink(greys)
    greys = 255 - greys if greys[ink].mean() > greys[~ink].mean() else greys
    scale = _HEIGHT_PX / len(greys)
    line = np.asarray(cv2.resize(greys, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC))
    return Image.fromarray(np.pad(line, _HEIGHT_PX // 4, constant_values=int(np.median(greys[~ink]))))


def _run(arguments: list[str], given: bytes = b"") -> str:
    """A failure gives no text, and the lines are then warned of as unread."""
    one_thread = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # on such small images, more threads only waste CPU
    done = subprocess.run(["tesseract", *arguments], input=given, capture_output=True, env=one_thread)
    return done.stdout.decode(errors="replace")

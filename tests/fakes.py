"""Torch-free models for every role. They understand the plain colours of tests/footage.py."""

import io
import re
import zlib
from collections import Counter
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from emdb.config.profiles import Choices, Server
from emdb.models.language.conversation import NoToolsError
from emdb.models.registry import Models
from emdb.models.roles import Extract, Transcript, Writing
from emdb.schemas.footage import Box, Cue, Picture
from emdb.schemas.results import Detection
from emdb.text.words import content_words

COLOURS = ("red", "green", "blue", "yellow", "orange", "purple", "cyan", "magenta", "black", "gray", "white")
_RGB = np.array([ImageColor.getrgb(colour) for colour in COLOURS])
_DIMENSIONS = 64
_SHARED, _FIRST_WORD = len(COLOURS), len(COLOURS) + 1  # axes after the colours'


def colour_of(pixels):
    typical = np.median(pixels[::4, ::4].reshape(-1, 3), axis=0)
    return COLOURS[np.abs(_RGB - typical).sum(axis=1).argmin()]


def words_of(text):
    return re.findall(r"\w+", text.lower())


def colours_in(text):
    return [word for word in words_of(text) if word in COLOURS]


def _unit(rows):
    rows = np.array(rows, np.float32).reshape(-1, _DIMENSIONS)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _colour_vector(colours):
    row = np.zeros(_DIMENSIONS)
    row[[COLOURS.index(colour) for colour in colours]] = 1
    row[_SHARED] = 0.1
    return row


def _word_vector(text):
    row = _colour_vector([])
    for word in words_of(text):
        row[_FIRST_WORD + zlib.crc32(word.encode()) % (_DIMENSIONS - _FIRST_WORD)] += 1
    return row


def _key_words(text):
    return {word for word in content_words(text) if len(word) > 3 or word in COLOURS}


class Fake:
    def __init__(self, role, calls):
        self._role, self._calls = role, calls

    def _count(self, items):
        self._calls[self._role] += len(items)
        return items


class FakeEmbedder(Fake):
    logit_scale = 20.0
    logit_bias = -14.0

    def embed_images(self, images):
        return _unit([_colour_vector([colour_of(image)]) for image in self._count(images)])

    def embed_texts(self, texts):
        return _unit(
            [
                _colour_vector(named) if (named := colours_in(t)) else _word_vector(t)
                for t in self._count(texts)
            ]
        )


class FakeAppearance(Fake):
    def describe(self, images):
        """Two colours lie about as far apart as DINOv2 puts the two sides of a cut."""
        return 400 * _unit([_colour_vector([colour_of(image)]) for image in self._count(images)])


class FakeFlow(Fake):
    def measure(self, pairs):
        return np.array(
            [0.005 if colour_of(a) == colour_of(b) else 0.05 for a, b in self._count(pairs)], "f4"
        )


class FakeDetector(Fake):
    labels = ("square",)

    def detect(self, images, labels=()):
        """The white square, under the name "square" or under each of `labels`."""
        return [self._squares(image, labels or ["square"]) for image in self._count(images)]

    def _squares(self, image, labels):
        rows, columns = np.nonzero(image.min(axis=2) > 200)
        if not len(rows):
            return []
        height, width = image.shape[:2]
        box = (
            columns.min() / width,
            rows.min() / height,
            (columns.max() + 1) / width,
            (rows.max() + 1) / height,
        )
        return [Detection(label, 0.9, *map(float, box)) for label in labels]


class FakeTranscriber(Fake):
    def knows(self, language):
        return language != "zu"

    def speech_s(self, tracks):
        return 0.0

    def transcribe(self, tracks, language=None, terms=()):
        """One cue over whatever is not silence."""
        self._count([tracks])
        loud_s = np.concatenate([np.flatnonzero(np.abs(each).max(axis=1) > 0.01) for each in tracks]) / 16_000
        yield Transcript([Cue(loud_s.min(), loud_s.max(), "a steady tone")] if len(loud_s) > 1 else [])


class FakeTextReader(Fake):
    def read(self, image, seen=None, motions=()):
        """Only a yellow scene has writing on it."""
        self._count([image])
        return [Writing("WET PAINT", Box(0, 0, 40, 10))] if colour_of(image) == "yellow" else []


class FakeTextEmbedder(Fake):
    def embed(self, texts):
        return _unit([_word_vector(text) for text in self._count(texts)])


class FakeReranker(Fake):
    def rerank(self, query, texts):
        """From -10 to 10, by the share of the query's longer words that a text holds."""
        asked = _key_words(query) or set(words_of(query))
        shares = [len(asked & set(words_of(text))) / max(len(asked), 1) for text in self._count(texts)]
        return 20 * np.sqrt(np.array(shares, np.float32)) - 10


class FakeReader(Fake):
    def read(self, question, passages):
        """What follows "is" or "are" in a passage that holds half of the question's longer words."""
        asked = _key_words(question.rpartition("Q: ")[2]) or _key_words(question)

        def extract(passage):
            sentences = re.split(r"(?<=[.!?])\s", passage)
            best = max(sentences, key=lambda sentence: len(asked & set(words_of(sentence))))
            stated = re.search(r"\b(?:is|are) (.+?)\W*$", best, re.DOTALL)
            is_about = 2 * len(asked & set(words_of(best))) >= len(asked)
            return Extract(stated[1], 0.95, 0.8) if stated and is_about else Extract("", 0.03, 0.0)

        return [extract(passage) for passage in self._count(passages)]

    def generate(self, prompts, max_tokens):
        """The material's first line."""
        return [prompt[0].splitlines()[0] for prompt in self._count(prompts)]

    def choose(self, prompts, labels):
        return np.full((len(self._count(prompts)), len(labels)), 1 / len(labels), np.float32)


class FakeLanguageModel(Fake):
    """It sees the colours of a prompt's pictures, and reads them in narratives that it wrote."""

    _NARRATIVE = re.compile(r"The scene is ([a-z ]+)\.")
    _OPTION = re.compile(r"^\W?([A-Z])[.)] (.*)$", re.MULTILINE)

    sees_pictures, is_small, can_think = True, True, False

    def converse(self, system, messages, tools, max_tokens, *, may_call=True):
        raise NoToolsError("a fake has no tool calls")

    def generate(self, prompts, max_tokens, on_text=None, *, think=False):
        self.prompts = prompts
        seen = [self._seen(prompt) for prompt in self._count(prompts)]
        replies = [f"The scene is {' then '.join(colours) or 'empty'}." for colours in seen]
        if on_text and len(replies) == 1:
            for piece in re.findall(r"\S+\s*", replies[0]):
                on_text(piece)
        return replies

    def choose(self, prompts, labels):
        self.prompts = prompts
        rows = [[20.0 if self._fits(p, label) else 1.0 for label in labels] for p in self._count(prompts)]
        weights = np.array(rows, np.float32).reshape(-1, len(labels))
        return weights / weights.sum(axis=1, keepdims=True)

    def _fits(self, prompt, label):
        seen = set(self._seen(prompt))
        text = self._NARRATIVE.sub("", "\n".join(part for part in prompt if isinstance(part, str)))
        if label in ("Yes", "No"):
            asked = set(colours_in(text))
            is_shown = bool(asked & seen) if asked else bool(re.search(r"\bcolou?r|\bsquare", text.lower()))
            return is_shown == (label == "Yes")
        return bool(seen & set(colours_in(dict(self._OPTION.findall(text)).get(label, ""))))

    def _seen(self, prompt):
        seen = []
        for part in prompt:
            if isinstance(part, Picture):
                seen.append(colour_of(np.asarray(Image.open(io.BytesIO(part.jpeg)).convert("RGB"))))
            else:
                seen += colours_in(" ".join(self._NARRATIVE.findall(part)))
        return list(dict.fromkeys(seen))


_FAKES = {
    "embedder": FakeEmbedder,
    "appearance": FakeAppearance,
    "flow": FakeFlow,
    "detector": FakeDetector,
    "transcriber": FakeTranscriber,
    "text_reader": FakeTextReader,
    "text_embedder": FakeTextEmbedder,
    "reranker": FakeReranker,
    "reader": FakeReader,
}


class FakeModels(Models):
    """`calls` counts items by role. A role on a server gets the real client; `gpu` has an open vocabulary."""

    def __init__(self, choices=None, feature_cache=None):
        choices = choices or Choices()
        super().__init__(replace(choices, profile=choices.profile or "cpu"), feature_cache)
        self.calls = Counter()
        self.open_vocabulary = "grounding" in self.chosen("detector")
        self._fakes = {}

    def _model(self, role):
        model = self.chosen(role)
        if not model or isinstance(model, Server):
            return super()._model(role)
        return self._fakes.setdefault(role, _FAKES.get(role, FakeLanguageModel)(role, self.calls))

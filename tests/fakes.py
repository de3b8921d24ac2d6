"""Torch-free models for every role. They understand the plain colours of tests/footage.py."""

import io
import json
import re
import zlib
from collections import Counter
from dataclasses import replace
from types import MappingProxyType, SimpleNamespace

import numpy as np
from PIL import Image, ImageColor

from emdb.config.profiles import PROFILES, Choices, Server
from emdb.models.language.conversation import NoToolsError
from emdb.models.registry import Models
from emdb.models.roles import Label, Transcript, Writing
from emdb.query.ask import prompts as ask_prompts
from emdb.query.memory import prompts as memory_prompts
from emdb.query.options import YES_NO
from emdb.query.question import Question
from emdb.schemas.footage import Box, Cue, Picture
from emdb.schemas.results import Detection
from emdb.text.words import content_words, fold

COLOURS = ("red", "green", "blue", "yellow", "orange", "purple", "cyan", "magenta", "black", "gray", "white")
_RGB = np.array([ImageColor.getrgb(colour) for colour in COLOURS])
TRANSLATED_REFUSAL = "Not covered, in the language of the question."
_DIMENSIONS = 64
_SHARED, _FIRST_WORD = len(COLOURS), len(COLOURS) + 1  # axes after the colours'


def colour_of(pixels):
    typical = np.median(pixels[::4, ::4].reshape(-1, 3), axis=0)
    return COLOURS[np.abs(_RGB - typical).sum(axis=1).argmin()]


def words_of(text):
    return re.findall(r"\w+", fold(text))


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


class FakeSpeakerEmbedder(Fake):
    def voiceprints(self, tracks, spans):
        """A voice is a pitch, to the nearest 100 Hz."""
        sounds = (tracks[0][round(start_s * 16_000) : round(end_s * 16_000), 0] for start_s, end_s in spans)
        return [self._pitch(sound) if np.abs(sound).max(initial=0) > 0.01 else None for sound in sounds]

    def _pitch(self, sound):
        pitch_hz = np.abs(np.fft.rfft(sound)).argmax() * 16_000 / len(sound)
        return np.eye(_DIMENSIONS, dtype=np.float32)[round(pitch_hz / 100) % _DIMENSIONS]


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


_SLOT = "\0"
_ENTRY = re.compile(r'^\[[^\]\n]*\d:\d\d\][^"\n]*(".*")$', re.MULTILINE)  # a line of a timeline
_NARRATIVE = re.compile(r"[Tt]he scene is ([a-z ]+)\.")
_OPTION = re.compile(r"^\W?([A-Z])[.)] (.*)$", re.MULTILINE)


def text_of(prompt):
    return "".join(part for part in prompt if isinstance(part, str) and not isinstance(part, Label))


def entries_in(prompt):
    """The words of each timeline line in a prompt."""
    return [json.loads(words) for words in _ENTRY.findall(text_of(prompt))]


def _slots(template, prompt):
    """What stands in a prompt where the template has slots, or None if it is another kind of prompt."""
    pattern = re.escape(text_of(template)).replace(_SLOT, "(.*)")
    match = re.fullmatch(pattern, text_of(prompt), re.DOTALL)
    return match and match.groups()


def _planned_question(prompt):
    earlier = SimpleNamespace(question=_SLOT, answer=_SLOT, found=False, evidence=())
    templates = [ask_prompts.plan(Question(_SLOT, after=after)) for after in (earlier, None)]
    return next(slots[-1] for template in templates if (slots := _slots(template, prompt)))


def _question_on_notes(prompt):
    """The question that follows a set of notes, and the notes' lines that are not of the timeline."""
    opening, closing = text_of(ask_prompts.notes([_SLOT])).split(_SLOT)
    pattern = "(?:New q|Q)uestion: (.*)"
    text = text_of(prompt)
    if not text.startswith(opening) or not (asked := re.findall(f"^{pattern}$", text, re.MULTILINE)):
        return None
    notes = text.removeprefix(opening).partition(closing)[0]
    return asked[-1], [line for line in notes.splitlines() if line and not _ENTRY.match(line)]


def _overlap(topic, text):
    """The share of a topic's colours, or else of its longer words, that a text holds."""
    wanted = set(colours_in(topic)) or _key_words(topic) or set(words_of(topic))
    return len(wanted & set(words_of(text))) / max(len(wanted), 1)


def _usual_plan(question):
    colours = " ".join(colours_in(question))
    if colours and "every time" in question:
        return ["occurrences", colours]
    if colours:
        return ["timestamp" if question.startswith("When") else "visual", colours]
    return ["visual", "the scene"] if re.search("colour|happening", question) else ["fact", question]


class FakeLanguageModel(Fake):
    """It sees the colours of pictures, reads them in narratives, and answers in the timeline's own words.

    `plans` holds a question's scripted plan, or the raw reply. `shown` collects every prompt.
    """

    plans = MappingProxyType({})
    can_think = False

    def __init__(self, role, calls, sees_pictures=True):
        super().__init__(role, calls)
        self.sees_pictures, self.shown = sees_pictures, []

    def converse(self, system, messages, tools, max_tokens, *, may_call=True):
        raise NoToolsError("a fake has no tool calls")

    def generate(self, prompts, max_tokens, on_text=None, *, think=False, schema=None, primer=None):
        self.shown += self._count(prompts)
        reply = self._plan_reply if schema else self._narrative if primer else self._reply
        replies = list(map(reply, prompts))
        if on_text and len(replies) == 1:
            for piece in re.findall(r"\S+\s*", replies[0]):
                on_text(piece)
        return replies

    def choose(self, prompts, labels):
        self.shown += self._count(prompts)
        rows = [[1 + 100 * self._fit(prompt, label) for label in labels] for prompt in prompts]
        weights = np.array(rows, np.float32).reshape(-1, len(labels))
        return weights / weights.sum(axis=1, keepdims=True)

    def _plan_reply(self, prompt):
        question = _planned_question(prompt)
        plan = self.plans.get(question, _usual_plan(question))
        return plan if isinstance(plan, str) else json.dumps(plan)

    def _narrative(self, prompt):
        return " ".join(map(json.loads, re.findall(r'^seen: (".*")$', text_of(prompt), re.MULTILINE)))

    def _intent(self, question):
        """The kind of answer that a question wants, and its topic if the answer must mention that."""
        plan = self.plans.get(question)
        kind, topic, *_ = [*(plan if isinstance(plan, list) else _usual_plan(question)), ""]
        return kind, topic if kind in ("fact", "list", "visual") else ""

    def _reply(self, prompt):
        if asked := _question_on_notes(prompt):
            return self._answer(prompt, *asked)
        if _slots(memory_prompts.chapter_summary(_SLOT), prompt):
            return " ".join(entries_in(prompt))
        if slots := _slots(memory_prompts.title(_SLOT), prompt):
            return f"On {words_of(slots[0])[-1]}"
        if slots := _slots(memory_prompts.video_summary(_SLOT), prompt):
            return " ".join(slots[0].splitlines())
        if _slots(ask_prompts.not_covered_for(Question(_SLOT)), prompt):
            return TRANSLATED_REFUSAL
        return self._scene(prompt)

    def _answer(self, prompt, question, remarks):
        kind, topic = self._intent(question)
        if remarks and kind in ("timestamp", "occurrences", "order"):
            return " ".join(remarks)
        sentences = [
            sentence
            for entry in entries_in(prompt)
            if not _NARRATIVE.search(entry)
            for sentence in re.split(r"(?<=[.!?]) ", entry)
            if not topic or _overlap(topic, sentence) >= 0.5
        ]
        if not sentences or (self._seen(prompt) and (kind == "visual" or colours_in(topic))):
            return self._scene(prompt, only=colours_in(topic))
        if topic and kind != "list":
            return max(sentences, key=lambda sentence: _overlap(topic, sentence))
        return " ".join(sentences)

    def _fit(self, prompt, label):
        if label in YES_NO:
            return self._agrees(prompt) == (label == YES_NO[0])
        option = dict(_OPTION.findall(text_of(prompt))).get(label, "")
        is_seen = bool(set(self._seen(prompt)) & set(colours_in(option)))
        return 10 * is_seen + any(option in entry for entry in entries_in(prompt))

    def _agrees(self, prompt):
        seen = self._seen(prompt)
        if asked := _question_on_notes(prompt):
            (kind, topic), remarks = self._intent(asked[0]), asked[1]
            entries = [*entries_in(prompt), *(f"The scene is {colour}." for colour in seen)]
            if topic:
                return any(_overlap(topic, entry) >= 0.5 for entry in entries)
            if kind in ("after", "before"):  # which needs to be told where the thing itself is
                return bool(entries and remarks)
            return bool(entries or (remarks and kind in ("timestamp", "occurrences", "order")))
        if slots := _slots(ask_prompts.is_about(_SLOT, _SLOT), prompt):
            return _overlap(slots[1], slots[0]) >= 0.5
        slots = _slots(ask_prompts.is_shown([], _SLOT), prompt)
        subject = slots[0] if slots else _NARRATIVE.sub("", text_of(prompt))
        if named := set(colours_in(subject)):
            return bool(named & set(seen))
        return bool(re.search(r"\b(?:colou?r|square|the scene)", subject.lower()))

    def _scene(self, prompt, only=()):
        colours = [colour for colour in self._seen(prompt) if not only or colour in only]
        return f"The scene is {' then '.join(colours) or 'empty'}."

    def _seen(self, prompt):
        seen = []
        for part in prompt:
            if not isinstance(part, Picture):
                seen += colours_in(" ".join(_NARRATIVE.findall(part)))
            elif self.sees_pictures:
                seen.append(colour_of(np.asarray(Image.open(io.BytesIO(part.jpeg)).convert("RGB"))))
        return list(dict.fromkeys(seen))


_FAKES = {
    "embedder": FakeEmbedder,
    "appearance": FakeAppearance,
    "flow": FakeFlow,
    "detector": FakeDetector,
    "transcriber": FakeTranscriber,
    "speaker_embedder": FakeSpeakerEmbedder,
    "text_reader": FakeTextReader,
    "text_embedder": FakeTextEmbedder,
    "reranker": FakeReranker,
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
        if role in _FAKES:
            return self._fakes.setdefault(role, _FAKES[role](role, self.calls))
        sees_pictures = model != PROFILES["cpu"]["answerer"]  # which reads text only
        return self._fakes.setdefault(role, FakeLanguageModel(role, self.calls, sees_pictures))

"""What emdb needs of each kind of model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from emdb.models.language.conversation import NO_PRIMER, Message, Primer, Prompt, Tool, Turn
from emdb.schemas.footage import Box, Cue, Floats, Greys, Picture, Pixels
from emdb.schemas.results import Detection


class Label(str):
    """Text that names the picture directly after it, and is left out whenever that picture is."""


def batch_size(model: Embedder | Flow, least: int) -> int:
    """How many items to hand a model at once. One on a GPU asks for more, with a `batch_size` of its own."""
    return max(least, getattr(model, "batch_size", least))


class Embedder(Protocol):
    """Puts pictures and text in one space, as unit rows."""

    def embed_images(self, images: Sequence[Pixels]) -> Floats: ...

    def embed_texts(self, texts: Sequence[str]) -> Floats: ...

    @property
    def logit_scale(self) -> float:
        """The factor that the model was trained to multiply cosines by."""

    @property
    def logit_bias(self) -> float:
        """Added to a scaled cosine, this gives the log-odds of a match."""


class Appearance(Protocol):
    def describe(self, images: Sequence[Pixels]) -> Floats:
        """A feature row a picture; the L1 distance of two rows is Eq. 2's spatial difference."""


class Flow(Protocol):
    def measure(self, pairs: Sequence[tuple[Pixels, Pixels]]) -> Floats:
        """The mean motion between each pair, as a fraction of the frame's width."""


class Detector(Protocol):
    @property
    def labels(self) -> Sequence[str]:
        """What it finds when it is given none."""

    def detect(self, images: Sequence[Pixels], labels: Sequence[str] = ()) -> list[list[Detection]]:
        """Objects in each picture. Only an open-vocabulary detector heeds `labels`."""


@dataclass(frozen=True)
class Transcript:
    cues: list[Cue]  # timed from the first sample; silence and music give none
    lost: tuple[str, ...] = ()  # the languages in which much was said that the model could not write down
    voiceprints: Sequence[Floats | None] = ()  # of each cue, once a speaker embedder has heard them


class Vocabulary(str):
    """A term that the user gave for this very recording, so that it is expected in any language."""


class Transcriber(Protocol):
    """Listens to tracks that play together, each 16 kHz samples x channels."""

    def knows(self, language: str) -> bool: ...

    def speech_s(self, tracks: Sequence[Floats]) -> float:
        """For how long someone speaks. This costs little."""

    def transcribe(
        self, tracks: Sequence[Floats], language: str | None = None, terms: Sequence[str] = ()
    ) -> Iterator[float | Transcript]:
        """The share of the work that is done, now and then, and last the transcript. `terms` may be said."""


class SpeakerEmbedder(Protocol):
    def voiceprints(
        self, tracks: Sequence[Floats], spans: Sequence[tuple[float, float]]
    ) -> list[Floats | None]:
        """For each span of a transcriber's tracks, a unit row near those of its voice; None if silent."""


@dataclass(frozen=True)
class Writing:
    """A line of text in a picture."""

    text: str  # empty for print in a script that cannot be read
    box: Box
    is_still: bool = True  # it looks the same a second earlier or later


class TextReader(Protocol):
    def read(
        self, image: Pixels, seen: list[Any] | None = None, motions: Sequence[Greys] = ()
    ) -> list[Writing]:
        """Given the same `seen` for each frame of a video, a reader notes in it what it need not read again.

        `motions` hold, at any size, how far each pixel differs from the seconds before and after.
        """


class TextEmbedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit row a text, near those of its paraphrases."""


class Reranker(Protocol):
    def rerank(self, query: str, texts: Sequence[str]) -> Floats:
        """The log-odds that each text answers the query."""


class LanguageModel(Protocol):
    """A narrator, reasoner or answerer. One that reads text only passes over pictures and their labels.

    A request too long for its context is shortened, but never the system text or the question, which is the
    last text of the first user turn.
    """

    @property
    def sees_pictures(self) -> bool: ...

    @property
    def can_think(self) -> bool: ...

    def generate(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        on_text: Callable[[str], None] | None = None,
        *,
        think: bool = False,
        schema: Mapping[str, Any] | None = None,
        primer: Primer = NO_PRIMER,
    ) -> list[str]:
        """A greedy reply to each prompt. `on_text` is given a lone prompt's reply piece by piece.

        A reply that reaches `max_tokens` keeps its whole sentences only. With `think`, a model that can
        thinks first, in tokens of its own, and the thought is dropped. A runtime that can hold a reply to
        a JSON `schema` does; the prompt must describe it too, and the caller must check the reply.
        The `primer` comes before each prompt.
        """

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        """For each prompt, a row of probabilities that the reply starts with each label, summing to 1."""

    def converse(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        max_tokens: int,
        *,
        may_call: bool = True,
    ) -> Turn:
        """The model's next turn, which may be empty. Without `may_call` it holds no calls.

        Raises NoToolsError where the model has no tool calls.
        """


class FeatureCache(Protocol):
    """Where a model keeps the vision features of stored frames between runs."""

    def load_features(self, model: str, pictures: Sequence[Picture]) -> dict[Picture, bytes]: ...

    def save_features(self, model: str, features: Mapping[Picture, bytes]) -> None: ...

"""Whisper's network, as faster-whisper loads it: sound to states, and states to a language or to timed words.

faster-whisper's own loop keeps the states to itself, so each of these would cost another encoder pass.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import ctranslate2
import faster_whisper
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from scipy.sparse import csr_array

from emdb.config import speech as config
from emdb.models.runtime import hardware, hub, network
from emdb.models.speech.cublas import load_cublas
from emdb.models.speech.vad import Span
from emdb.models.speech.whisper_files import TIME_STEP_S, ctranslate2_folder, is_convertible
from emdb.schemas.footage import Cue, Floats

_MAX_TOKENS = 224  # half of the decoder's positions
_SENTENCE_END = re.compile(r"(?<=[.!?])(?= )|(?<=[。！？])")  # noqa: RUF001

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decoding:
    segments: list[Cue]
    logprob: float  # of a token, on average
    no_speech: float
    cut_short: bool  # it ran out of tokens


class WhisperModel:
    def __init__(self, name: str) -> None:
        folder, self._device = str(ctranslate2_folder(name)), _device()
        self._whisper = faster_whisper.WhisperModel(
            folder, self._device, compute_type="auto", cpu_threads=hardware.threads()
        )
        self._model = self._whisper.model
        self._features = FeatureExtractor(self._model.n_mels)
        # A dense product would leave NumPy's threads spinning against the model's.
        self._features.mel_filters = csr_array(self._features.mel_filters)
        has_graph = self._device == "cpu" and is_convertible(name)
        self._encoder = network.load_graph(name, "sound-encoder") if has_graph else None
        self.multilingual: bool = self._model.is_multilingual
        marks = map(self._whisper.hf_tokenizer.id_to_token, hub.settings(folder)["lang_ids"])
        self.languages = [mark[2:-2] for mark in marks] if self.multilingual else ["en"]

    def encode(self, sound: Floats) -> Floats:
        """A state for each 20 ms. Everything else starts from these."""
        padded = np.pad(sound, (0, self._features.n_samples - len(sound)))
        spectrogram = np.ascontiguousarray(self._features(padded, padding=0), np.float32)
        if self._encoder:
            return self._encoder(spectrogram[None])[0][0]
        states = self._model.encode(_batch([spectrogram]), to_cpu=True)
        return np.array(states.to(ctranslate2.DataType.float32))[0]

    def language_chances(self, states: Floats, span: Span | None = None) -> dict[str, float]:
        """The probability of each language, in the whole window or in a span of it."""
        if not self.multilingual:
            return {"en": 1.0}
        if span:
            states = states[round(span[0] / TIME_STEP_S) : round(span[1] / TIME_STEP_S) + 1]
            if len(states) == self._model.n_mels:  # CTranslate2 would take that shape for a spectrogram
                states = states[1:]
        [chances] = self._model.detect_language(_batch([states]))
        return {mark[2:-2]: chance for mark, chance in chances}

    def decode(
        self,
        states: Sequence[Floats],
        language: str,
        longest_s: float,
        penalty: float = 1.0,
        terms: Sequence[str] = (),
    ) -> list[Decoding]:
        """Nothing is sampled, since a resumed run must give the same words."""
        most_tokens = min(_MAX_TOKENS, int(config.MAX_TOKENS_PER_S * (longest_s + 1)))
        tokenizer = self._tokenizer(language)
        said_before = tokenizer.encode(f" {', '.join(terms)}.")[: config.MAX_TERM_TOKENS] if terms else []
        prompt = self._whisper.get_prompt(tokenizer, said_before)
        results = self._model.generate(
            _batch(states),
            [prompt] * len(states),
            beam_size=config.BEAMS[self._device == "cuda"],
            max_length=most_tokens + max(most_tokens, len(prompt)),  # CTranslate2 generates up to half
            repetition_penalty=penalty,
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            Decoding(
                self._segments(tokenizer, tokens := result.sequences_ids[0]),
                result.scores[0],
                result.no_speech_prob,
                len(tokens) >= most_tokens,
            )
            for result in results
        ]

    def align(
        self, states: Floats, segments: Sequence[Cue], language: str, length_s: float
    ) -> list[tuple[Cue, float]]:
        """Each sentence, timed by the decoder's cross-attention, with the median time of its tokens."""
        tokenizer = self._tokenizer(language)
        texts = [text for segment in segments for text in _SENTENCE_END.split(segment.text) if text]
        tokens = list(map(tokenizer.encode, texts))
        frames = round(length_s / self._features.time_per_frame)
        [result] = self._model.align(_batch([states]), tokenizer.sot_sequence, [list(chain(*tokens))], frames)
        places, steps = np.array(result.alignments).T
        edges = np.cumsum([0, *map(len, tokens)])
        starts_s = (
            steps[np.searchsorted(places, np.arange(edges[-1] + 1)).clip(max=len(steps) - 1)] * TIME_STEP_S
        )
        return [
            (Cue(starts_s[first], starts_s[stop], text), float(np.median(starts_s[first + 1 : stop + 1])))
            for text, (first, stop) in zip(texts, pairwise(edges), strict=True)
        ]

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._whisper.hf_tokenizer, self.multilingual, "transcribe", language)

    def _segments(self, tokenizer: Tokenizer, tokens: list[int]) -> list[Cue]:
        """Words after the last timestamp are kept, since the next window does not hear them again."""
        first_time, end = tokenizer.timestamp_begin, tokenizer.eot
        segments, words, start_s = [], [], 0.0
        for token in [*tokens, first_time + round(self._features.chunk_length / TIME_STEP_S)]:
            if token < end:
                words.append(token)
            elif token >= first_time:
                time_s = (token - first_time) * TIME_STEP_S
                if words:
                    segments.append(Cue(start_s, time_s, tokenizer.decode(words)))
                words, start_s = [], time_s
        return segments


def _batch(arrays: Sequence[Floats]) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.stack(arrays))


def _device() -> str:
    if hardware.device() != "cuda":  # CTranslate2 has no code for Apple's GPUs
        return "cpu"
    if load_cublas() and ctranslate2.get_cuda_device_count():
        return "cuda"
    log.warning("Whisper runs on the CPU, as on a GPU it needs CUDA 12's cuBLAS; install emdb[cuda]")
    return "cpu"

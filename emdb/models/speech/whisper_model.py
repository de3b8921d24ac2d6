"""Whisper's network on CTranslate2: sound to states, and states to a language or to timed words."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from emdb.config import speech as config
from emdb.config.media import SPEECH_RATE_HZ
from emdb.models.runtime import hardware
from emdb.models.speech.cublas import load_cublas
from emdb.models.speech.vad import Span
from emdb.models.speech.whisper_files import ctranslate2_folder
from emdb.schemas.footage import Cue, Floats

_INPUT_S = 30
_FFT_SAMPLES = 400
_HOP_SAMPLES = 160
_STATE_S = 0.02  # also the step of its timestamps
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
        folder = ctranslate2_folder(name)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        vocabulary = self._tokenizer.get_vocab()
        self._end = vocabulary["<|endoftext|>"]
        self._first_time = vocabulary["<|notimestamps|>"] + 1
        self._device = _device()
        self._model = ctranslate2.models.Whisper(
            str(folder), self._device, compute_type="auto", intra_threads=hardware.threads()
        )
        self._mel_filters = FeatureExtractor(self._model.n_mels).mel_filters
        ids = json.loads((folder / "config.json").read_bytes())["lang_ids"]
        self.multilingual: bool = self._model.is_multilingual
        self.languages = (
            [str(self._tokenizer.id_to_token(n))[2:-2] for n in ids] if self.multilingual else ["en"]
        )

    def encode(self, sound: Floats) -> Floats:
        """A state for each 20 ms. This is most of the work, so everything else starts from these."""
        features = ctranslate2.StorageView.from_array(self._log_mel(sound)[None])
        states = self._model.encode(features, to_cpu=True)
        return np.array(states.to(ctranslate2.DataType.float32))[0]

    def language_chances(self, states: Floats, span: Span | None = None) -> dict[str, float]:
        """The probability of each language, in the whole window or in a span of it."""
        if not self.multilingual:
            return {"en": 1.0}
        if span:
            states = states[round(span[0] / _STATE_S) : round(span[1] / _STATE_S) + 1]
            if len(states) == len(self._mel_filters):  # CTranslate2 would take that shape for a spectrogram
                states = states[1:]
        [chances] = self._model.detect_language(ctranslate2.StorageView.from_array(states[None].copy()))
        return {token[2:-2]: chance for token, chance in chances}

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
        prompt = self._prompt(language)
        if terms:  # given as what was said just before
            said = self._tokenizer.encode(f" {', '.join(terms)}.", add_special_tokens=False).tokens
            prompt = ["<|startofprev|>", *said[: config.MAX_TERM_TOKENS], *prompt]
        results = self._model.generate(
            ctranslate2.StorageView.from_array(np.stack(states)),
            [prompt] * len(states),
            beam_size=config.BEAMS[self._device == "cuda"],
            max_length=most_tokens + max(most_tokens, len(prompt)),  # CTranslate2 generates up to half
            repetition_penalty=penalty,
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            Decoding(
                self._segments(tokens := result.sequences_ids[0]),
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
        texts = [text for segment in segments for text in _SENTENCE_END.split(segment.text) if text]
        tokens = [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        [result] = self._model.align(
            ctranslate2.StorageView.from_array(states[None].copy()),
            [self._tokenizer.token_to_id(mark) for mark in self._prompt(language)],
            [list(chain(*tokens))],
            round(length_s * SPEECH_RATE_HZ / _HOP_SAMPLES),
        )
        places, steps = np.array(result.alignments).T
        edges = np.cumsum([0, *map(len, tokens)])
        starts_s = (
            steps[np.searchsorted(places, np.arange(edges[-1] + 1)).clip(max=len(steps) - 1)] * _STATE_S
        )
        return [
            (Cue(starts_s[first], starts_s[stop], text), float(np.median(starts_s[first + 1 : stop + 1])))
            for text, (first, stop) in zip(texts, pairwise(edges), strict=True)
        ]

    def _prompt(self, language: str) -> list[str]:
        return [
            "<|startoftranscript|>",
            *([f"<|{language}|>", "<|transcribe|>"] if self.multilingual else []),
        ]

    def _segments(self, tokens: list[int]) -> list[Cue]:
        segments, words, start_s = [], [], 0.0
        for token in [*tokens, self._first_time + round(_INPUT_S / _STATE_S)]:
            if token < self._end:
                words.append(token)
            elif token >= self._first_time:
                time_s = (token - self._first_time) * _STATE_S
                if words:
                    segments.append(Cue(start_s, time_s, self._tokenizer.decode(words)))
                words, start_s = [], time_s
        return segments

    def _log_mel(self, sound: Floats) -> Floats:
        padded = np.pad(sound, (0, _INPUT_S * SPEECH_RATE_HZ - len(sound)))
        padded = np.pad(padded, _FFT_SAMPLES // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SAMPLES)[:-1:_HOP_SAMPLES]
        taper = np.hanning(_FFT_SAMPLES + 1)[:-1].astype(np.float32)
        power = np.abs(np.fft.rfft(frames * taper)) ** 2
        # Not a matrix product, whose idle threads would spin against the model's.
        levels = np.log10(np.maximum(np.einsum("mf,tf->mt", self._mel_filters, power), 1e-10))
        return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


def _device() -> str:
    if hardware.device() != "cuda":  # CTranslate2 has no code for Apple's GPUs
        return "cpu"
    if load_cublas() and ctranslate2.get_cuda_device_count():
        return "cuda"
    log.warning("Whisper runs on the CPU, as on a GPU it needs CUDA 12's cuBLAS; install emdb[cuda]")
    return "cpu"

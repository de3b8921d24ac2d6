"""Runs Whisper on the speech that Silero VAD finds, and drops output that is unlikely or that loops."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from emdb.config import speech as config
from emdb.errors import ModelError
from emdb.models.roles import Transcript, Vocabulary
from emdb.models.runtime import hardware, hub
from emdb.models.speech.sentence_cues import before_loop, sentence_cues
from emdb.models.speech.spoken_language import Chances, averaged, chance_of, likeliest, runs_of_one_language
from emdb.models.speech.vad import Span, Vad, length_s
from emdb.models.speech.voices import Voice, find_voices
from emdb.models.speech.whisper_model import Decoding, WhisperModel
from emdb.models.speech.windows import Window, pack
from emdb.schemas.footage import Cue, Floats

_OWN_CODES = {"jv": "jw", "fil": "tl", "nb": "no"}  # where Whisper departs from today's ISO 639

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _EncodedWindow:
    window: Window
    states: Floats
    chances: Chances


@dataclass(frozen=True)
class _Hearing:
    """What one model made of a window."""

    model: WhisperModel
    window: Window
    states: Floats
    decoding: Decoding

    @property
    def is_unsure(self) -> bool:
        return (
            self.decoding.logprob < config.UNSURE_LOGPROB
            and self.decoding.no_speech <= config.MAX_NO_SPEECH
            and length_s(self.window.spans) >= config.MIN_UNSURE_S
        )


@dataclass
class _LanguageResult:
    """What was transcribed and lost of the speech in one language."""

    spoken_s: float = 0.0
    is_sure: bool = False  # some window was clearly in this language, which music and grunts never are
    segments: list[Cue] = field(default_factory=list)
    failed: list[Span] = field(default_factory=list)  # it looped or guessed in these


class Whisper:
    def __init__(self, name: str, second_name: str = "") -> None:
        """`second_name` is a larger Whisper, which hears the English that this one is unsure of."""
        self._model = WhisperModel(name)
        self._second_name = second_name
        self._vad = Vad()
        self._unsupported = config.LANGUAGES_BEYOND.get(name, ())

    @cached_property
    def _second_model(self) -> WhisperModel | None:
        """Loaded late, since clear speech never needs it. By then an error would end a long ingest."""
        if not self._second_name:
            return None
        try:
            with hub.loading(self._second_name):
                return WhisperModel(self._second_name)
        except ModelError as error:
            log.warning("unclear speech is not heard a second time: %s", error)
            return None

    def knows(self, language: str) -> bool:
        return _OWN_CODES.get(language, language) in self._model.languages

    def speech_s(self, tracks: Sequence[Floats]) -> float:
        return max((length_s(voice.spans) for voice in find_voices(tracks, self._vad.chances)), default=0.0)

    def transcribe(
        self, tracks: Sequence[Floats], language: str | None = None, terms: Sequence[str] = ()
    ) -> Iterator[float | Transcript]:
        hardware.release_gpu_cache()
        voices = find_voices(tracks, self._vad.chances)
        cues: list[Cue] = []
        lost: list[str] = []
        for place, voice in enumerate(voices):
            results: dict[str, _LanguageResult] = defaultdict(_LanguageResult)
            for share in self._transcribe_voice(
                voice, language and _OWN_CODES.get(language, language), terms, results
            ):
                yield (place + share) / len(voices)
            segments = []
            for spoken, result in results.items():
                failed_s = length_s(result.failed)
                if failed_s < config.HOPELESS_SHARE * result.spoken_s:
                    segments += result.segments
                least_s = config.MIN_LOST_S if result.is_sure else config.MIN_DOUBTFUL_LOST_S
                if failed_s >= max(least_s, config.MIN_LOST_SHARE * result.spoken_s):
                    lost.append(spoken)
            heard = sentence_cues(sorted(segments, key=lambda cue: cue.start_s), voice.spans)
            cues += [cue for cue in heard if not any(_repeats(cue, other) for other in cues)]
        yield Transcript(sorted(cues, key=lambda cue: cue.start_s), tuple(dict.fromkeys(lost)))

    def _transcribe_voice(
        self, voice: Voice, language: str | None, terms: Sequence[str], results: dict[str, _LanguageResult]
    ) -> Iterator[float]:
        """Fills in `results`, and yields the share of the work that is done."""
        if language in self._unsupported:
            results[language] = _LanguageResult(length_s(voice.spans), is_sure=True, failed=voice.spans)
            return
        windows = pack(voice.spans)
        encoded: list[_EncodedWindow] = []
        for place, window in enumerate(windows, 1):
            encoded += self._encode_by_language(voice, window, language)
            yield config.ENCODING_SHARE * place / len(windows)
        work: dict[str, list[_EncodedWindow]] = defaultdict(list)
        for item, spoken in zip(encoded, self._languages(encoded), strict=True):
            results[spoken].spoken_s += length_s(item.window.spans)
            results[spoken].is_sure |= (
                chance_of(spoken, item.chances, self._unsupported) >= config.SURE_LANGUAGE
            )
            if spoken in self._unsupported:
                results[spoken].failed += item.window.spans
            else:
                work[spoken].append(item)
        for place, (spoken, batch) in enumerate(work.items()):
            # Terms that were only guessed would draw another language towards English.
            hints = [term for term in terms if spoken == "en" or isinstance(term, Vocabulary)]
            for share in self._decode_with_retry(voice, batch, spoken, hints, results[spoken]):
                yield config.ENCODING_SHARE + (1 - config.ENCODING_SHARE) * (place + share) / len(work)

    def _encode_by_language(self, voice: Voice, window: Window, language: str | None) -> list[_EncodedWindow]:
        """Whisper writes a window in one language, so one in which the language changes is split."""
        states = self._model.encode(window.sound(voice.samples))
        if language:
            return [_EncodedWindow(window, states, {language: 1.0})]
        chances = [self._model.language_chances(states, span) for span in window.packed]
        runs = runs_of_one_language(window.spans, chances, self._unsupported)
        if len(runs) > 1:
            parts = [(part, self._model.encode(part.sound(voice.samples))) for part in map(Window, runs)]
            return [_EncodedWindow(part, own, self._model.language_chances(own)) for part, own in parts]
        mean = averaged(chances, [end_s - start_s for start_s, end_s in window.spans])
        is_plain = len(chances) > 1 and likeliest(mean, self._unsupported)[1] >= config.PLAIN_LANGUAGE
        return [_EncodedWindow(window, states, mean if is_plain else self._model.language_chances(states))]

    def _languages(self, encoded: list[_EncodedWindow]) -> Iterator[str]:
        """A window that is short or unclear is taken to be in the language of those around it."""
        lengths_s = [length_s(item.window.spans) for item in encoded]
        usual, _ = likeliest(averaged([item.chances for item in encoded], lengths_s), self._unsupported)
        for item, spoken_s in zip(encoded, lengths_s, strict=True):
            own, chance = likeliest(item.chances, self._unsupported)
            odds = chance / (chance_of(usual, item.chances, self._unsupported) or 1e-9)
            is_clear = chance >= config.OTHER_LANGUAGE and odds >= config.LIKELIER_BY
            yield own if is_clear and spoken_s >= config.MIN_LANGUAGE_S else usual

    def _decode_with_retry(
        self,
        voice: Voice,
        encoded: list[_EncodedWindow],
        language: str,
        terms: Sequence[str],
        result: _LanguageResult,
    ) -> Iterator[float]:
        """Retries skipped and looping spans in new windows, where the model seldom fails the same way."""
        windows, states = [item.window for item in encoded], [item.states for item in encoded]
        hearings = _decode(self._model, windows, states, language, 1.0, terms)
        yield 1 / 2
        unsure = [place for place, heard in enumerate(hearings) if language == "en" and heard.is_unsure]
        if unsure and self._second_model:
            repeated = _hear(self._second_model, voice, [windows[n] for n in unsure], language, 1.0, terms)
            for place, again in zip(unsure, repeated, strict=True):
                if _reliable_segments(again.decoding, terms):
                    hearings[place] = again
        # Packed together, the ends of different windows would run into one sentence, or be skipped again.
        windows = [Window(rest) for heard in hearings if (rest := _record(heard, language, terms, result))]
        yield 3 / 4
        if windows:
            result.failed = []
            for heard in _hear(self._model, voice, windows, language, config.RETRY_REPETITION_PENALTY, ()):
                _record(heard, language, (), result)
        yield 1.0


def _hear(
    model: WhisperModel,
    voice: Voice,
    windows: list[Window],
    language: str,
    penalty: float,
    terms: Sequence[str],
) -> list[_Hearing]:
    states = [model.encode(window.sound(voice.samples)) for window in windows]
    return _decode(model, windows, states, language, penalty, terms)


def _decode(
    model: WhisperModel,
    windows: list[Window],
    states: list[Floats],
    language: str,
    penalty: float,
    terms: Sequence[str],
) -> list[_Hearing]:
    """In one batch, which reads the weights once for each token."""
    decodings = model.decode(states, language, max(window.length_s for window in windows), penalty, terms)
    return [_Hearing(model, *parts) for parts in zip(windows, states, decodings, strict=True)]


def _reliable_segments(decoding: Decoding, terms: Sequence[str]) -> list[Cue]:
    if decoding.logprob < config.MIN_SPEECH_LOGPROB or _repeats_terms(decoding, terms):
        return []
    return before_loop(decoding.segments)[: len(decoding.segments) - decoding.cut_short]


def _repeats_terms(decoding: Decoding, terms: Sequence[str]) -> bool:
    text, most = "".join(segment.text for segment in decoding.segments), config.MAX_TERMS_IN_A_ROW
    return any(", ".join(terms[first : first + most + 1]) in text for first in range(len(terms) - most))


def _record(heard: _Hearing, language: str, terms: Sequence[str], result: _LanguageResult) -> list[Span]:
    """Returns the spans that are worth another try: those that failed, or that the model stopped before."""
    window, decoding = heard.window, heard.decoding
    kept = _reliable_segments(decoding, terms)
    if kept and len(window.stretches) > 1:  # an error of a second could cross a long pause
        sentences = heard.model.align(heard.states, kept, language, window.length_s)
        cues = [window.unpacked(*sentence) for sentence in sentences]
    else:
        cues = [window.unpacked(segment) for segment in kept]
    if not cues and decoding.no_speech > config.MAX_NO_SPEECH:
        return []
    result.segments += cues
    reached_s = cues[-1].end_s if cues else 0.0
    rest = [
        (max(start_s, reached_s), end_s)
        for start_s, end_s in window.spans
        if end_s - reached_s > config.MIN_VOICED_S
    ]
    if len(kept) < len(decoding.segments):
        result.failed += rest
        return rest
    return rest if cues and length_s(rest) >= config.MIN_SKIPPED_S else []


def _repeats(cue: Cue, other: Cue) -> bool:
    """Whether two tracks gave the same words at the same time, as when one adds music."""
    overlaps = cue.start_s < other.end_s and other.start_s < cue.end_s
    if not overlaps:
        return False
    blocks = SequenceMatcher(None, cue.text.lower(), other.text.lower()).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 2) >= config.SAME_WORDS_SHARE * len(cue.text)

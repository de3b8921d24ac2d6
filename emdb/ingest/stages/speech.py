"""The speech stage: subtitles or transcribed sound, a chunk at a time."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, count, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

import numpy as np

from emdb.config import speech as config
from emdb.config.ingest import CHUNK_S
from emdb.config.media import SPEECH_RATE_HZ
from emdb.errors import InputError, MediaError, ModelError
from emdb.ingest.stages.stage import Row, cue_rows
from emdb.ingest.stages.terms import listed_terms, screen_terms, title_terms
from emdb.media.audio import read_track, track_choices
from emdb.media.words.languages import language_name, typed_language
from emdb.media.words.subtitles import Subtitles, find_subtitles
from emdb.models.roles import SpeakerEmbedder, Transcriber, Transcript, Vocabulary
from emdb.schemas.footage import Cue, Floats
from emdb.schemas.results import VideoWarning
from emdb.text.languages import language_of

if TYPE_CHECKING:
    from emdb.models.registry import Models
    from emdb.schemas.results import Video

ROLES = ("transcriber", "text_embedder")
_WITHOUT_VOICES: WeakSet[Models] = WeakSet()  # so that a download that fails is tried once, not for each file

CueChunk = tuple[float, Transcript]  # the chunk's start, and what is said in it

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpeechOptions:
    """The user's choices for a recording's speech. None means detect it."""

    language: str | None = None
    audio_track: int | None = None  # counted from 1
    vocabulary: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.language is not None:
            code = typed_language(self.language) if isinstance(self.language, str) else None
            if code is None:
                raise InputError(f"{self.language!r} is not a language; give a code such as en, es or ta")
            object.__setattr__(self, "language", code)
        track = self.audio_track
        if track is not None and (isinstance(track, bool) or not isinstance(track, int) or track < 1):
            raise InputError(f"the audio track must be a whole number, counted from 1, not {track!r}")


@dataclass(frozen=True)
class SpeechChunk:
    chunk_s: float
    rows: list[Row] | None  # None with a warning that completes no chunk
    warning: VideoWarning | None = None


def read_speech(
    video: Video, start_s: float, models: Models, speech_options: SpeechOptions, screen: Sequence[Cue] = ()
) -> Iterator[SpeechChunk | float]:
    """Yields chunks and progress times. Loads its models when called, not when first iterated.

    `screen` is the text on screen. The caller may append to it until a chunk is requested.
    """
    path, language = Path(video.path), speech_options.language
    choices = track_choices(path, language, speech_options.audio_track)
    subtitles, problems = None, list[str]()
    if speech_options.audio_track is None:
        subtitles = usable_subtitles(video, choices, models, language, problems)
    chunks: Iterable[CueChunk | float] = ()
    if subtitles:
        chunks = written = subtitle_chunks(subtitles.cues, start_s)
        if (
            choices
            and not any(cue.speaker for cue in subtitles.cues)
            and (voices := _speaker_embedder(models))
        ):
            tracks = [read_track(path, number, start_s) for number in choices[0]]
            chunks = _with_voiceprints(written, tracks, start_s, voices)
    elif choices:
        transcriber = models.transcriber
        if language and not transcriber.knows(language):
            raise ModelError(
                f"{models.chosen('transcriber')} does not know {language_name(language)} ({language}). "
                "Check the code, or choose another transcriber."
            )
        tracks = [read_track(path, number, start_s) for number in _with_speech(path, choices, transcriber)]
        listed = [*map(Vocabulary, speech_options.vocabulary), *listed_terms(path), *title_terms(path)]
        chunks = spoken_chunks(
            tracks, start_s, transcriber, language, screen, listed, _speaker_embedder(models)
        )
    embedder = models.text_embedder if chunks else None
    origin = subtitles.origin if subtitles else "whisper"

    def events() -> Iterator[SpeechChunk | float]:
        for problem in problems:
            yield SpeechChunk(start_s, None, subtitles_warning(problem))
        for chunk in chunks:
            if not isinstance(chunk, tuple):
                yield chunk
                continue
            chunk_s, transcript = chunk
            assert embedder is not None
            for lost in transcript.lost:
                yield SpeechChunk(chunk_s, None, _lost_warning(lost, str(models.chosen("transcriber"))))
            rows = cue_rows(transcript.cues, embedder)
            for row, cue, voiceprint in zip_longest(rows, transcript.cues, transcript.voiceprints):
                halved = None if voiceprint is None else voiceprint.astype("float16")
                row.update(origin=origin, speaker=cue.speaker, voiceprint=halved)
            yield SpeechChunk(chunk_s, rows)
            yield chunk_s + CHUNK_S

    return events()


def subtitles_warning(problem: str) -> VideoWarning:
    return VideoWarning("subtitles_skipped", f"subtitles passed over: {problem}", "speech")


def subtitle_chunks(cues: Sequence[Cue], start_s: float) -> list[CueChunk]:
    chunks = defaultdict(list)
    for cue in cues:
        chunks[max(cue.start_s, 0.0) // CHUNK_S * CHUNK_S].append(cue)
    return [(chunk_s, Transcript(chunks[chunk_s])) for chunk_s in sorted(chunks) if chunk_s >= start_s]


def spoken_chunks(
    tracks: Sequence[Iterable[Floats]],
    start_s: float,
    transcriber: Transcriber,
    language: str | None = None,
    screen: Sequence[Cue] = (),
    listed: Sequence[str] = (),
    voices: SpeakerEmbedder | None = None,
) -> Iterator[CueChunk | float]:
    """Transcribe tracks that begin at `start_s`. Between chunks comes the time reached."""
    for chunk_s, offset_s, sounds in _sound_chunks(tracks, start_s):
        length_s = min(CHUNK_S, max(map(len, sounds), default=0) / SPEECH_RATE_HZ)
        shown = screen_terms(cue for cue in screen if chunk_s <= cue.start_s < chunk_s + CHUNK_S)
        terms = list(dict.fromkeys([*listed, *shown]))
        for event in transcriber.transcribe(sounds, language, terms) if sounds else [Transcript([])]:
            if isinstance(event, Transcript):
                cues = [
                    Cue(round(offset_s + cue.start_s, 2), round(offset_s + cue.end_s, 2), cue.text)
                    for cue in event.cues
                ]
                spans = [(cue.start_s, cue.end_s) for cue in event.cues]
                voiceprints = voices.voiceprints(sounds, spans) if voices and spans else ()
                yield chunk_s, replace(event, cues=cues, voiceprints=voiceprints)
            else:
                yield chunk_s + event * length_s


def usable_subtitles(
    video: Video, choices: list[list[int]], models: Models, language: str | None, problems: list[str]
) -> Subtitles | None:
    """The best subtitles that hold most of what is said. Rejected ones are noted in `problems`."""
    path = Path(video.path)
    for found in find_subtitles(path, language, partial(_heard_language, path, choices, models)):
        if isinstance(found, InputError):
            problems.append(str(found))
            continue
        shown_s = sum(cue.end_s - cue.start_s for cue in found.cues)
        too_much_s = max(shown_s / config.MIN_SUBTITLED_SHARE, shown_s + config.MIN_UNSUBTITLED_S)
        could_lack = choices and too_much_s < video.duration_s
        if not could_lack or not _speaks_for(too_much_s, path, choices[0], models.transcriber):
            return found
        problems.append(f"{found.name} holds little of what is said")
    return None


def _speaker_embedder(models: Models) -> SpeakerEmbedder | None:
    """The words are worth having without their speakers, as on a machine that cannot fetch the model."""
    if not models.chosen("speaker_embedder") or models in _WITHOUT_VOICES:
        return None
    try:
        return models.speaker_embedder
    except ModelError as error:
        if "speaker_embedder" in models.choices.roles:
            raise
        _WITHOUT_VOICES.add(models)
        log.warning("voices are not told apart: %s", error)
        return None


def _with_voiceprints(
    chunks: Iterable[CueChunk], tracks: Sequence[Iterable[Floats]], start_s: float, voices: SpeakerEmbedder
) -> Iterator[CueChunk]:
    """Subtitles' chunks start on the second, and their last line may reach into the next."""
    sound_chunks = _held_sound(tracks, start_s)
    for chunk_s, transcript in chunks:
        sounds = None
        with suppress(MediaError):  # subtitles serve where the sound cannot be decoded
            sounds = next((held for from_s, held in sound_chunks if from_s == chunk_s), None)
        if sounds:
            spans = [(cue.start_s - chunk_s, cue.end_s - chunk_s) for cue in transcript.cues]
            transcript = replace(transcript, voiceprints=voices.voiceprints(list(filter(len, sounds)), spans))
        yield chunk_s, transcript


def _heard_language(path: Path, choices: list[list[int]], models: Models) -> str | None:
    """That of the first speech in the sound."""
    if not choices:
        return None
    length = config.LISTEN_S * SPEECH_RATE_HZ
    pieces = (
        [sound[first : first + length] for sound in sounds if first < len(sound)]
        for *_, sounds in _sound_chunks([read_track(path, number) for number in choices[0]], 0.0)
        for first in range(0, max(map(len, sounds), default=0), length)
    )
    lines: list[str] = []
    with suppress(ModelError):  # subtitles serve without a transcriber
        transcriber = models.transcriber
        spoken = (piece for piece in pieces if transcriber.speech_s(piece) >= config.MIN_LANGUAGE_S)
        for piece in islice(spoken, config.MAX_LISTENS):
            *_, transcript = transcriber.transcribe(piece)
            assert isinstance(transcript, Transcript)
            lines += (cue.text for cue in transcript.cues)
            if language := language_of(lines) or next(iter(transcript.lost), None):
                return language
    return None


def _with_speech(path: Path, choices: list[list[int]], transcriber: Transcriber) -> list[int]:
    """Judged from the file's start, so that a resumed run chooses the same."""
    if len(choices) == 1:
        return choices[0]
    spoken = (
        tracks for tracks in choices if _speaks_for(config.MIN_TRACK_SPEECH_S, path, tracks, transcriber)
    )
    return next(spoken, choices[0])


def _speaks_for(least_s: float, path: Path, numbers: list[int], transcriber: Transcriber) -> bool:
    chunks = _sound_chunks([read_track(path, number) for number in numbers], 0.0)
    totals_s = accumulate(transcriber.speech_s(sounds) for *_, sounds in chunks)
    return any(total_s >= least_s for total_s in totals_s)


def _lost_warning(language: str, model: str) -> VideoWarning:
    loss = (
        f"speech that sounds like {language_name(language)} is left out where {model} could not make it out"
    )
    advice = f"ingest with `--redo speech --role transcriber={config.ABLEST_TRANSCRIBER}`"
    if model == config.ABLEST_TRANSCRIBER:
        advice = "put subtitles beside the file"
    return VideoWarning("speech_unclear", f"{loss}: {advice}", "speech")


def _sound_chunks(
    tracks: Sequence[Iterable[Floats]], start_s: float
) -> Iterator[tuple[float, float, list[Floats]]]:
    """Each chunk's start, the time of its first sample, and the tracks that last into it.

    A chunk runs from the first pause after its start to the first after its end. Both neighbours find
    that pause from the same few seconds, so no word is cut, lost or doubled, wherever a run resumes.
    """
    length, search = CHUNK_S * SPEECH_RATE_HZ, config.PAUSE_SEARCH_S * SPEECH_RATE_HZ
    for chunk_s, sounds in _held_sound(tracks, start_s):
        first = _pause([sound[:search] for sound in sounds]) if chunk_s else 0
        last = length + _pause([sound[length : length + search] for sound in sounds])
        heard = [sound[first:last] for sound in sounds if first < len(sound)]
        yield chunk_s, chunk_s + first / SPEECH_RATE_HZ, heard


def _held_sound(tracks: Sequence[Iterable[Floats]], start_s: float) -> Iterator[tuple[float, list[Floats]]]:
    """Each chunk's start, and each track from there to a few seconds past its end."""
    length, search = CHUNK_S * SPEECH_RATE_HZ, config.PAUSE_SEARCH_S * SPEECH_RATE_HZ
    sources = [iter(track) for track in tracks]
    sounds = [np.zeros((0, 1), np.float32) for _ in tracks]
    for chunk_s in count(start_s, CHUNK_S):
        sounds = [_top_up(*pair, length + search) for pair in zip(sounds, sources, strict=True)]
        if not any(map(len, sounds)):
            return
        yield chunk_s, [sound[: length + search] for sound in sounds]
        sounds = [sound[length:] for sound in sounds]


def _top_up(sound: Floats, source: Iterator[Floats], samples: int) -> Floats:
    parts, held = [sound] if len(sound) else [], len(sound)
    while held < samples and (block := next(source, None)) is not None:
        parts.append(block)
        held += len(block)
    return np.concatenate(parts) if parts else sound


def _pause(sounds: list[Floats]) -> int:
    """The middle of the quietest stretch; or the end, if the sound stops within the search."""
    power = np.zeros(max(map(len, sounds)))
    if len(power) < config.PAUSE_SEARCH_S * SPEECH_RATE_HZ:
        return len(power)
    for sound in sounds:
        power[: len(sound)] += np.square(sound).sum(axis=1)
    width = int(config.PAUSE_S * SPEECH_RATE_HZ)
    energy = np.cumsum(power)
    return int(np.argmin(energy[width:] - energy[:-width])) + width // 2

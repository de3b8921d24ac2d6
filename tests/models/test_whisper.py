import os
import shutil
import subprocess
import sys
import wave
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants as hub_constants

from emdb.models.roles import Transcript, Vocabulary
from emdb.models.speech.whisper_files import ctranslate2_folder
from emdb.models.speech.whisper_model import Decoding, _device
from emdb.schemas.footage import Cue

pytestmark = pytest.mark.weights

RATE = 16_000


@pytest.fixture(scope="module")
def whisper():
    from emdb.models.speech.whisper import Whisper

    return Whisper("openai/whisper-base")  # tiny cannot tell espeak's languages apart


def heard(whisper, *tracks, language=None):
    *shares, transcript = whisper.transcribe(
        [np.float32(track).reshape(len(track), -1) for track in tracks], language
    )
    assert shares == sorted(shares)
    return transcript


def spoken(folder, words, voice):
    file = folder / "spoken.wav"
    subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", file, words], check=True)
    with wave.open(str(file)) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 2**15
        step = sound.getframerate() / RATE
    return np.interp(np.arange(0, len(samples), step), np.arange(len(samples)), samples).astype(np.float32)


def test_silence_noise_and_a_chord_give_no_words(whisper):
    times_s = np.arange(5 * RATE) / RATE
    chord = sum(0.1 * np.sin(2 * np.pi * pitch_hz * times_s) for pitch_hz in (262, 330, 392))
    noise = np.random.default_rng(0).normal(0, 0.05, len(times_s))
    for sound in (np.zeros(10), 0 * times_s, noise, chord):
        assert heard(whisper, sound) == Transcript([])


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng to speak")
@pytest.mark.parametrize("change_s", [11, 25])
def test_sentences_are_heard_when_they_are_said_in_their_own_language(whisper, tmp_path, change_s):
    english = spoken(
        tmp_path, "Good morning everyone. Today we are going to talk about the weather in the city.", "en-us"
    )
    spanish = spoken(
        tmp_path,
        "Buenos días a todos. Hoy vamos a hablar de la historia de nuestra familia y de la ciudad.",
        "es",
    )
    sound = np.zeros(50 * RATE, np.float32)
    sound[3 * RATE :][: len(english)] = english
    sound[change_s * RATE :][: len(spanish)] = spanish
    cues = heard(whisper, sound).cues
    early, late = [cue for cue in cues if cue.start_s < 10], [cue for cue in cues if cue.start_s >= 10]
    assert "morning" in early[0].text.lower()
    assert "historia" in " ".join(cue.text for cue in late).lower()
    assert (early[0].start_s, late[0].start_s) == pytest.approx((3, change_s), abs=1)
    assert early[-1].end_s == pytest.approx(3 + len(english) / RATE, abs=1)


LOOP = Decoding([Cue(0, 1, " Hello."), Cue(1, 8, " again" * 30)], -0.2, 0.0, True)
GUESS = Decoding([Cue(0, 8, " Blurb.")], -1.5, 0.0, False)
EARLY = Decoding([Cue(0, 1, " Hello.")], -0.2, 0.0, False)
UNSURE = Decoding([Cue(0, 8, " Ones.")], -0.5, 0.0, False)
PLAIN = Decoding([Cue(0, 8, " Once.")], -0.2, 0.0, False)


@pytest.mark.parametrize(
    ("decodings", "language", "words", "lost"),
    [
        ([PLAIN], "en", ["Once."], ()),
        ([LOOP, PLAIN], "en", ["Hello.", "Once."], ()),
        ([EARLY, PLAIN], "en", ["Hello.", "Once."], ()),
        ([LOOP, LOOP], "ja", [], ("ja",)),
        ([GUESS, GUESS], "ja", [], ("ja",)),
        ([], "ta", [], ("ta",)),
    ],
)
def test_what_fails_is_tried_once_more_and_then_left_out(
    whisper, monkeypatch, decodings, language, words, lost
):
    waiting = list(decodings)
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.ones(250, np.float32))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "decode", lambda *_: [waiting.pop(0)])
    transcript = heard(whisper, np.full(8 * RATE, 0.1), language=language)
    assert ([cue.text for cue in transcript.cues], transcript.lost, waiting) == (words, lost, [])


def test_the_skipped_ends_of_two_windows_are_heard_apart(whisper, monkeypatch):
    short_of_the_end = Decoding([Cue(0, 20, " Hello.")], -0.2, 0.0, False)
    waiting = [[short_of_the_end] * 2, [PLAIN, UNSURE]]
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.repeat(np.float32([1, 0, 1]), [780, 320, 780]))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "decode", lambda *_: waiting.pop(0))
    cues = heard(whisper, np.full(61 * RATE, 0.1), language="en").cues
    assert [cue.text for cue in cues] == ["Hello.", "Once.", "Hello.", "Ones."]
    assert [cue.start_s for cue in cues] == pytest.approx([0, 20, 35, 55], abs=0.3)


def test_a_few_seconds_that_sound_like_no_language_are_not_warned_of(whisper, monkeypatch):
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.ones(250, np.float32))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "language_chances", lambda *_: {"jw": 0.4, "en": 0.3, "nn": 0.3})
    monkeypatch.setattr(whisper._model, "decode", lambda *_: [GUESS])
    assert heard(whisper, np.full(8 * RATE, 0.1)) == Transcript([])


def test_a_window_that_recites_its_terms_is_heard_again_without_them(whisper, monkeypatch):
    terms = ["Kafka", "Redis", "Nginx", "Parquet", "Grafana"]
    recital = Decoding([Cue(0, 8, f" {', '.join(terms)}.")], -0.2, 0.0, False)
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.ones(250, np.float32))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "decode", lambda *args: [recital if args[-1] else PLAIN])
    *_, transcript = whisper.transcribe([np.full((8 * RATE, 1), 0.1, np.float32)], "en", terms)
    assert [cue.text for cue in transcript.cues] == ["Once."]


def test_a_gpu_without_its_cublas_leaves_whisper_on_the_cpu_with_a_warning(monkeypatch, logged):
    monkeypatch.setattr("emdb.models.runtime.hardware.device", lambda: "cuda")
    monkeypatch.setattr("emdb.models.speech.cublas._LIBRARIES", ("no-such-library",))
    assert _device() == "cpu"
    assert "emdb[cuda]" in logged[0]


def run_without_torch(code, cache):
    """With nothing converted yet. transformers is not needed either, and takes seconds to import."""
    blocked = "import sys; sys.modules.update(torch=None, transformers=None)"
    settings = {"XDG_CACHE_HOME": str(cache), "HF_HOME": hub_constants.HF_HOME}
    subprocess.run([sys.executable, "-c", f"{blocked}; {code}"], env=os.environ | settings, check=True)


def test_it_is_converted_and_run_without_torch(whisper, tmp_path):
    run_without_torch(
        "from emdb.models.speech.whisper import Whisper; Whisper('openai/whisper-base')", tmp_path
    )


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng to speak")
def test_a_folder_in_ctranslate2s_format_is_used_as_it_is(whisper, load, tmp_path):
    published = load("transcriber", str(ctranslate2_folder("openai/whisper-base")))
    sound = spoken(tmp_path, "Good morning everyone.", "en-us")
    [cue] = heard(published, sound, language="en").cues
    assert "morning" in cue.text
    # Its encoder is CTranslate2's, which the graph that emdb builds must agree with.
    theirs, ours = (adapter._model.encode(sound).ravel() for adapter in (published, whisper))
    assert np.corrcoef(theirs, ours)[0, 1] > 0.98


@pytest.mark.parametrize(
    ("first", "second", "language", "words"),
    [
        (PLAIN, None, "en", "Once."),
        (UNSURE, PLAIN, "en", "Once."),
        (UNSURE, GUESS, "en", "Ones."),
        (UNSURE, None, "de", "Ones."),
    ],
)
def test_the_second_transcriber_hears_only_unsure_english(
    whisper, monkeypatch, first, second, language, words
):
    larger = SimpleNamespace(encode=lambda sound: sound, decode=lambda *_: [second])
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.ones(250, np.float32))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "decode", lambda *_: [first])
    monkeypatch.setattr(whisper, "_second_model", larger)
    assert [cue.text for cue in heard(whisper, np.full(8 * RATE, 0.1), language=language).cues] == [words]


def test_a_second_transcriber_that_cannot_be_loaded_is_done_without(logged, tmp_path):
    from emdb.models.speech.whisper import Whisper

    assert Whisper("openai/whisper-base", str(tmp_path / "missing"))._second_model is None
    assert "not heard a second time" in logged[0]


def test_only_the_users_vocabulary_is_expected_in_another_language(whisper, monkeypatch):
    given = []
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.ones(250, np.float32))
    monkeypatch.setattr(whisper._model, "encode", lambda sound: sound)
    monkeypatch.setattr(whisper._model, "decode", lambda *args: given.append(args[-1]) or [PLAIN])
    list(whisper.transcribe([np.full((8 * RATE, 1), 0.1, np.float32)], "ja", [Vocabulary("JSX"), "Babel"]))
    assert given == [["JSX"]]

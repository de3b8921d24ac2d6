"""Recordings in which several people speak."""

import wave

import numpy as np

TEAMS = [
    ("Marta Quill", "I will send the budget on Friday."),
    ("Owen Brandt", "I will book the venue tomorrow."),
    ("Marta Quill", "The catering is too expensive."),
    ("Owen Brandt", "Then the budget goes into Hero Q."),
]
LINE_S = 6


def make_meeting(path, pitches_hz=(200, 500, 200, 500), *, has_names=True, lines=TEAMS):
    """A tone for each line, whose pitch the fake speaker embedder takes for a voice, and a transcript."""
    times_s = np.arange(LINE_S * 16_000) / 16_000
    sound = np.concatenate([np.sin(2 * np.pi * pitch_hz * times_s) for pitch_hz in pitches_hz])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.int16(8000 * sound).tobytes())
    cues = (
        f"\n{_clock(LINE_S * n)} --> {_clock(LINE_S * n + 4)}\n{f'<v {name}>' * has_names}{text}\n"
        for n, (name, text) in enumerate(lines)
    )
    path.with_suffix(".vtt").write_text("WEBVTT\n" + "".join(cues), "utf-8")
    return path


def _clock(time_s):
    return f"{time_s // 60:02}:{time_s % 60:02}.000"

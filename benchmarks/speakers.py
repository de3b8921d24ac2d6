"""The share of words that get the right speaker, with the number of voices not given.

    python benchmarks/speakers.py RECORDING...                    # each with an .rttm file beside it
    python benchmarks/speakers.py OUT.wav --splice VOICE VOICE... # first makes both, from folders of clips

A line's words are spread evenly over its time. A word is right if its label, paired one to one with the
true speakers, is of someone who speaks then, or of the nearest turn. The last column is the speaker
embedder's and the grouping's share of the CPU time of the speech stage.
"""

import argparse
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import linear_sum_assignment

import emdb
from emdb.config.media import SPEECH_RATE_HZ
from emdb.ingest import writer
from emdb.media.audio import read_track, track_choices
from emdb.models.speech.resemblyzer import Resemblyzer

_GAP_S = (0.05, 0.6)  # between turns


def splice(output: Path, voices: list[Path], most_clips: int) -> None:
    random = np.random.default_rng(0)
    clips = [(voice.name, clip) for voice in voices for clip in sorted(voice.iterdir())[:most_clips]]
    parts, turns, now_s = [], [], 0.0
    for place in random.permutation(len(clips)):
        name, clip = clips[place]
        sound = np.concatenate(list(read_track(clip, track_choices(clip, None, None)[0][0], 0.0))).mean(
            axis=1
        )
        turns.append(
            f"SPEAKER x 1 {now_s:.2f} {len(sound) / SPEECH_RATE_HZ:.2f} <NA> <NA> {name} <NA> <NA>\n"
        )
        parts.append(np.pad(sound, (0, round(random.uniform(*_GAP_S) * SPEECH_RATE_HZ))))
        now_s += len(parts[-1]) / SPEECH_RATE_HZ
    with wave.open(str(output), "wb") as file:
        file.setparams((1, 2, SPEECH_RATE_HZ, 0, "NONE", ""))
        file.writeframes(np.int16(np.concatenate(parts).clip(-1, 1) * 32767).tobytes())
    output.with_suffix(".rttm").write_text("".join(turns))


def score(cues: list[emdb.Cue], rttm: Path) -> tuple[int, int, int]:
    """The words that are right, all words, and the true number of speakers."""
    turns = [line.split() for line in rttm.read_text("utf-8").splitlines()]
    starts_s, lengths_s = np.array([turn[3:5] for turn in turns], float).T
    names, owners = np.unique([turn[7] for turn in turns], return_inverse=True)
    labels = sorted({cue.speaker for cue in cues if cue.speaker})
    agreed = np.zeros((len(labels), len(names)), int)
    for cue in (cue for cue in cues if cue.speaker):
        for time_s in np.linspace(cue.start_s, cue.end_s, 2 * len(cue.text.split()) + 1)[1::2]:
            away_s = np.maximum(starts_s - time_s, time_s - starts_s - lengths_s).clip(min=0)
            agreed[labels.index(cue.speaker), np.unique(owners[away_s == away_s.min()])] += 1
    right = agreed[linear_sum_assignment(agreed, maximize=True)].sum()
    return right, sum(len(cue.text.split()) for cue in cues), len(names)


def timed(function: Callable, costs_s: list[float]) -> Callable:
    def run(*arguments):
        began_s = time.process_time()
        result = function(*arguments)
        costs_s.append(time.process_time() - began_s)
        return result

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--splice", type=Path, nargs="+", metavar="VOICE")
    parser.add_argument("--clips", type=int, default=6, help="the most from each folder")
    parser.add_argument("--role", action="append", default=[], metavar="ROLE=MODEL")
    parser.add_argument("--db", type=Path, help="keep the database here")
    args = parser.parse_args()
    if args.splice:
        splice(args.recordings[0], args.splice, args.clips)

    costs_s: list[float] = []
    print(
        "| recording | seconds | voices | found | words | right | CPU seconds | for speakers |\n"
        + "|---" * 8
        + "|"
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(Resemblyzer, "voiceprints", timed(Resemblyzer.voiceprints, costs_s)),
        patch.object(writer, "label_speakers", timed(writer.label_speakers, costs_s)),
    ):
        db = emdb.open(args.db or folder, profile="cpu", roles=dict(role.split("=", 1) for role in args.role))
        for recording in args.recordings:
            costs_s.clear()
            began_s = time.process_time()
            [result] = db.ingest(recording, only="speech", redo="speech")
            cpu_s, video = time.process_time() - began_s, result.video
            right, words, voices = score(db.speech(video.video_id), recording.with_suffix(".rttm"))
            found = len(db.speakers(video.video_id))
            print(
                f"| {recording.stem} | {video.duration_s:.0f} | {voices} | {found} "
                f"| {words} | {right / max(words, 1):.1%} | {cpu_s:.1f} | {sum(costs_s) / cpu_s:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

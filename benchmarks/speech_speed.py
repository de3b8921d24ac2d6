"""`--only speech` beside faster-whisper's own pipelines: the same weights in 8 bits, on the same cores.

    pip install --no-deps --target PEER jiwer rapidfuzz
    python benchmarks/speech_speed.py VIDEO --peer PEER --reference WORDS.txt --release FOLDER

Each row is a fresh process. emdb's also embed and store the sentences. Word errors are counted against the
reference, in lower case and without punctuation. Ingest once before timing, so that the models are converted.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ingest_runs import Cost, measure

_OURS = """
import json, sys, emdb
video, roles, database = sys.argv[1:]
db = emdb.open(database, profile="cpu", roles=json.loads(roles))
[result] = db.ingest(video, only="speech", audio_track=1)
sys.exit(result.error)
"""
_READ = """
import sys, emdb
rows = emdb.open(sys.argv[1]).sql("SELECT text FROM speech ORDER BY start_s").column(0).to_pylist()
open(sys.argv[2], "w", encoding="utf-8").write(" ".join(rows))
"""
_PEER = """
import sys, faster_whisper
video, words, folder, run, threads = sys.argv[1:]
model = faster_whisper.WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=int(threads))
if run == "batched":
    model = faster_whisper.BatchedInferencePipeline(model)
segments, _ = model.transcribe(video, vad_filter=True, beam_size=5 if run == "default" else 1)
open(words, "w", encoding="utf-8").write(" ".join(segment.text for segment in segments))
"""
_PEER_RUNS = {"default": "5 beams, its default", "greedy": "1 beam", "batched": "1 beam, batched"}


def word_errors(reference: Path | None, heard: Path) -> str:
    if reference is None:
        return "-"
    import jiwer

    truth, guess = (re.findall(r"[\w']+", file.read_text("utf-8").lower()) for file in (reference, heard))
    return f"{jiwer.wer(' '.join(truth), ' '.join(guess)):.1%} of {len(truth)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--reference", type=Path, help="a text file of what is said")
    parser.add_argument("--peer", type=Path, help="the folder that jiwer is in")
    parser.add_argument("--release", help="the PYTHONPATH of an earlier emdb, to measure too")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--peer-runs", nargs="*", choices=_PEER_RUNS, default=list(_PEER_RUNS))
    parser.add_argument("--defaults", action="store_true", help="also with speakers and the second hearing")
    parser.add_argument("--keep", type=Path, help="a folder for the transcripts")
    args = parser.parse_args()
    if args.peer:
        sys.path.append(str(args.peer))

    from emdb.models.runtime.hardware import threads
    from emdb.models.speech.whisper_files import ctranslate2_folder

    alone = {"transcriber": args.model}
    ours = {"emdb": (alone | {"speaker_embedder": "none"}, None)}
    if args.release:
        ours = {"release": (alone, os.environ | {"PYTHONPATH": args.release, "PYTHONSAFEPATH": "1"})} | ours
    if args.defaults:
        ours["emdb with its defaults"] = ({}, None)
    costs: list[Cost] = []

    def report(name: str, cost: Cost, words: Path) -> None:
        costs.append(cost)
        print(
            f"| {name} | {cost.cpu_s:.1f} | {cost.cpu_s / costs[0].cpu_s:.2f} | {cost.peak_mb:.0f} "
            f"| {word_errors(args.reference, words)} |",
            flush=True,
        )

    print("| run | CPU seconds | of the first row | peak MB | word errors |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        kept = args.keep or Path(folder)
        for run in args.peer_runs:
            words = kept / f"{args.video.stem}.faster-whisper-{run}.txt"
            cost = measure(_PEER, args.video, words, ctranslate2_folder(args.model), run, threads())
            report(f"faster-whisper, {_PEER_RUNS[run]}", cost, words)
        for name, (roles, env) in ours.items():
            words, database = kept / f"{args.video.stem}.{name}.txt", Path(folder, name)
            cost = measure(_OURS, args.video, json.dumps(roles), database, env=env)
            subprocess.run([sys.executable, "-c", _READ, database, words], check=True, env=env)
            report(name, cost, words)


if __name__ == "__main__":
    main()

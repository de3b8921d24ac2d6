"""`--only speech` beside faster-whisper: the same weights in int8, with its VAD, on the same cores.

    pip install --no-deps --target PEER faster-whisper jiwer rapidfuzz
    python benchmarks/speech_speed.py VIDEO --peer PEER --reference WORDS.txt

Each row is a fresh process. emdb's also embeds and stores the sentences. Word errors are counted against the
reference, in lower case and without punctuation. Ingest once before timing, so that the models are converted.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ingest_runs import Cost, measure

_OURS = """
import sys, emdb
video, model, database = sys.argv[1:]
db = emdb.open(database, profile="cpu", roles={"transcriber": model})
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
video, words, folder, beams, threads = sys.argv[1:]
model = faster_whisper.WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=int(threads))
segments, _ = model.transcribe(video, vad_filter=True, beam_size=int(beams))
open(words, "w", encoding="utf-8").write(" ".join(segment.text for segment in segments))
"""


def word_errors(reference: Path | None, heard: Path) -> str:
    if reference is None:
        return "-"
    import jiwer

    truth, guess = (re.findall(r"[\w']+", file.read_text("utf-8").lower()) for file in (reference, heard))
    return f"{jiwer.wer(' '.join(truth), ' '.join(guess)):.1%} of {len(truth)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="the folder that faster-whisper is in")
    parser.add_argument("--reference", type=Path, help="a text file of what is said")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--peer-beams", type=int, nargs="*", default=[5, 1], help="5 is its default")
    parser.add_argument("--keep", type=Path, help="a folder for the transcripts")
    args = parser.parse_args()
    sys.path.append(str(args.peer))

    from emdb.models.runtime.hardware import threads
    from emdb.models.speech.whisper_files import ctranslate2_folder

    env = {**os.environ, "PYTHONPATH": str(args.peer.absolute())}
    costs: list[Cost] = []

    def report(name: str, cost: Cost, words: Path) -> None:
        costs.append(cost)
        print(
            f"| {name} | {cost.cpu_s:.0f} | {cost.cpu_s / costs[0].cpu_s:.2f} | {cost.peak_mb:.0f} "
            f"| {word_errors(args.reference, words)} |",
            flush=True,
        )

    print("| run | CPU seconds | of the first row | peak MB | word errors |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        kept, database = args.keep or Path(folder), Path(folder, "db")
        for beams in args.peer_beams:
            words = kept / f"{args.video.stem}.faster-whisper-{beams}.txt"
            cost = measure(
                _PEER, args.video, words, ctranslate2_folder(args.model), beams, threads(), env=env
            )
            report(f"faster-whisper, beam_size={beams}", cost, words)
        words = kept / f"{args.video.stem}.emdb.txt"
        cost = measure(_OURS, args.video, args.model, database)
        subprocess.run([sys.executable, "-c", _READ, database, words], check=True)
        report("emdb --only speech", cost, words)


if __name__ == "__main__":
    main()

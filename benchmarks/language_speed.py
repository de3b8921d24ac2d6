"""How fast the 4-bit language model starts, reads and writes, in CPU-seconds of its process.

    OMP_NUM_THREADS=1 python benchmarks/language_speed.py [MODEL] [--peer LLAMA_BENCH MODEL.gguf]

The peer is llama.cpp's `llama-bench`, on one thread, with the same model in Q4_0. The two take turns, and
each figure is the median of the rounds. Have the model converted before timing.
"""

import argparse
import random
import re
import subprocess
from statistics import median

import psutil

from emdb.config.profiles import PROFILES
from emdb.models.language.compact.engine import Request
from emdb.models.language.compact.model import CompactModel

READ_TOKENS, WRITTEN_TOKENS = 256, 16


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def peer_costs_s(program, model):
    """Of reading and of writing. Its own clock is the wall's, so CPU time is read at its progress lines."""
    sizes = ["-p", str(READ_TOKENS), "-n", str(WRITTEN_TOKENS)]
    command = [program, "-m", model, *sizes, "-t", "1", "-r", "3", "--no-warmup", "--progress"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as peer:
        starts_s = [cpu_s(peer) for line in peer.stderr if re.search(r"run [23]/3", line)]
    if peer.returncode:
        raise SystemExit(f"{program} failed")
    return starts_s[1] - starts_s[0], starts_s[3] - starts_s[2]  # the first run of each warms it


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default=PROFILES["cpu"]["answerer"])
    parser.add_argument("--peer", nargs=2, metavar=("LLAMA_BENCH", "MODEL.gguf"))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    engine = CompactModel(args.model)._runner.engine()
    [worker] = psutil.Process().children()

    def cost_s(request):
        before_s = cpu_s(worker)
        engine.run([request])
        return cpu_s(worker) - before_s

    cost_s(Request([0], 1))
    print(f"starts in {cpu_s(worker):.0f} s")
    ours, theirs = [], []
    for seed in range(args.rounds):  # a new prompt each time, since the last is in the cache
        prompt = random.Random(seed).choices(range(1_000, 20_000), k=READ_TOKENS)
        endless = Request([0], WRITTEN_TOKENS, pattern="( [a-z]){99}")
        ours.append((cost_s(Request(prompt, 1)), cost_s(endless)))
        if args.peer:
            theirs.append(peer_costs_s(*args.peer))
    for place, (verb, tokens) in enumerate((("reads", READ_TOKENS), ("writes", WRITTEN_TOKENS))):
        own_s = median(costs[place] for costs in ours)
        line = f"{verb} {tokens / own_s:.1f} tokens a second"
        if theirs:
            peer_s = median(costs[place] for costs in theirs)
            line += f"; llama.cpp {tokens / peer_s:.1f}, so {own_s / peer_s:.2f} of its time"
        print(line)
    print(f"holds {worker.memory_info().rss / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()

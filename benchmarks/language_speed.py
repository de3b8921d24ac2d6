"""How fast the 4-bit language model starts, reads and writes, in CPU-seconds of its process.

    OMP_NUM_THREADS=1 python benchmarks/language_speed.py [MODEL]

Have the model converted before timing.
"""

import random
import sys

import psutil

from emdb.config.profiles import PROFILES
from emdb.models.language.compact.engine import Request
from emdb.models.language.compact.model import CompactModel

READ_TOKENS, WRITTEN_TOKENS = 256, 16


def main():
    engine = CompactModel(sys.argv[1] if sys.argv[1:] else PROFILES["cpu"]["answerer"])._loaded()
    [worker] = psutil.Process().children()

    def cpu_s(request):
        before_s = sum(worker.cpu_times()[:2])
        engine.run([request])
        return sum(worker.cpu_times()[:2]) - before_s

    cpu_s(Request([0], 1))
    print(f"starts in {sum(worker.cpu_times()[:2]):.0f} s")
    prompt = random.Random(0).choices(range(1_000, 20_000), k=READ_TOKENS)
    print(f"reads {READ_TOKENS / cpu_s(Request(prompt, 1)):.1f} tokens a second")
    endless = Request([0], WRITTEN_TOKENS, pattern="( [a-z]){99}")
    print(f"writes {WRITTEN_TOKENS / cpu_s(endless):.1f} tokens a second")
    print(f"holds {worker.memory_info().rss / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()

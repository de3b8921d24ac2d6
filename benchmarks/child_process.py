"""Starts the SQL worker with emdb's `start_child` and with `multiprocessing`, from several kinds of caller.

    python benchmarks/child_process.py

A cell has the median CPU time of caller and child together, and how often the caller's script was run.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
RUNS = 3

_QUERY = """
import importlib, multiprocessing, sys
print("script", flush=True)

def query():
    if sys.argv[1] == "start_child":
        from emdb.store.child import start_child
        child = start_child("emdb.store.sql.worker")
        child.communicate()
        assert child.returncode == 0
    else:
        context = multiprocessing.get_context(sys.argv[1])
        child = context.Process(target=exec, args=["import emdb.store.sql.worker", {}])
        child.start()
        child.join()
        assert child.exitcode == 0
"""
_GUARD = 'if __name__ == "__main__":\n    '
CALLERS = {
    "a script with a main guard": f"{_QUERY}{_GUARD}query()",
    "the same, which imports LanceDB": f"import lancedb{_QUERY}{_GUARD}query()",
    "a script with no guard": f"{_QUERY}query()",
    "a script on stdin": f"{_QUERY}{_GUARD}query()",
    "a worker of a Pool": f"{_QUERY}{_GUARD}multiprocessing.get_context('fork').Pool(1).apply(query)",
}


def outcome(script: Path, way: str, on_stdin: bool) -> str:
    times_s = []
    for _ in range(RUNS):
        before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        finished = subprocess.run(
            [sys.executable, "-" if on_stdin else script, way],
            input=script.read_text(),
            env=os.environ | {"PYTHONPATH": str(HERE)},
            capture_output=True,
            text=True,
        )
        if finished.returncode:
            return "fails"
        times_s.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s)
    # A fork server outlives the caller, so its time is not counted.
    cost = "works" if way == "forkserver" else f"{statistics.median(times_s):.2f} s"
    return f"{cost}, script run {finished.stdout.count('script')}x"


def main() -> None:
    ways = ("start_child", "spawn", "forkserver")
    print(f"| caller | {' | '.join(ways)} |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        script = Path(work, "caller.py")
        for caller, code in CALLERS.items():
            script.write_text(code)
            print(f"| {caller} | {' | '.join(outcome(script, way, 'stdin' in caller) for way in ways)} |")


if __name__ == "__main__":
    main()

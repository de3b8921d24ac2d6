"""A child process that runs one module of emdb's, and exchanges pickles on its stdin and stdout.

`multiprocessing` will not do. Its fork is unsafe beside LanceDB's threads, and its other ways to start run
the caller's script again in the child. `benchmarks/child_process.py` shows what that breaks.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any

Child = subprocess.Popen[bytes]


def start_child(module: str) -> Child:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl-C is for the caller, which then stops the child
    )


def stop_child(child: Child) -> None:
    with suppress(OSError), child:
        child.kill()
    child.wait()


def exchange(child: Child, message: Any) -> Any:
    """Send a message and wait for the reply. A child that has ended raises ChildProcessError."""
    assert child.stdin and child.stdout
    try:
        send(child.stdin, message)
        return pickle.load(child.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        with suppress(subprocess.TimeoutExpired):
            child.wait(timeout=5)  # its pipes close a moment before its exit code is known
        stop_child(child)
        raise ChildProcessError(f"a child process ended with exit code {child.returncode}") from None


def send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def take_stdout() -> IO[bytes]:
    """In the child: the pipe for replies. Whatever a library prints stays out of it."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies

"""The released version as one more peer: unpacked from git history, and run in a process of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from benchmarks.cases import Instance
from benchmarks.options import ROOT
from benchmarks.tables import Result

RELEASE = "22061f1"
_SERVE = """
import pickle, sys, time, graphmatch
while sys.stdin.buffer.peek(1):
    a, b, options = pickle.load(sys.stdin.buffer)
    start = time.perf_counter()
    indices = graphmatch.match(a, b, **options).indices
    pickle.dump((indices, time.perf_counter() - start), sys.stdout.buffer)
    sys.stdout.flush()
"""


def run_release(instance: Instance, threads: int | None) -> Result:
    worker = _worker()
    pickle.dump((instance.a, instance.b, {"threads": threads, **instance.hints}), worker.stdin)
    worker.stdin.flush()
    indices, seconds = pickle.load(worker.stdout)
    return {"accuracy": instance.accuracy(indices), "seconds": seconds}


@cache
def _worker() -> subprocess.Popen:
    """It ends when this process does, at the end of its input. Its folder stays, for the compiled kernels."""
    home = ROOT / ".venv-peers" / RELEASE
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        unpacked = Path(tempfile.mkdtemp(dir=home.parent))  # two workers may arrive together
        archive = subprocess.check_output(["git", "archive", f"{RELEASE}:src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", unpacked], input=archive, check=True)
        if not home.exists():
            unpacked.rename(home)
    pipe, environment = subprocess.PIPE, {**os.environ, "PYTHONPATH": str(home)}
    return subprocess.Popen([sys.executable, "-c", _SERVE], stdin=pipe, stdout=pipe, env=environment)

"""Staying inside the machine: its memory, a cache in any state, and signals."""

import ntpath
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from graphmatch.cli import cohort
from graphmatch.methods.auto import Auto, parse_memory
from graphmatch.native import memory

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the limits and signals are Linux's")
KERNEL = """
import os, resource, signal, sys
if sys.argv[1] == "full":
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
from graphmatch.native.kernels import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


def test_the_default_memory_follows_the_control_group(tmp_path, monkeypatch):
    files = {
        "proc/self/cgroup": "4:memory:/old\n3:cpu:/other\n0::/jobs/mine\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "7000\n",
        "sys/fs/cgroup/jobs/mine/memory.max": "max\n",
        "sys/fs/cgroup/jobs/memory.max": "5000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sorted(memory.cgroup_limits(tmp_path)) == [5000, 7000]
    assert parse_memory(Auto().memory) < psutil.virtual_memory().total
    limit = 2 * psutil.Process().memory_info().rss
    monkeypatch.setattr(memory, "cgroup_limits", lambda: [limit])
    assert limit / 10 < parse_memory(Auto().memory) < limit / 2


@linux_only
def test_the_default_memory_follows_the_limit_on_address_space():
    script = """
import psutil, resource
from graphmatch.methods.auto import Auto, parse_memory
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 4 * 10**8,) * 2)
print(parse_memory(Auto().memory))
"""
    assert 10**8 < int(subprocess.check_output([sys.executable, "-c", script])) < 4 * 10**8


@linux_only
def test_a_cache_that_is_full_damaged_or_missing_only_costs_time(tmp_path):
    (tmp_path / "loop.py").write_text(KERNEL)
    cache = tmp_path / "cache"

    def hits(mode="", folder=cache):
        folders = {
            "NUMBA_CACHE_DIR": str(folder),
            "XDG_CACHE_HOME": str(folder),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        done = subprocess.run(
            [sys.executable, tmp_path / "loop.py", mode], env=os.environ | folders, capture_output=True
        )
        assert done.stdout.startswith(b"42") and not done.stderr
        return int(done.stdout.split()[1])

    assert [hits("full"), hits(), hits()] == [0, 0, 1]
    for pattern, damage in (("*.nbi", lambda x: b""), ("*.nbc", lambda x: x[:300] + bytes(900) + x[1200:])):
        (path,) = cache.rglob(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert [hits(), hits()] == [0, 1]
    (tmp_path / "__pycache__").touch()  # no folder can be made where a file is, even by root
    assert hits(folder=tmp_path / "__pycache__") == 0


@linux_only
@pytest.mark.parametrize(("stop", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_batch_leaves_no_workers(tmp_path, stop, status):
    script = """
import pathlib, sys, time
from graphmatch.cli import cohort, main

def work(job):
    pathlib.Path(job.a + ".started").touch()
    time.sleep(100)

cohort._work = work
sys.exit(main("batch x y --reference x -o out --workers 2".split()))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.DEVNULL) as batch:
        while len(list(tmp_path.glob("*.started"))) < 2 and batch.poll() is None:
            time.sleep(0.1)
        workers = psutil.Process(batch.pid).children()
        batch.send_signal(getattr(signal, stop))
        assert len(workers) >= 2 and batch.wait(30) == status
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_batch_over_two_windows_drives(monkeypatch):
    monkeypatch.setattr(cohort, "os", SimpleNamespace(path=ntpath))
    assert cohort._short_names([r"C:\x\a.tsv", r"D:\y\b.tsv.gz"]) == ["a", "b"]
    assert cohort._short_names([r"C:\x\a.tsv", r"D:\x\a.tsv"]) == [r"C:\x\a", r"D:\x\a"]

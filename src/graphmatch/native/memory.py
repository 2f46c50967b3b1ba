"""How much memory this process may really use."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

# The rest is left to the system and to other programs.
SHARE_OF_RAM = 0.85
# Libraries that load later, compiled kernels and the threads' stacks take address space too.
SHARE_OF_ADDRESS_SPACE = 0.5


def usable_memory() -> int:
    """Bytes that a job may take. Limits count, and not what is free just now, so that runs repeat."""
    import psutil

    process = psutil.Process()
    held = process.memory_info()
    room = [SHARE_OF_RAM * min([psutil.virtual_memory().total, *cgroup_limits()]) - held.rss]
    if hasattr(process, "rlimit"):
        for kind, used in ((psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(SHARE_OF_ADDRESS_SPACE * (limit - used))
    return max(int(min(room)), held.rss // 10)  # a process past its share can still match small graphs


def restrain_arrow() -> None:
    """Before Arrow loads: its own allocator would reserve a gigabyte of a limited address space."""
    with suppress(ImportError):  # Windows has no such limit
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def cgroup_limits(root: Path = Path("/")) -> list[int]:
    """Those of this process's control group and of the groups above it, in either version of cgroups."""
    try:
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    limits = []
    for _, controllers, path in groups:
        if controllers and "memory" not in controllers.split(","):
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # "max" is no limit
                    limits.append(int((root / "sys/fs/cgroup" / controllers / folder / name).read_text()))
    return limits

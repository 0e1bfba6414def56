"""The memory that this process uses, and what the machine or its Linux control group has left."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

import psutil

# By the type of the file system: version 1, and version 2.
_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}
_process = lru_cache(maxsize=1)(psutil.Process)


def resident_bytes() -> int:
    return _process(os.getpid()).memory_info().rss


def available_bytes() -> int:
    """The bytes that the machine has free, or that this process's container has left."""
    free, limit = psutil.virtual_memory().available, cgroup_limit()
    return free if limit is None else min(free, limit - resident_bytes())


def cgroup_limit(process: Path = Path("/proc/self")) -> int | None:
    """The smallest limit in bytes on the process's group and the groups above it, if any."""
    limits = []
    with suppress(OSError):  # Not Linux.
        for file in _limit_files(process):
            with suppress(OSError, ValueError):  # The group has no such file, or it says "max".
                limits.append(int(file.read_bytes()))
    return min(limits, default=None)


def _limit_files(process: Path) -> Iterator[Path]:
    """The files that may hold a limit, found as cgroups(7) and proc_pid_mountinfo(5) describe."""
    groups: dict[str, PurePosixPath] = {}
    for line in _lines(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _lines(process / "mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind = file_system.partition(" ")[0]
        if kind in groups:
            # A container often mounts only its own part of the hierarchy.
            root, folder = map(_unescaped, mount.split(" ")[3:5])
            for group in [groups[kind], *groups[kind].parents]:
                if group.is_relative_to(root):
                    yield Path(folder, group.relative_to(root), _LIMIT_FILES[kind])


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").splitlines()


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), field)

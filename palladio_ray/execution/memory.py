"""How much more memory this process and its children may take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which cgroup v2 leaves unnamed: the files of the limit and the use, and the prefix of the
# statistics that count subgroups too.
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_memory() -> int:
    """In bytes: the least of what the machine has free, and what a container or a SLURM job still allows."""
    return max(0, min([int(psutil.virtual_memory().available), *_allowances()]))


def _allowances() -> Iterator[int]:
    """A limit may be on any group above ours. A container sees its own group as the root."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _FILES:
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such group here, or a limit of "max"
                    yield _allowance(_CGROUPS / controller / group, *_FILES[controller])


def _allowance(group: Path, limit: str, use: str, prefix: str) -> int:
    left = int((group / limit).read_text()) - int((group / use).read_text())
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    # Files that were read or written count as use, but give way.
    return left + sum(int(counts.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))

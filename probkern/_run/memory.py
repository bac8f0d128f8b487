"""Refuse an allocation that cannot fit before the system kills the process, and reuse freed ones."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

_ALWAYS_FITS = 2**26
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def keep_freed_memory() -> None:
    """Free one large block, so that glibc reuses the memory of a loop's temporary arrays.

    It keeps twice the largest block yet freed, of up to 32 MiB, and gives the rest back (mallopt(3)).
    A step that frees a few arrays of one size exceeds that, and the next step must fault them in
    again. That can triple the time of attention, and add half to that of a Gram matrix.
    """
    np.empty(31 * 2**20, np.uint8)  # never touched, so it costs nothing


def _left_in_container(limit: Path) -> int:
    """Cached files count as free, since the system gives them up."""
    left = int(limit.read_text())
    with suppress(OSError):
        usage = limit.with_name("memory.stat").read_text()
        left -= sum(map(int, re.findall(r"^(?:anon|total_rss) (\d+)", usage, re.MULTILINE)))
    return max(left, 1)


def available_bytes() -> float:
    """The least of the limits that this system reports; infinite if it reports none."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        found = re.findall(r"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text())
        limits += [1024 * int(kilobytes) for kilobytes in found]
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(_left_in_container(Path(path)))
    with suppress(ImportError):
        import resource

        cap, _ = resource.getrlimit(resource.RLIMIT_AS)
        if cap > 0:
            with suppress(OSError):
                cap -= int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            limits.append(max(cap, 1))
    return min(limit for limit in limits if limit > 0)


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise MemoryError, with the size, if `what` would not fit."""
    if n_bytes <= _ALWAYS_FITS:
        return
    available = available_bytes()
    if n_bytes > available:
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, but {available / 1e9:,.1f} GB "
            f"is available. {advice}"
        )

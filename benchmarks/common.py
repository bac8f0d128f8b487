"""What a benchmark takes and gives, and how it is timed."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts at its parent's size, so a small process stands between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Options(NamedTuple):
    data: Path
    dev: bool  # leave the test splits unread, for tuning


class Figure(NamedTuple):
    """One measure of probkern and of a peer, from one run.

    Figures with the same case and peer make one row of a table, with a column for each measure.
    """

    case: str
    measure: str  # a score in table.MEASURES, or a cost: "time" or "memory", and any words after it
    ours: float
    peer: str
    theirs: float | None  # None if the measure is of probkern alone
    rival: bool = True  # False if the peer is only a yardstick, such as a smaller input


class Heading(NamedTuple):
    """The figures that follow make a table of their own, under this heading of the part's page."""

    text: str


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least time of each job, in seconds. They take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, record in zip(jobs, times, strict=True):
            time.sleep(0.2)  # lets the last job's BLAS threads stop spinning
            start = time.perf_counter()
            job()
            record.append(time.perf_counter() - start)
    return [min(record) for record in times]


def command_cost(*arguments: object) -> tuple[float, int]:
    """The seconds and the peak bytes of one run of the `probkern` command."""
    command = [sys.executable, "-c", _PEAK, sys.executable, "-m", "probkern", *map(str, arguments)]
    start, result = time.perf_counter(), subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return time.perf_counter() - start, int(result.stdout)


def growth(
    small: str, costs: tuple[float, int], large: str, large_costs: tuple[float, int]
) -> list[Figure]:
    """The time and memory of a large input, beside those of a small one."""
    pairs = zip(("time", "memory"), large_costs, costs, strict=True)
    return [Figure(large, measure, ours, small, base, rival=False) for measure, ours, base in pairs]

"""Timing and reporting for the benchmarks."""

import platform
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version

import joblib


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


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def print_machine() -> None:
    packages = ("numpy", "scipy", "numba", "scikit-learn", "cvxpy", "highspy")
    print(f"{platform.machine()}, {joblib.cpu_count()} cores, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))

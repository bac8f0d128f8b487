"""The deep kernel's Gram matrix, beside scikit-learn's RBF."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from common import Figure, Options, best_times
from sklearn.metrics.pairwise import rbf_kernel

import probkern as pk

CASES = [  # columns, type, layers, and the mean: rows far from the origin are the hardest
    (64, "float64", (4,) * 4, 0),
    (64, "float32", (4,) * 4, 0),
    (784, "float64", (4,) * 4, 0),
    (784, "float64", (1024,) * 8, 0),
    (784, "float32", (4,) * 4, 0),
    (784, "float64", (4,) * 4, 1000),
    (784, "float32", (4,) * 4, 1000),
]


def peak(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def figures(_: Options) -> Iterator[Figure]:
    for columns, dtype, widths, mean in CASES:
        X = (mean + np.random.default_rng(0).normal(size=(6000, columns))).astype(dtype)
        kernel = pk.DeepKernel(widths)
        kernel(X[:600])
        ours, theirs = best_times(*(jobs := (partial(kernel, X), partial(rbf_kernel, X))))
        case = f"{columns} columns, {dtype}, {len(widths)} layers of {widths[0]:,}"
        yield Figure(case + f", mean {mean:,}" * bool(mean), "time", ours, "`rbf_kernel`", theirs)
        if len(widths) > 4:
            ours, bare = best_times(jobs[0], partial(np.matmul, X, X.T))
            yield Figure("the same", "time", ours, "`X @ X.T` alone", bare)
            yield Figure("the same", "memory", peak(jobs[0]), "`rbf_kernel`", peak(jobs[1]))

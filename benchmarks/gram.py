"""Gram matrices and their gradients, beside scikit-learn's."""

import math
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from common import Figure, Options, best_times
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel

import probkern as pk
from probkern.kernels.gradients import gram_and_pullback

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


def learnt_priors() -> Iterator[Figure]:
    X = np.random.default_rng(0).normal(size=(6000, 13))
    mondrian = pk.MondrianKernel(1 / 13, rate_bounds="fixed")
    mondrian(X[:600])
    ours, theirs = best_times(partial(mondrian, X), partial(laplacian_kernel, X))
    yield Figure("`MondrianKernel`, 13 columns", "time", ours, "`laplacian_kernel`", theirs)

    rows, scales = X[:500], np.ones(13)
    relu = pk.DeepKernel((math.inf,) * 2, activation="relu", bias=1.0, bias_bounds="fixed")
    kernel = pk.ScaledKernel(relu, scales) + 0.3 * pk.ScaledKernel(mondrian, scales)
    W = rows @ rows.T

    def by_pullback() -> np.ndarray:
        return gram_and_pullback(kernel, rows)[1](W)

    def by_array() -> np.ndarray:
        return np.tensordot(W, Matern(scales, nu=2.5)(rows, eval_gradient=True)[1])

    by_pullback()
    ours, theirs = best_times(by_pullback, by_array)
    case = "a Gram matrix and its gradient in 26 scales"
    yield Figure(case, "time", ours, "`Matern`", theirs)
    yield Figure(case, "memory", peak(by_pullback), "`Matern`", peak(by_array))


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
            yield Figure(case, "time", ours, "`X @ X.T` alone", bare)
            yield Figure(case, "memory", peak(jobs[0]), "`rbf_kernel`", peak(jobs[1]))
    yield from learnt_priors()

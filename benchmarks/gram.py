"""The deep kernel's Gram matrix, beside scikit-learn's RBF and the bare matrix product."""

import itertools
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
from common import best_times, print_machine, print_table
from sklearn.metrics.pairwise import rbf_kernel

import probkern as pk


def rows() -> Iterator[list]:
    cases = itertools.product((64, 784), ("float64", "float32"), ((4,) * 4, (1024,) * 8), (0,))
    # Rows far from the origin are almost parallel, which is the kernel's hardest case.
    crowded = itertools.product((784,), ("float64", "float32"), ((4,) * 4,), (30, 1000))
    for columns, dtype, widths, offset in [*cases, *crowded]:
        X = (offset + np.random.default_rng(0).normal(size=(6000, columns))).astype(dtype)
        kernel = pk.DeepKernel(widths)
        kernel(X[:600])
        jobs = partial(kernel, X), partial(rbf_kernel, X), partial(np.matmul, X, X.T)
        ours, rbf, product = best_times(*jobs)
        tracemalloc.start()
        size = kernel(X).nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        ratios = [f"{ratio:.2f}" for ratio in (ours / rbf, ours / product, peak / size)]
        yield [columns, offset, dtype, f"{len(widths)} × {widths[0]:,}", f"{ours:.2f} s", *ratios]


if __name__ == "__main__":
    print_machine()
    header = [
        "columns",
        "mean",
        "type",
        "layers",
        "time",
        "÷ `rbf_kernel`",
        "÷ `X @ X.T`",
        "memory ÷ result",
    ]
    print_table("Gram matrix of 6,000 rows", header, rows())

"""The Nyström learners on Fashion-MNIST beside scikit-learn, and on rows that stay on disk."""

import gzip
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import Figure, Options, best_times, growth
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

import probkern as pk


def measured(model, X, y):
    """The seconds that fitting takes, and the most bytes that it allocates."""
    tracemalloc.start()
    start = time.perf_counter()
    model.fit(X, y)
    cost = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return cost


def read(folder, part):
    images, labels = (
        np.frombuffer(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 784) / 255, labels[8:]


def fashion(folder, dev):
    X, y = read(folder, "train")
    X, y, X_test, y_test = (
        (X[:-10_000], y[:-10_000], X[-10_000:], y[-10_000:])
        if dev
        else (X, y, *read(folder, "t10k"))
    )
    gamma = 1 / (784 * X.var())  # as SVC chooses it
    for dtype in ("float64", "float32"):
        pk.NystromClassifier(n_centers=2000).fit(X[:4000].astype(dtype), y[:4000])  # compiles
    peer = make_pipeline(
        Nystroem(gamma=gamma, n_components=4000, random_state=0), RidgeClassifier(0.01)
    )
    for dtype in ("float64", "float32"):
        ours, theirs = (
            (*measured(model, X.astype(dtype), y), model.score(X_test.astype(dtype), y_test))
            for model in (pk.NystromClassifier(n_centers=4000), peer)
        )
        for measure, a, b in zip(("time", "memory", "% right"), ours, theirs, strict=True):
            yield Figure(f"Fashion-MNIST, {dtype}", measure, a, "`Nystroem` and ridge", b)


def on_disk(folder: str) -> Iterator[Figure]:
    rng, costs = np.random.default_rng(0), []
    for n in (100_000, 1_000_000):
        X = np.lib.format.open_memmap(Path(folder, f"{n}.npy"), "w+", np.float32, (n, 100))
        for start in range(0, n, 10_000):
            X[start : start + 10_000] = rng.standard_normal((10_000, 100), np.float32)
        model = pk.NystromRegressor(n_centers=1000)
        costs.append(measured(model, X, np.sin(X[:, 0]) + X[:, 1]))
    yield from growth("100,000 rows", costs[0], "a million rows on disk", costs[1])
    (seconds,) = best_times(lambda: model.predict(X[:100_000]), repeats=2)
    yield Figure("predicting 100,000 of them", "time", seconds, "fitting them", costs[0][0], False)


def figures(options: Options) -> Iterator[Figure]:
    yield from fashion(*options)
    with tempfile.TemporaryDirectory() as scratch:
        yield from on_disk(scratch)

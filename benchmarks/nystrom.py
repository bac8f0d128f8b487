"""The Nyström learners on Fashion-MNIST beside scikit-learn, and on rows that stay on disk.

Usage: python benchmarks/nystrom.py FOLDER [--dev], where FOLDER holds Fashion-MNIST's four gzipped
files. --dev scores the last 10,000 training images in place of the test images.
"""

import gzip
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from common import print_machine, print_table
from sklearn.gaussian_process.kernels import RBF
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
    pk.NystromClassifier().fit(X[:99], y[:99])  # compiles
    for dtype in (np.float64, np.float32):
        models = {
            "scikit-learn, RBF": make_pipeline(
                Nystroem(gamma=gamma, n_components=4000, random_state=0), RidgeClassifier(0.01)
            ),
            "probkern, default": pk.NystromClassifier(n_centers=4000),
            "probkern, RBF": pk.NystromClassifier(RBF((2 * gamma) ** -0.5), n_centers=4000),
        }
        rows, peer = X.astype(dtype), None
        for name, model in models.items():
            seconds, size = measured(model, rows, y)
            peer = peer or (seconds, size)
            accuracy = model.score(X_test.astype(dtype), y_test)
            yield (
                name,
                dtype.__name__,
                f"{accuracy:.1%}",
                f"{seconds:.0f} s",
                f"{peer[0] / seconds:.1f}",
                f"{size / 1e9:.2f} GB",
                f"{size / peer[1]:.0%}",
            )


def on_disk(folder):
    rng, first = np.random.default_rng(0), None
    for n in (100_000, 1_000_000):
        X = np.lib.format.open_memmap(Path(folder, f"{n}.npy"), "w+", np.float32, (n, 100))
        for start in range(0, n, 10_000):
            X[start : start + 10_000] = rng.standard_normal((10_000, 100), np.float32)
        model, y = pk.NystromRegressor(n_centers=1000), np.sin(X[:, 0]) + X[:, 1]
        seconds, size = measured(model, X, y)
        first, start = first or seconds, time.perf_counter()
        model.predict(X[:100_000])
        rate = 100_000 / (time.perf_counter() - start)
        yield (
            f"{n:,}",
            f"{seconds:.1f} s",
            f"{seconds / first:.1f}",
            f"{size / 1e6:.0f} MB",
            f"{rate:,.0f}",
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print_machine()
    header = ["learner", "input", "accuracy", "fit", "speed × peer's", "memory", "of peer's"]
    print_table("4,000 centres", header, fashion(Path(sys.argv[1]), "--dev" in sys.argv))
    with tempfile.TemporaryDirectory() as scratch:
        header = ["rows", "fit", "× the first", "memory", "rows predicted a second"]
        print_table("100 columns on disk, 1,000 centres", header, on_disk(scratch))

"""The shrinking gradient beside doubly stochastic gradients and fixed features.

Usage: python shrinking_gradient.py [ROWS [DRAWS [SEEDS]]], by default 1,024 rows, 256 draws and 1 seed.

The data are those of Dai et al. (2014). Every method ends with the same number of random features.
The peers' settings are chosen on a separate sample, and ours are the defaults.
"""

import sys
from itertools import product

import numpy as np
from sklearn.linear_model import Ridge

import probkern as pk


def waves(X, W):
    """Random features of the RBF kernel. float32 is several times faster, and is enough here."""
    return np.sqrt(2) * np.cos((X @ W.T - np.pi / 4).astype(np.float32))


def problem(n_rows, n_draws, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-5, 5, (n_rows + 1000, 2))
    radius = np.linalg.norm(X, axis=1)
    truth = np.cos(0.5 * np.pi * radius) * np.exp(-0.1 * np.pi * radius)
    y = truth[:n_rows] + 0.1 * rng.normal(size=n_rows)
    kernel = pk.ModelKernel(waves, pk.Normal(shape=2), n_draws=n_draws, random_state=seed)
    return kernel, X, pk.RandomFeatures(kernel).fit_transform(X), y, truth[n_rows:]


def doubly_stochastic(kernel, X, Z, y, n_steps, rate, averaged):
    """Each step takes a new batch of rows and a new block of features, and sets their weights."""
    weights, final = np.zeros((2, Z.shape[1]))
    batches, blocks = (np.array_split(np.arange(n), n_steps) for n in (y.size, Z.shape[1]))
    for step, (rows, block) in enumerate(zip(batches, blocks, strict=True)):
        errors = y[rows] - Z[rows] @ weights
        weights[block] = rate * n_steps * errors @ Z[np.ix_(rows, block)]
        final[block] = weights[block] * (min(1, 2 - 2 * step / n_steps) if averaged else 1)
    return Z[y.size :] @ final


def fixed_features(kernel, X, Z, y, alpha):
    return Ridge(alpha).fit(Z[: y.size], y).predict(Z[y.size :])


def shrinking(kernel, X, Z, y, method):
    model = pk.ShrinkingGradientRegressor(kernel, method=method)
    return model.fit(X[: y.size], y).predict(X[y.size :])


def compare(n_rows=1024, n_draws=256, n_seeds=1):
    """The mean excess squared error of each method."""
    steps = [n for n in (4, 8, 16, 32, 128) if n <= min(n_rows, n_draws)]
    rates = np.geomspace(0.005, 0.64, 15)
    methods = {
        "shrinking gradient": (shrinking, [("summed",)]),
        "double sampling": (shrinking, [("double",)]),
        "doubly stochastic": (doubly_stochastic, list(product(steps, rates, [False]))),
        "doubly stochastic, averaged": (doubly_stochastic, list(product(steps, rates, [True]))),
        "ridge on fixed features": (fixed_features, [(0.03,), (0.1,), (0.3,), (1.0,)]),
    }

    def excess(method, settings, data):
        with np.errstate(over="ignore", invalid="ignore"):  # some rates diverge
            return np.nan_to_num(np.mean((method(*data[:4], *settings) - data[4]) ** 2), nan=np.inf)

    dev, *tests = (problem(n_rows, n_draws, seed) for seed in (100, *range(n_seeds)))
    results = {}
    for name, (method, grid) in methods.items():
        best = grid[np.argmin([excess(method, s, dev) for s in grid]) if len(grid) > 1 else 0]
        results[name] = np.mean([excess(method, best, data) for data in tests])
    return results


if __name__ == "__main__":
    if len(sys.argv) > 4 or not all(map(str.isdecimal, sys.argv[1:])):
        sys.exit(__doc__)
    for name, error in compare(*map(int, sys.argv[1:])).items():
        print(f"{name:28} {error:.5f}")

"""A rule that many networks implement has a small ‖α‖, and needs few samples.

The rule is the sign of the first coordinate, on points of the unit sphere that keep a margin from its
boundary. As the margin grows, more of the prior's networks give the same labels. If a share s of them
do, weighing those alone gives ‖α‖ = 1 / √s, so the least ‖α‖ is at most that.
"""

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import probkern as pk

MARGINS, SIZES = (0.03, 0.1, 0.2, 0.4, 0.6), np.unique(np.geomspace(2, 400, 16).astype(int))
PRIOR = {"hidden": pk.Normal(shape=(3, 8)), "output": pk.Normal(shape=8)}


def network(X, W):
    hidden = np.sign(X @ W["hidden"])
    return np.sign(np.einsum("dik,dk->id", hidden, W["output"]))


def points(margin, seed):
    """600 of them, whose labels alternate."""
    X = normalize(np.random.default_rng(seed).normal(size=(4000, 3)))
    X, y = X[X[:, 0] > margin][:600], np.resize([1, -1], 600)
    return X * y[:, None], y


def measure(margin):
    kernel = pk.ModelKernel(network, PRIOR, n_draws=1000)
    X, y = (part[:200] for part in points(margin, 0))
    share = np.mean((network(X, kernel.sample(20_000)) == y[:, None]).all(axis=0))
    norm = pk.SVMClassifier(kernel, C=1e6).fit(X, y).alpha_norm_
    errors = np.zeros(SIZES.size)
    for seed in range(5):
        X, y = points(margin, seed)
        K = kernel(X)
        for i, n in enumerate(SIZES):
            svm = SVC(kernel="precomputed", C=1e6).fit(K[:n, :n], y[:n])
            errors[i] += (1 - svm.score(K[400:, :n], y[400:])) / 5
    return share, norm, SIZES[np.argmax(errors <= 0.01)] if errors.min() <= 0.01 else np.inf


results = {margin: measure(margin) for margin in MARGINS}

if __name__ == "__main__":
    print("margin   share of networks    ‖α‖   samples for 1% error")
    for margin, (share, norm, needed) in results.items():
        print(f"{margin:6} {share:19.3%} {norm:6.1f} {needed:22}")

"""Learn labels that a small threshold network gave, with four kernels and with sampled features."""

import math

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import probkern as pk

SIZES, DRAWS, N_TEACHERS = (15, 30, 60, 120, 240), (16, 64, 256, 1024), 12
DEEP = pk.DeepKernel((4, 4, 4, 4))
KERNELS = {
    "deep": DEEP,
    "CS0": pk.DeepKernel((math.inf,)),
    "CS1": pk.DeepKernel((math.inf,), activation="relu"),
    "RBF": rbf_kernel,
    "RBF, unit rows": lambda A, B: rbf_kernel(normalize(A), normalize(B), gamma=2),
}


def problem(seed):
    """Gaussian points in the plane, under a random network that gives both labels often."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 2))
    while True:
        z = X
        for width in (4, 4, 4, 4, 1):
            z = z @ rng.normal(size=(z.shape[1], width)) > 0
        if 0.3 < z.mean() < 0.7 and 0 < z[: SIZES[0]].sum() < SIZES[0]:
            return X, z[:, 0]


def error(K, y, n):
    """Train on the first n points and test on the last 700. The labels have no noise, so C is large."""
    K = K / K.diagonal().mean()
    svm = SVC(kernel="precomputed", C=1000).fit(K[:n, :n], y[:n])
    return 1 - svm.score(K[-700:, :n], y[-700:])


problems = [problem(seed) for seed in range(N_TEACHERS)]
by_size = {}
for name, kernel in KERNELS.items():
    grams = [(kernel(X, X[: SIZES[-1]]), y) for X, y in problems]
    by_size[name] = [np.mean([error(K, y, n) for K, y in grams]) for n in SIZES]

by_draws, gaps = [], []
for n_draws in DRAWS:
    errors, squares = [], []
    for seed, (X, y) in enumerate(problems):
        Z = pk.RandomFeatures(pk.DeepKernel(random_state=seed), n_draws=n_draws).fit_transform(X)
        K = Z @ Z[:60].T
        errors.append(error(K, y, 60))
        squares.append(np.mean((K - DEEP(X, X[:60])) ** 2))
    by_draws.append(np.mean(errors))
    gaps.append(np.sqrt(np.mean(squares)))

if __name__ == "__main__":
    print(f"{'Test error, by points':24}", *(f"{n:6}" for n in SIZES))
    for name, errors in by_size.items():
        print(f"{name:24}", *(f"{e:6.1%}" for e in errors))
    print(f"\n{'60 points, by draws':24}", *(f"{n:6}" for n in DRAWS))
    print(f"{'test error':24}", *(f"{e:6.1%}" for e in by_draws))
    print(f"{'gap to the exact kernel':24}", *(f"{gap:6.3f}" for gap in gaps))

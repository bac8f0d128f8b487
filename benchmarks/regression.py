"""`GPRegressor(kernel="auto")` with one setting for all data, beside histogram boosting."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import Figure, Heading, Options, best_times
from scipy import stats
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.metrics import mean_poisson_deviance
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

import probkern as pk

SMALL, LARGE = ("yacht", "energy", "concrete", "wine"), ("kin8nm", "power", "protein")
N_SPLITS, N_ROUNDS = 5, 500
FRAME_ROWS, GAPS, OUTLIERS = 300, 0.1, 0.05
# The columns of each set that take few values, and are given as categories.
CATEGORIES = {"yacht": [0, 1], "energy": [4, 5, 7], "concrete": [7], "wine": []}


class Split(NamedTuple):
    X: np.ndarray | pd.DataFrame
    y: np.ndarray
    X_test: np.ndarray | pd.DataFrame
    y_test: np.ndarray

    def error(self, model) -> float:
        return rmse(self.y_test, model.fit(self.X, self.y).predict(self.X_test))


def process(**options):
    return pk.GPRegressor(kernel="auto", **options)


def boosting(max_iter=N_ROUNDS, **options):
    return HistGradientBoostingRegressor(max_iter=max_iter, random_state=0, **options)


def generator(options: Options, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, options.dev])


def read(options: Options, name: str, seed: int) -> Split:
    """A standard split. With `dev`, a tenth of its training rows stand in for the test rows."""
    with np.load(Path(options.data, f"{name}.npz")) as data:
        X, y, test = data["X"], data["y"], data["test"][seed]
    train = np.setdiff1d(np.arange(y.size), test)
    if options.dev:
        test, train = np.split(generator(options, seed).permutation(train), [train.size // 10])
    return Split(X[train], y[train], X[test], y[test])


def scores(y: np.ndarray, mean: np.ndarray, std: np.ndarray | float) -> list[float]:
    held = abs(y - mean) <= stats.norm.ppf(0.975) * std
    return [rmse(y, mean), stats.norm.logpdf(y, mean, std).mean(), held.mean()]


def small_set(options: Options, name: str) -> Iterator[Figure]:
    ours, theirs = [], []
    for seed in range(N_SPLITS):
        X, y, X_test, y_test = read(options, name, seed)
        ours.append(scores(y_test, *process().fit(X, y).predict(X_test, return_std=True)))
        folds = KFold(5, shuffle=True, random_state=0)
        std = rmse(y, cross_val_predict(boosting(), X, y, cv=folds))
        theirs.append(scores(y_test, boosting().fit(X, y).predict(X_test), std))
    (error, density, held), (peer_error, peer_density, _) = np.mean([ours, theirs], axis=1)
    yield Figure(name, "RMSE", error, "boosting", peer_error)
    yield Figure(name, "log-likelihood", density, "boosting", peer_density)
    yield Figure(name, "% held", held, "boosting", None)


def cost(model, options: Options, name: str) -> tuple[float, float, int]:
    """The RMSE, seconds and peak bytes of fitting and predicting. It runs in a process of its own."""
    split, start = read(options, name, 0), time.perf_counter()
    error = split.error(model)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return error, seconds, peak * (1 if sys.platform == "darwin" else 1024)


def large_set(options: Options, name: str) -> Iterator[Figure]:
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        ours, theirs = (
            pool.apply(cost, (model, options, name)) for model in (process(), boosting())
        )
    yield Figure(name, "RMSE", ours[0], "boosting", theirs[0])
    yield Figure(name, "time", ours[1], "boosting", theirs[1])
    yield Figure(name, "memory", ours[2], "boosting", theirs[2])


def as_frames(split: Split, categories: list[int], rng: np.random.Generator) -> Split:
    """A few of the training rows, with some columns as categories and some cells blank."""
    frame = pd.DataFrame(np.r_[split.X, split.X_test])
    for j in categories:
        frame[j] = frame[j].map("level {:g}".format).astype("category")
    frame = frame.mask(rng.random(frame.shape) < GAPS).add_prefix("x")
    rows = rng.permutation(split.y.size)[:FRAME_ROWS]
    return Split(frame.iloc[rows], split.y[rows], frame.iloc[split.y.size :], split.y_test)


def simulated(shape: str, rng: np.random.Generator) -> Split:
    """Six uniform columns, and then categories of 4 and of 30 levels."""
    n = FRAME_ROWS + 1000
    x, few, many = rng.random((6, n)), rng.integers(4, size=n), rng.integers(30, size=n)
    by_few, by_many = rng.normal(size=4)[few], rng.normal(size=30)[many]
    y = {
        "smooth": 2 * np.sin(np.pi * x[0] * x[1]) + 4 * (x[2] - 0.5) ** 2 + by_few + by_many / 2,
        "steps": 2 * (x[0] > 0.3) * (x[1] < 0.6)
        + 1.5 * (x[2] > 0.7)
        + 2 * (few == 0) * (x[3] > 0.5),
        "a slope for each category": 4 * by_few * (x[0] - 0.5) + x[1] + by_many,
    }[shape] + 0.3 * rng.normal(size=n)
    X = np.c_[x.T, few, many]
    return Split(X[:FRAME_ROWS], y[:FRAME_ROWS], X[FRAME_ROWS:], y[FRAME_ROWS:])


def beside_the_better_boosting(case: str, splits: list[Split]) -> Figure:
    ours, *theirs = (
        np.mean([split.error(model) for split in splits])
        for model in (process(), boosting(), boosting(100))
    )
    return Figure(case, "RMSE", ours, "boosting", min(theirs))


def frames(options: Options) -> Iterator[Figure]:
    rngs = [generator(options, seed) for seed in range(N_SPLITS)]
    for name, columns in CATEGORIES.items():
        splits = [as_frames(read(options, name, i), columns, rng) for i, rng in enumerate(rngs)]
        yield beside_the_better_boosting(name, splits)
    for shape in ("smooth", "steps", "a slope for each category"):
        splits = [as_frames(simulated(shape, rng), [6, 7], rng) for rng in rngs]
        yield beside_the_better_boosting(f"simulated: {shape}", splits)


def speed(options: Options) -> Iterator[Figure]:
    X, y = make_friedman1(1500, 13, noise=1.0, random_state=int(options.dev))
    X = scale(X)
    kernel = 1.0 * Matern(np.ones(13), nu=2.5) + WhiteKernel()
    ours, theirs = process(), GaussianProcessRegressor(kernel, normalize_y=True)
    times = best_times(
        lambda: ours.fit(X[:500], y[:500]), lambda: theirs.fit(X[:500], y[:500]), repeats=3
    )
    errors = [rmse(y[500:], model.predict(X[500:])) for model in (ours, theirs)]
    case = "fitting 500 rows of 13 columns"
    yield Figure(case, "time", times[0], "scikit-learn's GP", times[1])
    yield Figure(case, "RMSE", errors[0], "scikit-learn's GP", errors[1])


def with_outliers(split: Split, rng: np.random.Generator) -> Split:
    y = split.y.copy()
    rows = rng.choice(y.size, round(OUTLIERS * y.size), replace=False)
    y[rows] += rng.choice([-1, 1], rows.size) * rng.uniform(5, 10, rows.size) * split.y.std()
    return split._replace(y=y)


def outliers(options: Options, name: str) -> Iterator[Figure]:
    errors = []
    for seed in range(N_SPLITS):
        clean = read(options, name, seed)
        dirty = with_outliers(clean, generator(options, seed))
        student = dirty.error(process(likelihood="student"))
        errors.append([student, clean.error(process()), dirty.error(process())])
    student, on_clean, gaussian = np.mean(errors, axis=0)
    case = f'{name} with outliers, `"student"`'
    yield Figure(case, "RMSE", student, '`"gaussian"` on clean data', on_clean, rival=False)
    yield Figure(case, "RMSE", student, '`"gaussian"` with outliers', gaussian, rival=False)


def counts(options: Options, mean_count: float) -> Figure:
    deviances = []
    for seed in range(N_SPLITS):
        rng = generator(options, seed)
        X, log_rates, X_test, test_log_rates = as_frames(simulated("smooth", rng), [6, 7], rng)
        unit = mean_count / np.exp(log_rates / 2).mean()
        y, y_test = (rng.poisson(unit * np.exp(f / 2)) for f in (log_rates, test_log_rates))
        models = process(likelihood="poisson"), *(boosting(n, loss="poisson") for n in (30, 100))
        deviances.append(
            [mean_poisson_deviance(y_test, model.fit(X, y).predict(X_test)) for model in models]
        )
    ours, *theirs = np.mean(deviances, axis=0)
    case = f'counts of mean {mean_count:g}, `"poisson"`'
    return Figure(case, "deviance", ours, "boosting's Poisson loss", min(theirs))


def figures(options: Options) -> Iterator[Figure | Heading]:
    yield Heading("Small standard sets")
    for name in SMALL:
        yield from small_set(options, name)
    yield Heading("Large standard sets")
    for name in LARGE:
        yield from large_set(options, name)
    yield Heading("Small frames with blanks and categories")
    yield from frames(options)
    yield Heading("Beside another Gaussian process")
    yield from speed(options)
    yield Heading("Outliers")
    for name in SMALL:
        yield from outliers(options, name)
    yield Heading("Counts")
    for mean_count in (1, 20):
        yield counts(options, mean_count)

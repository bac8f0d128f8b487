"""`GPClassifier(kernel="auto")` on raw tables, beside histogram boosting and a random forest."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import Figure, Options
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import probkern as pk

MOST_TO_TRAIN, MOST_TO_TEST, N_SPLITS = 1_000, 2_000, 5
LEAST_PROBABILITY = 1e-4  # a forest gives some classes none, as all do a class that they never saw
PEERS = "boosting", "random forest"


def scores(model, X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray):
    """The share that is right, and the log loss."""
    probabilities = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
    is_true = y[test, None] == model.classes_
    of_truth = np.maximum((probabilities * is_true).sum(axis=1), LEAST_PROBABILITY)
    guesses = model.classes_[probabilities.argmax(axis=1)]
    return np.mean(guesses == y[test]), -np.log(of_truth).mean()


def mean_scores(table: pd.DataFrame, dev: bool) -> np.ndarray:
    """A row for the process, and one for each peer."""
    X, y = table.drop(columns="label"), table["label"].to_numpy(str)
    typed = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    models = [
        (pk.GPClassifier(kernel="auto"), X),
        (HistGradientBoostingClassifier(random_state=0), typed),
        (RandomForestClassifier(300, random_state=0), pd.get_dummies(typed, dummy_na=True)),
    ]
    results = []
    for seed in range(N_SPLITS):
        order = np.random.default_rng([seed, dev]).permutation(y.size)
        train, rest = np.split(order, [min(MOST_TO_TRAIN, 2 * y.size // 3)])
        results.append([scores(*pair, y, train, rest[:MOST_TO_TEST]) for pair in models])
    return np.mean(results, axis=0)


def rows(case: str, results: np.ndarray) -> Iterator[Figure]:
    for measure, (ours, *theirs) in zip(("% right", "log loss"), results.T, strict=True):
        for peer, score in zip(PEERS, theirs, strict=True):
            yield Figure(case, measure, ours, peer, score)


def figures(options: Options) -> Iterator[Figure]:
    results = []
    for path in sorted(options.data.glob("*.csv")):
        results.append(mean_scores(pd.read_csv(path), options.dev))
        yield from rows(path.stem, results[-1])
    yield from rows("all tables", np.mean(results, axis=0))

"""The learners with their defaults, beside scikit-learn's, on data that ships with it."""

from collections.abc import Iterator

import numpy as np
from common import Figure, Options
from sklearn import datasets
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import KFold, cross_validate
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import probkern as pk

SVM_TURNS = 10  # since a fold takes milliseconds


def figures(_: Options) -> Iterator[Figure]:
    digits = datasets.load_digits(return_X_y=True)
    X, y = datasets.load_breast_cancer(return_X_y=True)
    cancer = scale(X), y
    X, y = datasets.load_diabetes(return_X_y=True)
    diabetes = scale(X), y
    friedman = datasets.make_friedman1(1000, noise=1.0, random_state=0)
    classifier = GaussianProcessClassifier(1.0 * RBF(10.0))
    regressor = GaussianProcessRegressor(1.0 * RBF() + WhiteKernel(), normalize_y=True)
    few_digits = digits[0][:600], digits[1][:600]
    for name, data, metric, ours, peer in [
        ("digits", digits, "accuracy", pk.SVMClassifier(), SVC()),
        ("breast cancer", cancer, "accuracy", pk.SVMClassifier(), SVC()),
        ("600 digits", few_digits, "neg_log_loss", pk.GPClassifier(), classifier),
        ("breast cancer", cancer, "neg_log_loss", pk.GPClassifier(), classifier),
        ("diabetes", diabetes, "r2", pk.GPRegressor(), regressor),
        ("Friedman 1", friedman, "r2", pk.GPRegressor(), regressor),
    ]:
        folds = KFold(5, shuffle=True, random_state=0)
        turns = [
            [cross_validate(model, *data, cv=folds, scoring=metric) for model in (ours, peer)]
            for _ in range(SVM_TURNS if isinstance(peer, SVC) else 1)
        ]
        scores = [abs(run["test_score"].mean()) for run in turns[0]]
        seconds = [[run["fit_time"] + run["score_time"] for run in turn] for turn in turns]
        times = np.median(seconds, axis=(0, 2))
        measure = {"neg_log_loss": "log loss", "r2": "R²", "accuracy": "% right"}[metric]
        rival = "`SVC`" if isinstance(peer, SVC) else "scikit-learn's GP"
        case = f"`{type(ours).__name__}`, {name}"
        yield Figure(case, measure, scores[0], rival, scores[1])
        yield Figure(case, "time", times[0], rival, times[1])

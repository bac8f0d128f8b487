"""Fill tables at 95% precision from 300 random labelled rows, beside the usual ways.

Usage: python benchmarks/labelling.py FOLDER [FIRST_SEED]

FOLDER holds CSV files with a column `label`. The defaults were chosen on seeds from 100 up.
"""

import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_machine, print_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

import probkern as pk

TARGET, LABELLED, MOST, SEEDS = 0.95, 300, 5_000, 10
Result = tuple[np.ndarray, np.ndarray]  # of the blank rows: their labels, and which are filled


def numeric(X: pd.DataFrame) -> np.ndarray:
    numbers = X.select_dtypes("number")
    numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    rest = X.drop(columns=numbers.columns)
    parts = [numbers, pd.get_dummies(rest, dummy_na=True)] if rest.size else [numbers]
    return pd.concat(parts, axis=1).to_numpy(float)


def thresholded(model, semi: bool):
    def run(X: pd.DataFrame, y: np.ndarray) -> Result:
        Z, (classes, codes) = numeric(X), np.unique(y, return_inverse=True)
        blank = np.full(len(X) - y.size, -1)
        model.fit(*((Z, np.r_[codes, blank]) if semi else (Z[: y.size], codes)))
        p = np.nan_to_num(model.predict_proba(Z[y.size :]))
        return classes[p.argmax(axis=1)], p.max(axis=1) >= TARGET

    return run


def labeller(*, helped: bool = True, copies: int = 1, wrong: float = 0.0, **options):
    def run(X: pd.DataFrame, y: np.ndarray) -> Result:
        rng = np.random.default_rng(y.size + len(X))
        y = np.where(rng.random(y.size) < wrong, rng.permutation(y), y)
        rows, new = np.tile(np.arange(y.size), copies), X.iloc[y.size :]
        model = pk.Labeller(TARGET, **options)
        result = model.fit(X.iloc[rows], y[rows], unlabelled=new if helped else None).label(new)
        return result.guesses, result.accepted

    return run


METHODS = {
    "`Labeller`": labeller(),
    "`Labeller`, not shown the unlabelled rows": labeller(helped=False),
    "`Labeller`, `per_class=True`": labeller(per_class=True),
    '`Labeller`, `method="bounds"`': labeller(method="bounds"),
    "self-training": thresholded(
        SelfTrainingClassifier(LogisticRegression(max_iter=300), threshold=TARGET), True
    ),
    "label spreading": thresholded(LabelSpreading("knn", n_neighbors=10), True),
    "logistic regression": thresholded(LogisticRegression(max_iter=300), False),
    "random forest": thresholded(RandomForestClassifier(200, random_state=0), False),
    "`Labeller`, labelled rows three times over": labeller(copies=3),
    "`Labeller`, 5% of labels redrawn": labeller(wrong=0.05),
    "`Labeller`, random labels": labeller(wrong=1.0),
}


def measure(method, tables: dict[str, pd.DataFrame], seeds: range) -> list[str]:
    filled, missed, accuracy = defaultdict(list), [], []
    for name, table in tables.items():
        for seed in seeds:
            rows = table.iloc[np.random.default_rng(seed).permutation(len(table))[:MOST]]
            y = rows["label"].to_numpy(object)
            labels, accepted = method(rows.drop(columns="label"), y[:LABELLED])
            right = labels == y[LABELLED:]
            filled[name].append(accepted.mean())
            missed.append(accepted.any() and right[accepted].mean() < TARGET)
            accuracy.append(right.mean())
    shares = np.array(list(filled.values()))
    figures = [shares.mean(), np.mean(missed), np.mean(shares == 0), np.mean(accuracy)]
    return [f"{100 * v:.0f}" for v in shares.mean(axis=1)] + [f"{100 * v:.1f}" for v in figures]


def main(folder: str, first_seed: str = "0") -> None:
    warnings.simplefilter("ignore")
    paths = sorted(Path(folder).glob("*.csv"))
    tables = {p.stem: pd.read_csv(p, keep_default_na=False, na_values=[""]) for p in paths}
    seeds = range(int(first_seed), int(first_seed) + SEEDS)
    print_machine()
    print_table(
        "Per cent of blank rows filled, and of runs",
        ["method", *tables, "mean", "runs under 95%", "runs with none", "accuracy"],
        ([name, *measure(method, tables, seeds)] for name, method in METHODS.items()),
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])

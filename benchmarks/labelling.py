"""Fill tables at 95% precision from 300 random labelled rows, beside the usual ways."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import Figure, Heading, Options, command_cost, growth
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

import probkern as pk

TARGET, LABELLED, MOST, SEEDS = 0.95, 300, 5_000, 10
SEEDS_FOR_MISSES = 20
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


PEERS = {
    "self-training": thresholded(
        SelfTrainingClassifier(LogisticRegression(max_iter=300), threshold=TARGET), True
    ),
    "label spreading": thresholded(LabelSpreading("knn", n_neighbors=10), True),
    "logistic regression": thresholded(LogisticRegression(max_iter=300), False),
    "random forest": thresholded(RandomForestClassifier(200, random_state=0), False),
}
VARIANTS = {
    "not shown the unlabelled rows": labeller(helped=False),
    "`per_class=True`": labeller(per_class=True),
    '`method="bounds"`': labeller(method="bounds"),
    "labelled rows three times over": labeller(copies=3),
    "5% of labels redrawn": labeller(wrong=0.05),
    "random labels": labeller(wrong=1.0),
}


def shuffled(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return table.iloc[rng.permutation(len(table))[:MOST]]


def with_natural_repeats(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Independent draws, 40% of them from 50 common rows whose labels are less sure than the rest."""
    rows = shuffled(table, rng)
    is_common = rng.random(len(rows)) < 0.4
    rows = rows.iloc[np.where(is_common, rng.integers(50, size=len(rows)), np.arange(len(rows)))]
    redrawn = is_common & (rng.random(len(rows)) < 0.15)
    rows = rows.assign(label=np.where(redrawn, rng.permutation(rows["label"]), rows["label"]))
    return shuffled(rows, rng)


def one_run(
    method: Callable, draw: Callable, table: pd.DataFrame, seed: int
) -> tuple[float, bool, float]:
    """The share filled, whether the precision fell under the target, and the accuracy on all rows."""
    warnings.simplefilter("ignore")
    rows = draw(table, np.random.default_rng(seed))
    y = rows["label"].to_numpy(object)
    labels, accepted = method(rows.drop(columns="label"), y[:LABELLED])
    right = labels == y[LABELLED:]
    return accepted.mean(), accepted.any() and right[accepted].mean() < TARGET, right.mean()


def misses(plain: np.ndarray, repeating: np.ndarray) -> Iterator[Figure]:
    """How often the target is missed, beside the tenth of runs that the guarantee allows."""
    for case, runs in (("twenty seeds", plain), ("rows that repeat by nature", repeating)):
        by_table = runs[..., 1].mean(axis=1)
        for name, share in ((case, by_table.mean()), (f"{case}, the worst table", by_table.max())):
            yield Figure(name, "% of runs missed", share, "allowed", 0.1, rival=False)
    accepted = repeating[..., 0].mean(), "no repeats", plain[..., 0].mean()
    yield Figure("rows that repeat by nature", "% accepted", *accepted, rival=False)


def on_tables(options: Options) -> Iterator[Figure | Heading]:
    paths, first = sorted(options.data.glob("*.csv")), 100 if options.dev else 0
    tables = {p.stem: pd.read_csv(p, keep_default_na=False, na_values=[""]) for p in paths}

    def measure(method: Callable, n_seeds: int, draw: Callable = shuffled) -> np.ndarray:
        pairs = product(tables.values(), range(first, first + n_seeds))
        runs = Parallel(-1)(delayed(one_run)(method, draw, *pair) for pair in pairs)
        return np.reshape(runs, (len(tables), n_seeds, 3))

    plain = measure(labeller(), SEEDS_FOR_MISSES)
    ours = plain[:, :SEEDS]
    peers = {name: measure(method, SEEDS) for name, method in PEERS.items()}
    yield Heading("All tables")
    for i, what in enumerate(("% accepted", "% of runs missed", "% right")):
        for name, theirs in peers.items():
            yield Figure("all tables", what, ours[..., i].mean(), name, theirs[..., i].mean())
    yield Heading("Each table")
    for t, table in enumerate(tables):
        name = max(peers, key=lambda name: peers[name][t, :, 0].mean())
        yield Figure(table, "% accepted", ours[t, :, 0].mean(), name, peers[name][t, :, 0].mean())
    yield Heading("How often the target is missed")
    yield from misses(plain, measure(labeller(), SEEDS_FOR_MISSES, with_natural_repeats))
    yield Heading("Options and bad labels")
    for name, method in VARIANTS.items():
        found, usual = (runs.mean(axis=(0, 1)) for runs in (measure(method, 3), ours[:, :3]))
        yield Figure(name, "% accepted", found[0], "the default", usual[0], rival=False)
        yield Figure(name, "% of runs missed", found[1], "the default", usual[1], rival=False)


def command(n: int, folder: Path) -> tuple[float, int]:
    """The cost of `probkern label` on n rows of 20 columns."""
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=n)
    numbers = rng.normal(size=(n, 14)) + rng.normal(size=(4, 14))[y] * 0.7
    table, sides = (
        pd.DataFrame(numbers.round(5)).add_prefix("x"),
        np.array(["north", "south", "east", "west", "none"]),
    )
    for j in range(6):
        table[f"c{j}"] = sides[(y + rng.poisson(1.5, n)) % 5]
    table["label"] = np.where(np.arange(n) < LABELLED, np.array(list("abcd"))[y], "")
    table.to_csv(folder / "table.csv", index=False)
    return command_cost("label", folder / "table.csv", "-t", "label", "-o", folder / "out.csv")


def figures(options: Options) -> Iterator[Figure | Heading]:
    yield from on_tables(options)
    yield Heading("A million rows")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (command(n, Path(folder)) for n in (100_000, 1_000_000))
    yield from growth("100,000 rows", small, "`probkern label`, a million rows", large)

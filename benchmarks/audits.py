"""Audit tables that were labelled from the top, and estimate the classes' shares."""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from common import Figure, Heading, Options
from joblib import Parallel, delayed

import probkern as pk

TARGET, LABELLED, AUDITED, MOST, SEEDS = 0.9, 300, 200, 5_000, 10
NOT_AUDITED = ("splice", "votes")  # one class at the top, and too few rows
STATUS = "pk_label_status"


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype=str)


def write_with_top_labelled(table: pd.DataFrame, path: Path) -> None:
    labels = table["label"].where(np.arange(len(table)) < LABELLED, "")
    table.assign(label=labels).to_csv(path, index=False)


def filling(output: pd.DataFrame, truth: pd.Series, n_blank: int) -> list[float]:
    """The share of the blank rows that is filled, and whether the precision is under the target."""
    filled = output[STATUS] == "filled"
    right = (output["label"] == truth)[filled]
    return [filled.sum() / n_blank, filled.any() and right.mean() < TARGET]


def intervals(
    shares: Mapping | None, truth: pd.Series, sample: pd.Series, part_drawn: float
) -> list[float]:
    """The share of intervals that hold and their mean width, and then the same from labels alone.

    Those are normal intervals, narrowed for a sample that is `part_drawn` of the rows it stands for.
    """
    if shares is None:  # a false alarm of shift
        return [np.nan] * 4
    true = truth.value_counts(normalize=True).reindex(list(shares), fill_value=0).to_numpy()
    _, lower, upper = np.transpose(list(shares.values()))
    seen = sample.value_counts(normalize=True).reindex(list(shares), fill_value=0).to_numpy()
    half = 1.96 * np.sqrt(seen * (1 - seen) / len(sample) * (1 - part_drawn))
    held = (lower - 1e-9 <= true) & (true <= upper + 1e-9)
    return [held.mean(), np.mean(upper - lower), np.mean(abs(seen - true) <= half), 2 * half.mean()]


def audit_run(table: pd.DataFrame, seed: int, folder: Path) -> list[float]:
    path, model = folder / "table.csv", folder / "model.zip"
    in_place = {"output": path, "overwrite": True}
    if not model.exists():  # an audit's labels do not train it, so one model serves all seeds
        write_with_top_labelled(table, path)
        pk.label_file(path, "label", precision=TARGET, save_model=model, **in_place)
    below = LABELLED + np.random.default_rng(seed).permutation(len(table) - LABELLED)
    table = table.iloc[np.r_[:LABELLED, below][:MOST]].reset_index(drop=True)
    truth = table["label"]
    write_with_top_labelled(table, path)
    pk.label_file(path, "label", model=model, audit=AUDITED, **in_place)
    before, n_blank = read(path), len(table) - LABELLED - AUDITED
    drawn = before[STATUS] == "audit"
    before.assign(label=before["label"].mask(drawn, truth)).to_csv(path, index=False)
    summary = pk.label_file(path, "label", model=model, **in_place)
    # The labels at the top are known, so the intervals are compared on the rows below them.
    top, n_below = truth[:LABELLED].value_counts(), len(table) - LABELLED
    shares = summary.shares and {
        label: (np.array(share) * len(table) - top.get(label, 0)) / n_below
        for label, share in summary.shares.items()
    }
    return [
        *filling(read(path), truth, n_blank),
        *filling(before, truth, n_blank),
        *intervals(shares, truth[LABELLED:], truth[drawn], AUDITED / n_below),
    ]


def random_run(table: pd.DataFrame, seed: int, folder: Path) -> list[float]:
    path, model = folder / "table.csv", folder / "model.zip"
    rows = table.iloc[np.random.default_rng(seed).permutation(len(table))[:MOST]]
    truth = rows["label"]
    write_with_top_labelled(rows, path)
    summary = pk.label_file(path, "label", output=folder / "out.csv", save_model=model)
    result = pk.load(model).label(rows[LABELLED:].drop(columns="label"))
    return [
        *intervals(result.shares, truth, truth[:LABELLED], 0),
        *intervals(summary.shares, truth, truth[:LABELLED], LABELLED / len(rows)),
    ]


def in_a_folder(run: Callable, table: pd.DataFrame, seeds: range) -> list[list[float]]:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        return [run(table, seed, Path(folder)) for seed in seeds]


def of_intervals(case: str, runs: np.ndarray) -> Iterator[Figure]:
    held, width, held_alone, width_alone = np.nanmean(runs, axis=1).T
    yield Figure(case, "% held", held.mean(), "labels alone", held_alone.mean(), rival=False)
    yield Figure(case, "relative width", np.mean(width / width_alone), "labels alone", 1.0)


def figures(options: Options) -> Iterator[Figure | Heading]:
    tables = {path.stem: read(path) for path in sorted(options.data.glob("*.csv"))}
    first = 100 if options.dev else 0

    def measure(run: Callable, names: list[str]) -> np.ndarray:
        seeds = range(first, first + SEEDS)
        return np.array(Parallel(-1)(delayed(in_a_folder)(run, tables[n], seeds) for n in names))

    names = [name for name in tables if name not in NOT_AUDITED]
    audits = measure(audit_run, names)
    means = audits[..., :4].mean(axis=1)
    yield Heading("Precision after an audit")
    for case, row in zip(["all six tables", *names], [means.mean(axis=0), *means], strict=True):
        filled, missed, filled_before, missed_before = row
        yield Figure(case, "% accepted", filled, "no audit", filled_before, rival=False)
        yield Figure(case, "% of runs missed", missed, "no audit", missed_before)
    yield Heading("Class shares")
    yield from of_intervals("shares from the audit", audits[..., 4:])
    at_random = measure(random_run, list(tables))
    yield from of_intervals("`labels.shares`, random labels", at_random[..., :4])
    yield from of_intervals("the summary's shares, random labels", at_random[..., 4:])

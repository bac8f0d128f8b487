"""Fit a labeller: pick the rows that count, set the rule, run the guards, and write the report."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._run.checks import listing
from ..columns.column import LEAK, Column
from ..columns.encoders import bins, fingerprints, raw_fingerprints
from ..columns.frames import read_like
from ..learners.cross_fitted.folds import shuffled
from ..selective.advice import explain_nothing
from ..selective.guarantee import Goal, bound_promise, cut_promise
from ..selective.held_out import HeldOut
from ..selective.report import Report, measure
from .calibrated import Batch, Rule, calibrate_apart, calibrate_on_folds, fit_ranker
from .count_bounds import Counted, best_support, count_support, explain_bounds
from .guards.duplicates import independent_rows
from .guards.shift import differing, histograms
from .sample import Sample
from .scorers.user_estimator import rows_of, takes_raw

# Stored reports are searched for these words.
_UNLIKE = "The labelled rows are plainly no random sample"


class Originals(NamedTuple):
    """The rows as the user passed them, for their own estimator."""

    X: Any
    calibration: Any
    unlabelled: Any


class Fitted(NamedTuple):
    goal: Goal
    names: list[Hashable]
    named: bool
    raw: bool
    keyed: list[int] | None
    columns: list[Column]  # those in use
    rule: Rule | None
    support: list[Counted]
    promise: str | None  # for rows like the labelled ones
    random_bins: list[np.ndarray]
    suggested_bins: list[np.ndarray]
    n_others: int
    other_dates: list[Hashable]

    def unlike(self, counts: list[np.ndarray], n_rows: int) -> list[Hashable]:
        """The columns in which rows with these histograms differ from the random sample."""
        # Suggested rows were taken out of the others, so they are put back in proportion.
        share = min(n_rows / self.n_others, 1) if self.n_others else 0
        others = zip(counts, self.suggested_bins, strict=True)
        whole = [a + np.round(share * b) for a, b in others]
        return differing(self.random_bins, whole, self.columns) + self.other_dates


def with_verdict(report: Report, fitted: Fitted, unlike: list[Hashable]) -> Report:
    """The report with or without its promise, for rows that differ in these columns."""
    warnings = [text for text in report.warnings if not text.startswith(_UNLIKE)]
    if not unlike:
        return replace(report, promise=fitted.promise, warnings=warnings)
    first = (
        f"{_UNLIKE} of the others: they differ in {listing(unlike, 5)}. Nothing is promised, and "
        "the precision may be far under the target. Label rows picked at random, in the same units."
    )
    return replace(report, promise=None, warnings=[first, *warnings])


def _is_raw(sample: Sample, given: Originals, estimator: Any) -> bool:
    """Whether the user's estimator takes the rows as they were passed."""
    if estimator is None:
        return False
    parts = [part for part in given if part is not None and len(part)]
    y = sample.classes[sample.labels[: sample.n_training]]
    if not takes_raw(estimator, given.X, sample.places, y, parts):
        return False
    if leaks := [column.name for column in sample.columns if column.use == LEAK]:
        raise ValueError(
            f"Column {listing(leaks)} is filled only on labelled rows. Your estimator would learn "
            "from that leak: drop the column."
        )
    return True


def _keyed(sample: Sample, raw: bool) -> list[int] | None:
    """The columns in use that make two rows copies; None for all columns as they were passed.

    A copy may have a serial number of its own. So those are left out, as is whatever only the user's
    estimator reads, provided that the rest still tells rows apart.
    """
    every, n = list(range(len(sample.used))), sample.labels.size
    plain = [j for j in every if not sample.used[j].serial]
    many = len(sample.rows.values) >= n + 100
    rows = sample.rows.take(slice(n, n + 1_000) if many else slice(n))
    for columns in [plain, every] if raw else [plain] * (plain != every):
        distinct = np.unique(fingerprints(rows, columns)).size
        if distinct >= max(50, len(rows.values) * (0.8 if many else 0.2)):
            return columns
    return None if raw else every


def _keys(sample: Sample, given: Originals, keyed: list[int] | None) -> np.ndarray:
    def keys_of(rows: Any) -> np.ndarray:
        return raw_fingerprints(read_like(rows, "X", sample.names, sample.named, sample.names))

    if keyed is not None:
        return fingerprints(sample.rows, keyed)
    keys = [sample.raw_keys, np.delete(keys_of(given.X), sample.places)]
    more = given.unlabelled is not None and len(given.unlabelled)
    return np.concatenate([*keys, keys_of(given.unlabelled)] if more else keys)


def fit(sample: Sample, given: Originals, goal: Goal, estimator: Any) -> tuple[Fitted, Report]:
    n, end, labels, k = sample.n_training, sample.labels.size, sample.labels, sample.classes.size
    raw = _is_raw(sample, given, estimator)
    keys = _keys(sample, given, keyed := _keyed(sample, raw))
    batch = Batch(sample.rows, keys, rows_of(given.X, sample.places) if raw else None)
    apart = Batch(sample.rows.take(slice(n, end)), keys[n:end], given.calibration if raw else None)
    other_keys = keys[end:]

    def independent(rows: np.ndarray) -> np.ndarray:
        return rows[independent_rows(keys[rows], labels[rows], other_keys)]

    drawn, chosen = np.flatnonzero(~sample.suggested), np.flatnonzero(sample.suggested)
    random = independent(drawn)
    voters = np.r_[random, independent(chosen)]
    if isinstance(estimator, FrozenEstimator) and end == n:
        raise ValueError(
            "Folds cannot hold rows out of a frozen estimator. Pass labelled rows that it has never "
            "seen as calibration=(X, y)."
        )
    if np.unique(keys[:n]).size < 2:
        listed = "; ".join(f"{column.name}: {column.use}" for column in sample.columns[:10])
        raise ValueError(f"No column tells the labelled rows apart ({listed}).")
    warnings = []
    if end > n:
        random = independent(_unseen(np.arange(n, end), keys, n, other_keys))
    elif not drawn.size:
        raise ValueError("Every labelled row was suggested. Label some rows picked at random too.")
    random = random[np.lexsort((labels[random], keys[random]))][shuffled(random.size, goal.seed, 1)]
    if dropped := (end - n or drawn.size) - random.size:
        warnings.append(
            f"{dropped:,} labelled rows are copies of others, and are not counted again."
        )
    items = np.r_[sample.places, np.full(end - n, -1)][random]

    binned = bins(sample.rows, sample.used)
    support = count_support(binned[random], labels[random], k, sample.used, goal.delta)
    source = "calibration" if end > n else "labelled"
    assumption = f"the {source} rows are a random sample of the rows to be labelled"
    if isinstance(estimator, FrozenEstimator):
        assumption += f", and the frozen estimator was not trained on the {source} rows"
    if goal.method == "bounds":
        rule, held = None, _held_out_bounds(sample, binned[random], labels[random], items, goal)
        usable = any(table.lower.max() >= goal.precision for table in support)
        promise = bound_promise(goal, "label", "the columns that its support names", assumption)
    else:
        rule = fit_ranker(sample, batch, voters, estimator, goal.precision, goal.seed)
        test = goal.delta, goal.per_class
        if end > n:
            rule, held = calibrate_apart(rule, apart.take(random - n), labels[random], items, *test)
        else:
            rule, held = calibrate_on_folds(
                rule, batch.take(random), labels[random], items, other_keys, *test
            )
        usable = bool(np.isfinite([rule.cuts, rule.copy_cuts]).any())
        promise = cut_promise(goal, "labels", assumption, exact=end > n)

    facts, lost = measure(held, sample.classes.tolist(), "rows")
    facts["suspects"] = [suspect for suspect in facts["suspects"] if suspect[0] >= 0]
    if not usable:
        advice, text = (
            explain_nothing(held, goal.precision, goal.delta, goal.per_class, "rows")
            if rule
            else explain_bounds(support, goal.precision)
        )
        facts, warnings = facts | advice, [text, *warnings]
    warnings += [f"Column {c.name!r} is {c.use}." for c in sample.columns if c.use == LEAK]
    uses = {column.name: column.use for column in sample.columns}
    if raw:
        uses = dict.fromkeys(uses, "passed to your estimator as it is")
    fitted = Fitted(
        goal,
        sample.names,
        sample.named,
        raw,
        keyed,
        sample.used,
        rule,
        support,
        promise if usable else None,
        histograms(sample.rows.take(random), binned[random], sample.used),
        histograms(sample.rows.take(chosen), binned[chosen], sample.used),
        other_keys.size,
        sample.other_dates,
    )
    report = Report(goal.precision, None, warnings + lost, columns=uses, **facts)
    counts = histograms(sample.rows.take(slice(end, None)), binned[end:], sample.used)
    return fitted, with_verdict(report, fitted, fitted.unlike(counts, other_keys.size))


def _unseen(rows: np.ndarray, keys: np.ndarray, n: int, other_keys: np.ndarray) -> np.ndarray:
    """Calibration rows, without those of the first n that they share more often than by nature."""
    shared = np.isin(keys[rows], keys[:n])
    natural = (
        np.isin(other_keys, keys[:n]).mean()
        if other_keys.size
        else 1 - np.unique(keys[:n]).size / n
    )
    if shared.mean() <= 2 * natural + 3 / np.sqrt(rows.size) * np.sqrt(natural) + 0.01:
        return rows
    if shared.all():
        raise ValueError("Every calibration row is a training row too. The two must be separate.")
    return rows[~shared]


def _held_out_bounds(
    sample: Sample, binned: np.ndarray, labels: np.ndarray, items: np.ndarray, goal: Goal
) -> HeldOut:
    guesses, bounds = np.zeros(labels.size, np.int64), np.zeros(labels.size)
    folds = np.arange(labels.size) % 10
    for fold in np.unique(folds):
        out = folds == fold
        tables = count_support(
            binned[~out], labels[~out], sample.classes.size, sample.used, goal.delta
        )
        guesses[out], bounds[out] = best_support(tables, binned[out])[:2]
    return HeldOut(items, labels, guesses, bounds, bounds >= goal.precision)

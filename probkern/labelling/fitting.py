"""Fit a labeller: pick the rows that count, set the rule, run the guards, and write the report."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from .._run.checks import listing
from .._run.listed import Listed
from .._run.types import TableLike
from ..columns.encoders import Encoder
from ..columns.fingerprints import cell_fingerprints, fingerprints
from ..columns.frames import read_like
from ..columns.table import bins
from ..learners.cross_fitted.folds import shuffled
from ..selective.advice import LowBounds, NoThreshold, explain_no_threshold
from ..selective.duplicates import independent_items
from ..selective.guarantee import Goal, Guarantee, Source
from ..selective.held_out import HeldOut
from ..selective.report import Notice, Report, make_report, restored, with_column_uses, withdrawn
from ..selective.shares import LabelledSums, ProbabilitySums
from ..selective.wording import Unit
from .calibration import calibrate_apart, calibrate_on_folds, held_out_probabilities, train
from .column_uses import ColumnUse, Override, describe_uses
from .guards.duplicates import CopiedRows, key_columns, not_trained_on
from .guards.leaks import Leak
from .guards.shift import ShiftedColumns, histograms, shifted_columns
from .links.graph import FittedLinks, Links
from .links.shift import binned_traits, shifted_trait, trait_histograms
from .lower_bounds.from_counts import CountTable, bounds_too_low, count_tables, held_out_bounds
from .rule import Batch, Rule
from .sample import Arguments, Sample
from .scorers.user_estimator import rows_of, takes_raw


class Fitted(NamedTuple):
    goal: Goal
    names: list[Hashable]  # of every column
    named: bool
    passes_raw: bool  # whether the user's estimator takes the rows as they are given
    key_columns: list[int] | None  # those in use that make rows duplicates; None for all as given
    encoders: list[Encoder]
    rule: Rule | None  # None under the method "bounds"
    tables: list[CountTable]
    guarantee: Guarantee | None  # for rows that show no shift
    random_histograms: list[np.ndarray]
    suggested_histograms: list[np.ndarray]
    n_unlabelled: int
    shifted_dates: list[Hashable]
    merges_spellings: bool = True  # models of format 1 took text from Python as it was written
    # For the classes' shares. Models of format 1 have neither.
    random_sums: LabelledSums | None = None
    suggested_sums: ProbabilitySums | None = None
    links: FittedLinks | None = None

    def share_of_unlabelled(self, n_rows: float) -> float:
        """Suggested rows were taken out of the others, so they are put back in this proportion."""
        return min(n_rows / self.n_unlabelled, 1) if self.n_unlabelled else 0

    def judge(self, report: Report, counts: list[np.ndarray], n_rows: int) -> Report:
        """The report for rows with these histograms: with its guarantee, unless they show a shift."""
        share = self.share_of_unlabelled(n_rows)
        parts = zip(counts, self.suggested_histograms, strict=True)
        whole = [others + np.round(share * suggested) for others, suggested in parts]
        labelled, n = self.random_histograms, len(self.encoders)
        shifted = shifted_columns(labelled[:n], whole[:n], self.encoders) + self.shifted_dates
        report = restored(report, self.guarantee)
        if shifted:
            return withdrawn(report, ShiftedColumns(Listed.of(shifted)))
        if self.links is not None and (shift := shifted_trait(labelled[n:], whole[n:])):
            return withdrawn(report, shift)
        return report


def fit(
    sample: Sample,
    given: Arguments,
    goal: Goal,
    estimator: BaseEstimator | None,
    links: Links | None,
) -> tuple[Fitted, Report]:
    n_training, n_labelled, n_classes = sample.n_training, sample.labels.size, sample.classes.size
    if links is not None and estimator is not None:
        drop, names = links.column.dropped_from, list(sample.uses)
        given = Arguments._make(None if rows is None else drop(rows, names) for rows in given)
    passes_raw = _takes_raw_rows(estimator, sample, given)
    # Rows with equal keys are duplicates. Every array of rows here indexes the sample.
    keyed, keys = _keys(sample, given, passes_raw)
    other_keys = keys[n_labelled:]
    is_frozen = isinstance(estimator, FrozenEstimator)
    _check_sample(sample, keys, is_frozen)
    training, tested, n_copies = _rows_that_count(sample, keys, goal.seed)

    labels = sample.labels[tested]
    # Each tested row's place in X, for the report's suspects. A calibration row has none.
    items = np.r_[sample.places, np.full(n_labelled - n_training, -1)][tested]
    binned = bins(sample.rows, sample.encoders)
    tables = count_tables(binned[tested], labels, n_classes, sample.encoders, goal.delta)
    source = Source.CALIBRATION_ROWS if sample.has_calibration_set else Source.LABELLED_ROWS
    outcome: Guarantee | NoThreshold | LowBounds
    outcome = Guarantee.of(goal, source, frozen_estimator=is_frozen)
    suggested = np.flatnonzero(sample.suggested)
    if goal.by_bounds:
        rule = None
        probabilities = np.zeros((tested.size, n_classes))
        suggested_sums = ProbabilitySums.without_model(suggested.size, n_classes)
        held = held_out_bounds(binned[tested], labels, items, n_classes, sample.encoders, goal)
        outcome = bounds_too_low(tables, goal.precision) or outcome
    else:
        batch = Batch(sample.rows, keys, rows_of(given.X, sample.places) if passes_raw else None)
        rule = train(sample, batch, training, estimator, goal, links and links.smoother)
        suggested_sums = ProbabilitySums.of(
            held_out_probabilities(rule, batch.take(suggested), n_classes)
        )
        if sample.has_calibration_set:
            own = slice(n_training, n_labelled)
            raw = given.calibration if passes_raw else None
            batch = Batch(sample.rows.take(own), keys[own], raw).take(tested - n_training)
            probabilities = held_out_probabilities(rule, batch, n_classes)
            rule, held = calibrate_apart(rule, batch, labels, items, goal)
        else:
            probabilities = held_out_probabilities(rule, batch.take(tested), n_classes)
            rule, held = calibrate_on_folds(
                rule, keys[tested], probabilities, labels, items, other_keys, goal
            )
        if not rule.accepts_any:
            outcome = explain_no_threshold(held, goal, Unit.ROWS)

    fitted_links = None
    if links is not None:
        not_suggested = np.delete(keys[:n_labelled], suggested)
        fitted_links = FittedLinks(links.column, binned_traits(links.smoother, not_suggested))

    def histograms_of(rows: np.ndarray | slice) -> list[np.ndarray]:
        part = Batch(sample.rows.take(rows), keys[rows], None)
        return all_histograms(part, binned[rows], sample.encoders, fitted_links)

    fitted = Fitted(
        goal=goal,
        names=list(sample.uses),
        named=sample.named,
        passes_raw=passes_raw,
        key_columns=keyed,
        encoders=sample.encoders,
        rule=rule,
        tables=tables,
        guarantee=outcome if isinstance(outcome, Guarantee) else None,
        random_histograms=histograms_of(tested),
        suggested_histograms=histograms_of(suggested),
        random_sums=LabelledSums.of(labels, probabilities),
        # A calibration set stands for the unlabelled rows as they are.
        suggested_sums=None if sample.has_calibration_set else suggested_sums,
        n_unlabelled=other_keys.size,
        shifted_dates=sample.shifted_dates,
        links=fitted_links,
    )
    report = _report(sample, held, outcome, n_copies, passes_raw)
    return fitted, fitted.judge(report, histograms_of(slice(n_labelled, None)), other_keys.size)


def _report(
    sample: Sample,
    held: HeldOut,
    outcome: Guarantee | NoThreshold | LowBounds,
    n_copies: int,
    passes_raw: bool,
) -> Report:
    notices: list[Notice] = [CopiedRows(n_copies)] if n_copies else []
    notices += map(Leak, _leaks(sample))
    if not passes_raw:
        notices += sample.column_notices
    notices += sample.doubtful_classes
    report = make_report(held, sample.classes.tolist(), Unit.ROWS, outcome, notices)
    suspects = [(place, *labels) for place, *labels in report.suspects if place >= 0]
    uses = dict(sample.uses)
    for name, use in sample.uses.items():
        if passes_raw and use.kind not in (Override.NODE, Override.GUESS):
            uses[name] = ColumnUse(Override.PASSED_RAW)
    return with_column_uses(replace(report, suspects=suspects), uses)


def all_histograms(
    batch: Batch, binned: np.ndarray, encoders: list[Encoder], links: FittedLinks | None
) -> list[np.ndarray]:
    """One for each column in use, and then those of the nodes' traits."""
    found = histograms(batch.rows, binned, encoders)
    return found if links is None else found + trait_histograms(links.traits[batch.keys])


def _leaks(sample: Sample) -> list[Hashable]:
    return [name for name, use in sample.uses.items() if use.kind is Override.LEAK]


def _takes_raw_rows(estimator: BaseEstimator | None, sample: Sample, given: Arguments) -> bool:
    if estimator is None:
        return False
    y = sample.classes[sample.labels[: sample.n_training]]
    if not takes_raw(estimator, given.X, sample.places, y, [p for p in given if p is not None]):
        if sample.nodes is not None and not sample.encoders:
            raise ValueError("estimator has no column to learn from. For the links alone, drop it.")
        return False
    if any(use.is_embedded for use in sample.uses.values()):
        raise ValueError(
            "estimator takes the rows as they are, so it would not see `embed`. Drop one."
        )
    if leaks := _leaks(sample):
        raise ValueError(
            f"Column {listing(leaks)} is filled only on labelled rows. Your estimator would learn "
            "from that leak: drop the column."
        )
    return True


def _keys(
    sample: Sample, given: Arguments, passes_raw: bool
) -> tuple[list[int] | None, np.ndarray]:
    """The key columns, and each row's key. Rows of different nodes are never duplicates."""
    if sample.nodes is not None:
        return [], sample.nodes.astype(np.uint64)
    keyed = key_columns(sample.rows, sample.encoders, sample.labels.size, passes_raw)
    keys = _keys_as_given(sample, given) if keyed is None else fingerprints(sample.rows, keyed)
    return keyed, keys


def _keys_as_given(sample: Sample, given: Arguments) -> np.ndarray:
    """Fingerprints of all columns as the user passed them, in the sample's order of rows."""
    names = list(sample.uses)

    def keys_of(rows: TableLike | None) -> np.ndarray:
        if rows is None:
            return np.empty(0, np.uint64)
        return cell_fingerprints(read_like(rows, "X", names, sample.named, names).values())

    own = keys_of(given.X)
    labelled = [own[sample.places], keys_of(given.calibration)]
    return np.concatenate([*labelled, np.delete(own, sample.places), keys_of(given.unlabelled)])


def _check_sample(sample: Sample, keys: np.ndarray, is_frozen: bool) -> None:
    if is_frozen and not sample.has_calibration_set:
        raise ValueError(
            "Folds cannot hold rows out of a frozen estimator. Pass labelled rows that it has never "
            "seen as calibration=(X, y)."
        )
    if np.unique(keys[: sample.n_training]).size < 2:
        raise ValueError(f"No column tells the labelled rows apart ({describe_uses(sample.uses)}).")
    if sample.suggested.all() and not sample.has_calibration_set:
        raise ValueError("Every labelled row was suggested. Label some rows picked at random too.")


def _rows_that_count(
    sample: Sample, keys: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows to train on; those to test on, in random order; and how many copies the test drops."""
    n_training, n_labelled, labels = sample.n_training, sample.labels.size, sample.labels
    other_keys = keys[n_labelled:]

    def without_copies(rows: np.ndarray) -> np.ndarray:
        return rows[independent_items(keys[rows], labels[rows], other_keys)]

    random_sample = np.flatnonzero(~sample.suggested)
    tested = without_copies(random_sample)
    training = np.r_[tested, without_copies(np.flatnonzero(sample.suggested))]
    if sample.has_calibration_set:
        random_sample = np.arange(n_training, n_labelled)
        is_new = not_trained_on(keys[random_sample], keys[:n_training], other_keys)
        tested = without_copies(random_sample[is_new])
    return training, in_random_order(tested, keys, labels, seed), random_sample.size - tested.size


def in_random_order(
    rows: np.ndarray, keys: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """They are sorted first, so that the order of the user's rows does not matter."""
    rows = rows[np.lexsort((labels[rows], keys[rows]))]
    return rows[shuffled(rows.size, seed, stream=1)]

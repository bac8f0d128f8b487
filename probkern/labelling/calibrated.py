"""The calibrated rule: rank rows with a model, and accept those above a tested cut."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._run.blocks import map_blocks, spans
from .._run.memory import require_memory
from .._run.progress import progress
from ..columns.column import Column
from ..columns.encoders import Encoded, features, widths
from ..learners.cross_fitted.folds import Training, shuffled, stratified
from ..selective.held_out import HeldOut, class_cuts
from ..selective.threshold import fewest_rows
from .guards.duplicates import Copies, agreement, count_copies, left_out
from .sample import Sample
from .scorers.ensemble import Ensemble, fit_ensemble
from .scorers.user_estimator import fit_own, rows_of

_MOST_TRAINING_ROWS = 20_000
_MOST_UNLABELLED_ROWS = 5_000
_CHUNK = 2**16


class Batch(NamedTuple):
    """Rows to decide."""

    rows: Encoded
    keys: np.ndarray
    raw: Any  # as the user gave them, if their estimator takes that

    def take(self, which: np.ndarray) -> "Batch":
        raw = None if self.raw is None else rows_of(self.raw, which)
        return Batch(self.rows.take(which), self.keys[which], raw)


class Ruling(NamedTuple):
    guesses: np.ndarray
    rivals: np.ndarray
    scores: np.ndarray
    cuts: np.ndarray  # the score that each row had to reach
    by_copies: np.ndarray  # whether the score is the agreement of identical labelled rows
    disputed: np.ndarray  # whether identical labelled rows speak against the model

    @property
    def accepted(self) -> np.ndarray:
        return (self.scores >= self.cuts) & ~self.disputed


def top_two(p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best class, the second, and the margin between them."""
    rows, best = np.arange(len(p)), p.argmax(axis=1)
    rest = p.copy()
    rest[rows, best] = -np.inf
    second = rest.argmax(axis=1)
    return best, second, p[rows, best] - p[rows, second]


class Rule(NamedTuple):
    ranker: Any
    columns: list[Column]
    copies: Copies
    folds: np.ndarray  # that held out each of `copies.keys`
    precision: float
    cuts: np.ndarray
    # How a row that matches a labelled one is decided. "model": as any other, unless its copies
    # disagree. "copies": by their agreement and `copy_cuts`. "blend": by both, under `cuts`.
    matches: str
    copy_cuts: np.ndarray

    def each_block(self, batch: Batch, finish: Callable[[np.ndarray, np.ndarray], Any]) -> list:
        """finish(the model's probabilities, the counts of labelled copies) for each block of rows."""
        n, threaded = batch.keys.size, isinstance(self.ranker, Ensemble)

        def one(which: np.ndarray) -> Any:
            part = batch.take(which)
            place = self.copies.find(part.keys)
            X = features(part.rows, self.columns) if part.raw is None else part.raw
            p = self.ranker.probabilities(X, np.where(place >= 0, self.folds[place], -1))
            return finish(p, self.copies.counts[place] * (place >= 0)[:, None])

        size = 512 if threaded else max(256, 2**22 // max(sum(widths(self.columns)), 64))
        results: list[Any] = []
        for chunk in progress(spans(n, _CHUNK), "Labelling"):
            blocks = [chunk.start + np.r_[span] for span in spans(chunk.stop - chunk.start, size)]
            # Nothing says that a user's estimator may be called from two threads.
            results += map_blocks(one, blocks) if threaded else map(one, blocks)
        return results

    def probabilities(self, batch: Batch) -> np.ndarray:
        return np.concatenate(self.each_block(batch, _blend))

    def decide(self, batch: Batch) -> Ruling:
        return Ruling(*map(np.concatenate, zip(*self.each_block(batch, self._decide), strict=True)))

    def _decide(self, p: np.ndarray, counts: np.ndarray) -> Ruling:
        guesses, rivals, scores = top_two(_blend(p, counts))
        total, never = counts.sum(axis=1), np.zeros(len(p), bool)
        if self.matches == "blend":
            return Ruling(guesses, rivals, scores, self.cuts[guesses], never, never)
        own, _, scores = top_two(p)
        if self.matches == "copies":
            scores = np.where(total > 0, agreement(counts), scores)
            cuts = np.where(total > 0, self.copy_cuts[guesses], self.cuts[guesses])
            return Ruling(guesses, rivals, scores, cuts, total > 0, never)
        disputed = (own != guesses) | (counts[np.arange(len(p)), guesses] < self.precision * total)
        return Ruling(
            guesses, rivals, scores * (own == guesses), self.cuts[guesses], never, disputed
        )


def _blend(p: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Labelled copies, with the model's word counting as one more."""
    both = counts + p
    return both / np.maximum(both.sum(axis=1, keepdims=True), 1e-300)


def fit_ranker(
    sample: Sample, batch: Batch, voters: np.ndarray, estimator: Any, precision: float, seed: int
) -> Rule:
    """A rule that accepts nothing yet. Each distinct row of `voters` is in one fold, and counts once."""
    k, keys = sample.classes.size, batch.keys
    copies = count_copies(keys[voters], sample.labels[voters], k)
    order = shuffled(copies.keys.size, seed)
    rows = voters[np.unique(keys[voters], return_index=True)[1]][order]
    labels = copies.counts.argmax(axis=1)[order]
    n_folds = min(10 if rows.size <= 3_000 else 5, rows.size)
    folds = stratified(labels, n_folds)
    kept = slice(_MOST_TRAINING_ROWS if estimator is None else None)
    require_memory(
        32 * rows[kept].size * sum(widths(sample.used)),
        "The labelled rows' features",
        "Use fewer columns.",
    )
    if estimator is None:
        n = sample.labels.size
        others = n + np.unique(keys[n:], return_index=True)[1][:_MOST_UNLABELLED_ROWS]
        X = features(sample.rows.take(np.r_[rows[kept], others]), sample.used)
        ranker: Any = fit_ensemble(
            Training(X, labels[kept], folds[kept], n_folds, k, seed), sample.used
        )
    else:
        part = batch.take(rows)
        X = features(part.rows, sample.used) if part.raw is None else part.raw
        ranker = fit_own(estimator, X, labels, folds, sample.classes)
    closed = np.full(k, np.inf)
    return Rule(
        ranker, sample.used, copies, folds[np.argsort(order)], precision, closed, "model", closed
    )


def calibrate_apart(
    rule: Rule, batch: Batch, labels: np.ndarray, items: np.ndarray, delta: float, per_class: bool
) -> tuple[Rule, HeldOut]:
    """Set the cut on rows that no model has seen."""
    rule = rule._replace(matches="blend")
    found = rule.decide(batch)
    held = HeldOut(items, labels, found.guesses, found.scores, found.accepted)
    cuts = class_cuts(held, rule.cuts.size, rule.precision, delta, per_class)
    return rule._replace(cuts=cuts), held.under(cuts)


def calibrate_on_folds(
    rule: Rule,
    batch: Batch,
    labels: np.ndarray,
    items: np.ndarray,
    other_keys: np.ndarray,
    delta: float,
    per_class: bool,
) -> tuple[Rule, HeldOut]:
    """Set the cuts on the random sample, each row scored by the fold that held it out."""

    def cut(held: HeldOut, level: float) -> tuple[np.ndarray, HeldOut]:
        cuts = class_cuts(held, rule.cuts.size, rule.precision, level, per_class)
        return cuts, held.under(cuts)

    # The rows are in random order, so the first copy is a blind pick to speak for the others.
    once = np.unique(batch.keys, return_index=True)[1]
    found = rule.each_block(batch.take(once), lambda p, _: top_two(p))
    guesses, _, scores = map(np.concatenate, zip(*found, strict=True))
    by_model = HeldOut(items[once], labels[once], guesses, scores, np.empty(0))
    twins, votes, agreed = left_out(rule.copies, batch.keys, labels)
    matched = np.mean(rule.copies.find(other_keys) >= 0) if other_keys.size else 1.0
    if 2 * twins.size < labels.size or matched < 0.5:
        cuts, by_model = cut(by_model, delta)
        return rule._replace(cuts=cuts), by_model
    # Most rows repeat by nature. Where both cuts can be tested, they share δ.
    both = once.size >= fewest_rows(rule.precision, delta / 2)
    cuts, by_model = cut(by_model, delta / 2 if both else 1e-300)
    by_copies = HeldOut(items[twins], labels[twins], votes, agreed, np.empty(0))
    copy_cuts, by_copies = cut(by_copies, delta / 2 if both else delta)
    alone = ~np.isin(once, twins)
    held = HeldOut(*(np.r_[a, b[alone]] for a, b in zip(by_copies, by_model, strict=True)))
    # The two kinds of score are not comparable, so rows with copies rank first.
    held.scores[twins.size :] -= 1
    return rule._replace(cuts=cuts, matches="copies", copy_cuts=copy_cuts), held

"""Fit the calibrated rule: train its scorer on folds, and set its thresholds on held-out rows."""

import numpy as np
from sklearn.base import BaseEstimator

from .._run.memory import require_memory
from ..columns.fingerprints import fingerprints
from ..columns.table import features, n_features, with_ngrams
from ..graphs.nodes.cross_fitted import NodeFolds
from ..kernels.nodes.smoothing import Smoother
from ..learners.cross_fitted.folds import Training, shuffled, stratified
from ..selective.duplicates import count_labels, leave_one_out
from ..selective.guarantee import Goal
from ..selective.held_out import HeldOut, class_thresholds, top_two
from ..selective.threshold import fewest_items
from .links.scores import fit_link_scores
from .rule import Batch, DuplicatePolicy, Rule
from .sample import Sample
from .scorers.ensemble import MOST_FOR_WEIGHTS, Ensemble, fit_ensemble
from .scorers.evidence import evidence_columns, fit_evidence
from .scorers.user_estimator import UserEstimators, fit_user_estimators

_MOST_TRAINING_ROWS = 20_000
_MOST_UNLABELLED_ROWS = 5_000


def train(
    sample: Sample,
    batch: Batch,
    training: np.ndarray,
    estimator: BaseEstimator | None,
    goal: Goal,
    smoother: Smoother | None,
) -> Rule:
    """A rule that accepts nothing yet. Each distinct row of `training` is in one fold, and learnt once."""
    n_classes = sample.classes.size
    labelled = count_labels(batch.keys[training], sample.labels[training], n_classes)
    order = shuffled(labelled.keys.size, goal.seed)
    rows = training[np.unique(batch.keys[training], return_index=True)[1]][order]
    labels = labelled.counts.argmax(axis=1)[order]
    n_folds = min(10 if rows.size <= 3_000 else 5, rows.size)
    folds = stratified(labels, n_folds)
    kept = slice(_MOST_TRAINING_ROWS if estimator is None else None)
    require_memory(
        32 * rows[kept].size * n_features(sample.encoders),
        "The labelled rows' features",
        "Use fewer columns.",
    )
    scorer: Ensemble | UserEstimators | None
    if not sample.encoders and batch.raw is None:
        scorer = None
    elif estimator is None:
        n = sample.labels.size
        others = n + np.unique(batch.keys[n:], return_index=True)[1][:_MOST_UNLABELLED_ROWS]
        learnt = with_ngrams(sample.rows.take(np.r_[rows[kept], others]), sample.encoders)
        X = features(learnt, sample.encoders)
        data = Training(X, labels[kept], folds[kept], n_folds, n_classes, goal.seed)
        scorer = fit_ensemble(data, sample.encoders)
    else:
        part = batch.take(rows)
        learnt = part.rows
        given = features(part.rows, sample.encoders) if part.raw is None else part.raw
        scorer = fit_user_estimators(estimator, given, labels, folds, sample.classes)
    unreachable = np.full(n_classes, np.inf)
    rule = Rule(
        scorer=scorer,
        encoders=sample.encoders,
        labelled=labelled,
        folds=folds[np.argsort(order)],
        precision=goal.precision,
        thresholds=unreachable,
        policy=DuplicatePolicy.VETO,
        vote_thresholds=unreachable,
    )
    if columns := evidence_columns(sample.encoders, with_texts=estimator is None):
        evidence = fit_evidence(
            columns,
            learnt,
            sample.encoders,
            keys=batch.keys[rows[kept]],
            labels=labels[kept],
            folds=folds[kept],
            classes=sample.classes,
            main=rule.model_probabilities(batch.take(rows[:MOST_FOR_WEIGHTS])),
        )
        rule = rule._replace(evidence=evidence)
    if smoother is None or sample.nodes is None:
        return rule
    by_columns = None
    if scorer is not None:
        by_columns = rule.model_probabilities(batch.take(rows[:MOST_FOR_WEIGHTS]))
    links = fit_link_scores(
        smoother,
        NodeFolds(sample.nodes[rows], np.eye(n_classes)[labels], folds),
        by_columns,
        rows=sample.rows,
        encoders=sample.encoders,
        nodes=sample.nodes,
        n_labelled=sample.labels.size,
    )
    return rule._replace(links=links)


def held_out_probabilities(rule: Rule | None, batch: Batch, n_classes: int) -> np.ndarray:
    """The rule's `model_probabilities`. With no rule they are 0, so shares rest on the labels alone."""
    if rule is None or not batch.keys.size:
        return np.zeros((batch.keys.size, n_classes))
    # Duplicates are scored once, unless their guesses differ.
    keys = batch.keys ^ fingerprints(batch.rows, evidence_columns(rule.encoders, with_texts=False))
    _, distinct, of_row = np.unique(keys, return_index=True, return_inverse=True)
    return rule.model_probabilities(batch.take(distinct))[of_row]


def _thresholds(rule: Rule, held: HeldOut, goal: Goal, delta: float) -> np.ndarray:
    return class_thresholds(held, rule.thresholds.size, goal.precision, delta, goal.per_class)


def calibrate_apart(
    rule: Rule, batch: Batch, labels: np.ndarray, items: np.ndarray, goal: Goal
) -> tuple[Rule, HeldOut]:
    """Set the thresholds on a calibration set, which no model has seen."""
    rule = rule._replace(policy=DuplicatePolicy.BLEND)
    found = rule.decide(batch)
    held = HeldOut.of(items, labels, found.guesses, found.scores)
    thresholds = _thresholds(rule, held, goal, goal.delta)
    return rule._replace(thresholds=thresholds), held.under(thresholds)


def calibrate_on_folds(
    rule: Rule,
    keys: np.ndarray,
    probabilities: np.ndarray,
    labels: np.ndarray,
    items: np.ndarray,
    other_keys: np.ndarray,
    goal: Goal,
) -> tuple[Rule, HeldOut]:
    """Set the thresholds on the random sample, each row scored by the fold that held it out.

    The guarantee is about rows, so every natural duplicate counts, as it will among new rows.
    """
    guesses, _, scores = top_two(probabilities)
    by_model = HeldOut.of(items, labels, guesses, scores)
    repeated, votes, agreements = leave_one_out(rule.labelled, keys, labels)
    matched = np.mean(rule.labelled.find(other_keys) >= 0) if other_keys.size else 1.0
    if 2 * repeated.size < labels.size or matched < 0.5:
        thresholds = _thresholds(rule, by_model, goal, goal.delta)
        return rule._replace(thresholds=thresholds), by_model.under(thresholds)

    # Most rows repeat by nature. The model is left with those that have no labelled duplicate, so it
    # is tested on such rows. Where both thresholds can be tested, they share δ.
    by_model = by_model.take(np.setdiff1d(np.arange(labels.size), repeated))
    by_vote = HeldOut.of(items[repeated], labels[repeated], votes, agreements)
    rule = rule._replace(policy=DuplicatePolicy.VOTE)
    delta = goal.delta
    if by_model.items.size >= fewest_items(goal.precision, delta / 2):
        delta /= 2
        rule = rule._replace(thresholds=_thresholds(rule, by_model, goal, delta))
    rule = rule._replace(vote_thresholds=_thresholds(rule, by_vote, goal, delta))
    by_model = by_model.under(rule.thresholds)
    # The two kinds of score are not comparable, so rows with duplicates rank first.
    by_model = by_model._replace(scores=by_model.scores - 1)
    parts = zip(by_vote.under(rule.vote_thresholds), by_model, strict=True)
    return rule, HeldOut(*map(np.concatenate, parts))

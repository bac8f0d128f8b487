"""The calibrated rule: score rows with a model, and accept those that reach a tested threshold."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from .._run.blocks import map_blocks, spans
from .._run.progress import progress
from .._run.types import TableLike
from ..columns.encoders import Encoder
from ..columns.table import EncodedRows, features, n_features, with_ngrams
from ..selective.duplicates import LabelCounts, agreement
from ..selective.held_out import top_two
from ..selective.shares import ProbabilitySums
from .links.scores import LinkScores
from .scorers.ensemble import Ensemble
from .scorers.evidence import Evidence
from .scorers.user_estimator import UserEstimators, rows_of

T = TypeVar("T")
_ROWS_PER_PROGRESS_STEP = 2**16


class Batch(NamedTuple):
    """Rows to decide."""

    rows: EncodedRows
    keys: np.ndarray  # equal for duplicates. With a graph, they are the places of the nodes.
    raw: TableLike | None  # as the user gave them, if their estimator takes that

    def take(self, which: np.ndarray) -> "Batch":
        raw = None if self.raw is None else rows_of(self.raw, which)
        return Batch(self.rows.take(which), self.keys[which], raw)


class Reason(IntEnum):
    """What decided a row."""

    SCORE = auto()
    DUPLICATES_AGREE = auto()  # the score is the agreement of its labelled duplicates
    DUPLICATES_DISAGREE = auto()  # with the model or with each other, so it is never accepted
    BOUND = auto()
    ROW_NOT_SEEN = auto()  # see `LinkScores.without_row`


class Decisions(NamedTuple):
    guesses: np.ndarray
    runners_up: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray  # the score that each row had to reach
    reasons: np.ndarray

    @property
    def accepted(self) -> np.ndarray:
        return (self.scores >= self.thresholds) & (self.reasons != Reason.DUPLICATES_DISAGREE)


class DuplicatePolicy(Enum):
    """What the labelled duplicates of a row do."""

    VETO = auto()  # the model decides, unless they disagree
    VOTE = auto()  # their agreement decides, under thresholds of its own
    BLEND = auto()  # their labels are added to the model's probabilities


class Rule(NamedTuple):
    scorer: Ensemble | UserEstimators | None  # None if there are links, and no column to use
    encoders: list[Encoder]
    labelled: LabelCounts
    folds: np.ndarray  # for each of `labelled.keys`, the fold that held it out
    precision: float
    thresholds: np.ndarray  # for each predicted class
    policy: DuplicatePolicy
    vote_thresholds: np.ndarray
    links: LinkScores | None = None
    evidence: Evidence | None = None

    @property
    def accepts_any(self) -> bool:
        return bool(np.isfinite([self.thresholds, self.vote_thresholds]).any())

    def _block_probabilities(self, batch: Batch, folds: np.ndarray) -> np.ndarray:
        p = None
        if self.scorer is not None:
            rows, X = batch.rows, batch.raw
            if X is None:
                rows = with_ngrams(rows, self.encoders)
                X = features(rows, self.encoders)
            p = self.scorer.probabilities(X, folds)
            if self.evidence is not None:
                p = self.evidence.probabilities(rows, self.encoders, batch.keys, folds, p)
        if self.links is not None:
            p = self.links.probabilities(batch.keys, p)
        assert p is not None
        # An audit may have shown classes that no model learnt. They come last.
        n_unlearnt = self.thresholds.size - p.shape[1]
        return np.pad(p, [(0, 0), (0, n_unlearnt)]) if n_unlearnt else p

    def _each_block(self, batch: Batch, finish: Callable[[np.ndarray, np.ndarray], T]) -> list[T]:
        """finish(the model's probabilities, the labels of duplicates as counts) for each block."""

        def one(which: np.ndarray) -> T:
            part = batch.take(which)
            places = self.labelled.find(part.keys)
            folds = np.where(places >= 0, self.folds[places], -1)
            return finish(self._block_probabilities(part, folds), self.labelled.of(places))

        # Nothing says that a user's estimator may be called from two threads.
        threaded = not isinstance(self.scorer, UserEstimators)
        size = 512 if threaded else max(256, 2**22 // max(n_features(self.encoders), 64))
        results: list[T] = []
        for step in progress(spans(batch.keys.size, _ROWS_PER_PROGRESS_STEP), "Labelling"):
            rows = np.arange(step.start, step.stop)
            blocks = [rows[span] for span in spans(rows.size, size)]
            results += map_blocks(one, blocks) if threaded else map(one, blocks)
        return results

    def model_probabilities(self, batch: Batch) -> np.ndarray:
        """From the models that did not learn a row, with no regard to its duplicates' labels."""
        return np.concatenate(self._each_block(batch, lambda p, _: p))

    def probabilities(self, batch: Batch) -> np.ndarray:
        return np.concatenate(self._each_block(batch, _blend))

    def decide(self, batch: Batch) -> Decisions:
        return self.decide_and_sum(batch)[0]

    def decide_and_sum(self, batch: Batch) -> tuple[Decisions, ProbabilitySums]:
        """The decisions, and the sums of the model's probabilities, which give the classes' shares."""
        blocks = self._each_block(batch, lambda p, n: (self._decide(p, n), ProbabilitySums.of(p)))
        decisions, sums = zip(*blocks, strict=True)
        joined = Decisions(*map(np.concatenate, zip(*decisions, strict=True)))
        return joined, reduce(ProbabilitySums.plus, sums)

    def _decide(self, p: np.ndarray, counts: np.ndarray) -> Decisions:
        guesses, runners_up, scores = top_two(_blend(p, counts))
        thresholds = self.thresholds[guesses]
        reasons = np.full(len(p), Reason.SCORE, np.int8)
        if self.policy is DuplicatePolicy.BLEND:
            return Decisions(guesses, runners_up, scores, thresholds, reasons)
        model_guesses, _, scores = top_two(p)
        n_duplicates = counts.sum(axis=1)
        if self.policy is DuplicatePolicy.VOTE:
            voted = n_duplicates > 0
            scores = np.where(voted, agreement(counts), scores)
            thresholds = np.where(voted, self.vote_thresholds[guesses], thresholds)
            reasons[voted] = Reason.DUPLICATES_AGREE
        else:
            overruled = model_guesses != guesses
            divided = counts[np.arange(len(p)), guesses] < self.precision * n_duplicates
            scores = np.where(overruled, 0, scores)
            reasons[overruled | divided] = Reason.DUPLICATES_DISAGREE
        return Decisions(guesses, runners_up, scores, thresholds, reasons)


def _blend(p: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The labels of duplicates, with the model's probabilities counting as one more."""
    both = counts + p
    return both / np.maximum(both.sum(axis=1, keepdims=True), 1e-300)

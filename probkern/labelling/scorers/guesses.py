"""Another model's guesses as evidence, with a reliability that is learnt for each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...columns.encoders import Encoder, GuessEncoder, guess_key
from ...columns.table import EncodedRows
from ...columns.values import spell

_PRIOR_ROWS = 10.0


class GuessScores(NamedTuple):
    column: int
    # log p(guess | class), of shape (folds + 1, the guesses' bins, classes). The last is their mean.
    log_likelihoods: np.ndarray

    def logits(
        self, rows: EncodedRows, encoders: Sequence[Encoder], folds: np.ndarray
    ) -> np.ndarray:
        """As learnt without each row's fold, or from all folds where `folds` is −1."""
        bins = encoders[self.column].bins(rows.column(self.column))
        return self.log_likelihoods[folds, bins.astype(np.int64)]


def class_keys(classes: np.ndarray) -> list[str]:
    """Each class as a guess would name it."""
    return [guess_key(spell(label)) for label in classes.tolist()]


def fit_guess_scores(
    column: int,
    encoder: GuessEncoder,
    rows: EncodedRows,
    Y: np.ndarray,
    folds: np.ndarray,
    classes: np.ndarray,
) -> tuple[GuessScores, np.ndarray]:
    """Also gives the held-out logits of the labelled rows, which come first."""
    bins = encoder.bins(rows.column(column)).astype(np.int64)[: len(Y)]
    names_class = np.zeros((encoder.n_bins, Y.shape[1]), bool)
    keys = class_keys(classes)
    for i, guess in enumerate(encoder.categories):
        names_class[i] = [key == guess for key in keys]

    def learnt_from(which: np.ndarray) -> np.ndarray:
        counts = np.zeros(names_class.shape)
        np.add.at(counts, bins[which], Y[which])
        return np.log(_confusion(counts, names_class))

    each = [learnt_from(folds != fold) for fold in range(folds.max() + 1)]
    log_likelihoods = np.array([*each, np.mean(each, axis=0)])
    return GuessScores(column, log_likelihoods), log_likelihoods[folds, bins]


def _confusion(counts: np.ndarray, names_class: np.ndarray) -> np.ndarray:
    """p(guess | class), as in Dawid and Skene (1979), with few labels to go on.

    Each class's counts are drawn towards a guesser that knows the class with one probability for all
    classes, and otherwise answers as it usually does.
    """
    usual = counts.sum(axis=1, keepdims=True) + 0.5
    usual /= usual.sum()
    n = counts.sum()
    by_chance = (usual * names_class).sum(axis=0) @ counts.sum(axis=0)
    knows = max(counts[names_class].sum() - by_chance, 0) / (n - by_chance + 1)
    prior = knows * names_class + (1 - knows) * usual
    smoothed = counts + _PRIOR_ROWS * prior / prior.sum(axis=0)
    return smoothed / smoothed.sum(axis=0)

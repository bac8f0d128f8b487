"""Scorers that read one column each, a text's n-grams or a guess, weighed against the main scorer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ...columns.encoders import Encoder, GuessEncoder, TextEncoder
from ...columns.table import EncodedRows
from ...learners.cross_fitted.sparse_linear import (
    SparseTraining,
    fit_sparse_naive_bayes,
    fit_sparse_ridge,
)
from .ensemble import FLOOR, weigh
from .guesses import GuessScores, fit_guess_scores


class NGramScores(NamedTuple):
    column: int
    slopes: np.ndarray

    def logits(self, rows: EncodedRows, encoders: Sequence[Encoder]) -> np.ndarray:
        return _tfidf(self.column, rows, encoders) @ self.slopes


def _tfidf(column: int, rows: EncodedRows, encoders: Sequence[Encoder]) -> sparse.csr_array:
    encoder = encoders[column]
    assert isinstance(encoder, TextEncoder)
    return encoder.tfidf(rows.column(column))


def _logs(logits: np.ndarray) -> np.ndarray:
    return np.log(special.softmax(logits.astype(float), axis=1) + FLOOR)


class Evidence(NamedTuple):
    members: list[NGramScores | GuessScores]
    weights: np.ndarray  # of the members, and last of the main scorer
    keys: np.ndarray  # of the rows that the members learnt from, sorted
    held_out: np.ndarray  # for each of those, the weighted sum of the n-gram members' held-out logs

    def probabilities(
        self,
        rows: EncodedRows,
        encoders: Sequence[Encoder],
        keys: np.ndarray,
        folds: np.ndarray,
        main: np.ndarray,
    ) -> np.ndarray:
        """Duplicates share a key and a text, but each has a guess of its own."""
        by_texts, by_guesses = np.zeros(main.shape), np.zeros(main.shape)
        for member, weight in zip(self.members, self.weights[:-1], strict=True):
            if isinstance(member, GuessScores):
                by_guesses += weight * _logs(member.logits(rows, encoders, folds))
            else:
                by_texts += weight * _logs(member.logits(rows, encoders))
        places = np.minimum(np.searchsorted(self.keys, keys), self.keys.size - 1)
        were_learnt = self.keys[places] == keys
        by_texts[were_learnt] = self.held_out[places[were_learnt]]
        by_main = self.weights[-1] * np.log(main + FLOOR)
        return special.softmax(by_texts + by_guesses + by_main, axis=1)


def evidence_columns(encoders: Sequence[Encoder], *, with_texts: bool) -> list[int]:
    kinds = (GuessEncoder, TextEncoder) if with_texts else (GuessEncoder,)
    return [j for j, encoder in enumerate(encoders) if isinstance(encoder, kinds)]


def fit_evidence(
    columns: list[int],
    rows: EncodedRows,
    encoders: Sequence[Encoder],
    *,
    keys: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    classes: np.ndarray,
    main: np.ndarray,
) -> Evidence:
    """`rows` are distinct labelled ones in random order, and then unlabelled ones.

    `main` has the main scorer's held-out probabilities of the first rows.
    """
    Y = np.eye(classes.size)[labels]
    members: list[NGramScores | GuessScores] = []
    logits = []
    for j in columns:
        encoder = encoders[j]
        if isinstance(encoder, GuessEncoder):
            scores, held_out = fit_guess_scores(j, encoder, rows, Y, folds, classes)
            members.append(scores)
            logits.append(held_out)
        else:
            data = SparseTraining(_tfidf(j, rows, encoders), Y, folds)
            for slopes, held_out in (fit_sparse_naive_bayes(data), fit_sparse_ridge(data)):
                members.append(NGramScores(j, slopes))
                logits.append(held_out)
    logs, n = np.array(list(map(_logs, logits))), len(main)
    weights = weigh(np.concatenate([logs[:, :n], np.log(main + FLOOR)[None]]), Y[:n])
    order = np.argsort(keys)
    of_texts = np.where([isinstance(member, NGramScores) for member in members], weights[:-1], 0)
    return Evidence(members, weights, keys[order], np.tensordot(of_texts, logs, 1)[order])

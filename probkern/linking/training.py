"""Fit the linker's weights by AdaGrad on the hinge loss, one document a step."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .._run.progress import progress
from ..priors import uniform
from .documents import Document
from .features import LOCAL, PAIR
from .scoring import Encoded, Scored


class Example(NamedTuple):
    encoded: Encoded
    golds: np.ndarray  # as positions among the document's candidates
    counts: np.ndarray


def example(document: Document, encoded: Encoded) -> Example | None:
    """None if no mention has its gold among its candidates. Those without still give support."""
    ids = [[candidate.id for candidate in mention.candidates] for mention in document.mentions]
    times_gold: Counter[int] = Counter()
    for i, gold in zip(document.places, document.golds, strict=True):
        if i is not None and gold is not None and gold in ids[i]:
            times_gold[encoded.starts[i] + ids[i].index(gold)] += 1
    if not times_gold:
        return None
    return Example(encoded, np.array(list(times_gold)), np.array(list(times_gold.values()), float))


def _units(examples: list[Example]) -> np.ndarray:
    """1 for the built-in features, and for the user's own the size of what a weight acts on."""
    local = [encoded.local[:, len(LOCAL) :] for encoded, _, _ in examples]
    pairs = [encoded.pairs[:, len(PAIR) :] for encoded, _, _ in examples]

    def sizes(parts: list[np.ndarray]) -> np.ndarray:
        values = np.concatenate(parts, dtype=float)
        root = np.sqrt((values**2).sum(axis=0) / np.maximum(np.count_nonzero(values, axis=0), 1))
        return np.where(root > 0, root, 1)

    return np.r_[np.ones(len(LOCAL)), sizes(local), np.ones(len(PAIR)), sizes(pairs)]


def train(
    examples: list[Example], k: float, beta: float, n_epochs: int, rate: float, random_state: int
) -> np.ndarray:
    """The mean weights over the last half of the steps."""
    units = _units(examples)
    n_steps = n_epochs * len(examples)
    weights, squares, mean = np.zeros((3, units.size))
    order = np.argsort(uniform(range(n_epochs), (len(examples),), random_state, 0), axis=1).ravel()
    for step, i in enumerate(progress(order, "Training the linker")):
        encoded, golds, counts = examples[i]
        gradient = Scored(encoded, weights, k, beta).hinge(golds, counts) / units
        squares += gradient**2
        weights -= rate * gradient / np.sqrt(squares + 1e-2) / units
        if step >= n_steps // 2:
            mean += weights / (n_steps - n_steps // 2)
    return mean

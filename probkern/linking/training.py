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
    doc: Encoded
    golds: np.ndarray  # as positions among the document's candidates
    counts: np.ndarray


def example(document: Document, doc: Encoded) -> Example | None:
    """None if no mention has its gold among its candidates. Those without still give support."""
    ids = [[candidate.id for candidate in mention.candidates] for mention in document.mentions]
    pairs = zip(document.places, document.golds, strict=True)
    found = Counter(
        doc.starts[i] + ids[i].index(g) for i, g in pairs if i is not None and g in ids[i]
    )
    return (
        Example(doc, np.array(list(found)), np.array(list(found.values()), float))
        if found
        else None
    )


def _units(examples: list[Example]) -> np.ndarray:
    """1 for the built-in features, and for the user's own the size of what a weight acts on."""
    local = [doc.local[:, len(LOCAL) :] for doc, _, _ in examples]
    pairs = [doc.pairs[:, len(PAIR) :] for doc, _, _ in examples]

    def sizes(parts: list[np.ndarray]) -> np.ndarray:
        values = np.concatenate(parts, dtype=float)
        root = np.sqrt((values**2).sum(axis=0) / np.maximum(np.count_nonzero(values, axis=0), 1))
        return np.where(root > 0, root, 1)

    return np.r_[np.ones(len(LOCAL)), sizes(local), np.ones(len(PAIR)), sizes(pairs)]


def train(
    examples: list[Example], k: float, beta: float, n_epochs: int, rate: float, random_state: int
) -> np.ndarray:
    """The mean weights over the last half of the steps."""
    units, n_steps = _units(examples), n_epochs * len(examples)
    weights, squares, mean = np.zeros((3, units.size))
    order = np.argsort(uniform(range(n_epochs), (len(examples),), random_state, 0), axis=1).ravel()
    for step, i in enumerate(progress(order, "Training the linker")):
        doc, golds, counts = examples[i]
        gradient = Scored(doc, weights, k, beta).hinge(golds, counts) / units
        squares += gradient**2
        weights -= rate * gradient / np.sqrt(squares + 1e-2) / units
        if step >= n_steps // 2:
            mean += weights / (n_steps - n_steps // 2)
    return mean

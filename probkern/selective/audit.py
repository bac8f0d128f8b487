"""Audits: items drawn at random from those to be labelled, and then labelled by a person.

No model learns from them. So they are a calibration set for these very items, however the labels
that trained the model were chosen.
"""

import numpy as np

from .._core.random import uniforms
from .advice import LowBounds, NoThreshold
from .report import ConfusedClass, Notice, Report, notices_of
from .shift import Shift

_DRAW_STREAM, _ROUNDING_STREAM = 101, 102  # apart from those that deal the folds


def _uniforms(seed: int, stream: int, n: int) -> np.ndarray:
    return uniforms(np.uint64(seed % 2**64), np.uint64(stream), np.uint64(0), n)


def draw(eligible: np.ndarray, n: int, seed: int) -> np.ndarray:
    """Mark n of the eligible items, each as likely as any other."""
    places = np.flatnonzero(eligible)
    # Keys go by rank among the eligible, and their number picks the stream. A second draw then owes
    # nothing to the first, which took the items with the lowest keys.
    keys = _uniforms(seed, _DRAW_STREAM + 2 * places.size, places.size)
    drawn = np.zeros(eligible.size, bool)
    drawn[places[np.argsort(keys, kind="stable")[:n]]] = True
    return drawn


def draw_at_rate(eligible: np.ndarray, rate: float, seed: int) -> np.ndarray:
    """Mark each eligible item with this probability, and as near that share of them as can be.

    Items that join after an audit was drawn must have the chance that the others had.
    """
    n = int(eligible.sum())
    return draw(eligible, int(rate * n + _uniforms(seed, _ROUNDING_STREAM + 2 * n, 1)[0]), seed)


def lasting_notices(report: Report) -> list[Notice]:
    """The warnings that an audit leaves standing: those that are not about the test it replaces."""
    replaced = Shift | NoThreshold | LowBounds | ConfusedClass
    return [notice for notice in notices_of(report) if not isinstance(notice, replaced)]

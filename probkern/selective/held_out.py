"""Scores for labelled items, and the acceptance thresholds that they support."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .threshold import find_threshold


def check_suggested(suggested: ArrayLike | None, n: int, what: str) -> np.ndarray:
    """Which items were not picked at random, and so are never held out."""
    mask = np.zeros(n, bool) if suggested is None else np.asarray(suggested)
    if mask.dtype != bool or mask.shape != (n,):
        raise ValueError(
            f"suggested must hold True or False for each of the {n:,} {what}, got {mask.dtype} "
            f"of shape {mask.shape}."
        )
    return mask


def top_two(p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's best class, its second, and the margin between them, which serves as the score."""
    rows, best = np.arange(len(p)), p.argmax(axis=1)
    rest = p.copy()
    rest[rows, best] = -np.inf
    second = rest.argmax(axis=1)
    return best, second, p[rows, best] - p[rows, second]


class HeldOut(NamedTuple):
    """Predictions for labelled items, by models that did not learn from them."""

    items: np.ndarray  # where each stands in the user's data
    truths: np.ndarray
    guesses: np.ndarray
    scores: np.ndarray
    accepted: np.ndarray

    @classmethod
    def of(
        cls, items: np.ndarray, truths: np.ndarray, guesses: np.ndarray, scores: np.ndarray
    ) -> "HeldOut":
        """With nothing accepted yet."""
        return cls(items, truths, guesses, scores, np.zeros(truths.size, bool))

    @property
    def right(self) -> np.ndarray:
        return self.truths == self.guesses

    def take(self, which: np.ndarray) -> "HeldOut":
        return HeldOut(*(values[which] for values in self))

    def under(self, thresholds: np.ndarray) -> "HeldOut":
        """With those accepted that reach the threshold of their predicted class."""
        return self._replace(accepted=self.scores >= thresholds[self.guesses])


def class_thresholds(
    held: HeldOut, n_classes: int, precision: float, delta: float, per_class: bool
) -> np.ndarray:
    """The least score to accept for each predicted class: one threshold for all, or one for each."""
    if not per_class:
        return np.full(n_classes, find_threshold(held.scores, held.right, precision, delta))
    groups = (held.take(held.guesses == c) for c in range(n_classes))
    return np.array([find_threshold(g.scores, g.right, precision, delta) for g in groups])

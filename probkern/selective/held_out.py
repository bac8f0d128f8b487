"""Predictions for labelled items, and the cuts that they support."""

from typing import NamedTuple

import numpy as np

from .threshold import find_cut


class HeldOut(NamedTuple):
    """Predictions for labelled items, by models that did not learn from them."""

    items: np.ndarray
    truths: np.ndarray
    guesses: np.ndarray
    scores: np.ndarray
    accepted: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.truths == self.guesses

    def under(self, cuts: np.ndarray) -> "HeldOut":
        """With those accepted that reach the cut of their predicted class."""
        return self._replace(accepted=self.scores >= cuts[self.guesses])


def class_cuts(
    held: HeldOut, n_classes: int, precision: float, delta: float, per_class: bool
) -> np.ndarray:
    """The least score to accept for each predicted class: one cut for all, or one for each."""
    groups = [held.guesses == c for c in range(n_classes)] if per_class else [slice(None)]
    cuts = [find_cut(held.scores[g], held.right[g], precision, delta) for g in groups]
    return np.resize(cuts, n_classes)

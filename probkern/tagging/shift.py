"""Test whether a text is plainly unlike the labelled sentences.

The measures are the share of words that no other labelled sentence has, and the shares of the
commonest words. Words come in sentences, so the errors are those of a ratio over sentences.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..selective.shift import FALSE_ALARMS, Shift, cluster_sums, clustered_z_scores
from .lexicon import Lexicon
from .sentences import Text, normal

_COMMON = 30
# Two parts of one treebank differ somewhat, so a difference must be large as well as certain.
_UNSEEN_FACTOR, _COMMON_FACTOR = 1.6, 3.5


class Difference(NamedTuple):
    word: str | None  # None for the unseen words together
    share: float
    labelled_share: float

    def __str__(self) -> str:
        name = "unseen words" if self.word is None else repr(self.word)
        return f"{name}: {self.share:.1%} of it, against {self.labelled_share:.1%}"


@dataclass(frozen=True)
class ShiftedText(Shift):
    differences: tuple[Difference, ...]

    def __str__(self) -> str:
        found = "; ".join(map(str, self.differences[:3]))
        return (
            f"The untagged text is plainly unlike the tagged sentences ({found}). Nothing is promised, "
            "and the precision may be under the target. Tag sentences picked at random from it."
        )


def profile(text: Text, unseen: np.ndarray, among: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Σx, Σx², Σxn, Σn and Σn² over sentences with n words `among`, for each measure x. Profiles add up."""
    ranks = np.array(
        [min(lexicon.index.get(normal(f), _COMMON + 1), _COMMON + 1) for f in text.forms]
    )
    own, size = text.sentence_of[among], text.lengths.size
    x = np.bincount(own * (_COMMON + 2) + ranks[text.words[among]], minlength=size * (_COMMON + 2))
    x = x.reshape(size, _COMMON + 2).astype(float)
    n, x = x.sum(axis=1), x[:, :-1]
    x[:, 0] = np.bincount(own, unseen[among], minlength=size)
    return cluster_sums(x, n)


def differences(labelled: np.ndarray, other: np.ndarray, lexicon: Lexicon) -> list[Difference]:
    """Each plain difference, the plainest first."""
    if not (labelled[3, 0] and other[3, 0]):
        return []
    share = (labelled[0] + other[0]) / (labelled[3] + other[3])
    a, b = labelled[0] / labelled[3], other[0] / other[3]
    z = clustered_z_scores(labelled, other)
    factor = np.r_[_UNSEEN_FACTOR, np.full(_COMMON, _COMMON_FACTOR)]
    plain = (z > -special.ndtri(FALSE_ALARMS / 2 / z.size)) & (
        np.maximum(a, b) > factor * np.minimum(a, b)
    )
    plain &= share * np.minimum(labelled[3], other[3]) >= 5
    plain[0] &= b[0] > a[0]
    return [
        Difference(lexicon.words[i] if i else None, b[i], a[i])
        for i in np.argsort(-z, kind="stable")
        if plain[i]
    ]

"""Test for distribution shift: whether a text is plainly unlike the labelled sentences.

The measures are the share of words that no other labelled sentence has, and the shares of the
commonest words. Words come in sentences, so the errors are those of a ratio over sentences.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ...selective.shift import Shift, cluster_sums, clustered_z_scores, significant
from ..lexicon import Lexicon
from ..sentences import Text, normal

_COMMON = 30
# Two parts of one treebank differ somewhat, so a difference must be large as well as certain.
_UNSEEN_FACTOR, _COMMON_FACTOR = 1.6, 3.5
_UNSEEN_FACTOR_TO_NOTE = 1.25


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
    """The `cluster_sums` of the words `among`, a sentence being a cluster. Profiles add up.

    Column 0 counts the unseen words, and column i the lexicon's word i.
    """
    other = _COMMON + 1
    ranks = np.array([min(lexicon.index.get(normal(form), other), other) for form in text.forms])
    sentence_of = text.sentence_of[among]
    n_sentences = text.lengths.size
    cells = sentence_of * (other + 1) + ranks[text.words[among]]
    counts = np.bincount(cells, minlength=n_sentences * (other + 1)).astype(float)
    counts = counts.reshape(n_sentences, other + 1)
    sizes = counts.sum(axis=1)
    if lexicon.dictionary is not None:  # a word that the user's lexicon lists is as good as seen
        is_listed = np.array([normal(form) in lexicon.dictionary.classes for form in text.forms])
        unseen = unseen & ~is_listed[text.words]
    counts[:, 0] = np.bincount(sentence_of, unseen[among], minlength=n_sentences)
    return cluster_sums(counts[:, :other], sizes)


def _differences(
    labelled: np.ndarray, other: np.ndarray, lexicon: Lexicon, unseen_factor: float
) -> tuple[Difference, ...]:
    labelled_counts, _, _, n_labelled, _ = labelled
    counts, _, _, n, _ = other
    if not (n_labelled[0] and n[0]):
        return ()
    labelled_shares, shares = labelled_counts / n_labelled, counts / n
    factors = np.r_[unseen_factor, np.full(_COMMON, _COMMON_FACTOR)]
    is_large = np.maximum(labelled_shares, shares) > factors * np.minimum(labelled_shares, shares)
    is_large[0] &= shares[0] > labelled_shares[0]  # fewer unseen words do no harm
    least_expected = (labelled_counts + counts) / (n_labelled + n) * np.minimum(n_labelled, n)
    z = clustered_z_scores(labelled, other)
    certain = significant(2 * special.ndtr(-z), z.size).tolist()
    return tuple(
        Difference(lexicon.words[i] if i else None, shares[i], labelled_shares[i])
        for i in sorted(certain, key=lambda i: -z[i])  # the p-values can all be 0
        if is_large[i] and least_expected[i] >= 5
    )


def find_shift(labelled: np.ndarray, other: np.ndarray, lexicon: Lexicon) -> ShiftedText | None:
    """Compare the profile of the labelled sentences with that of another text."""
    differences = _differences(labelled, other, lexicon, _UNSEEN_FACTOR)
    return ShiftedText(differences) if differences else None


def more_unseen(labelled: np.ndarray, other: np.ndarray, lexicon: Lexicon) -> Difference | None:
    """A rise in unseen words that is worth telling, even if too small to withdraw the guarantee."""
    differences = _differences(labelled, other, lexicon, _UNSEEN_FACTOR_TO_NOTE)
    return next((difference for difference in differences if difference.word is None), None)

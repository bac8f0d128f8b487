"""Test whether a text is plainly unlike the labelled sentences.

The measures are the share of words that no other labelled sentence has, and the shares of the
commonest words. Words come in sentences, so the errors are those of a ratio over sentences.
"""

import numpy as np
from scipy import special

from ..labelling.guards.shift import LEVEL
from .lexicon import Lexicon
from .sentences import Text, normal

_COMMON = 30
# Two parts of one treebank differ somewhat, so a difference must be large as well as certain.
_UNSEEN_FACTOR, _COMMON_FACTOR = 1.6, 3.5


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
    return np.array(np.broadcast_arrays(x.sum(axis=0), (x * x).sum(axis=0), n @ x, n.sum(), n @ n))


def differences(labelled: np.ndarray, other: np.ndarray, lexicon: Lexicon) -> list[str]:
    """Each plain difference in words, the plainest first."""
    if not (labelled[3, 0] and other[3, 0]):
        return []
    x, xx, xn, n, nn = labelled + other
    share = x / n
    # Under the null hypothesis both sides have the variance of the pool; a count's is its floor.
    spread = np.maximum((xx - 2 * share * xn + share**2 * nn) / n, share * (1 - share))
    a, b = labelled[0] / labelled[3], other[0] / other[3]
    z = abs(a - b) / np.sqrt(spread * (1 / labelled[3] + 1 / other[3]) + 1e-300)
    factor = np.r_[_UNSEEN_FACTOR, np.full(_COMMON, _COMMON_FACTOR)]
    plain = (z > -special.ndtri(LEVEL / 2 / z.size)) & (
        np.maximum(a, b) > factor * np.minimum(a, b)
    )
    plain &= share * np.minimum(labelled[3], other[3]) >= 5
    plain[0] &= b[0] > a[0]
    return [
        f"{repr(lexicon.words[i]) if i else 'unseen words'}: {b[i]:.1%} of it, against {a[i]:.1%}"
        for i in np.argsort(-z, kind="stable")
        if plain[i]
    ]

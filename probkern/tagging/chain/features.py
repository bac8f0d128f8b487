"""Features of forms, and the rows of weights that make up each word's score.

A word's score for a tag is a sum of table rows: one for each form in a window of five, one for a
common word with the cluster on either side, and one for the pattern of capitals. So the costly part
is done once for each distinct form.
"""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..lexicon import CLUSTERS, Lexicon
from ..sentences import Text, normal, shape

OFFSETS = (-1, 1, -2, 2)
_COMMON = 100
_SIDES = CLUSTERS[0] + 2
_CASES = 6
N_JOINT = 2 * (_COMMON + 1) * _SIDES + _CASES**3

# A feature's value sets how far the penalty lets its weight go: for the word itself, and beside it.
_OWN_VALUES = {
    "word": 1.2,
    "shape": 1.5,
    "coarse": 0.5,
    "fine": 0.5,
    **dict.fromkeys(("last 2", "last 1", "last 3", "last 4"), 0.8),
    **dict.fromkeys(("first 1", "first 2", "first 3", "first 4"), 0.7),
    "length": 0.5,
    "capitals": 0.7,
}
_BESIDE_VALUES = {"word": 0.6, "shape": 0.5, "coarse": 0.35, "fine": 0.35, "last 2": 0.3}
_OWN_VECTOR, _BESIDE_VECTOR, _AFFIX = 1.4, 0.6, 0.5
_OWN_LISTED, _BESIDE_LISTED = 1.0, 0.3
_BESIDE_TAGS = 16  # the commonest of the user's lexicon
FAR, JOINT = 0.5, 0.8

# For each kind of feature, the values that have weights, numbered.
Vocabulary = dict[str, dict[str | int, int]]


class Design(NamedTuple):
    own: sparse.csr_array  # a row for each form
    beside: sparse.csr_array
    own_vectors: np.ndarray
    beside_vectors: np.ndarray
    # For each word: its row of own, of beside at each offset, and of the joint features, stacked.
    places: np.ndarray


def _features(
    forms: list[str], words: list[str], shapes: list[str], rows: np.ndarray, lexicon: Lexicon
) -> dict[str, Sequence[str | int]]:
    """Each kind of feature, for all forms at once."""
    coarse, fine = lexicon.clusters[rows].T.tolist()
    capitals = 2 * lexicon.capitals[rows] + [form[:1].isupper() for form in forms]
    return {
        "word": words,
        "shape": shapes,
        "coarse": coarse,
        "fine": fine,
        **{f"last {k}": [word[-k:] for word in words] for k in (1, 2, 3, 4)},
        **{f"first {k}": [word[:k] for word in words] for k in (1, 2, 3, 4)},
        "length": np.minimum([*map(len, words)], 7).tolist(),
        "capitals": capitals.tolist(),
    }


def _indicators(
    codes: Mapping[str, np.ndarray], vocabulary: Vocabulary, kinds: Mapping[str, float]
) -> sparse.csr_array:
    """A row for each form, from each kind's codes and its value. A code of −1 has no weight."""
    starts = np.cumsum([0, *(len(vocabulary[kind]) for kind in kinds)])
    table = np.column_stack([codes[kind] for kind in kinds])
    known = table >= 0
    values = np.broadcast_to(np.array([*kinds.values()], np.float32), table.shape)
    cells = values[known], (table + starts[:-1])[known], np.r_[0, np.cumsum(known.sum(axis=1))]
    return sparse.csr_array(cells, shape=(len(table), starts[-1]))


def _case(form: str, pattern: str) -> int:
    """One of `_CASES` codes: no word, all capitals, a capital, lower case, a digit, or a sign."""
    if not form:
        return 0
    if form.isupper() and len(form) > 1:
        return 1
    return {"A": 2, "a": 3, "0": 4}.get(pattern[0], 5)


def _joint_features(
    text: Text, around: Sequence[np.ndarray], shapes: list[str], rows: np.ndarray, lexicon: Lexicon
) -> list[np.ndarray]:
    """For each word: itself with the cluster before it, with the one after, and the three cases."""
    before, after = around[:2]
    common = np.where(rows < min(_COMMON, len(lexicon.vectors) - 1), rows, _COMMON)[text.words]
    cluster = lexicon.clusters[rows, 0].astype(np.int64)
    cluster[0] = _SIDES - 1  # beyond the ends of a sentence
    case = np.array([*map(_case, text.forms, shapes)])
    return [
        common * _SIDES + cluster[before],
        (_COMMON + 1 + common) * _SIDES + cluster[after],
        N_JOINT - 1 - ((case[before] * _CASES + case[text.words]) * _CASES + case[after]),
    ]


def design(text: Text, lexicon: Lexicon, vocabulary: Vocabulary) -> Design:
    """An empty vocabulary is filled from this text."""
    words = [*map(normal, text.forms)]
    shapes = [*map(shape, text.forms)]
    rows = lexicon.rows(words)
    n_forms = len(words)
    codes = {}
    for kind, values in _features(text.forms, words, shapes, rows, lexicon).items():
        if kind not in vocabulary:
            vocabulary[kind] = {value: i for i, value in enumerate(dict.fromkeys(values))}
        codes[kind] = np.fromiter(map(vocabulary[kind].get, values, repeat(-1)), np.int64, n_forms)

    around = [text.beside(offset) for offset in OFFSETS]
    window = [text.words, *around]
    places = [i * n_forms + forms for i, forms in enumerate(window)]
    for joint in _joint_features(text, around, shapes, rows, lexicon):
        places.append(len(window) * n_forms + joint)
    vectors = lexicon.vectors[rows].astype(np.float32)
    affixes = np.float32(_AFFIX) * lexicon.affix_flags(words)
    listed = possible = np.zeros((n_forms, 0), np.float32)
    if lexicon.dictionary is not None:
        listed = lexicon.dictionary.features(words)
        possible = listed[:, : min(len(lexicon.dictionary.tags), _BESIDE_TAGS)]
    return Design(
        own=_indicators(codes, vocabulary, _OWN_VALUES),
        beside=_indicators(codes, vocabulary, _BESIDE_VALUES),
        own_vectors=np.c_[
            _OWN_VECTOR * vectors, affixes, np.ones(n_forms, np.float32), _OWN_LISTED * listed
        ],
        beside_vectors=np.c_[_BESIDE_LISTED * possible, _BESIDE_VECTOR * vectors],
        places=np.column_stack(places).astype(np.uint32),
    )

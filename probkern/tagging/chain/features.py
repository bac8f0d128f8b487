"""Features of forms, and the rows of weights that make up each word's score.

A word's score for a tag is a sum of table rows: one for each form in a window of five, one for a
common word with the cluster on either side, and one for the pattern of capitals. So the costly part
is done once for each distinct form.
"""

from itertools import repeat
from typing import Any, NamedTuple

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
_KINDS = {
    "word": (1.2, 0.6),
    "shape": (1.5, 0.5),
    "coarse": (0.5, 0.35),
    "fine": (0.5, 0.35),
    "last 2": (0.8, 0.3),
    **dict.fromkeys(("last 1", "last 3", "last 4"), (0.8, 0.0)),
    **dict.fromkeys(("first 1", "first 2", "first 3", "first 4"), (0.7, 0.0)),
    "length": (0.5, 0.0),
    "capitals": (0.7, 0.0),
}
_OWN_VECTOR, _BESIDE_VECTOR, _AFFIX = 1.4, 0.6, 0.5
FAR, JOINT = 0.5, 0.8

Vocabulary = dict[str, dict[Any, int]]  # for each kind of feature, the values that have weights


class Design(NamedTuple):
    own: sparse.csr_array  # a row for each form
    beside: sparse.csr_array
    own_vectors: np.ndarray
    beside_vectors: np.ndarray
    places: (
        np.ndarray
    )  # for each word: rows of own, of beside at each offset, and of joint, stacked


def _values(
    forms: list[str], words: list[str], shapes: list[str], rows: np.ndarray, lexicon: Lexicon
) -> dict[str, list]:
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


def _matrix(codes: dict[str, np.ndarray], vocabulary: Vocabulary, side: int) -> sparse.csr_array:
    """A row for each form, from each kind's codes. A code of −1 has no weight."""
    kinds = [kind for kind, values in _KINDS.items() if values[side]]
    starts = np.cumsum([0, *(len(vocabulary[kind]) for kind in kinds)])
    table = np.column_stack([codes[kind] for kind in kinds])
    known = table >= 0
    values = np.broadcast_to(np.array([_KINDS[kind][side] for kind in kinds], "f"), table.shape)
    cells = values[known], (table + starts[:-1])[known], np.r_[0, np.cumsum(known.sum(axis=1))]
    return sparse.csr_array(cells, shape=(len(table), starts[-1]))


def _case(form: str, pattern: str) -> int:
    if not form:
        return 0
    if form.isupper() and len(form) > 1:
        return 1
    return {"A": 2, "a": 3, "0": 4}.get(pattern[0], 5)


def design(text: Text, lexicon: Lexicon, vocabulary: Vocabulary) -> Design:
    """An empty vocabulary is filled from this text."""
    words, shapes = [*map(normal, text.forms)], [*map(shape, text.forms)]
    rows, codes = lexicon.rows(words), {}
    for kind, values in _values(text.forms, words, shapes, rows, lexicon).items():
        if kind not in vocabulary:
            vocabulary[kind] = {value: i for i, value in enumerate(dict.fromkeys(values))}
        codes[kind] = np.fromiter(
            map(vocabulary[kind].get, values, repeat(-1)), np.int64, len(values)
        )

    n, around = len(words), [text.beside(offset) for offset in OFFSETS]
    common = np.where(rows < min(_COMMON, len(lexicon.vectors) - 1), rows, _COMMON)[text.words]
    side = lexicon.clusters[rows, 0].astype(np.int64)
    side[0] = _SIDES - 1
    case = np.array([*map(_case, text.forms, shapes)])
    joint = [
        common * _SIDES + side[around[0]],
        (_COMMON + 1 + common) * _SIDES + side[around[1]],
        N_JOINT - 1 - ((case[around[0]] * _CASES + case[text.words]) * _CASES + case[around[1]]),
    ]
    places = [text.words, *(n * (1 + i) + forms for i, forms in enumerate(around))]
    places += [n * (1 + len(OFFSETS)) + place for place in joint]
    vectors = lexicon.vectors[rows].astype(np.float32)
    return Design(
        _matrix(codes, vocabulary, 0),
        _matrix(codes, vocabulary, 1),
        np.c_[
            _OWN_VECTOR * vectors,
            np.float32(_AFFIX) * lexicon.kinship(words),
            np.ones(n, np.float32),
        ],
        _BESIDE_VECTOR * vectors,
        np.column_stack(places).astype(np.uint32),
    )

"""What raw text says about each word: the company it keeps, its capitals, and its relatives."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.vq import vq

from .._run.state import cached_property
from .sentences import Text, normal

CLUSTERS = (32, 128)
_MOST_WORDS = 100_000
_MOST_VECTORS = 40_000
_CONTEXT_WORDS, _CONTEXT_ENDINGS, _CONTEXT_CLUSTERS = 500, 60, 64
_DIMENSIONS = 100
_AFFIXES = 24


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: list[str]  # in normal form, the commonest first, after "" for the ends of a sentence
    # The next three cover the words seen at least twice, and then have one row for all others.
    vectors: np.ndarray
    clusters: np.ndarray
    capitals: np.ndarray  # in thirds, how often it has one within a sentence; −1 if unknown
    affixes: list[str]  # such as "-ed" and "un-": those that most often turn one word into another

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    @cached_property
    def _stems(self) -> dict[str, int]:
        """For each stem, a bit for each affix with which it makes a word."""
        found: dict[str, int] = defaultdict(int)
        bits = {affix: 1 << i for i, affix in enumerate(self.affixes)}
        for word in self.words:
            for affix, stem in _splits(word):
                if affix in bits:
                    found[stem] |= bits[affix]
        return dict(found)

    def kinship(self, words: list[str]) -> np.ndarray:
        """For each affix, whether a word takes it to make another; then whether it is made so."""
        n, index = len(self.affixes), self.index
        masks = np.fromiter(map(self._stems.get, words, repeat(0)), np.int64, len(words))
        found = np.zeros((len(words), 2 * n), bool)
        found[:, :n] = masks[:, None] >> np.arange(n) & 1
        for last, k in {(affix[0] == "-", len(affix) - 1) for affix in self.affixes}:
            own, rest = (slice(-k, None), slice(-k)) if last else (slice(k), slice(k, None))
            places = {
                affix[own]: n + i
                for i, affix in enumerate(self.affixes)
                if (affix[0] == "-", len(affix) - 1) == (last, k)
            }
            made = [
                i
                for i, w in enumerate(words)
                if w[own] in places and len(w) > k + 2 and w[rest] in index
            ]
            found[made, [places[words[i][own]] for i in made]] = True
        return found

    def rows(self, words: list[str]) -> np.ndarray:
        """The row of each normal form in `vectors`."""
        last, get = len(self.vectors) - 1, self.index.get
        return np.minimum([get(word, last) for word in words], last)


def _splits(word: str) -> list[tuple[str, str]]:
    """Each way to take an affix of up to three letters off a stem of three or more."""
    sizes = range(1, min(len(word) - 2, 4))
    return [(f"-{word[-k:]}", word[:-k]) for k in sizes] + [
        (f"{word[:k]}-", word[k:]) for k in sizes
    ]


def _neighbours(ring: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    """How often each word has each group to its left, and to its right. Group −1 is not counted."""
    sides = []
    for own, other in ((ring[1:], groups[ring[:-1]]), (ring[:-1], groups[ring[1:]])):
        kept, shape = other >= 0, (groups.size, max(groups.max() + 1, 1))
        sides.append(sparse.csr_array((np.ones(kept.sum()), (own[kept], other[kept])), shape=shape))
    return sparse.hstack(sides, format="csr")


def _embed(counts: sparse.csr_array) -> np.ndarray:
    """Unit rows from the singular vectors of the scaled square roots of the counts."""
    M = counts.sqrt()
    left, right = (sparse.diags_array((M.sum(axis=axis) + 1e-9) ** -0.5) for axis in (1, 0))
    M = left @ M @ right
    n, wanted = M.shape[1], min(_DIMENSIONS + 1, max(M.shape[0], 2))
    vectors = linalg.eigh((M.T @ M).toarray(), subset_by_index=(max(n - wanted, 0), n - 1))[1]
    E = M @ vectors[:, -2::-1]  # the last is frequency
    return E / (np.linalg.norm(E, axis=1, keepdims=True) + 1e-9)


def _cluster(E: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """k-means on the words seen three times, started from the commonest of them."""
    points = E[: min(max(np.count_nonzero(counts >= 3), 1), len(E), 8_000)]
    centres, n = points[:k].copy(), len(points)
    for _ in range(15):  # scipy's own loop warns of an empty cluster, which is harmless here
        members = sparse.csr_array(
            (np.ones(n), (vq(points, centres)[0], range(n))), (len(centres), n)
        )
        sizes = members.sum(axis=1)[:, None]
        np.divide(members @ points, sizes, out=centres, where=sizes > 0)
    return vq(E, centres)[0]


def build_lexicon(text: Text) -> Lexicon:
    normals, uses = [*map(normal, text.forms)], np.bincount(text.ring(), minlength=len(text.forms))
    totals: Counter[str] = Counter()
    for word, count in zip(normals, uses.tolist(), strict=True):
        totals[word] += count
    words = sorted(totals, key=lambda word: (word != "", -totals[word], word))
    index = {word: i for i, word in enumerate(words)}
    ids, counts = np.array([index[word] for word in normals]), np.array([totals[w] for w in words])
    ring, n = ids[text.ring()], min(np.count_nonzero(counts >= 2), _MOST_VECTORS)

    # A neighbour counts as itself if it is common, and otherwise by its last two letters.
    endings = Counter(word[-2:] for word in words[_CONTEXT_WORDS:]).most_common(_CONTEXT_ENDINGS)
    places = {ending: _CONTEXT_WORDS + 1 + i for i, (ending, _) in enumerate(endings)}
    groups = [
        i if i < _CONTEXT_WORDS else places.get(w[-2:], _CONTEXT_WORDS) for i, w in enumerate(words)
    ]
    pairs = _neighbours(ring, np.array(groups))
    # Rare words gain from a second pass, in which a neighbour counts by its cluster too.
    coarse = _cluster(_embed(pairs[: 4 * _MOST_VECTORS]), counts, _CONTEXT_CLUSTERS)
    coarse = np.r_[coarse, np.full(len(words) - coarse.size, -1)]
    E = _embed(
        sparse.hstack([pairs, _neighbours(ring, coarse)], format="csr")[: 4 * _MOST_VECTORS]
    )[:n]
    clusters = np.r_[np.transpose([_cluster(E, counts, k) for k in CLUSTERS]), [CLUSTERS]]
    vectors = np.r_[E * (counts[:n] / (counts[:n] + 1.0))[:, None], np.zeros((1, E.shape[1]))]

    inner = uses - np.bincount(text.words[text.starts[:-1][text.lengths > 0]], minlength=uses.size)
    upper = np.bincount(ids, inner * [form[:1].isupper() for form in text.forms])[:n]
    cased = upper + np.bincount(ids, uses * [form[:1].islower() for form in text.forms])[:n]
    capitals = np.r_[np.where(cased > 0, np.round(3 * upper / np.maximum(cased, 1)), -1), -1]
    words = words[:_MOST_WORDS]
    affixes = Counter(affix for word in words for affix, stem in _splits(word) if stem in index)
    return Lexicon(
        words,
        vectors.astype(np.float16),
        clusters.astype(np.int16),
        capitals.astype(np.int8),
        [affix for affix, _ in affixes.most_common(_AFFIXES)],
    )

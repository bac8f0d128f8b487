"""What raw text says about each word: the company it keeps, its capitals, and its relatives."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import product, repeat

import numpy as np
from scipy import linalg, sparse

from .._core.random import uniforms
from .._run.state import cached_property
from .dictionary import TagDictionary
from .sentences import Text, normal

CLUSTERS = (32, 128)
_MOST_WORDS = 100_000
_MOST_VECTORS = 40_000
_CONTEXT_WORDS, _CONTEXT_ENDINGS, _CONTEXT_CLUSTERS = 500, 60, 64
_DIMENSIONS = 100
_SPARE_DIMENSIONS, _POWER_STEPS = 30, 4
_AFFIXES = 24


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: list[str]  # in normal form, the commonest first, after "" for the ends of a sentence
    # The next three cover the words seen at least twice, and then have one row for all others.
    vectors: np.ndarray
    clusters: np.ndarray
    capitals: np.ndarray  # in thirds, how often it has one within a sentence; −1 if unknown
    affixes: list[str]  # such as "-ed" and "un-": those that most often turn one word into another
    dictionary: TagDictionary | None = None  # the user's own list of words

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    @cached_property
    def _affix_groups(self) -> dict[tuple[bool, int], dict[str, int]]:
        """The number of each affix, by its side and length. A group shares one pass over the words."""
        groups: dict[tuple[bool, int], dict[str, int]] = defaultdict(dict)
        for i, affix in enumerate(self.affixes):
            is_suffix = affix.startswith("-")
            letters = affix[1:] if is_suffix else affix[:-1]
            groups[is_suffix, len(letters)][letters] = i
        return groups

    @cached_property
    def _stems(self) -> dict[str, int]:
        """For each stem, a bit for each affix with which it makes a word."""
        found: dict[str, int] = defaultdict(int)
        for (is_suffix, size), bits in self._affix_groups.items():
            end, stem = _parts(is_suffix, size)
            for word in [word for word in self.words if word[end] in bits and len(word) > size + 2]:
                found[word[stem]] |= 1 << bits[word[end]]
        return dict(found)

    def affix_flags(self, words: list[str]) -> np.ndarray:
        """For each affix, whether a word takes it to make another; then whether it is made so."""
        n_affixes = len(self.affixes)
        masks = np.fromiter(map(self._stems.get, words, repeat(0)), np.int64, len(words))
        flags = np.zeros((len(words), 2 * n_affixes), bool)
        flags[:, :n_affixes] = masks[:, None] >> np.arange(n_affixes) & 1
        known = self.index
        for (is_suffix, size), columns in self._affix_groups.items():
            end, stem = _parts(is_suffix, size)
            made = [
                i
                for i, word in enumerate(words)
                if word[end] in columns and len(word) > size + 2 and word[stem] in known
            ]
            flags[made, [n_affixes + columns[words[i][end]] for i in made]] = True
        return flags

    def rows(self, words: list[str]) -> np.ndarray:
        """The row of each normal form in `vectors`."""
        last = len(self.vectors) - 1
        ranks = np.fromiter(map(self.index.get, words, repeat(last)), np.int64, len(words))
        return np.minimum(ranks, last)


def _parts(is_suffix: bool, size: int) -> tuple[slice, slice]:
    """Where a word has an affix of this size, and where its stem, which needs three letters."""
    return (slice(-size, None), slice(-size)) if is_suffix else (slice(size), slice(size, None))


def _commonest_affixes(words: list[str], known: Container[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for is_suffix, size in product((True, False), (1, 2, 3)):
        end, stem = _parts(is_suffix, size)
        made = [word[end] for word in words if word[stem] in known and len(word) > size + 2]
        counts.update(f"-{letters}" if is_suffix else f"{letters}-" for letters in made)
    return [affix for affix, _ in counts.most_common(_AFFIXES)]


def _neighbours(ring: np.ndarray, groups: np.ndarray) -> sparse.csr_array:
    """How often each word has each group to its left, and to its right. Group −1 is not counted."""
    shape = groups.size, max(groups.max() + 1, 1)
    sides = []
    for own, other in ((ring[1:], groups[ring[:-1]]), (ring[:-1], groups[ring[1:]])):
        kept = other >= 0
        sides.append(sparse.csr_array((np.ones(kept.sum()), (own[kept], other[kept])), shape=shape))
    return sparse.hstack(sides, format="csr")


def _top_eigenvectors(gram: np.ndarray, n: int, exact: bool) -> np.ndarray:
    """The first n: exactly, or by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    if exact:
        return linalg.eigh(gram, subset_by_index=(max(len(gram) - n, 0), len(gram) - 1))[1][:, ::-1]
    width = min(n + _SPARE_DIMENSIONS, len(gram))
    start = uniforms(np.uint64(0), np.uint64(0), np.uint64(0), len(gram) * width) - 0.5
    basis = start.reshape(-1, width).astype(np.float32)
    for _ in range(_POWER_STEPS):
        basis = linalg.lu(gram @ (gram @ basis), permute_l=True, check_finite=False)[0]
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    return basis @ np.linalg.eigh(basis.T @ gram @ basis)[1][:, : -n - 1 : -1]


def _embed(counts: sparse.csr_array, exact: bool) -> np.ndarray:
    """Unit rows from the singular vectors of the scaled square roots of the counts."""
    M = counts.sqrt()
    left, right = (sparse.diags_array((M.sum(axis=axis) + 1e-9) ** -0.5) for axis in (1, 0))
    M = (left @ M @ right).astype(np.float64 if exact else np.float32)
    wanted = min(_DIMENSIONS + 1, max(M.shape[0], 2))
    E = M @ _top_eigenvectors((M.T @ M).toarray(), wanted, exact)[:, 1:]  # the first is frequency
    return E / (np.linalg.norm(E, axis=1, keepdims=True) + 1e-9)


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    nearness = points @ centres.T
    nearness -= (centres**2).sum(axis=1) / 2
    return nearness.argmax(axis=1)


def _cluster(E: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """k-means on the words seen three times, started from the commonest of them."""
    points = E[: min(max(np.count_nonzero(counts >= 3), 1), len(E), 8_000)]
    centres = points[:k].copy()
    n = len(points)
    for _ in range(15):
        nearest = _nearest(points, centres)
        members = sparse.csr_array(
            (np.ones(n, np.float32), (nearest, np.arange(n))), (len(centres), n)
        )
        sizes = members.sum(axis=1)[:, None]
        np.divide(members @ points, sizes, out=centres, where=sizes > 0)
    return _nearest(E, centres)


def _word_vectors(
    words: list[str], counts: np.ndarray, ring: np.ndarray, exact: bool
) -> np.ndarray:
    """A unit vector for each of the commonest words, from its neighbours."""
    # A neighbour counts as itself if it is common, and otherwise by its last two letters.
    endings = Counter(word[-2:] for word in words[_CONTEXT_WORDS:]).most_common(_CONTEXT_ENDINGS)
    by_ending = {ending: _CONTEXT_WORDS + 1 + i for i, (ending, _) in enumerate(endings)}
    groups = [
        i if i < _CONTEXT_WORDS else by_ending.get(word[-2:], _CONTEXT_WORDS)
        for i, word in enumerate(words)
    ]
    pairs = _neighbours(ring, np.array(groups))
    # Rare words gain from a second pass, in which a neighbour counts by its cluster too.
    coarse = _cluster(_embed(pairs[: 4 * _MOST_VECTORS], exact), counts, _CONTEXT_CLUSTERS)
    coarse = np.r_[coarse, np.full(len(words) - coarse.size, -1)]
    pairs = sparse.hstack([pairs, _neighbours(ring, coarse)], format="csr")
    return _embed(pairs[: 4 * _MOST_VECTORS], exact)


def _capitals(text: Text, uses: np.ndarray, word_of_form: np.ndarray) -> np.ndarray:
    """In thirds, how often each word has a capital, except at the start of a sentence; or −1."""
    first_words = text.words[text.starts[:-1][text.lengths > 0]]
    inner = uses - np.bincount(first_words, minlength=uses.size)
    upper = np.bincount(word_of_form, inner * [form[:1].isupper() for form in text.forms])
    lower = np.bincount(word_of_form, uses * [form[:1].islower() for form in text.forms])
    cased = upper + lower
    return np.where(cased > 0, np.round(3 * upper / np.maximum(cased, 1)), -1)


def build_lexicon(text: Text, *, exact: bool = False) -> Lexicon:
    """Approximate vectors do for a chain's features. `exact` is for bounds, which are stated by cluster."""
    normals = [*map(normal, text.forms)]
    uses = np.bincount(text.ring(), minlength=len(text.forms))
    totals: Counter[str] = Counter()
    for word, count in zip(normals, uses.tolist(), strict=True):
        totals[word] += count
    words = ["", *sorted(sorted(totals.keys() - {""}), key=totals.__getitem__, reverse=True)]
    index = {word: i for i, word in enumerate(words)}
    word_of_form = np.array([index[word] for word in normals])
    counts = np.array([totals[word] for word in words])

    n = min(np.count_nonzero(counts >= 2), _MOST_VECTORS)
    E = _word_vectors(words, counts, word_of_form[text.ring()], exact)[:n]
    trust = counts[:n] / (counts[:n] + 1.0)
    clusters = np.transpose([_cluster(E, counts, k) for k in CLUSTERS])
    words = words[:_MOST_WORDS]
    return Lexicon(
        words=words,
        vectors=np.r_[E * trust[:, None], np.zeros((1, E.shape[1]))].astype(np.float16),
        clusters=np.r_[clusters, [CLUSTERS]].astype(np.int16),
        capitals=np.r_[_capitals(text, uses, word_of_form)[:n], -1].astype(np.int8),
        affixes=_commonest_affixes(words, index),
    )

"""Bounds on the tags of a sentence, from tables that hold at every position."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from .._run.checks import is_missing
from .._run.types import MatrixLike
from .domain import Domain
from .errors import ContradictionError, ImpossibleEvidenceError
from .inputs.alignment import (
    SUM_TOLERANCE,
    BorrowedOrder,
    align,
    declared_states,
    find_domain,
    is_sorted,
)
from .inputs.named_table import number_labels
from .inputs.pandas_tables import Declared, axis_names, is_pandas
from .inputs.user_tables import read_named_table
from .marginals import Marginals
from .results import Interval
from .solvers.extremes import ratio_bounds

_OTHER = "(any other word)"


class SequenceMarginals:
    """Word–tag tables, joined into a chain by tag pairs or by word pairs.

    The tables describe running text, and are taken to hold at every position of it. A bound is on
    the tags of a stretch of that text, given its words, with no model assumed.

    Parameters
    ----------
    word_tag : array of shape (n_words, n_tags), or pandas crosstab
        μ(word, tag).
    tag_pairs : array of shape (n_tags, n_tags), or crosstab, optional
        μ(tag, next tag).
    word_pairs : array or sparse matrix of shape (n_words, n_words), or crosstab, optional
        μ(word, next word). Give this or `tag_pairs`. Both margins of the pair table must equal that
        of `word_tag`, as they do in `from_data`.
    words, tags : sequence, optional
        The names along each axis. By default a crosstab's labels, or 0, 1, 2, …

    Attributes
    ----------
    words, tags : tuple

    Examples
    --------
    >>> import probkern as pk
    >>> text = [["they", "fish"]] * 9 + [["a", "fish"]]
    >>> tags = [["PRON", "VERB"]] * 9 + [["DET", "NOUN"]]
    >>> s = pk.SequenceMarginals.from_data(text, tags, pairs="words")
    >>> s.bounds(["they", "fish"], {1: "VERB"})
    [0.888889, 1] (closed form)
    """

    def __init__(
        self,
        word_tag: MatrixLike,
        *,
        tag_pairs: MatrixLike | None = None,
        word_pairs: MatrixLike | None = None,
        words: Sequence[Hashable] | None = None,
        tags: Sequence[Hashable] | None = None,
    ) -> None:
        if (tag_pairs is None) == (word_pairs is None):
            raise ValueError("Give exactly one of tag_pairs and word_pairs.")
        listed = {name: s for name, s in (("word", words), ("tag", tags)) if s is not None}
        named = declared_states(listed)
        given = read_named_table(
            ("word", "tag"), word_tag, Declared(states=named, only_margins=True)
        )
        if given.high is not given.low:
            raise ValueError("word_tag must be exact. For interval tables, use Marginals.")
        self._domain = find_domain([given], named, ("word", "tag"))
        self.words, self.tags = self._domain.states
        self._word_tag = align(given, self._domain).low
        self._by_words = tag_pairs is None
        pairs = word_pairs if self._by_words else tag_pairs
        name, states = ("word", self.words) if self._by_words else ("tag", self.tags)
        has_borrowed_order = given.labels is not None and name not in named
        if has_borrowed_order and not hasattr(pairs, "axes") and not is_sorted(states):
            warnings.warn(
                str(BorrowedOrder(f"table {name}_pairs", name, states, f"{name}s")), stacklevel=2
            )
        self._pairs = self._read_pairs(pairs)

    def _read_pairs(self, pairs: MatrixLike) -> sparse.csr_array:
        v = 0 if self._by_words else 1
        name, states = self._domain.names[v], self._domain.states[v]
        if not sparse.issparse(pairs):
            over = (name, f"next {name}")
            if is_pandas(pairs) and set(axis_names(pairs)) != set(over):
                pairs = pairs.rename_axis(index=[None] * pairs.index.nlevels)
                pairs = pairs.rename_axis(columns=None) if pairs.ndim == 2 else pairs
            declared = Declared(states=dict.fromkeys(over, states), only_margins=True)
            given = read_named_table(over, pairs, declared)
            if given.high is not given.low:
                raise ValueError(f"{name}_pairs must be exact. For interval tables, use Marginals.")
            pairs = align(given, Domain(dict.fromkeys(over, states))).low
        pairs = sparse.csr_array(pairs, dtype=float)
        if pairs.shape != (len(states),) * 2:
            raise ValueError(
                f"{name}_pairs must have shape {(len(states),) * 2}, got {pairs.shape}."
            )
        if not (pairs.data >= 0).all() or abs(pairs.sum() - 1) > SUM_TOLERANCE:
            raise ValueError(f"{name}_pairs must have no negative or NaN cell, and must sum to 1.")
        own = self._word_tag.sum(axis=1 - v)
        for side, margin in (("first", pairs.sum(axis=1)), ("second", pairs.sum(axis=0))):
            gaps = abs(margin - own)
            if (gaps > SUM_TOLERANCE * own + 1e-9).any():
                worst = gaps.argmax()
                raise ContradictionError(
                    f"word_tag and {name}_pairs contradict each other on {name} {states[worst]!r}: "
                    f"it has probability {own[worst]:.6g}, but {margin[worst]:.6g} as the {side} of "
                    f"a pair, a gap of {gaps[worst]:.3g}. Count both on the same text, with a mark "
                    "between sentences, as SequenceMarginals.from_data does."
                )
        return pairs

    @classmethod
    def from_data(
        cls,
        sentences: Iterable[Sequence[Hashable]],
        tags: Iterable[Sequence[Hashable]],
        *,
        pairs: str = "words",
    ) -> Self:
        """Count the tables on tagged sentences.

        The sentences are joined in a ring, with the word and tag ``""`` between them. The counts are
        taken at face value: the bounds describe this text, not the population that it came from.

        Parameters
        ----------
        sentences, tags : lists of lists
        pairs : {"words", "tags"}, default="words"

        Returns
        -------
        SequenceMarginals
        """
        if pairs not in ("words", "tags"):
            raise ValueError(f"pairs must be 'words' or 'tags', got {pairs!r}.")
        sentences, tags = list(sentences), list(tags)
        if not sentences or len(sentences) != len(tags):
            raise ValueError(f"There are {len(sentences)} sentences and {len(tags)} lists of tags.")
        for i, (sentence, its_tags) in enumerate(zip(sentences, tags, strict=True)):
            if len(_as_words(sentence)) != len(its_tags):
                raise ValueError(
                    f"Sentence {i} has {len(sentence)} words but {len(its_tags)} tags."
                )
        words, word_codes = _ring(sentences)
        names, tag_codes = _ring(tags)
        if any(map(is_missing, names)):
            first = next(i for i, some in enumerate(tags) if any(map(is_missing, some)))
            raise ValueError(
                f"Sentence {first} has a word with no tag. Drop such sentences, or give those words "
                "a tag such as 'unknown'."
            )
        share = np.full(word_codes.size, 1 / word_codes.size)
        chain = word_codes if pairs == "words" else tag_codes
        word_tag = sparse.coo_array((share, (word_codes, tag_codes)))
        neighbours = sparse.coo_array((share, (chain, np.roll(chain, -1))))
        if pairs == "words":
            return cls(word_tag, word_pairs=neighbours, words=words, tags=names)
        return cls(word_tag, tag_pairs=neighbours, words=words, tags=names)

    def marginals(self, words: Sequence[Hashable]) -> Marginals:
        """Lay the tables out along a sentence.

        Parameters
        ----------
        words : sequence

        Returns
        -------
        Marginals
            Over "w0", "t0", "w1", "t1", … Each word has two states, itself and "(any other word)",
            which changes no bound given these words. Use it for a witness or a plot.
        """
        codes = self._codes(words)
        share = self._word_tag.sum(axis=0)
        tables: dict[tuple, np.ndarray] = {}
        states: dict[str, Sequence] = {}
        for i, code in enumerate(codes):
            row = self._word_tag[code]
            tables[f"w{i}", f"t{i}"] = np.array([row, np.maximum(share - row, 0)])
            states |= {f"w{i}": (self.words[code], _OTHER), f"t{i}": self.tags}
        for i, (first, second) in enumerate(pairwise(codes)):
            if self._by_words:
                pair = self._pairs[first, second]
                a, b = self._word_tag[[first, second]].sum(axis=1)
                cells = [[pair, a - pair], [b - pair, 1 - a - b + pair]]
                tables[f"w{i}", f"w{i + 1}"] = np.maximum(cells, 0)
            else:
                tables[f"t{i}", f"t{i + 1}"] = self._pairs.toarray()
        return Marginals(tables, states=states)

    def bounds(self, words: Sequence[Hashable], tags: Sequence | Mapping) -> Interval:
        """Bound the probability of one tag, a span or a whole sequence, given the words.

        Parameters
        ----------
        words : sequence
        tags : dict or sequence
            A dict from positions to tags, or a tag for each word with None where any will do.
            A list in place of a tag stands for any one of its tags.

        Returns
        -------
        Interval
        """
        marginals = self.marginals(words)
        if not isinstance(tags, Mapping):
            if isinstance(tags, str | set | frozenset) or len(tags) != len(words):
                raise ValueError(
                    f"tags must have one entry for each of the {len(words)} words, got {tags!r}. "
                    "For some of them, use a dict such as {0: 'DET'}."
                )
            tags = {i: tag for i, tag in enumerate(tags) if tag is not None}
        if outside := [i for i in tags if i not in range(len(words))]:
            raise ValueError(f"Position {outside[0]!r} is not from 0 to {len(words) - 1}.")
        return marginals.bounds({f"t{i}": tag for i, tag in tags.items()}, given=_given(words))

    def tag_bounds(self, words: Sequence[Hashable]) -> Interval:
        """Bound the probability of every tag at every position, given the words.

        Parameters
        ----------
        words : sequence

        Returns
        -------
        Interval
            Two arrays of shape (len(words), len(tags)).
        """
        if not self._by_words:
            marginals = self.marginals(words)
            given = _given(words)
            results = [
                [marginals.bounds({f"t{i}": t}, given) for t in self.tags]
                for i in range(len(words))
            ]
            lower, upper = np.array(results).transpose(2, 0, 1)
            return Interval(lower, upper, results[0][0].method)
        codes = self._codes(words)
        cells = self._word_tag[codes]
        singles = cells.sum(axis=1)
        pairs = np.array([self._pairs[pair] for pair in pairwise(codes)])
        least = max(singles[0] - (singles[:-1] - pairs).sum(), 0)
        most = np.r_[singles, pairs].min()
        if most == 0:
            raise ImpossibleEvidenceError(
                f"The words {list(words)!r} are impossible: a word or a pair has probability 0."
            )
        misses = singles[:, None] - cells
        ends = ratio_bounds(
            np.maximum(least - misses, 0),
            np.minimum(cells, most),
            np.maximum(least - cells, 0),
            np.minimum(misses, most),
        )
        return Interval(*ends, "closed_form")

    def _codes(self, words: Sequence[Hashable]) -> list[int]:
        if not len(_as_words(words)):
            raise ValueError("words is empty.")
        return [self._domain.code(0, word, f" at position {i}") for i, word in enumerate(words)]


def _as_words(words: Sequence[Hashable]) -> Sequence[Hashable]:
    if isinstance(words, str):
        raise TypeError(f"A sentence must be a list of words, got the string {words!r}.")
    if isinstance(words, set | frozenset | Mapping) or not hasattr(words, "__len__"):
        raise TypeError(f"A sentence must be a list of words, got a {type(words).__name__}.")
    return words


def _given(words: Sequence[Hashable]) -> dict[str, list]:
    return {f"w{i}": [word] for i, word in enumerate(words)}


def _ring(sentences: list[Sequence[Hashable]]) -> tuple[list, np.ndarray]:
    """The distinct items, and each item's place among them, with "" after every sentence."""
    return number_labels(item for sentence in sentences for item in (*sentence, ""))

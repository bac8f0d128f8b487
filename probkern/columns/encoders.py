"""One small encoder for each type of column, and the table that assigns them.

An encoder is fitted on a column. It `encode`s cells as one value a row, which is cheap to keep, and
makes features or histogram bins from any rows of those.
"""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from .._run.blocks import spans
from .cells import Cells, Rows, as_numbers, as_text
from .column_types import MAX_CATEGORIES, ColumnType, commonest_categories
from .identifiers import is_serial
from .notices import ColumnNotice
from .spelling import fold
from .texts.embedding import Embedder, Embedding
from .texts.ngrams import LatentAxes, NGrams
from .texts.words import bags_of, common_words, distinct_texts, sample_of_texts

_MOST_KNOTS = 64
_MOST_GUESSES = 250  # a bin is one byte
_QUOTES = " \"'`\u2018\u2019\u201c\u201d"
_FULL_STOPS = ".!\u3002\u0964"  # with those of Chinese and Hindi
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_JOINER_OF_WORDS = re.compile(r"(?<=\w)_(?=\w)|(?<=[^\W\d])-(?=[^\W\d])")
_WHOLE_WITH_ZEROS = re.compile(r"^(-?\d+)[.,]0+$")
_OLD_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{2,}")


class Texts(NamedTuple):
    """A column's distinct texts."""

    strings: list[str]
    embedded: np.ndarray | None
    ngrams: sparse.csr_array | None = None  # see `TextEncoder.with_ngrams`


class EncodedColumn(NamedTuple):
    # A number, a category's index (one past the last for any other), or a text's row in `bags`.
    values: np.ndarray
    bags: sparse.csr_array | None = None  # the common words of each distinct text
    texts: Texts | None = None

    def take(self, rows: Rows) -> "EncodedColumn":
        return EncodedColumn(self.values[rows], self.bags, self.texts)


@dataclass(frozen=True, eq=False)
class NumberEncoder:
    """A number as one feature near a standard normal, and an indicator if some are missing."""

    name: Hashable
    knots: np.ndarray  # quantiles
    shares: np.ndarray  # of the rows up to each knot
    has_gaps: bool = False
    is_serial: bool = False  # it may only number the rows, and so hide that two are duplicates
    decimal: str = "."  # of numbers that are written as text

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "NumberEncoder":
        cells = as_numbers(name, cells, [])
        numbers = np.sort(cells.data[cells.present])
        knots = numbers[np.r_[True, numbers[1:] > numbers[:-1]]]
        if knots.size > _MOST_KNOTS:
            places = np.linspace(0, numbers.size - 1, _MOST_KNOTS + 1).astype(int)
            knots = np.unique(numbers[places])
        return cls(
            name,
            knots,
            shares=np.searchsorted(numbers, knots, side="right") / numbers.size,
            has_gaps=numbers.size < cells.data.size,
            is_serial=is_serial(numbers),
            decimal=cells.decimal or ".",
        )

    @property
    def width(self) -> int:
        return 1 + self.has_gaps

    @property
    def n_bins(self) -> int:
        return self.knots.size + 1

    def conform(self, cells: Cells, notices: list[ColumnNotice]) -> Cells:
        """New cells, typed as the fitted ones were."""
        return as_numbers(self.name, cells, notices, self.decimal)

    def encode(self, cells: Cells) -> EncodedColumn:
        return EncodedColumn(self.conform(cells, []).data + 0.0)  # −0 becomes 0

    def bins(self, column: EncodedColumn) -> np.ndarray:
        """Each row's quantile. A missing number has the last bin."""
        quantiles = np.searchsorted(self.knots[:-1], column.values)
        return np.where(np.isnan(column.values), self.n_bins - 1, quantiles)

    def write_features(self, column: EncodedColumn, out: np.ndarray) -> None:
        missing = np.isnan(column.values)
        if self.knots.size > 1:
            out[:, 0] = np.where(missing, 0, self._standardised(column.values))
        if self.has_gaps:
            out[:, 1] = missing

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        """The mean of a clipped z-score, which keeps distances, and a normal score, which evens out skew."""
        unit = abs(self.knots).max()  # keeps the squares in range
        knots = self.knots / unit
        mass = np.diff(self.shares, prepend=0)
        # The outermost quantiles may be wild, so the moments leave them out where there are many.
        inner = knots if knots.size < 32 else np.clip(knots, knots[1], knots[-2])
        mean = mass @ inner
        deviation = np.sqrt(mass @ (inner - mean) ** 2)
        scores = special.ndtri(np.clip(self.shares - mass / 2, 1e-3, 1 - 1e-3))
        scores = (scores - mass @ scores) / np.sqrt(mass @ (scores - mass @ scores) ** 2)
        with np.errstate(over="ignore"):
            scaled = values / unit
            z_scores = np.clip((scaled - mean) / deviation, -4, 4)
            return (z_scores + np.interp(scaled, knots, scores)) / 2


@dataclass(frozen=True, eq=False)
class CategoryEncoder:
    """An indicator for each of the commonest categories, and one if some rows have none."""

    name: Hashable
    categories: list[str]
    has_gaps: bool = False

    @classmethod
    def fit(cls, name: Hashable, cells: Cells, most: int = MAX_CATEGORIES) -> "CategoryEncoder":
        codes, texts = cells.coded()
        kept = commonest_categories(np.bincount(codes[codes >= 0]), most)
        return cls(name, sorted(texts[i] for i in kept), has_gaps=bool((codes < 0).any()))

    @property
    def width(self) -> int:
        return max(len(self.categories), 1) + self.has_gaps

    @property
    def n_bins(self) -> int:
        return len(self.categories) + 2

    def conform(self, cells: Cells, notices: list[ColumnNotice]) -> Cells:
        return as_text(self.name, cells, notices, known=self.categories)

    def encode(self, cells: Cells) -> EncodedColumn:
        codes, texts = cells.coded()
        index = {category: i for i, category in enumerate(self.categories)}
        places = [index.get(text, len(index)) for text in texts]
        return EncodedColumn(np.array([*places, np.nan])[codes])

    def bins(self, column: EncodedColumn) -> np.ndarray:
        """Each category has a bin. Then come one for the rare ones, and one for none."""
        return np.where(np.isnan(column.values), self.n_bins - 1, column.values)

    def write_features(self, column: EncodedColumn, out: np.ndarray) -> None:
        known = np.flatnonzero(column.values < len(self.categories))
        out[known, column.values[known].astype(np.int64)] = 1
        if self.has_gaps:
            out[:, -1] = np.isnan(column.values)


@dataclass(frozen=True, eq=False)
class GuessEncoder(CategoryEncoder):
    """Another model's answers, as categories. `guess_key` gives each of them one spelling."""

    @classmethod
    def fit(cls, name: Hashable, cells: Cells, most: int = _MOST_GUESSES) -> "CategoryEncoder":
        return super().fit(name, keyed_guesses(cells), most)

    def conform(self, cells: Cells, notices: list[ColumnNotice]) -> Cells:
        return cells

    def encode(self, cells: Cells) -> EncodedColumn:
        return super().encode(keyed_guesses(cells))


def guess_key(text: str) -> str:
    """Equal for top_up, "Top-up." and **top up**, and for 1, 1.0 and True."""
    key = _BOLD.sub(r"\1", fold(text)).lstrip(_QUOTES).rstrip(_QUOTES + _FULL_STOPS)
    key = _WHOLE_WITH_ZEROS.sub(r"\1", _JOINER_OF_WORDS.sub(" ", key))
    return {"false": "0", "true": "1"}.get(key, key) or fold(text)


def keyed_guesses(cells: Cells) -> Cells:
    codes, texts = cells.coded()
    keys = list(map(guess_key, texts))
    index = {key: i for i, key in enumerate(sorted(set(keys) - {""}))}
    return Cells(np.array([*(index.get(key, -1) for key in keys), -1])[codes], list(index))


class _FreeText:
    name: Hashable

    @property
    def n_bins(self) -> int:
        return 1

    def conform(self, cells: Cells, notices: list[ColumnNotice]) -> Cells:
        return as_text(self.name, cells, notices)

    def bins(self, column: EncodedColumn) -> np.ndarray:
        return np.zeros(column.values.size, np.uint8)


@dataclass(frozen=True, eq=False)
class TextEncoder(_FreeText):
    """Free text as TF-IDF of n-grams. Its dense features are their latent axes, or an embedding."""

    name: Hashable
    ngrams: NGrams
    dense: LatentAxes | Embedding
    common_words: list[str]  # which the test for shift counts

    @classmethod
    def fit(cls, name: Hashable, cells: Cells, embedder: Embedder | None = None) -> "TextEncoder":
        embedding = embedder and Embedding.fit(embedder, sorted(sample_of_texts(cells, 2_000)))
        ngrams, vectors = NGrams.fit(cells)
        words = common_words(sample_of_texts(cells))[0]
        return cls(name, ngrams, embedding or LatentAxes.fit(vectors), words)

    @property
    def width(self) -> int:
        return self.dense.width

    def encode(self, cells: Cells) -> EncodedColumn:
        places, strings = distinct_texts(cells)
        embedded = self.dense.features(strings) if isinstance(self.dense, Embedding) else None
        return EncodedColumn(places, bags_of(strings, self.common_words), Texts(strings, embedded))

    def with_ngrams(self, column: EncodedColumn) -> EncodedColumn:
        """These rows with their TF-IDF, which is too large to keep for a whole file."""
        assert column.bags is not None
        assert column.texts is not None
        if column.texts.ngrams is not None:
            return column
        used, places = np.unique(column.values.astype(np.int64), return_inverse=True)
        strings, embedded = [column.texts.strings[i] for i in used], column.texts.embedded
        embedded = None if embedded is None else embedded[used]
        texts = Texts(strings, embedded, self.ngrams.vectors(strings))
        return EncodedColumn(places, column.bags[used], texts)

    def tfidf(self, column: EncodedColumn) -> sparse.csr_array:
        places, _, texts = self.with_ngrams(column)
        assert texts is not None
        assert texts.ngrams is not None
        return texts.ngrams[places.astype(np.int64)]

    def write_features(self, column: EncodedColumn, out: np.ndarray) -> None:
        if isinstance(self.dense, LatentAxes):
            for span in spans(len(out), 4_096):
                out[span] = self.dense.project(self.tfidf(column.take(span)))
        else:
            assert column.texts is not None
            assert column.texts.embedded is not None
            out[:] = column.texts.embedded[column.values.astype(np.int64)]


@dataclass(frozen=True, eq=False)
class WordsEncoder(_FreeText):
    """Free text as models of format 1 read it: an indicator for each of some words."""

    name: Hashable
    words: list[str]

    @property
    def width(self) -> int:
        return len(self.words)

    def encode(self, cells: Cells) -> EncodedColumn:
        places, strings = distinct_texts(cells)
        bags = bags_of(strings, self.words, lambda text: set(_OLD_WORD.findall(text.casefold())))
        return EncodedColumn(places, bags)

    def write_features(self, column: EncodedColumn, out: np.ndarray) -> None:
        assert column.bags is not None
        out[:] = column.bags[column.values.astype(np.int64)].toarray()


Encoder = NumberEncoder | CategoryEncoder | TextEncoder | WordsEncoder

# Free text has `TextEncoder`, which may take an embedder too. A column of any other type is set aside.
FIT_ENCODER: dict[ColumnType, Callable[[Hashable, Cells], Encoder]] = {
    ColumnType.NUMBER: NumberEncoder.fit,
    ColumnType.CATEGORY: CategoryEncoder.fit,
}

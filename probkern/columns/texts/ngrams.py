"""TF-IDF of word and character n-grams, and its leading directions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ..._run.state import cached_property
from ..cells import Cells
from .words import normalised, sample_of_texts, tokens_of

_MOST_TEXTS_FITTED = 5_000
_MOST_AXES = 160


class _View(NamedTuple):
    analyzer: str
    lengths: tuple[int, int]
    most_terms: int
    most_characters: int  # of a text, that are read
    weight: float

    def vectorizer(self, terms: list[str] | None = None) -> TfidfVectorizer:
        return TfidfVectorizer(
            analyzer=self.analyzer,
            ngram_range=self.lengths,
            preprocessor=self.prepare,
            tokenizer=tokens_of if self.analyzer == "word" else None,
            token_pattern=None,
            min_df=2,
            max_features=self.most_terms,
            vocabulary=terms,
            sublinear_tf=True,
            dtype=np.float32,
        )

    def prepare(self, text: str) -> str:
        return normalised(text[: self.most_characters])


# Stored models depend on these.
_VIEWS = (_View("word", (1, 2), 15_000, 10_000, 0.7), _View("char_wb", (2, 5), 25_000, 1_000, 1.0))


@dataclass(frozen=True, eq=False)
class NGrams:
    """The n-grams that two texts of a sample have: for words, and then for characters."""

    terms: list[list[str]]
    idf: list[np.ndarray]

    @classmethod
    def fit(cls, cells: Cells) -> tuple["NGrams", sparse.csr_array]:
        """Also gives the vectors of the texts that were read."""
        texts = sorted(sample_of_texts(cells, _MOST_TEXTS_FITTED))
        terms: list[list[str]] = []
        idf, parts = [], []
        for view in _VIEWS:
            vectorizer = view.vectorizer()
            try:
                parts.append(view.weight * vectorizer.fit_transform(texts))
            except ValueError:  # no two texts share a term
                terms.append([])
                idf.append(np.empty(0))
            else:
                terms.append(vectorizer.get_feature_names_out().tolist())
                idf.append(vectorizer.idf_)
        return cls(terms, idf), _joined(parts, len(texts))

    @property
    def size(self) -> int:
        return sum(map(len, self.terms))

    @cached_property
    def _vectorizers(self) -> dict[_View, TfidfVectorizer]:
        found = {}
        for view, terms, idf in zip(_VIEWS, self.terms, self.idf, strict=True):
            if terms:
                found[view] = view.vectorizer(terms)
                found[view].idf_ = idf
        return found

    def vectors(self, texts: Sequence[str]) -> sparse.csr_array:
        """Of length 1, or 0 for a text with no known n-gram."""
        parts = [view.weight * each.transform(texts) for view, each in self._vectorizers.items()]
        return _joined(parts, len(texts))


def _joined(parts: list[sparse.csr_matrix], n_texts: int) -> sparse.csr_array:
    if not parts:
        return sparse.csr_array((n_texts, 1), dtype=np.float32)
    return sparse.csr_array(normalize(sparse.hstack(parts, "csr", np.float32)))


@dataclass(frozen=True, eq=False)
class LatentAxes:
    """Latent semantic analysis (Deerwester et al., 1990): a few dense features from many n-grams."""

    axes: np.ndarray  # of shape (terms, features), in half precision to keep model files small

    @classmethod
    def fit(cls, vectors: sparse.csr_array) -> "LatentAxes":
        _, lengths, axes = randomized_svd(vectors, _MOST_AXES, n_iter=2, random_state=0)
        n_kept = max(np.count_nonzero(lengths > 1e-3 * lengths[0]), 1)
        return cls(np.ascontiguousarray(axes[:n_kept].T, np.float16))

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    @cached_property
    def _float32_axes(self) -> np.ndarray:
        return self.axes.astype(np.float32)

    def project(self, vectors: sparse.csr_array) -> np.ndarray:
        """Of length 1, or 0."""
        return normalize(vectors @ self._float32_axes)

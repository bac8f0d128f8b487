"""Columns of categories, and of free text."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..._run.blocks import spans
from ..cells import Cells
from ..encoders import CategoryEncoder
from ..notices import ColumnNotice
from ..texts.ngrams import LatentAxes, NGrams
from ..texts.words import distinct_texts

MAX_CATEGORIES = 255


@dataclass(frozen=True, eq=False)
class CategoryTerm:
    """An indicator for each of the commonest categories, one for any other, and one for none."""

    encoder: CategoryEncoder

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "CategoryTerm":
        return cls(CategoryEncoder.fit(name, cells, MAX_CATEGORIES))

    @property
    def name(self) -> Hashable:
        return self.encoder.name

    @property
    def group_sizes(self) -> list[int]:
        return [self.encoder.n_bins]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        column = self.encoder.encode(self.encoder.conform(cells, notices))
        return np.eye(self.encoder.n_bins)[self.encoder.bins(column).astype(int)]


@dataclass(frozen=True, eq=False)
class TextTerm:
    """The latent axes of a text's TF-IDF, as a vector of length 1."""

    name: Hashable
    ngrams: NGrams
    latent: LatentAxes

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "TextTerm":
        ngrams, vectors = NGrams.fit(cells)
        return cls(name, ngrams, LatentAxes.fit(vectors))

    @property
    def group_sizes(self) -> list[int]:
        return [self.latent.width]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        places, texts = distinct_texts(cells)
        blocks = (self.ngrams.vectors(texts[span]) for span in spans(len(texts), 4_096))
        return np.concatenate(list(map(self.latent.project, blocks)))[places]

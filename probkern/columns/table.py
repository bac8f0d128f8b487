"""A whole frame through its encoders: as values, and from those as features or bins."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .cells import Cells, Rows
from .encoders import EncodedColumn, Encoder, TextEncoder, Texts


class EncodedRows(NamedTuple):
    """An `EncodedColumn` for each encoder, in one matrix."""

    values: np.ndarray
    bags: dict[int, sparse.csr_array]
    texts: dict[int, Texts]

    def column(self, j: int) -> EncodedColumn:
        return EncodedColumn(self.values[:, j], self.bags.get(j), self.texts.get(j))

    def take(self, rows: Rows) -> "EncodedRows":
        return EncodedRows(self.values[rows], self.bags, self.texts)


def encode(columns: Iterable[Cells], encoders: Sequence[Encoder], n_rows: int) -> EncodedRows:
    """The cells are typed, and may come one column at a time to save memory."""
    values = np.empty((n_rows, len(encoders)), order="F")
    bags, texts = {}, {}
    for j, (cells, encoder) in enumerate(zip(columns, encoders, strict=True)):
        encoded = encoder.encode(cells)
        values[:, j] = encoded.values
        if encoded.bags is not None:
            bags[j] = encoded.bags
        if encoded.texts is not None:
            texts[j] = encoded.texts
    return EncodedRows(values, bags, texts)


def with_ngrams(rows: EncodedRows, encoders: Sequence[Encoder]) -> EncodedRows:
    """A block of rows with their texts' TF-IDF, so that all who need it share one computation."""
    if not rows.texts:
        return rows
    values, bags, texts = rows.values.copy(), dict(rows.bags), dict(rows.texts)
    for j, encoder in enumerate(encoders):
        if isinstance(encoder, TextEncoder):
            values[:, j], bags[j], own = encoder.with_ngrams(rows.column(j))
            assert own is not None
            texts[j] = own
    return EncodedRows(values, bags, texts)


def n_features(encoders: Sequence[Encoder]) -> int:
    return sum(encoder.width for encoder in encoders)


def features(rows: EncodedRows, encoders: Sequence[Encoder]) -> np.ndarray:
    """The matrix that a learner takes."""
    out = np.zeros((len(rows.values), n_features(encoders)), np.float32)
    start = 0
    for j, encoder in enumerate(encoders):
        encoder.write_features(rows.column(j), out[:, start : start + encoder.width])
        start += encoder.width
    return out


def bins(rows: EncodedRows, encoders: Sequence[Encoder]) -> np.ndarray:
    """Each cell's bin, for histograms and tables of counts."""
    out = np.empty(rows.values.shape, np.uint8, order="F")
    for j, encoder in enumerate(encoders):
        out[:, j] = encoder.bins(rows.column(j))
    return out

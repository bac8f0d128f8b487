"""Rows as a matrix of values, and from that as features, bins and fingerprints."""

import zlib
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from .column import Column, words_of
from .frames import Cells, Frame, n_rows


class Encoded(NamedTuple):
    """Rows over the columns in use."""

    # A number, a category's index (one past the last for any other), or a text's row in `bags`.
    values: np.ndarray
    bags: dict[int, sparse.csr_array]

    def take(self, rows: Any) -> "Encoded":
        return Encoded(self.values[rows], self.bags)


def encode(cells_of: Callable[[Hashable], Cells], columns: list[Column], n: int) -> Encoded:
    values, bags = np.empty((n, len(columns)), order="F"), {}
    for j, column in enumerate(columns):
        if column.kind == "number":
            values[:, j] = cells_of(column.name).as_numbers(column.name).data + 0.0  # −0 becomes 0
            continue
        codes, texts = cells_of(column.name).as_text()
        assert texts is not None
        index = {value: i for i, value in enumerate(column.values)}
        if column.kind == "category":
            values[:, j] = np.array([*(index.get(t, len(index)) for t in texts), np.nan])[codes]
            continue
        known = [sorted(index[w] for w in words_of(text) if w in index) for text in (*texts, "")]
        starts = np.cumsum([0, *map(len, known)])
        words = np.fromiter((word for bag in known for word in bag), np.int32, starts[-1])
        ones = np.ones(words.size, np.float32)
        bags[j] = sparse.csr_array((ones, words, starts), shape=(len(known), len(index)))
        values[:, j] = codes % len(known)
    return Encoded(values, bags)


def n_bins(column: Column) -> int:
    return column.knots.size + 1 if column.kind == "number" else len(column.values) + 2


def bins(rows: Encoded, columns: list[Column]) -> np.ndarray:
    """Each cell's quantile or category. A missing one has the last bin, and free text the first."""
    out = np.empty(rows.values.shape, np.uint8, order="F")
    for j, column in enumerate(columns):
        values = rows.values[:, j]
        if column.kind == "words":
            out[:, j] = 0
            continue
        found = np.searchsorted(column.knots[:-1], values) if column.kind == "number" else values
        out[:, j] = np.where(np.isnan(values), n_bins(column) - 1, found)
    return out


def fingerprints(rows: Encoded, columns: list[int]) -> np.ndarray:
    """64 bits that are equal for rows which these columns do not tell apart."""
    keys = np.zeros(len(rows.values), np.uint64)
    for j in columns:
        values = rows.values[:, j]
        if j in rows.bags:
            bag = rows.bags[j]
            pieces = np.split(bag.indices.astype("<i4"), bag.indptr[1:-1])
            values = np.array([zlib.crc32(p.tobytes()) for p in pieces], float)[values.astype(int)]
        keys = _mixed(keys, values)
    return keys


def raw_fingerprints(frame: Frame) -> np.ndarray:
    """64 bits that are equal for rows which agree in every column."""
    keys = np.zeros(n_rows(frame), np.uint64)
    for data, texts in frame.values():
        if texts is not None:
            sums = [zlib.crc32(text.encode(errors="replace")) for text in texts]
            data = np.array([*sums, np.nan])[data]
        keys = _mixed(keys, data)
    return keys


def _mixed(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    keys = (keys ^ np.where(np.isnan(values), np.inf, values).view(np.uint64)) + np.uint64(1)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(factor)
    return keys


def widths(columns: list[Column]) -> list[int]:
    """How many features each column gives."""
    return [max(len(column.values), 1) + column.gaps for column in columns]


def features(rows: Encoded, columns: list[Column]) -> np.ndarray:
    """Numbers near a standard normal, an indicator for each category and word, and one for a gap."""
    starts = np.cumsum([0, *widths(columns)])
    out = np.zeros((len(rows.values), starts[-1]), np.float32)
    for j, (column, start) in enumerate(zip(columns, starts, strict=False)):
        values = rows.values[:, j]
        missing = np.isnan(values)
        if column.kind == "number":
            out[:, start] = np.where(missing, 0, _standardised(values, column))
        elif column.kind == "category":
            known = np.flatnonzero(values < len(column.values))
            out[known, start + values[known].astype(np.int64)] = 1
        else:
            out[:, start : starts[j + 1]] = rows.bags[j][values.astype(np.int64)].toarray()
        if column.gaps:
            out[:, starts[j + 1] - 1] = missing
    return out


def _standardised(values: np.ndarray, column: Column) -> np.ndarray:
    """The mean of a clipped z-score, which keeps distances, and a normal score, which evens out skew."""
    if column.knots.size == 1:
        return np.zeros(values.size)
    unit = abs(column.knots).max()  # keeps the squares in range
    knots, mass = column.knots / unit, np.diff(column.shares, prepend=0)
    # The outermost quantiles may be wild, so the moments leave them out where there are many.
    inner = knots if knots.size < 32 else np.clip(knots, knots[1], knots[-2])
    mean = mass @ inner
    deviation = np.sqrt(mass @ (inner - mean) ** 2)
    scores = special.ndtri(np.clip(column.shares - mass / 2, 1e-3, 1 - 1e-3))
    scores = (scores - mass @ scores) / np.sqrt(mass @ (scores - mass @ scores) ** 2)
    with np.errstate(over="ignore"):
        scaled = values / unit
        return (np.clip((scaled - mean) / deviation, -4, 4) + np.interp(scaled, knots, scores)) / 2

"""64 bits for each row, which are equal for duplicates. Stored models hold them, so they never change."""

import hashlib
import zlib
from collections.abc import Iterable

import numpy as np

from .cells import Cells
from .spelling import fold
from .table import EncodedRows


def fingerprints(rows: EncodedRows, columns: Iterable[int]) -> np.ndarray:
    """Equal for rows which these columns, as they are encoded, do not tell apart."""
    keys = np.zeros(len(rows.values), np.uint64)
    for values, bags, texts in map(rows.column, columns):
        if texts is not None:
            values = np.array(list(map(_digest, texts.strings)), float)[values.astype(int)]
        elif bags is not None:
            each = np.split(bags.indices.astype("<i4"), bags.indptr[1:-1])
            sums = np.array([zlib.crc32(words.tobytes()) for words in each], float)
            values = sums[values.astype(int)]
        keys = _mixed(keys, values)
    return keys


def cell_fingerprints(columns: Iterable[Cells]) -> np.ndarray:
    """Equal for rows which agree in every one of the columns."""
    keys = np.zeros(1, np.uint64)
    for cells in columns:
        values = cells.data
        if cells.texts is not None:
            sums = [zlib.crc32(text.encode(errors="replace")) for text in cells.texts]
            values = np.array([*sums, np.nan])[values]
        keys = _mixed(keys, values)
    return keys


def _digest(text: str) -> int:
    """48 bits, which a float holds."""
    data = fold(text).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=6).digest())


def _mixed(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    keys = (keys ^ np.where(np.isnan(values), np.inf, values).view(np.uint64)) + np.uint64(1)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(factor)
    return keys

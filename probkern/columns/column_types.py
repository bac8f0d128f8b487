"""The type of a column, which decides its encoder, or that it has none."""

import re
from collections.abc import Hashable
from enum import Enum, auto

import numpy as np

from .cells import Cells, as_numbers, holds_ordered_codes
from .identifiers import FEWEST_ROWS, numbers_identify
from .texts.words import common_words, sample_of_texts

MAX_CATEGORIES = 100
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d\d(\d\d)?"
    r"|[^\W\d]{3,9}\.? \d\d?,? \d{4})([T ,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?"
)


class ColumnType(Enum):
    NUMBER = auto()
    CATEGORY = auto()
    FREE_TEXT = auto()
    DATE = auto()
    EMPTY = auto()
    CONSTANT = auto()
    IDENTIFIER = auto()
    UNIQUE_TEXT = auto()  # an identifier too, or text with no words in common


def commonest_categories(counts: np.ndarray, most: int = MAX_CATEGORIES) -> np.ndarray:
    """Those that are told apart, given the rows of each. Among many, one row is too few."""
    seen = np.flatnonzero(counts)
    kept = seen[np.argsort(-counts[seen], kind="stable")[:most]]
    return kept[counts[kept] > 1] if seen.size > FEWEST_ROWS else kept


def column_type(name: Hashable, cells: Cells, *, is_only_column: bool = False) -> ColumnType:
    """Judge a column from cells that `typed` gave."""
    present = cells.present
    if not present.any():
        return ColumnType.EMPTY
    data = cells.data[present]
    if present.all() and (data == data[0]).all():
        return ColumnType.CONSTANT
    if cells.texts is None:
        may_identify = present.all() and not is_only_column
        if may_identify and isinstance(name, str) and numbers_identify(name, data):
            return ColumnType.IDENTIFIER
        return ColumnType.NUMBER
    sample = sample_of_texts(cells)
    if sum(bool(_DATE.fullmatch(text)) for text in sample) >= 0.9 * len(sample):
        return ColumnType.DATE
    counts = np.bincount(data)
    # Where codes are too many to be categories, their order is all that can be learnt from.
    are_too_many = counts[commonest_categories(counts)].sum() < 0.9 * data.size
    if are_too_many and holds_ordered_codes(cells.texts):
        return column_type(name, as_numbers(name, cells, []), is_only_column=is_only_column)
    n_distinct = np.count_nonzero(counts)
    if data.size >= FEWEST_ROWS and (n_distinct > MAX_CATEGORIES or 2 * n_distinct > data.size):
        words, words_per_text = common_words(sample)
        if len(words) > 1 and words_per_text >= 1.5:
            return ColumnType.FREE_TEXT
        if n_distinct >= 0.9 * data.size:
            return ColumnType.UNIQUE_TEXT
    return ColumnType.CATEGORY

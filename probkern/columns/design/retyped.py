"""A column that has come with another type than it had in training."""

from dataclasses import replace

from ..cells import Cells
from ..notices import ColumnNotice, NumbersForCategories
from ..numbers import parse_amount
from .numbers import NumberTerm
from .term import Term
from .texts import CategoryTerm

_DIGIT_OF_FLAG = {"False": "0", "True": "1"}
_FLAG_OF_DIGIT = {digit: flag for flag, digit in _DIGIT_OF_FLAG.items()}


def as_in_training(term: Term, cells: Cells, notices: list[ColumnNotice]) -> Cells:
    """False and True stand for 0 and 1, either way. Other numbers cannot stand for text."""
    if isinstance(term, NumberTerm) and cells.texts is not None:
        return replace(cells, texts=[_DIGIT_OF_FLAG.get(text, text) for text in cells.texts])
    if isinstance(term, CategoryTerm) and cells.texts is None and cells.present.any():
        categories = term.encoder.categories
        if set(categories) <= _DIGIT_OF_FLAG.keys():
            codes, texts = cells.coded()
            return Cells(codes, [_FLAG_OF_DIGIT.get(text, text) for text in texts])
        if all(parse_amount(category, ".") is None for category in categories):
            notices.append(NumbersForCategories(term.name))
    return cells

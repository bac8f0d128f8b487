"""One column's cells, and the one decision on whether they are numbers or text.

Text is judged by `typed`, whether it comes from a file, a frame or a list.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._run.listed import Listed
from .notices import ColumnNotice, MergedSpellings, NotANumber, SeveralUnits
from .numbers import decimal_evidence, parse_amount, parse_plain_numbers
from .spelling import UNICODE, Spelling
from .values import factorise, spell

Rows = np.ndarray | slice
_MOST_TEXTS_JUDGED = 2_000
_MOST_DOTTED_CODES = 100
# Leading zeros, or more digits than a float holds.
_LIKE_A_CODE = re.compile(r"\s*(0\d[\d.]*|\d{16,})\s*")
_FRACTION = re.compile(r"\d[.,]\d")


@dataclass(frozen=True, eq=False)
class Cells:
    """If `texts` is None, `data` holds numbers and NaN. Otherwise it holds indices into them, and −1."""

    data: np.ndarray
    texts: list[str] | None = None
    decimal: str | None = None  # the mark in numbers that are written as text, if it is known
    spelling: Spelling | None = UNICODE  # None once each value has one spelling
    stays_text: bool = False  # a categorical, or a column that was already found to be text

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.data) if self.texts is None else self.data >= 0

    def take(self, rows: Rows) -> "Cells":
        return replace(self, data=self.data[rows])

    def coded(self) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the distinct values, spelt as text."""
        if self.texts is not None:
            return self.data, self.texts
        values, codes = factorise(self.data, "")
        return codes, [spell(value) for value in values]


def joined(parts: Sequence[Cells]) -> Cells:
    """One column from its parts. It is text if any part has text."""
    with_text = [part for part in parts if part.texts]
    if not with_text:
        numbers = [np.full(p.data.size, np.nan) if p.texts == [] else p.data for p in parts]
        return Cells(np.concatenate(numbers), decimal=parts[0].decimal)
    index: dict[str, int] = {}
    renumbered = []
    for codes, texts in map(Cells.coded, parts):
        places = [index.setdefault(text, len(index)) for text in texts]
        renumbered.append(np.array([*places, -1], np.int32)[codes])
    return replace(with_text[0], data=np.concatenate(renumbered), texts=list(index))


def typed(name: Hashable, cells: Cells, notices: list[ColumnNotice]) -> Cells:
    """The column as numbers, or as text with one spelling for each value."""
    if cells.texts is None:
        return cells
    if not cells.stays_text:
        decimal = _decimal_mark(cells, ".")
        if holds_numbers(cells.texts, decimal):
            return as_numbers(name, cells, notices, decimal)
        if units := _rival_units(cells.texts, decimal):
            notices.append(SeveralUnits(name, Listed.of(units, 4)))
    return as_text(name, cells, notices)


def holds_numbers(texts: Sequence[str], decimal: str) -> bool:
    """Whether a column with these distinct texts is one of numbers.

    It is if all are bare numbers, or if more than ten are numbers in one unit and they are four in
    five. Codes are not numbers.
    """
    return _mostly_numbers(texts, decimal) and not _are_codes(texts)


def holds_ordered_codes(texts: Sequence[str]) -> bool:
    """Whether they are codes that would stay apart as numbers, as padded counts do."""
    return _are_codes(texts) and _mostly_numbers(texts, ".") and _differ_as_numbers(texts)


def _differ_as_numbers(texts: Sequence[str]) -> bool:
    amounts = [parse_amount(text, ".") for text in {text.strip() for text in texts}]
    numbers = [amount for amount in amounts if amount is not None]
    return len(set(numbers)) == len(numbers)


def _mostly_numbers(texts: Sequence[str], decimal: str) -> bool:
    bare, units, total = _count_amounts(texts, decimal)
    numbers = bare + max(units.values(), default=0)
    return 0 < bare == total or (numbers > 10 and numbers >= 0.8 * total)


def _are_codes(texts: Sequence[str]) -> bool:
    """Whether numbers would lose what is written, as with 0450. Among measurements, 05 is only five."""
    if not any(map(_LIKE_A_CODE.fullmatch, texts)):
        return False
    if not any(map(_FRACTION.search, texts)):
        return True
    return len(texts) <= _MOST_DOTTED_CODES and not _differ_as_numbers(texts)


def plain_numbers(cells: np.ndarray, decimal: str) -> Cells | None:
    """What `typed` would give for an array of text, if it is plainly numbers. That is far quicker."""
    numbers = parse_plain_numbers(cells, decimal)
    if numbers is None:
        return None
    texts = np.strings.lstrip(cells)
    padded = np.strings.startswith(texts, "00") | (
        np.strings.startswith(texts, "0") & (numbers >= 1)
    )
    if padded.any() or (numbers >= 1e15).any():  # they may be codes
        return None
    return Cells(numbers, decimal=decimal)


def _spread_sample(texts: Sequence[str]) -> list[str]:
    step = max(math.ceil(len(texts) / _MOST_TEXTS_JUDGED), 1)
    return [text for text in texts[::step] if text.strip()]


def _count_amounts(texts: Sequence[str], decimal: str) -> tuple[int, Counter[str], int]:
    """In a sample of the texts: the bare numbers, those with each unit, and all."""
    amounts = [parse_amount(text, decimal) for text in _spread_sample(texts)]
    units = Counter(amount.unit for amount in amounts if amount is not None)
    bare = units.pop("", 0)
    return bare, units, len(amounts)


def _rival_units(texts: Sequence[str], decimal: str) -> list[str]:
    """The units, if only their being several keeps the column from being one of numbers."""
    bare, units, total = _count_amounts(texts, decimal)
    return list(units) if len(units) > 1 and bare + units.total() >= max(0.8 * total, 20) else []


def _decimal_mark(cells: Cells, usual: str) -> str:
    return cells.decimal or decimal_evidence(_spread_sample(cells.texts or [])) or usual


def as_numbers(
    name: Hashable, cells: Cells, notices: list[ColumnNotice], usual_decimal: str = "."
) -> Cells:
    """Numbers in the commonest unit, or with none. Any other text counts as missing."""
    if cells.texts is None:
        return cells
    decimal = _decimal_mark(cells, usual_decimal)
    numbers = parse_plain_numbers(np.array(cells.texts, np.dtypes.StringDType()), decimal)
    if numbers is None:
        amounts = [parse_amount(text, decimal) for text in cells.texts]
        units = Counter(amount.unit for amount in amounts if amount and amount.unit)
        usual = ["", *(unit for unit, _ in units.most_common(1))]
        numbers = np.array([a.value if a and a.unit in usual else np.nan for a in amounts])
    column = np.r_[numbers, np.nan][cells.data]
    unread = np.flatnonzero(cells.present & np.isnan(column))
    if unread.size:
        first = int(unread[0])
        notices.append(NotANumber(name, cells.texts[cells.data[first]].strip(), first, unread.size))
    return Cells(column, decimal=decimal)


def as_text(
    name: Hashable, cells: Cells, notices: list[ColumnNotice], known: Iterable[str] = ()
) -> Cells:
    """Text in which spellings that differ only in case or spaces are one: a known one, or the commonest."""
    rules = cells.spelling
    if rules is None:
        return cells
    codes, texts = cells.coded()
    counts = np.bincount(codes[codes >= 0], minlength=len(texts)).tolist()
    chosen = rules.commonest(dict(zip(texts, counts, strict=True)), known)
    merged = {
        text: value for text, value in chosen.items() if value and value not in (text, text.strip())
    }
    if merged:
        notices.append(MergedSpellings.of(name, merged))
    index = {value: i for i, value in enumerate(dict.fromkeys(filter(None, chosen.values())))}
    places = np.array([*(index.get(chosen[text], -1) for text in texts), -1], np.int32)
    return Cells(places[codes], list(index), spelling=None, stays_text=True)

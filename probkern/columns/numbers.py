"""Numbers as people type them: decimal commas, groups of thousands, per cent signs."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np


def _pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), "," if decimal == "." else r"\."
    whole = (
        rf"\d+|[1-9]\d{{0,2}}(?P<group>{group}|[ '’\u00a0\u202f\u2009])\d{{3}}(?:(?P=group)\d{{3}})*"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"  # lakhs and crores
    )
    return re.compile(
        rf"(?P<sign>[-+−]?)(?=\d|{point}\d)(?P<whole>{whole})?(?:{point}(?P<part>\d*))?"
        r"(?P<power>[eE][-+]?\d{1,3})?[ \u00a0\u202f]?(?P<percent>%?)",
        re.ASCII,
    )


_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # from full-width forms
_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_AMOUNT = re.compile(
    r"\s*(?P<bracket>\(?)(?P<sign>[-+−]?)\s*(?P<currency>[$€£¥₹]?)\s*(?P<digits>.*?\d)\s*"
    r"(?P<unit>[$€£¥₹]|(?<=\s)[^\W\d]{1,5}|)\)?\s*"
)


def parse_number(cell: str, decimal: str) -> Decimal | None:
    """The number in a cell, with the digits that were written; None if it holds none.

    A per cent sign is allowed and does not divide the value.
    """
    match = _PATTERNS[decimal].fullmatch(cell.translate(_NARROW).strip())
    if match is None:
        return None
    sign, whole = match["sign"].replace("−", "-"), re.sub(r"\D", "", match["whole"] or "0")
    return Decimal(f"{sign}{whole}.{match['part'] or ''}{match['power'] or ''}")


def is_number(cell: str, decimal: str = ".,") -> bool:
    """Whether the cell is a number with any one of these decimal marks."""
    return any(_PATTERNS[mark].fullmatch(cell.translate(_NARROW).strip()) for mark in decimal)


def decimal_evidence(cells: Iterable[str]) -> str | None:
    """The decimal mark that more cells insist on; None if none does, as with 1,234 or 12."""
    lead = sum(is_number(cell, ".") - is_number(cell, ",") for cell in cells)
    if lead == 0:
        return None
    return "." if lead > 0 else ","


class Amount(NamedTuple):
    value: float
    unit: str  # or currency; empty for a bare number


def parse_amount(cell: str, decimal: str) -> Amount | None:
    """A number with its unit or currency, if it has one. Accountants' brackets make it negative."""
    number, unit = parse_number(cell, decimal), ""
    if number is None and len(cell) < 40 and (match := _AMOUNT.fullmatch(cell)):
        number = parse_number(match["sign"] + match["digits"], decimal)
        unit = match["currency"] + match["unit"]
        if number is not None and match["bracket"]:
            number = number.copy_negate()
    if number is None or abs(number) >= 1e300:
        return None
    return Amount(float(number), unit)


def parse_plain_numbers(cells: np.ndarray, decimal: str) -> np.ndarray | None:
    """An array of text as numbers, with NaN for an empty cell; None unless all are plain numbers.

    This is the usual case, and takes no call for each cell.
    """
    # numpy reads 1_000 as Python does, and a point always as the decimal mark.
    misread = ("_", ".") if decimal == "," else ("_",)
    if any((np.strings.find(cells, mark) >= 0).any() for mark in misread):
        return None
    filled = cells != ""
    texts = cells[filled] if decimal == "." else np.strings.replace(cells[filled], ",", ".")
    numbers = np.full(cells.size, np.nan)
    try:
        with np.errstate(over="ignore"):
            numbers[filled] = texts.astype(float)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers[filled]).all() else None

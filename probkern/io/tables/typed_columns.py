"""A sheet's text as the columns that a labeller takes."""

import re
from collections import Counter

import numpy as np

from ..._run.checks import listing
from ...columns.column import Column
from ...columns.frames import Cells
from ...columns.numbers import parse_number
from ...columns.spelling import UNICODE, fold
from ...columns.values import factorise
from .raw_table import RawTable

_AMOUNT = re.compile(
    r"\s*(\(?)([-+−]?)\s*([$€£¥₹]?)\s*(.*?\d)\s*([$€£¥₹]|(?<=\s)[^\W\d]{1,5}|)\)?\s*"
)
_SAMPLE = 2_000


def _amount(cell: str, decimal: str) -> tuple[float, str] | None:
    """A number and its unit or currency, if it has one. Accountants' brackets make it negative."""
    if (number := parse_number(cell, decimal)) is not None:
        return (float(number), "") if abs(number) < 1e300 else None
    match = _AMOUNT.fullmatch(cell) if len(cell) < 40 else None
    if match is None or (number := parse_number(match[2] + match[4], decimal)) is None:
        return None
    return (
        (-float(number) if match[1] else float(number), match[3] + match[5])
        if abs(number) < 1e300
        else None
    )


def _plain_numbers(cells: np.ndarray, decimal: str) -> np.ndarray | None:
    """The usual case, without a call for each cell."""
    if any(
        (np.strings.find(cells, mark) >= 0).any() for mark in ("_", ".")[: 1 + (decimal == ",")]
    ):
        return None
    filled, numbers = cells != "", np.full(cells.size, np.nan)
    try:
        text = cells[filled] if decimal == "." else np.strings.replace(cells[filled], ",", ".")
        with np.errstate(over="ignore"):
            numbers[filled] = text.astype(float)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers[filled]).all() else None


def _mostly_numbers(texts: list[str], decimal: str, name: str, notes: list[str]) -> bool:
    amounts = [
        _amount(text, decimal) for text in texts[:: -(-len(texts) // _SAMPLE)] if text.strip()
    ]
    units = Counter(amount[1] for amount in amounts if amount is not None)
    bare, most = units.pop("", 0), max(units.values(), default=0)
    if 0 < bare == len(amounts) or (bare + most > 10 and bare + most >= 0.8 * len(amounts)):
        return True
    if len(units) > 1 and bare + units.total() >= max(0.8 * len(amounts), 20):
        notes.append(
            f"Column {name!r} has numbers in several units ({listing(units, 4)}), so it is read as "
            "text. Give them in one."
        )
    return False


def read_column(
    table: RawTable, position: int, rows: np.ndarray, notes: list[str], like: Column | None
) -> Cells:
    """Numbers or text; as in `like`, the column of a stored model, if there is one."""
    name = table.columns[position]
    cells = table.cells[:, position][rows]
    numeric = None if like is None else like.kind == "number"
    if numeric is not False and (numbers := _plain_numbers(cells, table.decimal)) is not None:
        return Cells(numbers)
    texts, codes = factorise(cells.tolist(), name)
    if numeric or (numeric is None and _mostly_numbers(texts, table.decimal, name, notes)):
        amounts = [_amount(text, table.decimal) for text in texts]
        units = Counter(amount[1] for amount in amounts if amount and amount[1])
        usual = ("", *(unit for unit, _ in units.most_common(1)))
        numbers = np.array([a[0] if a and a[1] in usual else np.nan for a in amounts])
        odd = np.flatnonzero((np.isnan(numbers) & [bool(text.strip()) for text in texts])[codes])
        if odd.size:
            notes.append(
                f"{table.name}, line {table.lines[rows[odd[0]]]}: {texts[codes[odd[0]]].strip()!r} in "
                f"column {name!r} is no number like the others, so it counts as missing ({odd.size:,} "
                "in all)."
            )
        return Cells(numbers[codes])
    spelling = UNICODE.commonest(dict(zip(texts, np.bincount(codes).tolist(), strict=True)))
    if like is not None:
        known = {fold(value): value for value in like.values}
        spelling = {text: known.get(fold(text), value) for text, value in spelling.items()}
    if merged := [text for text, value in spelling.items() if value and text.strip() != value]:
        notes.append(merge_note(name, {text: spelling[text] for text in merged}))
    values = {value: i for i, value in enumerate(dict.fromkeys(filter(None, spelling.values())))}
    return Cells(
        np.array([values.get(spelling[text], -1) for text in texts], np.int32)[codes], [*values]
    )


def merge_note(name: str, merged: dict[str, str]) -> str:
    return (
        f"In column {name!r}, spellings of one value were merged: "
        f"{listing(merged, 5)} into {listing(dict.fromkeys(merged.values()), 5)}."
    )

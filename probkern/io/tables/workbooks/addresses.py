"""The names of a worksheet's columns and areas, such as AB and A1:C9."""

import re
from functools import lru_cache
from typing import NamedTuple

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
_CORNER = r"\$?([A-Z]{1,3})?\$?(\d{1,7})?"
_AREA = re.compile(rf"{_CORNER}(?::{_CORNER})?", re.ASCII)


@lru_cache(MAX_COLUMNS)
def column_of(letters: str) -> int:
    """0 for A, 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


@lru_cache(MAX_COLUMNS)
def letters_of(column: int) -> str:
    before, last = divmod(column, 26)
    return (letters_of(before - 1) if before else "") + chr(ord("A") + last)


class Area(NamedTuple):
    """A rectangle with its edges. Columns count from 0, and rows from 1."""

    left: int
    top: int
    right: int
    bottom: int

    def __str__(self) -> str:
        return f"{letters_of(self.left)}{self.top}:{letters_of(self.right)}{self.bottom}"

    def meets_rows(self, first: int, last: int) -> bool:
        return self.top <= last and first <= self.bottom


def read_area(reference: str) -> Area | None:
    """The area of B2, $A$1:$C$9, A:C or 1:9; None for anything else."""
    found = _AREA.fullmatch(reference.strip().upper())
    if not found or not any(found.groups()):
        return None
    left, top, right, bottom = found.groups()
    if ":" not in reference:
        right, bottom = left, top
    return Area(
        left=column_of(left or "A"),
        top=int(top or 1),
        right=column_of(right) if right else MAX_COLUMNS - 1,
        bottom=int(bottom or MAX_ROWS),
    )

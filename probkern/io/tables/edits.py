"""Changes to a table, and how a cell is kept from being taken for a formula."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...columns.numbers import is_number

Value = str | int | float | None
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]")


class Edits(NamedTuple):
    """New content for some columns. A column that the table lacks is appended."""

    columns: list[str]
    # A row's number gives its cell in each column. None leaves a cell as it is, and "" empties it.
    cells: Callable[[int], Sequence[Value]]


def looks_like_formula(text: str) -> bool:
    """Spreadsheets leave alone a signed number, and signs with nothing after them."""
    return bool(_FORMULA_START.match(text) and text.strip("+- ") and not is_number(text))


def defused(text: str) -> str:
    """With the apostrophe that marks text, if a spreadsheet would otherwise evaluate it."""
    return f"'{text}" if looks_like_formula(text) else text


def undefused(text: str) -> str:
    return text[1:] if text.startswith("'") and looks_like_formula(text[1:]) else text

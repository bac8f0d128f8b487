"""Numbers as people type them: decimal commas, groups of thousands, per cent signs."""

import re
from collections.abc import Iterable
from decimal import Decimal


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
    return "." if lead > 0 else "," if lead < 0 else None

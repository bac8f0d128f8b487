"""How numbers and items are written in guarantees, warnings and reports."""

import math
from enum import StrEnum


class Unit(StrEnum):
    """What is labelled and counted."""

    ROWS = "rows"
    WORDS = "words"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def floored(value: float) -> float:
    """To four decimals, rounded down so that a lower bound stays one."""
    return math.floor(float(value) * 1e4 + 1e-7) / 1e4

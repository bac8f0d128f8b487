"""The text of one published cell: a number, a count with its percentage, or limits such as <5."""

import re
from decimal import Decimal
from typing import NamedTuple

from ...columns.numbers import is_number, parse_number
from ...columns.spelling import tidy

_NIL = ("", "-", "–", "—")
_ERROR = re.compile(r"#(?:[^\d\s]\S*[!?]|n/?[adv]|#+)|err:\d+|=.+", re.IGNORECASE)
_MARK = re.compile(
    r"n[./]?[ap]\.?|nan|null|[.:*…†‡]+|[\[(][a-z][\])]|x|supp(?:\.|ressed)?|withheld", re.IGNORECASE
)
_BELOW = re.compile(r"(?:(?P<or_equal>≤|⩽|<=)|[<＜]|(?:less|fewer) than)(.+)", re.IGNORECASE)
_RANGE = re.compile(r"(\d[^-–]*?)(?:-|–| to )(.+)")
_BRACKETED = re.compile(r"([^(\[（]+)[(\[（]([^()\[\]]+)[)\]）][*†‡]*")
_FRACTION = re.compile(r"([^/]+)/([^/(\[]+)(?:[(\[][^/]*[)\]])?")
_SAMPLE_SIZE = re.compile(r"^n ?= ?", re.IGNORECASE)
_LONGEST = 60  # characters in a cell that is more than one number


class Entry(NamedTuple):
    """One cell: its states, of which some may be blank, and its text, or its low and high text."""

    states: tuple[str, ...]
    texts: tuple[str, ...]
    line: int


class Limits(NamedTuple):
    """The text of the ends between which a suppressed cell lies."""

    low: str
    high: str
    excludes_high: bool


class Pair(NamedTuple):
    """The two parts of a cell such as "122 (37.5)"."""

    outside: str
    inside: str


def is_nil(cell: str) -> bool:
    return tidy(cell) in _NIL


def is_mark(cell: str) -> bool:
    """Whether it is a sign, such as * or [c], that a number is withheld."""
    return _MARK.fullmatch(tidy(cell)) is not None


def limits_in(cell: str) -> Limits | None:
    """The limits of "<5", "≤5" or "1-4"."""
    text = tidy(cell)
    if len(text) > _LONGEST:
        return None
    if (below := _BELOW.fullmatch(text)) and is_number(below[2]):
        return Limits("0", below[2], excludes_high=not below["or_equal"])
    if (between := _RANGE.fullmatch(text)) and is_number(between[1]) and is_number(between[2]):
        return Limits(between[1], between[2], excludes_high=False)
    return None


def pair_in(cell: str) -> Pair | None:
    text = tidy(cell)
    match = _BRACKETED.fullmatch(text) if len(text) <= _LONGEST else None
    if match is None:
        return None
    pair = Pair(match[1].strip(), _SAMPLE_SIZE.sub("", match[2].strip()))
    if all(is_number(part) or is_nil(part) or is_mark(part) or limits_in(part) for part in pair):
        return pair
    return None


def fraction_in(cell: str) -> tuple[str, str] | None:
    """The events and the number at risk in "45/120" or "45/120 (37.5)"."""
    match = _FRACTION.fullmatch(tidy(cell)) if len(cell) <= _LONGEST else None
    if match and (is_number(match[1]) or limits_in(match[1])) and is_number(match[2]):
        return match[1], match[2]
    return None


def numbers_in(cell: str) -> tuple[str, ...]:
    """The parts of a cell that may show its decimal mark."""
    if is_number(cell):
        return (cell,)
    if pair := pair_in(cell):
        return (*numbers_in(pair.outside), *numbers_in(pair.inside))
    limits = limits_in(cell)
    return (limits.low, limits.high) if limits else ()


def is_meant_for_numbers(cells: list[str]) -> bool:
    """Whether most cells that say anything are numbers.

    A column of counts with a slip in it must not pass for a variable: it is refused, with the line.
    "<5" and "1-4" may be suppressed counts, but several different limits are bands, as of age.
    """
    numbers = others = 0
    limited = []
    for cell in cells:
        if is_number(cell) or pair_in(cell):
            numbers += 1
        elif limits := limits_in(cell):
            limited.append(limits)
        elif not (is_nil(cell) or is_mark(cell) or _ERROR.fullmatch(tidy(cell))):
            others += 1
    if len(set(limited)) > 1:
        others += sum(limits.low != "0" for limits in limited)
    return numbers > others or not others


class CellReader(NamedTuple):
    """Reads the cells of one file."""

    file: str
    decimal: str
    suppressed: str | None  # the limits that a mark stands for

    def limits(self, text: str) -> Limits | None:
        if self.suppressed is not None and is_mark(text):
            return limits_in(self.suppressed)
        return limits_in(text)

    def ends(self, text: str, line: int, is_count: bool) -> tuple[Decimal, Decimal]:
        """The least and the greatest value of a cell. A count below 5 is at most 4."""
        limits = None if is_number(text) else self.limits(text)
        if limits is None:
            number = self.number(text, line)
            return number, number
        low, high = self.number(limits.low, line), self.number(limits.high, line)
        if is_count and limits.excludes_high and high == high.to_integral_value():
            high -= 1
        if low > high:
            raise ValueError(f"{self.file}, line {line}: {text.strip()!r} allows no number.")
        return low, high

    def number(self, text: str, line: int) -> Decimal:
        number = Decimal(0) if is_nil(text) else parse_number(text, self.decimal)
        if number is not None and 0 <= number < 1e100:
            return number
        if number is not None:
            fault = "is negative" if number < 0 else "is too large"
        elif text.strip().startswith("="):
            fault = (
                "is a formula with no value. Open the file in a spreadsheet program, and save it"
            )
        elif is_mark(text):
            fault = "is not a number. If it hides one, give its limits, as in `suppressed='<5'`"
        else:
            fault = "is not a number"
        raise ValueError(f"{self.file}, line {line}: {text.strip()!r} {fault}.")


def last_place(numbers: list[Decimal]) -> float:
    """The finest digit that is written, or 1."""
    return 10.0 ** min([0, *(int(number.as_tuple().exponent) for number in numbers)])

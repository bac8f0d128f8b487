"""What reading a column changed or passed over. Two notices of one kind on one column are equal."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from .._run.listed import Listed


@dataclass(frozen=True)
class NotANumber:
    """Text in a column of numbers, which counts as missing."""

    column: Hashable
    text: str = field(compare=False)  # the first such cell
    row: int = field(compare=False)
    count: int = field(compare=False)
    expected: ClassVar[str] = "number"

    def __str__(self) -> str:
        return (
            f"{self.text!r} in column {self.column!r} is no {self.expected} like the others, so it "
            f"counts as missing ({self.count:,} in all)."
        )


@dataclass(frozen=True)
class NotADate(NotANumber):
    """Text in a column of dates, which counts as missing."""

    expected: ClassVar[str] = "date"


@dataclass(frozen=True)
class NumbersForCategories:
    """Numbers, such as a categorical's codes, where the categories that were fitted are all text."""

    column: Hashable

    def __str__(self) -> str:
        return (
            f"Column {self.column!r} held text in fit, but now holds numbers, so each counts as an "
            "unseen category. Give the categories themselves, and not their codes."
        )


@dataclass(frozen=True)
class SeveralUnits:
    column: Hashable
    units: Listed = field(compare=False)

    def __str__(self) -> str:
        return (
            f"Column {self.column!r} has numbers in several units ({self.units}), so it is read as "
            "text. Give them in one."
        )


@dataclass(frozen=True)
class MergedSpellings:
    column: Hashable
    spellings: Listed = field(compare=False)
    values: Listed = field(compare=False)

    @classmethod
    def of(cls, column: Hashable, merged: Mapping[str, str]) -> "MergedSpellings":
        return cls(column, Listed.of(merged), Listed.of(dict.fromkeys(merged.values())))

    def __str__(self) -> str:
        return (
            f"In column {self.column!r}, spellings of one value were merged: {self.spellings} into "
            f"{self.values}."
        )


ColumnNotice = NotANumber | NumbersForCategories | SeveralUnits | MergedSpellings

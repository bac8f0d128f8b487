"""What the user is told about totals."""

from collections.abc import Hashable
from enum import Enum
from typing import NamedTuple

from ..._run.checks import listing
from .named_table import Blank


class Finding(Enum):
    """What a note says, as the pattern of its sentence."""

    CONSTANT = "set aside the variable that is {label} throughout."
    TOTAL = "set {label} aside as a total."
    UNNAMED_TOTAL = (
        "set {label} aside as the total of {parts}. If it is a state, name it in {keep}."
    )
    OFF = (
        "set {label} aside as a total, though it is up to {gap:g} off its cells. If they were "
        "rounded, say so with `rounded=True`."
    )
    OFF_THOUGH_ROUNDED = "set {label} aside as a total, though it is up to {gap:g} off its cells."
    COINCIDENCE = (
        "{label} sums the other cells and was dropped as a total. If it is a state, name it in "
        "{keep}."
    )
    EQUAL = (
        "{label} equals the sum of {parts}, but was read as a state. If it is a total, call it "
        "Total or take it out; if not, name it in {keep}."
    )
    NEAR = (
        "{label} is close to the sum of {parts}, but was read as a state. If it is a total, take "
        "it out; if not, name it in {keep}."
    )
    UNMATCHED = (
        "{label} sounds like a total, but sums no other states, and was read as a state. If it is "
        "a total, take it out; if not, name it in {keep}."
    )


class TotalNote(NamedTuple):
    finding: Finding
    table: str
    label: Hashable
    parts: tuple[Hashable, ...]
    gap: float
    keep_argument: str

    def __str__(self) -> str:
        sentence = self.finding.value.format(
            label="a blank state" if self.label is Blank.STATE else repr(self.label),
            parts=listing(self.parts, 6),
            gap=self.gap,
            keep=f"`{self.keep_argument}`",
        )
        return f"{self.table}: {sentence}"

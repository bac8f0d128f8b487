"""What the user is told about rows and cells that were not read just as they stand."""

from dataclasses import dataclass
from enum import Enum


class Finding(Enum):
    """Each value is the wording of its note."""

    ROWS_ABOVE_HEADER = (
        "took this for the header, and passed over the rows above it ({count:,} in all)."
    )
    NUMBERS_AS_HEADER = "took this for the header, though it starts with a number."
    JOINED_LINES = (
        "quotation marks make one row of several lines that could each be a row ({count:,} in "
        "all). If a mark is part of the text, double it and put the whole cell in marks."
    )
    EXTRA_SEPARATOR = (
        "passed over a separator at the end of the row ({count:,} in all). If a cell holds the "
        "separator, it needs quotation marks."
    )
    REPEATED_HEADER = "passed over a repeat of the header."
    REMARK = "passed over the note {text!r}."
    NO_VALUE = (
        "{text!r} is an error or a formula that was never worked out, so it has no value "
        "({count:,} in all)."
    )
    HIDDEN_ERRORS = (
        "a blank may be an error cell in this type of workbook. Save it as xlsx to tell."
    )
    ROWS_WITHOUT_VALUE = (
        "passed over a row that has an error or a formula with no value as its label, or as all "
        "that it holds ({count:,} in all). Empty such a label to have it filled."
    )
    TOTALS = "passed over a row of totals."
    UNITS = "passed over a row of units."
    SUBTOTALS = "passed over a subtotal ({count:,} in all)."


@dataclass(frozen=True)
class Note:
    finding: Finding
    name: str  # of the file
    line: int  # of the first case
    count: int = 1
    text: str = ""

    def __str__(self) -> str:
        words = self.finding.value.format(count=self.count, text=self.text)
        return f"{self.name}, line {self.line}: {words}"

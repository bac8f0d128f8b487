"""What cross-tabulations may not say for themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...columns.spelling import fold


@dataclass(frozen=True)
class Options:
    """The arguments of `read_marginals`, which describes each."""

    question: Mapping[str, Sequence[str]]
    keep: Sequence[str]
    rounded: bool = False
    confidence: float | None = None
    same_rows: bool = False
    value: str | None = None
    across: str | None = None
    down: str | None = None
    unit: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    out_of: str | None = None
    suppressed: str | None = None
    remainder: bool = False
    by: str | None = None  # the column that names the groups, as for `bound_groups`

    def asks_about(self, variable: str | None) -> bool:
        return variable is not None and fold(variable) in map(fold, self.question)

    def keeps(self, label: str) -> bool:
        """Whether the label is said to be a state, and so is no total and no group's size."""
        return any(fold(label) == fold(kept) for kept in self.keep)

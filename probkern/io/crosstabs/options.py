"""What cross-tabulations may not say for themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """The arguments of `read_marginals`, which describes each."""

    rounded: bool
    value: str | None
    across: str | None
    down: str | None
    question: Mapping[str, Sequence[str]]
    keep: Sequence[str]
    unit: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    out_of: str | None
    suppressed: str | None
    remainder: bool
    by: str | None = None  # the column that names the groups, as for `bound_groups`

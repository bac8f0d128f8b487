"""Why marginal tables give some rows no bound, or none that is high enough."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from ..._run.checks import listing
from ...selective.wording import percent


@dataclass(frozen=True)
class UnknownState:
    variable: Hashable
    value: Hashable

    def __str__(self) -> str:
        return f"the tables do not know {self.variable}={self.value}"


@dataclass(frozen=True)
class RuledOut:
    def __str__(self) -> str:
        return "the tables rule this row out"


class UnboundedRows(NamedTuple):
    n_rows: int
    first: int
    cause: UnknownState | RuledOut

    def __str__(self) -> str:
        return f"{self.n_rows:,} rows have no bound. In row {self.first}, {self.cause}."


@dataclass(frozen=True)
class AbsentVariables:
    names: tuple[Hashable, ...]

    def __str__(self) -> str:
        return f"The rows have no column {listing(self.names)}, so no bound is given it."


@dataclass(frozen=True)
class BestBoundTooLow:
    precision: float
    bound: float

    def __str__(self) -> str:
        best = percent(math.floor(100 * self.bound) / 100)
        return f"Nothing can be accepted at {percent(self.precision)}: the best bound is {best}."

"""What a query returns."""

from collections.abc import Callable, Hashable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np

from .._run.partitions import Partitions
from .._run.state import cached_property
from .domain import Domain
from .tables import Numbers, Term

_METHOD_NAMES = {
    "closed_form": "closed form",
    "max_flow": "maximum flow",
    "lp": "linear program",
    "branch_and_bound": "branch and bound",
    "relaxation": "linear relaxation",
    "best_tree": "best tree",
}
OUTER_METHODS = ("relaxation", "best_tree")


def costliest(*methods: str) -> str:
    """The one that comes last in the list above."""
    return max(methods, key=list(_METHOD_NAMES).index, default="closed_form")


class Cell(NamedTuple):
    """A cell that decides one end of an interval."""

    table: str
    states: dict[Hashable, Hashable]
    low: float
    high: float
    end: str
    effect: str


class Reasons(NamedTuple):
    """The cells that decide each end, and the domain that names them."""

    domain: Domain
    lower: Sequence[Term] = ()
    upper: Sequence[Term] = ()


class Interval(tuple):
    """The pair (lower, upper), and how it was found. ``p in interval`` tests lower ≤ p ≤ upper.

    Attributes
    ----------
    lower, upper : float or ndarray
        For many rows, arrays with a column for each state of the target.
    method : {"closed_form", "max_flow", "lp", "branch_and_bound", "relaxation", "best_tree"}
        For many rows, the last of this list that any row needed. For a Dask collection, reading it or
        `exact` bounds every row.
    exact : bool
        True if distributions that agree with the tables and facts attain both ends. False marks an
        outer bound, which is valid but may be wider, or an interval with a `confidence`.
    confidence : float or None
        For counts, the probability with which the interval holds for the population.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
    >>> lower, upper = result = m.bounds({"y": 1}, given={"a": 1, "b": 1})
    >>> round(lower, 6), upper, result.method, result.exact
    (0.75, 1.0, 'closed_form', True)
    """

    method: str
    confidence: float | None
    _reasons: Reasons | None
    _explained_by: "Callable[[], Interval] | None" = None

    def __new__(
        cls,
        lower: Numbers,
        upper: Numbers,
        method: str,
        confidence: float | None = None,
        _reasons: Reasons | None = None,
    ) -> Self:
        self = super().__new__(cls, (lower, upper))
        self.method = method
        self.confidence = confidence
        self._reasons = _reasons
        return self

    def __getnewargs__(self) -> tuple:
        return (*self, self.method)

    def __contains__(self, p: object) -> bool:
        return bool(np.all((self.lower <= p) & (p <= self.upper)))

    @property
    def lower(self) -> Any:
        return self[0]

    @property
    def upper(self) -> Any:
        return self[1]

    @property
    def exact(self) -> bool:
        return self.method not in OUTER_METHODS and self.confidence is None

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells that decide each end, largest first.

        Each is a named tuple: its ``table``; its ``states``, a dict; its value, from ``low`` to
        ``high``; the ``end`` that it decides, "lower" or "upper"; and its ``effect``, "raises" if
        that end grows with the cell and "lowers" if it falls. An end of 0 or 1 may need no cells.
        Facts may take part as well. Branch and bound, and its relaxation, name no cells.
        """
        if self._explained_by is not None:
            return self._explained_by().cells
        if self._reasons is None:
            raise ValueError("Results for many rows keep no cells: ask bounds() about one row.")
        domain, *ends = self._reasons
        cells = []
        for end, terms in zip(("lower", "upper"), ends, strict=True):
            places = {
                (table, tuple(index), sign): None
                for table, mask, sign in terms
                for index in np.argwhere(mask).tolist()
            }
            found = [
                Cell(
                    table=table.name.removeprefix("table "),
                    states=domain.cell(table.over, index),
                    low=float(table.low[index]),
                    high=float(table.high[index]),
                    end=end,
                    effect="raises" if sign > 0 else "lowers",
                )
                for table, index, sign in places
            ]
            cells += sorted(found, key=lambda cell: -cell.high)
        return cells

    def __repr__(self) -> str:
        notes = [_METHOD_NAMES[self.method]]
        if self.method in OUTER_METHODS:
            notes.append("an outer bound")
        if self.confidence is not None:
            notes.append(f"{100 * self.confidence:g}% confidence")
        if np.ndim(self.lower):
            return f"lower:\n{self.lower}\nupper:\n{self.upper}\n({', '.join(notes)})"
        return f"[{self.lower:.6g}, {self.upper:.6g}] ({', '.join(notes)})"


class LazyInterval(Interval):
    """The bounds of a Dask collection's rows."""

    _blocks: Partitions

    def __new__(cls, blocks: Partitions, n_states: int, confidence: float | None) -> Self:
        ends = (blocks.array(np.empty((0, n_states)), itemgetter(end)) for end in (0, 1))
        self = tuple.__new__(cls, ends)
        self._blocks = blocks
        self.confidence = confidence
        self._reasons = None
        return self

    def __getnewargs__(self) -> tuple:
        return self._blocks, self.lower.shape[1], self.confidence

    @cached_property
    def method(self) -> str:  # type: ignore[override]
        return self._blocks.map(lambda _, block: block.method).reduce(costliest) or costliest()

    def __repr__(self) -> str:
        return f"<Interval: lazy bounds on {self.lower.shape[1]} states>"

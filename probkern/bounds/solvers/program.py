"""The linear program over a tree of stages, solved through cvxpy."""

import time
from collections import Counter
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..._run.checks import listing
from ..._run.interrupts import interruptible
from ..._run.state import cached_property
from ..agreement import Slack
from ..domain import Domain, abridged
from ..errors import Advice, ContradictionError
from ..tables import Table, Term
from .extremes import shared_variables
from .stages import BOTH_HOLD, ONLY_EVIDENCE, StageTree

if TYPE_CHECKING:
    import cvxpy as cp

RESOLUTION = 1e-13  # a smaller probability cannot be told from 0
TIME_LIMIT = 300.0  # seconds for all the solves of one query

# HiGHS's tolerances are absolute, so a total mass of a million keeps rare evidence above them.
TOTAL = 1e6
MOST_UNKNOWNS_SOLVED_AT_ONCE = 3_000  # so few take well under a second, and a thread costs a tenth
_HIGHS = {
    "solver": "HIGHS",
    "primal_feasibility_tolerance": 1e-8,
    "dual_feasibility_tolerance": 1e-9,
}
_CLARABEL = {
    "solver": "CLARABEL",
    **dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12),
    "direct_solve_method": "qdldl",  # the default may start a pool of threads, which hangs after a fork
}


class Point(NamedTuple):
    """A solution, with its masses A and B."""

    a: float
    b: float
    floor: float  # no solution has a lower cost than this
    masses: np.ndarray
    terms: list[Term]  # the cells that hold it in place


class Imprecise(Exception):
    """The interior-point method cannot vouch for its answer, so the simplex method must run."""


def solver_failure(cause: str) -> RuntimeError:
    return RuntimeError(
        f"The solver HiGHS failed on the linear program ({cause}). "
        "method='best_tree' gives an outer bound without it."
    )


def cell_limits(tables: list[Table], slack: Slack) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest value of every cell, one table after another."""
    low = np.concatenate([[], *(table.low.ravel() for table in tables)])
    high = np.concatenate([[], *(table.high.ravel() for table in tables)])
    if slack.absolute <= RESOLUTION / 30:
        return low, high
    # The tables disagree in their last digits, and the solver would notice.
    room = 2 * (slack.relative * high if slack.relative < 1e-5 else slack.absolute)
    return low - room, high + room


def _by_table(tables: list[Table], values: np.ndarray) -> list[tuple[Table, np.ndarray]]:
    parts = np.split(values, np.cumsum([t.low.size for t in tables], dtype=int))[:-1]
    return [(t, part.reshape(t.low.shape)) for t, part in zip(tables, parts, strict=True)]


def deciding_cells(tables: list[Table], prices: np.ndarray) -> list[Term]:
    """The cells whose price is not 0: by duality, they alone imply the optimum."""
    terms = []
    for table, part in _by_table(tables, prices.round(12)):
        if part.any():
            if table.exact:  # it sums to 1, so its commonest price can be taken off them all
                part = part - Counter(part.ravel().tolist()).most_common(1)[0][0]
            terms += [Term(table, part > 0, 1), Term(table, part < 0, -1)]
    return terms


class Program:
    """Every joint distribution that agrees with the tables, seen through one query."""

    def __init__(
        self, tables: list[Table], stages: StageTree, domain: Domain, slack: Slack, advice: Advice
    ) -> None:
        self.tables = tables
        self.stages = stages
        self._domain = domain
        self._advice = advice
        self._balance = stages.balance()
        self._seconds_spent = 0.0
        self._low, self._high = cell_limits(tables, slack)
        root = stages.root
        self._a = root.unknowns[root.status == BOTH_HOLD]
        self._b = root.unknowns[root.status == ONLY_EVIDENCE]

    def vertex(self, a_cost: float, b_cost: float) -> Point:
        """The least a_cost · A + b_cost · B, to rounding, by HiGHS's simplex method."""
        status, masses, prices, _ = self._minimise(
            self._costs(a_cost, b_cost), TOTAL, _HIGHS, imposed=True
        )
        if status.startswith("infeasible"):
            raise self._contradiction()
        if status != "optimal":
            raise solver_failure(
                f"it passed {TIME_LIMIT:g} s" if status == "user_limit" else status
            )
        a, b = self._totals(masses)
        return Point(a, b, a_cost * a + b_cost * b, masses, deciding_cells(self.tables, prices))

    def interior(self, a_cost: float, b_cost: float) -> Point:
        """The same by Clarabel, whose time is about linear in the bags but which has fewer digits.

        The floor owes nothing to its accuracy. It is weak duality, which holds for any prices, with
        each stage's one unit of mass put where its reduced cost is least.
        """
        costs = self._costs(a_cost, b_cost)
        status, masses, prices, join_prices = self._minimise(
            costs, 1.0, _CLARABEL, self._independent
        )
        if not status.startswith("optimal"):
            raise Imprecise
        reduced = costs - prices @ self.stages.cells - join_prices @ self._balance
        floor = np.minimum.reduceat(reduced, self.stages.starts).sum()
        floor += np.minimum(prices * self._low, prices * self._high).sum()
        a, b = self._totals(masses)
        if not abs(a_cost * a + b_cost * b - floor) < 1e-7:
            raise Imprecise
        return Point(a, b, float(floor), masses, [])

    @cached_property
    def _independent(self) -> np.ndarray:
        """The cells that do not follow from the others. Clarabel stalls if given the rest too.

        Once a table's margin on some variables is known, so are the cells that have state 0 on all
        its other variables.
        """
        known: set[tuple[int, ...]] = {()}
        masks = []
        for table in self.tables:
            mask = np.ones(table.low.shape, bool)
            if table.exact:
                margins = {m for size in range(5) for m in combinations(table.over, size)}
                for margin in margins & known:
                    mask[tuple(slice(None) if v in margin else 0 for v in table.over)] = False
                known |= margins
            masks.append(mask.ravel())
        return np.concatenate(masks)

    def _totals(self, masses: np.ndarray) -> tuple[float, float]:
        return float(masses[self._a].sum()), float(masses[self._b].sum())

    def _costs(self, a_cost: float, b_cost: float) -> np.ndarray:
        costs = np.zeros(self.stages.size)
        costs[self._a], costs[self._b] = a_cost, b_cost
        return costs

    def _minimise(
        self, costs: np.ndarray, total: float, options: dict, imposed: np.ndarray | bool
    ) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """The status, the masses, and the dual values of the cells and of the joins."""
        import cvxpy as cp

        x = cp.Variable(self.stages.size, nonneg=True)
        cells = self.stages.cells
        fixed = self._low == self._high
        low, high = total * self._low, total * self._high
        limits = []
        rows = fixed & imposed
        if rows.any():
            limits.append((rows, -1, cells[rows] @ x == low[rows]))
        if not fixed.all():
            limits.append((~fixed, 1, cells[~fixed] @ x >= low[~fixed]))
            limits.append((~fixed, -1, cells[~fixed] @ x <= high[~fixed]))
        status, join_prices = self._solve(
            costs @ x, x, [limit for _, _, limit in limits], total, options
        )
        prices = np.zeros(fixed.size)
        if not status.startswith("optimal"):
            return status, np.empty(0), prices, join_prices
        for rows, sign, limit in limits:
            prices[rows] += sign * limit.dual_value
        return status, np.asarray(x.value).clip(0) / total, prices, join_prices

    def _solve(
        self,
        objective: "cp.Expression",
        x: "cp.Variable",
        limits: list,
        total: float,
        options: dict,
    ) -> tuple[str, np.ndarray]:
        """Add the constraints that every distribution meets; give the status and the joins' duals."""
        import cvxpy as cp

        joins = [self._balance @ x == 0] if self._balance.shape[0] else []
        whole = cp.sum(x[self.stages.root.start :]) == total
        problem = cp.Problem(cp.Minimize(objective), [*limits, *joins, whole])
        start = time.monotonic()
        settings = options | {"time_limit": max(TIME_LIMIT - self._seconds_spent, 1e-9)}
        try:
            # These are the steps of `solve`, less its warnings, which no thread can silence safely.
            data, chain, inverse = problem.get_problem_data(
                settings.pop("solver"), solver_opts=settings
            )
            solve = partial(chain.solve_via_data, problem, data, solver_opts=settings)
            found = solve() if x.size <= MOST_UNKNOWNS_SOLVED_AT_ONCE else interruptible(solve)
            problem.unpack(chain.invert(found, inverse))
        except (cp.SolverError, ValueError) as error:
            return f"error: {error}", np.empty(0)
        finally:
            self._seconds_spent += time.monotonic() - start
        status = str(problem.status)
        if joins and status.startswith("optimal"):
            return status, -joins[0].dual_value
        return status, np.empty(0)

    def _contradiction(self) -> Exception:
        """Find how far the cells must move for a solution to exist, and which tables force that."""
        import cvxpy as cp

        x, gap = cp.Variable(self.stages.size, nonneg=True), cp.Variable(nonneg=True)
        cells = self.stages.cells @ x
        limits = [cells >= TOTAL * self._low - gap, cells <= TOTAL * self._high + gap]
        status, _ = self._solve(gap, x, limits, TOTAL, _HIGHS)
        size = np.asarray(gap.value).item() / TOTAL if status == "optimal" else 0.0
        if size < RESOLUTION / 100:
            return solver_failure("it found no solution, and no contradiction either")
        prices = abs(limits[0].dual_value) + abs(limits[1].dual_value)
        conflicting = [table for table, part in _by_table(self.tables, prices) if part.max() > 1e-9]
        variables = [self._domain.names[v] for v in shared_variables(conflicting)]
        names = abridged([table.name for table in conflicting])
        return ContradictionError(
            f"No distribution agrees with all of {names}: together they contradict each other on "
            f"{listing(variables)}, with a gap of {size:.3g} in some cell. {self._advice}"
        )

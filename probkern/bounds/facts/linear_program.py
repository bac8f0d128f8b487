"""A linear program that is changed and solved many times, each time from its last basis.

It goes to HiGHS directly: cvxpy would take longer to restate it than HiGHS takes to solve it.
"""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import highspy
import numpy as np
from scipy import sparse

from ..._run.interrupts import interruptible
from ..solvers import program
from ..solvers.program import RESOLUTION, TOTAL, solver_failure

Form = dict[int, float]  # a linear form: the coefficient of each column

_STATUS = highspy.HighsModelStatus
_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-8,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
_MOST_STEPS = 50
_CANCELLED = 1e-14
AS_GOOD_AS_INFINITE = 1e12


class Infeasible(Exception):
    """The constraints have no solution."""


class Unsolved(RuntimeError):
    """HiGHS gave neither a solution nor a proof that there is none."""


class Fraction(NamedTuple):
    """A ratio of linear forms, whose denominator is never negative."""

    above: Form
    below: Form


class Optimum(NamedTuple):
    """A least value, and the columns there. They are None if the program is unbounded."""

    value: float
    point: np.ndarray | None


def combination(terms: Iterable[tuple[float, Form]]) -> Form:
    """Σ weight · form. What is left of terms that cancel is rounding, and must constrain nothing."""
    total: Form = {}
    for weight, form in terms:
        for column, coefficient in form.items():
            term = weight * coefficient
            value = total.get(column, 0.0) + term
            total[column] = value if abs(value) > _CANCELLED * abs(term) else 0.0
    return {column: coefficient for column, coefficient in total.items() if coefficient}


def scaled(weight: float, form: Form) -> Form:
    return combination([(weight, form)])


def at(form: Form, point: np.ndarray) -> float:
    return float(sum(coefficient * point[column] for column, coefficient in form.items()))


class LinearProgram:
    """Starts as low ≤ matrix · x ≤ high and x ≥ 0. HiGHS sees every number times `TOTAL`."""

    def __init__(self, matrix: sparse.csr_array, low: np.ndarray, high: np.ndarray) -> None:
        self._highs = highspy.Highs()
        for name, value in _OPTIONS.items():
            self._highs.setOptionValue(name, value)
        rows, self.size = matrix.shape
        self._highs.addVars(self.size, np.zeros(self.size), np.full(self.size, math.inf))
        self._highs.addRows(
            rows, TOTAL * low, TOTAL * high, matrix.nnz, matrix.indptr, matrix.indices, matrix.data
        )
        # On a nearly singular box the simplex method can cycle. A solve needs far fewer steps.
        self._highs.setOptionValue("simplex_iteration_limit", 1000 + 20 * (rows + self.size))
        self._costs: Form = {}
        self._started = time.monotonic()
        self.one: Form = {self.add_column(1, 1): 1.0}

    def add_column(self, low: float = -math.inf, high: float = math.inf) -> int:
        self._highs.addVar(TOTAL * low, TOTAL * high)
        return self._highs.getNumCol() - 1

    def add_row(self, form: Form, low: float = -math.inf, high: float = math.inf) -> int:
        columns, values = np.array(list(form), np.int32), np.array(list(form.values()), float)
        self._highs.addRow(TOTAL * low, TOTAL * high, len(form), columns, values)
        return self._highs.getNumRow() - 1

    def define(self, form: Form) -> int:
        """A new column that equals the form."""
        column = self.add_column()
        self.add_row(form | {column: -1.0}, 0, 0)
        return column

    def limit_column(self, column: int, low: float, high: float) -> None:
        self._highs.changeColBounds(column, TOTAL * low, TOTAL * high)

    def change_row(self, row: int, form: Form, low: float, high: float) -> None:
        for column, coefficient in form.items():
            self._highs.changeCoeff(row, column, coefficient)
        self._highs.changeRowBounds(row, TOTAL * low, TOTAL * high)

    def constraints(self) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The program as low ≤ matrix · x ≤ high, with the columns' limits as its last rows."""
        lp = self._highs.getLp()
        entries = lp.a_matrix_.value_, lp.a_matrix_.index_, lp.a_matrix_.start_
        is_by_column = lp.a_matrix_.format_ == highspy.MatrixFormat.kColwise
        layout = sparse.csc_array if is_by_column else sparse.csr_array
        matrix = layout(entries, shape=(lp.num_row_, lp.num_col_))
        return (
            sparse.csr_array(sparse.vstack([matrix, sparse.eye_array(lp.num_col_)])),
            np.r_[lp.row_lower_, lp.col_lower_] / TOTAL,
            np.r_[lp.row_upper_, lp.col_upper_] / TOTAL,
        )

    def prices(self) -> np.ndarray:
        """The rows' dual values in the last solution."""
        return np.array(self._highs.getSolution().row_dual)

    def minimise(self, form: Form) -> Optimum:
        largest = max(map(abs, form.values()), default=1.0)
        for column, cost in (dict.fromkeys(self._costs, 0.0) | form).items():
            self._highs.changeColCost(column, cost / largest)
        self._costs = form
        status = self._run()
        if status not in (_STATUS.kOptimal, _STATUS.kInfeasible, _STATUS.kUnbounded):
            self._highs.clearSolver()  # the last basis may be a poor one
            status = self._run()
        if status == _STATUS.kInfeasible:
            raise Infeasible
        if status in (_STATUS.kUnbounded, _STATUS.kUnboundedOrInfeasible):
            return Optimum(-math.inf, None)
        if status != _STATUS.kOptimal:
            raise Unsolved(*solver_failure(self._highs.modelStatusToString(status)).args)
        point = np.array(self._highs.getSolution().col_value) / TOTAL
        return Optimum(at(form, point), point)

    def _run(self) -> highspy.HighsModelStatus:
        self._highs.setOptionValue("time_limit", program.TIME_LIMIT)
        if self.size <= program.MOST_UNKNOWNS_SOLVED_AT_ONCE:
            self._highs.run()
        else:
            interruptible(self._highs.run)
        if time.monotonic() - self._started > program.TIME_LIMIT:
            raise solver_failure(f"it passed {program.TIME_LIMIT:g} s")
        return self._highs.getModelStatus()

    def span(self, form: Form) -> tuple[float, float]:
        return self.minimise(form).value, -self.minimise(scaled(-1, form)).value

    def least_ratio(self, fraction: Fraction) -> Optimum:
        """By Dinkelbach's iteration. Where the denominator must be 0 the value is +inf."""
        above, below = fraction
        if below == self.one:
            return self.minimise(above)
        best = self.minimise(scaled(-1, below)).point
        if best is None:
            return Optimum(-math.inf, None)
        if at(below, best) <= RESOLUTION:
            return Optimum(math.inf, None)
        for _ in range(_MOST_STEPS):
            value = at(above, best) / at(below, best)
            if value < -AS_GOOD_AS_INFINITE:
                return Optimum(-math.inf, best)
            gain, point = self.minimise(combination([(1, above), (-value, below)]))
            if point is None:
                return Optimum(-math.inf, None)
            if at(below, point) <= RESOLUTION:
                is_pole = gain < -100 * RESOLUTION * max(map(abs, [value, *above.values()]))
                return Optimum(-math.inf, point) if is_pole else Optimum(value, best)
            if gain / at(below, point) >= -1e-12 * max(abs(value), 1):
                return Optimum(value, best)
            best = point
        raise solver_failure("Dinkelbach's iteration did not converge")

"""What the two Nyström learners share: their centres, and one pass over the rows."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..._run.blocks import spans
from ..._run.checks import check_finite, check_integer, check_positive
from ..._run.memory import require_memory
from ..._run.partitions import Partitions, is_lazy, n_rows, rows_of
from ..._run.progress import progress
from ..._run.state import all_or_nothing, cached_property
from ..._run.types import Matrix, MatrixLike
from ..any_kernel import check_level
from ..base import KernelLearner
from ..default_kernel import shifted
from ..streamed import as_partitions, sample_rows
from ..targets import as_column
from . import moments
from .cross import cross

_TILE_VALUES = 2**23


class Outputs(NamedTuple):
    """What the model gives for some rows."""

    values: np.ndarray  # (rows, outputs)
    variances: np.ndarray  # of the function, in units of the noise's; empty unless asked for


class NystromLearner(KernelLearner):
    n_centers: int
    centers: MatrixLike | None
    ridge: float | None
    random_state: int
    _kept: np.ndarray | None  # the targets so far, while every row is a centre
    _sums: np.ndarray
    _ridge: float | None  # as it was when the rows were given, since the solution may come later
    feature_names_in_: np.ndarray

    def _begin(self, y: Partitions, classes: ArrayLike | None) -> int:
        """Note what the targets need, and return how many columns they make."""
        raise NotImplementedError

    def _targets(self, y: np.ndarray, rows: range) -> np.ndarray:
        raise NotImplementedError

    @all_or_nothing
    def _learn(
        self, X: MatrixLike, y: ArrayLike, *, afresh: bool, classes: ArrayLike | None = None
    ) -> Self:
        check_integer(self.n_centers, "n_centers", 1)
        check_integer(self.random_state, "random_state", 0)
        if self.ridge is not None:
            check_positive(self.ridge, "ridge")
        if is_lazy(self.centers):
            raise TypeError("centers must be in memory: compute the Dask collection first.")
        rows = as_partitions(X)
        if is_lazy(y) and np.ndim(y) != 1:
            raise ValueError(f"y must have one value for each row, got {np.ndim(y)} dimensions.")
        targets = rows.like(y if is_lazy(y) else as_column(y, type(self).__name__))
        for name in ("_solution", "_uncertainty"):
            self.__dict__.pop(name, None)
        self._ridge = self.ridge
        if not afresh and self._kept is not None:
            rows = rows.map(type(self)._check_new, self._light())
            rows, targets = rows.after(self.centers_), targets.after(self._kept)
            names = getattr(self, "feature_names_in_", None)
            self._start(rows, targets, getattr(self, "classes_", None))
            if names is not None:
                self.feature_names_in_ = names
        elif afresh:
            self._start(rows, targets, classes)
        else:
            sums = rows.map(_sums_of, self._light(), targets).reduce(np.add)
            if sums is not None:
                self._sums = np.add(sums, self._sums, out=sums)
        return self

    def _start(self, rows: Partitions, y: Partitions, classes: ArrayLike | None) -> None:
        n = int(rows.starts[-1])
        given = self.centers is not None
        m = n_rows(self.centers) if given else min(self.n_centers, n)
        require_memory(
            24 * m * m + 32 * _TILE_VALUES,
            f"{type(self).__name__} with {m:,} centres",
            "Use fewer centres.",
        )
        centres = sample_rows(self, rows, 1 if given else m, self.random_state)
        if given:
            centres = _given_centres(self, centres.shape[1])
        self._set_kernel(centres)
        if self.kernel is None:  # a few centres cover a smooth kernel better than a step one
            self.kernel_.set_params(widths=(math.inf, math.inf), activation="relu")
        self._centres = self._as_kernel_input(centres)
        some = self._centres[:: max(1, m // 256)]
        self.kernel_mean_ = check_level(self.kernel_, self.kernel_.diag(self._centres).mean())
        self._shift = cross(self.kernel_, some, self._centres).mean(axis=0) / self.kernel_mean_
        self._n_outputs = self._begin(y, classes)
        self._kept = None
        if m == n and not given:
            # Keep the targets, to start again from them. After a shuffle they match the rows only
            # within one computation, so the centres are fetched again beside them.
            rows, y = rows.map(_kernel_rows, self._light()).gathered(y)
            self._centres, self._kept = rows.parts[0], y.parts[0]
            self._sums = _sums_of(self._light(named=False), self.centers_, self._kept)
        else:
            self._sums = rows.map(_sums_of, self._light(), y).reduce(np.add)

    def _light(self, *, uncertainty: bool = False, named: bool = True) -> Self:
        """The model without its large matrices, for a worker."""
        model = copy.copy(self)
        wanted = {
            "_sums": False,
            "_kept": False,
            "_uncertainty": uncertainty,
            "feature_names_in_": named,
        }
        model.__dict__ = {name: v for name, v in vars(model).items() if wanted.get(name, True)}
        return model

    def _centres_gram(self) -> np.ndarray:
        m = self._centres.shape[0]
        K = np.empty((m, m))
        for span in spans(m, max(1, _TILE_VALUES // m)):
            np.divide(
                cross(self.kernel_, self._centres[span], self._centres), self.kernel_mean_, K[span]
            )
        return K

    def _solve(self) -> Self:
        """Find the solution now, and not when it is first needed, which may be in each worker."""
        _ = self._solution
        return self

    @cached_property
    def _solution(self) -> moments.Solution:
        check_is_fitted(self, "kernel_mean_")
        return moments.solve(self._sums, self._centres_gram(), self._ridge)

    @cached_property
    def _uncertainty(self) -> moments.Uncertainty:
        return moments.uncertainty_of(
            self._sums, self._centres_gram(), self._shift, self._solution.ridge
        )

    @property
    def centers_(self) -> Matrix:
        """The centres, in the units of X."""
        return shifted(self._centres, -self.offset_)

    @property
    def ridge_(self) -> float:
        """The ridge in use."""
        return self._solution.ridge

    def _tiles(self, X: MatrixLike, title: str) -> Iterator[tuple[slice, Matrix, np.ndarray]]:
        """Each tile's place, its rows, and their scaled and shifted kernel with the centres."""
        size = max(256, _TILE_VALUES // max(self._centres.shape))
        for span in progress(spans(n_rows(X), size), title):
            rows = self._check_input(
                rows_of(X, span), reset=False, rows=range(span.start, span.stop)
            )
            rows = self._as_kernel_input(rows)
            k = cross(self.kernel_, rows, self._centres)
            k /= self.kernel_mean_
            k -= self._shift
            yield span, rows, k

    def _outputs(self, X: MatrixLike, deviation: bool) -> Partitions:
        """For each partition, the fitted targets and, if asked, their variance over the noise's."""
        self._solve()
        if deviation:
            _ = self._uncertainty
        return as_partitions(X).map(_outputs_of, (self._light(uncertainty=deviation), deviation))

    def _beside_predictions(self, X: MatrixLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """y and the predictions, in memory, from one computation."""
        if not is_lazy(X):
            return np.asarray(y), np.asarray(self.predict(X))
        self._solve()
        rows = Partitions.of(X)
        both = rows.like(y).gathered(rows.map(type(self).predict, self._light()))
        return both[0].parts[0], both[1].parts[0]

    def predict(self, X: MatrixLike) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        weights = self._solution.weights
        return self._centres, weights[:, 0] if weights.shape[1] == 1 else weights

    def _intercepts(self) -> np.ndarray:
        return self._solution.intercepts - self._shift @ self._solution.weights


def _kernel_rows(model: NystromLearner, X: MatrixLike) -> Matrix:
    return model._as_kernel_input(model._check_input(X, reset=False))


def _given_centres(model: NystromLearner, n_columns: int) -> Matrix:
    # An array of centres may stand beside a frame of rows, but two frames must agree on their names.
    named = hasattr(model, "feature_names_in_") and hasattr(model.centers, "columns")
    centres = copy.copy(model)._check_input(model.centers, reset=not named, copy=True)
    if centres.shape[1] != n_columns:
        raise ValueError(f"centers has {centres.shape[1]} columns, but X has {n_columns}.")
    return centres


def _sums_of(model: NystromLearner, X: MatrixLike, y: np.ndarray) -> np.ndarray:
    m = model._centres.shape[0]
    sums = np.zeros((m + 2 + model._n_outputs,) * 2)
    for span, rows, k in model._tiles(X, "Summing over the rows"):
        numbers = range(span.start, span.stop)
        diag = model.kernel_.diag(rows) / model.kernel_mean_
        Z = np.column_stack([k, np.ones(len(k)), diag, model._targets(y[span], numbers)])
        check_finite(Z, f"The kernel {model.kernel_!r}", rows=numbers)
        moments.add_outer(sums, Z)
    return sums


def _outputs_of(shared: tuple[NystromLearner, bool], X: MatrixLike) -> Outputs:
    model, deviation = shared
    n = n_rows(X)
    if not n:
        raise ValueError("X has no rows.")
    solution = model._solution
    values = np.empty((n, model._n_outputs))
    variances = np.empty(n if deviation else 0)
    for span, rows, k in model._tiles(X, "Predicting"):
        values[span] = k @ solution.weights + solution.intercepts
        if deviation:
            diag = model.kernel_.diag(rows) / model.kernel_mean_
            variances[span] = moments.variance_factors(
                model._uncertainty, solution.ridge, k, model._shift, diag
            )
    return Outputs(values, variances)

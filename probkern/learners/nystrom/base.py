"""What the two Nyström learners share: their centres, and one pass over the rows."""

import copy
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..._run.blocks import spans
from ..._run.checks import check_finite, check_integer, check_positive
from ..._run.memory import require_memory
from ..._run.partitions import Partitions, is_lazy, n_rows, rows_of
from ..._run.progress import progress
from ..._run.state import all_or_nothing, cached_property
from ..any_kernel import check_level
from ..base import KernelLearner
from ..default import shifted
from ..streamed import as_partitions, sample_rows
from . import moments
from .cross import cross

_TILE_VALUES = 2**23


class NystromLearner(KernelLearner):
    n_centers: int
    centers: Any
    ridge: float | None
    random_state: int
    _kept: np.ndarray | None  # the targets so far, while every row is a centre
    _sums: np.ndarray
    _ridge: float | None  # as it was when the rows were given, since the solution may come later
    feature_names_in_: np.ndarray

    def _begin(self, y: Partitions, classes: Any) -> int:
        """Note what the targets need, and return how many columns they make."""
        raise NotImplementedError

    def _targets(self, y: np.ndarray, rows: range) -> np.ndarray:
        raise NotImplementedError

    @all_or_nothing
    def _learn(self, X: Any, y: Any, *, afresh: bool, classes: Any = None) -> Self:
        check_integer(self.n_centers, "n_centers", 1)
        check_integer(self.random_state, "random_state", 0)
        if self.ridge is not None:
            check_positive(self.ridge, "ridge")
        if is_lazy(self.centers):
            raise TypeError("centers must be in memory: compute the Dask collection first.")
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        rows = as_partitions(X)
        if is_lazy(y) and y.ndim != 1:
            raise ValueError(f"y must have one value for each row, got {y.ndim} dimensions.")
        y = rows.like(y if is_lazy(y) else column_or_1d(y, warn=True))
        for name in ("_solution", "_spread"):
            self.__dict__.pop(name, None)
        self._ridge = self.ridge
        if not afresh and self._kept is not None:
            rows = rows.map(type(self)._check_new, self._light())
            rows, y = rows.after(self.centers_), y.after(self._kept)
            names = getattr(self, "feature_names_in_", None)
            self._start(rows, y, getattr(self, "classes_", None))
            if names is not None:
                self.feature_names_in_ = names
        elif afresh:
            self._start(rows, y, classes)
        elif (sums := rows.map(_sums_of, self._light(), y).reduce(np.add)) is not None:
            self._sums = np.add(sums, self._sums, out=sums)
        return self

    def _start(self, rows: Partitions, y: Partitions, classes: Any) -> None:
        n, given = int(rows.starts[-1]), self.centers is not None
        m = n_rows(self.centers) if given else min(self.n_centers, n)
        require_memory(
            24 * m * m + 32 * _TILE_VALUES,
            f"{type(self).__name__} with {m:,} centres",
            "Use fewer centres.",
        )
        centres = sample_rows(self, rows, 1 if given else m, self.random_state)
        if given:
            centres = _own_centres(self, centres.shape[1])
        self._set_kernel(centres)
        if self.kernel is None:  # a few centres cover a smooth kernel better than a step one
            self.kernel_.set_params(widths=(math.inf, math.inf), activation="relu")
        self._centres = self._as_kernel_input(centres)
        some = self._centres[:: max(1, m // 256)]
        self.kernel_mean_ = check_level(self.kernel_, self.kernel_.diag(self._centres).mean())
        self._shift = cross(self.kernel_, some, self._centres).mean(axis=0) / self.kernel_mean_
        self._width = self._begin(y, classes)
        self._kept = None
        if m == n and not given:
            # Keep the targets, to start again from them. After a shuffle they match the rows only
            # within one computation, so the centres are fetched again beside them.
            rows, y = rows.map(_kernel_rows, self._light()).gathered(y)
            self._centres, self._kept = rows.parts[0], y.parts[0]
            self._sums = _sums_of(self._light(named=False), self.centers_, self._kept)
        else:
            self._sums = rows.map(_sums_of, self._light(), y).reduce(np.add)

    def _light(self, *, spread: bool = False, named: bool = True) -> Self:
        """The model without its large matrices, for a worker."""
        model = copy.copy(self)
        wanted = {"_sums": False, "_kept": False, "_spread": spread, "feature_names_in_": named}
        model.__dict__ = {name: v for name, v in vars(model).items() if wanted.get(name, True)}
        return model

    def _own_gram(self) -> np.ndarray:
        K = np.empty((m := self._centres.shape[0], m))
        for span in spans(m, max(1, _TILE_VALUES // m)):
            np.divide(
                cross(self.kernel_, self._centres[span], self._centres), self.kernel_mean_, K[span]
            )
        return K

    @cached_property
    def _solution(self) -> moments.Solution:
        check_is_fitted(self, "kernel_mean_")
        return moments.solve(self._sums, self._own_gram(), self._ridge)

    @cached_property
    def _spread(self) -> moments.Spread:
        return moments.spread_of(self._sums, self._own_gram(), self._shift, self._solution.ridge)

    @property
    def centers_(self) -> Any:
        """The centres, in the units of X."""
        return shifted(self._centres, -self.offset_)

    @property
    def ridge_(self) -> float:
        """The ridge in use."""
        return self._solution.ridge

    def _tiles(self, X: Any, title: str) -> Iterator[tuple[slice, Any, np.ndarray]]:
        """Each tile's place, its rows, and their scaled and shifted kernel with the centres."""
        size = max(256, _TILE_VALUES // max(self._centres.shape))
        for span in progress(spans(n_rows(X), size), title):
            rows = self._check_input(
                rows_of(X, span), reset=False, rows=range(span.start, span.stop)
            )
            k = cross(self.kernel_, rows := self._as_kernel_input(rows), self._centres)
            k /= self.kernel_mean_
            k -= self._shift
            yield span, rows, k

    def _outputs(self, X: Any, deviation: bool) -> Partitions:
        """For each partition, the fitted targets and, if asked, their variance over the noise's."""
        _ = self._solution, deviation and self._spread
        return as_partitions(X).map(_outputs_of, (self._light(spread=deviation), deviation))

    def _beside_predictions(self, X: Any, y: Any) -> tuple[Any, Any]:
        """y and the predictions, in memory, from one computation."""
        if not is_lazy(X):
            return y.compute() if is_lazy(y) else y, self.predict(X)
        _, rows = self._solution, Partitions.of(X)
        both = rows.like(y).gathered(rows.map(type(self).predict, self._light()))
        return both[0].parts[0], both[1].parts[0]

    def predict(self, X: Any) -> Any:
        raise NotImplementedError

    def _expansion(self) -> tuple[Any, np.ndarray]:
        weights = self._solution.weights
        return self._centres, weights[:, 0] if weights.shape[1] == 1 else weights

    def _intercepts(self) -> np.ndarray:
        return self._solution.intercepts - self._shift @ self._solution.weights


def _kernel_rows(model: NystromLearner, X: Any) -> Any:
    return model._as_kernel_input(model._check_input(X, reset=False))


def _own_centres(model: NystromLearner, n_columns: int) -> Any:
    # An array of centres may stand beside a frame of rows, but two frames must agree on their names.
    named = hasattr(model, "feature_names_in_") and hasattr(model.centers, "columns")
    centres = copy.copy(model)._check_input(model.centers, reset=not named, copy=True)
    if centres.shape[1] != n_columns:
        raise ValueError(f"centers has {centres.shape[1]} columns, but X has {n_columns}.")
    return centres


def _sums_of(model: NystromLearner, X: Any, y: np.ndarray) -> np.ndarray:
    m = model._centres.shape[0]
    sums = np.zeros((m + 2 + model._width,) * 2)
    for span, rows, k in model._tiles(X, "Summing over the rows"):
        numbers, diag = range(span.start, span.stop), model.kernel_.diag(rows) / model.kernel_mean_
        Z = np.column_stack([k, np.ones(len(k)), diag, model._targets(y[span], numbers)])
        check_finite(Z, f"The kernel {model.kernel_!r}", rows=numbers)
        moments.add_outer(sums, Z)
    return sums


def _outputs_of(shared: tuple[NystromLearner, bool], X: Any) -> tuple[np.ndarray, Any]:
    (model, deviation), n = shared, n_rows(X)
    if not n:
        raise ValueError("X has no rows.")
    weights, intercepts, ridge, _ = model._solution
    values, factors = np.empty((n, weights.shape[1])), np.empty(n) if deviation else None
    for span, rows, k in model._tiles(X, "Predicting"):
        values[span] = k @ weights + intercepts
        if factors is not None:
            diag = model.kernel_.diag(rows) / model.kernel_mean_
            factors[span] = moments.variance_factors(model._spread, ridge, k, model._shift, diag)
    return values, factors

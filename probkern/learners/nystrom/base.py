"""What the two Nyström learners share: their centres, and one pass over the rows."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils.validation import check_is_fitted

from ..._run.blocks import TILE, spans
from ..._run.checks import check_finite, check_integer, check_positive
from ..._run.memory import require_memory
from ..._run.partitions import Partitions, is_lazy, n_rows, rows_of, stacked
from ..._run.progress import progress
from ..._run.state import all_or_nothing, cached_property
from ..._run.types import Matrix, MatrixLike
from ...kernels.base import PriorKernel
from ..any_kernel import check_level
from ..base import KernelLearner
from ..diagnosis import FEWEST_ROWS, Fault, warn
from ..duplicates import first_of_each
from ..outliers import FAR, inliers, shifted
from ..streamed import as_partitions, sample_rows
from ..targets import as_array, as_column
from . import mixed_precision, moments
from .centres import topped_up
from .cross import ShiftedCross, cross
from .mixed_precision import Deflation
from .solving import Problem
from .tally import gathered, is_complete, lines_of, statistics

_TILE_VALUES = 2**23
_PROBES = 32  # rows of a batch that are compared with the centres


class Outputs(NamedTuple):
    """What the model gives for some rows."""

    values: np.ndarray  # (rows, outputs)
    variances: np.ndarray  # of the function, in units of the noise's; empty unless asked for


class Totals(NamedTuple):
    """What a pass over some rows yields."""

    sums: np.ndarray
    tally: np.ndarray | None
    extreme: float  # the target that is farthest from 0

    def plus(self, other: "Totals", out: np.ndarray | None = None) -> "Totals":
        tally = None if self.tally is None or other.tally is None else self.tally + other.tally
        return Totals(
            np.add(self.sums, other.sums, out=out), tally, max(self.extreme, other.extreme, key=abs)
        )


class NystromLearner(KernelLearner):
    n_centers: int
    centers: MatrixLike | None
    ridge: float | None
    random_state: int
    _dtypes = (np.float64, np.float32)
    _needs_every_digit = True  # as targets with little noise do, and classes do not
    _centres: Matrix  # float32 if the kernel with float32 rows may be computed in float32
    _scales: np.ndarray  # on each centre's kernel: 1, but for an outlier
    _sums: np.ndarray
    _tally: np.ndarray | None  # kept if the rows are few, or often repeat
    _extreme: float
    _ridge: float | None  # as it was when the rows were given, since the solution may come later

    def _begin(self, y: Partitions, classes: ArrayLike | None) -> int:
        """Note what the targets need, and return how many columns they make."""
        raise NotImplementedError

    def _targets(self, y: np.ndarray, rows: range) -> np.ndarray:
        raise NotImplementedError

    def _dominant_target(self) -> float | None:
        """The value of y, if there is one, that makes over half of its variance."""
        return None

    def _rescale_targets(self, y: Partitions) -> None:
        """Adapt to more targets, where that leaves the tally as it is."""

    @all_or_nothing
    def _learn(
        self,
        X: MatrixLike,
        y: ArrayLike,
        *,
        afresh: bool,
        solve: bool = False,
        classes: ArrayLike | None = None,
    ) -> Self:
        check_integer(self.n_centers, "n_centers", 1)
        check_integer(self.random_state, "random_state", 0)
        if self.ridge is not None:
            check_positive(self.ridge, "ridge")
        if is_lazy(self.centers):
            raise TypeError("centers must be in memory: compute the Dask collection first.")
        if np.isscalar(self.centers):
            raise TypeError(
                f"centers must be rows, got {self.centers!r}. For a count, use `n_centers`."
            )
        rows = as_partitions(X)
        if is_lazy(y) and np.ndim(y) != 1:
            raise ValueError(f"y must have one value for each row, got {np.ndim(y)} dimensions.")
        targets = rows.like(y if is_lazy(y) else as_column(y, type(self).__name__))
        for name in ("_solution", "_uncertainty"):
            self.__dict__.pop(name, None)
        self._ridge = self.ridge
        gram = None
        if afresh:
            gram = self._start(rows, targets, classes)
        else:
            self._go_on(rows, targets)
        if solve:
            self._solution = self._solved_with(self._centres_gram() if gram is None else gram)
        return self

    def _start(
        self, rows: Partitions, y: Partitions, classes: ArrayLike | None
    ) -> np.ndarray | None:
        """Pick the centres and sum the rows. Return the centres' Gram matrix, if that was needed."""
        self.__dict__.pop("kernel_", None)  # an earlier fit's must not check these rows
        if self.centers is None:
            centres, tallied = self._pick_centres(rows)
        else:
            self._require_memory(n_rows(self.centers))
            first = sample_rows(self, rows, 1, self.random_state)
            centres, tallied = _given_centres(self, first.shape[1]), False
        self._set_centres(centres)
        self._n_outputs = self._begin(y, classes)
        m, gram, deflation = centres.shape[0], None, None
        is_large = m >= mixed_precision.FEWEST_CENTRES and rows.starts[-1] >= 2 * m
        # Rounding is judged on the centres, so they must be a fair sample of these very rows.
        is_sample = self.centers is None and not tallied
        if is_large and is_sample and not self._needs_every_digit:
            gram = self._centres_gram()
            deflation = self._choose_precision(centres, gram)
        self._sums, self._tally, self._extreme = self._pass(
            rows, y, tallied=tallied, deflation=deflation
        )
        return gram

    def _go_on(self, rows: Partitions, y: Partitions) -> None:
        if rows.starts[-1]:
            self._sums, self._tally, self._extreme = self._with_more(rows, y)

    def _with_more(self, rows: Partitions, y: Partitions) -> Totals:
        """While every row so far equals a centre, a row that does not brings new centres."""
        tally = self._tally
        if tally is not None and is_complete(tally):
            self._rescale_targets(y)
            if statistics(tally)[0].max() > 1:  # rows repeat, so these may all be centres too
                new = self._pass(rows, y, tallied=True)
                if is_complete(new.tally):
                    return new.plus(Totals(self._sums, tally, self._extreme))
            return self._start_again(rows, y, tally)
        new = self._pass(rows, y, tallied=tally is not None)
        if self.centers is None and self._is_uncovered(rows):
            warn(self, Fault.UNCOVERED)
        return new.plus(Totals(self._sums, tally, self._extreme), out=new.sums)

    def _start_again(self, rows: Partitions, y: Partitions, tally: np.ndarray) -> Totals:
        """Pick new centres from the old ones and these rows. The tally stands for the earlier rows."""
        earlier = self.centers_
        checked = rows.map(type(self)._check_new, self._light())
        centres, tallied = self._light(named=False)._pick_centres(checked.after(earlier))
        self._set_centres(centres)
        old = _totals_of_tally(self._light(named=False), earlier, tally)
        return self._pass(rows, y, tallied=tallied).plus(old._replace(extreme=self._extreme))

    def _pass(
        self,
        rows: Partitions,
        y: Partitions,
        *,
        tallied: bool,
        deflation: Deflation | None = None,
    ) -> Totals:
        return rows.map(_totals_of, (self._light(), tallied, deflation), y).reduce(Totals.plus)

    def _choose_precision(self, as_given: Matrix, gram: np.ndarray) -> Deflation | None:
        """Use float32 where the centres differ enough for its rounding not to matter.

        The result is None if the sums must be in float64.
        """
        least, low = mixed_precision.novelties(gram)
        some = slice(None, None, max(1, len(gram) // mixed_precision.SAMPLE))
        sample = gram[some] - self._shift * np.reshape(self._scales, (-1, 1))[some]
        if (
            isinstance(as_given, np.ndarray)
            and as_given.dtype == np.float32
            and not self.offset_.any()
            and np.all(self._scales == 1)
            and 1e-15 < self.kernel_mean_ < 1e15
        ):
            rounded = cross(self.kernel_, as_given[some][:32], as_given) / self.kernel_mean_
            error = np.sqrt(np.mean((rounded - gram[some][:32]) ** 2))
            if error < 1e-3 * min(low, 10 * least):
                self._centres = as_given
        return mixed_precision.deflation(sample, least, low, self._centres.dtype)

    def _require_memory(self, m: int) -> None:
        what = f"{type(self).__name__} with {m:,} centres"
        require_memory(24 * m * m + 32 * _TILE_VALUES, what, "Use fewer centres.")

    def _pick_centres(self, rows: Partitions) -> tuple[Matrix, bool]:
        """Distinct rows, and whether enough rows equal one of them to be worth a tally."""
        n = int(rows.starts[-1])
        m = min(self.n_centers, n)
        self._require_memory(m)
        sample = sample_rows(self, rows, m, self.random_state)
        distinct = first_of_each(sample)
        centres = sample if distinct.size == m else sample[distinct]
        if m < n and distinct.size < 0.9 * m:  # worth another pass
            centres = topped_up(self._light(), centres, rows, m, self.random_state)
        return centres, m == n or distinct.size < 0.99 * m

    def _set_centres(self, centres: Matrix) -> None:
        centres = centres.astype(float, copy=False)
        typical = inliers(centres)
        self._set_kernel(centres, typical)
        if self.kernel is None:  # a few centres cover a smooth kernel better than a step one
            self.kernel_.set_params(widths=(math.inf, math.inf), activation="relu")
        self._centres = super()._as_kernel_input(centres)
        diag = self.kernel_.diag(self._centres)
        self.kernel_mean_ = check_level(self.kernel_, diag[typical].mean())
        self._scales = _damping(diag / self.kernel_mean_)
        some = np.flatnonzero(typical)[:: max(1, diag.size // 256)]
        k = cross(self.kernel_, self._centres[some], self._centres)
        self._shift = (k * self._column_scales).mean(axis=0)

    @property
    def _column_scales(self) -> np.ndarray:
        """The factor on the kernel with each centre, wherever the model uses it."""
        return np.broadcast_to(self._scales, self._centres.shape[0]) / self.kernel_mean_

    def _as_kernel_input(self, X: Matrix) -> Matrix:
        is_single = X.dtype == self._centres.dtype == np.float32
        return super()._as_kernel_input(X if is_single else X.astype(float, copy=False))

    def _is_uncovered(self, rows: Partitions) -> bool:
        """Whether these rows lie much farther from the centres than the centres do from each other."""
        n = int(rows.starts[-1])
        m = self._centres.shape[0]
        seen = self._sums[m, m]
        # One look each time that the rows double keeps a long stream of batches cheap.
        if n < _PROBES or m < FEWEST_ROWS or int(math.log2(seen + n)) == int(math.log2(seen)):
            return False
        new = sample_rows(self, rows, _PROBES, self.random_state, reset=False)
        probes = stacked([self._as_kernel_input(new), self._centres[:: -(-m // _PROBES)]])
        squares = self.kernel_.diag(probes)[:, None] + self.kernel_.diag(self._centres)
        squares -= 2 * cross(self.kernel_, probes, self._centres)
        gaps = squares[:_PROBES].min(axis=1)
        usual = np.partition(squares[_PROBES:], 1, axis=1)[:, 1]  # a centre is its own nearest
        return bool(np.median(gaps) > 25 * np.quantile(usual, 0.9) + 1e-9 * self.kernel_mean_)

    def _light(self, *, uncertainty: bool = False, named: bool = True) -> Self:
        """The model without its large matrices, for a worker."""
        model = copy.copy(self)
        unwanted = ["_sums", "_tally"]
        if not uncertainty:
            unwanted.append("_uncertainty")
        if not named:
            unwanted.append("feature_names_in_")
        for name in unwanted:
            model.__dict__.pop(name, None)
        return model

    def _centres_gram(self) -> np.ndarray:
        centres = self._centres.astype(float, copy=False)
        m = centres.shape[0]
        if isinstance(self.kernel_, PriorKernel):
            K = self.kernel_(centres)
        else:
            K = np.empty((m, m))
            for span in spans(m, max(1, _TILE_VALUES // m)):
                K[span] = cross(self.kernel_, centres[span], centres)
        K *= self._column_scales
        K *= np.reshape(self._scales, (-1, 1))
        return K

    def _solve(self) -> Self:
        """Find the solution now, and not when it is first needed, which may be in each worker."""
        _ = self._solution
        return self

    @cached_property
    def _solution(self) -> moments.Solution:
        check_is_fitted(self, "kernel_mean_")
        return self._solved_with(self._centres_gram())

    def _solved_with(self, gram: np.ndarray) -> moments.Solution:
        outlier = self._dominant_target()
        problem = Problem(
            sums=self._sums,
            gram=gram,
            tally=self._tally,
            weights=self._scales**2,
            n_distinct=first_of_each(self._centres).size,
            has_outlier=outlier is not None,
        )
        solution, fault = problem.solve(self._ridge)
        if fault is not None:
            warn(self, fault, value=outlier)
        return solution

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

    def _tiles(
        self, X: MatrixLike, title: str, *, spare: int = 0, dtype: DTypeLike = np.float64
    ) -> Iterator[tuple[slice, Matrix, np.ndarray]]:
        """Each tile's place, its rows, and their scaled and shifted kernel with the centres.

        That has `spare` more columns, and is overwritten by the next.
        """
        m = self._centres.shape[0]
        # Up to as many rows as centres take no more memory than the model itself does.
        size = max(256, _TILE_VALUES // max(self._centres.shape), min(m // TILE, 8) * TILE)
        buffer = np.empty((min(size, n_rows(X)), m + spare), dtype)
        against = None
        for span in progress(spans(n_rows(X), size), title):
            rows = self._check_input(
                rows_of(X, span), reset=False, rows=range(span.start, span.stop)
            )
            rows = self._as_kernel_input(rows)
            if against is None:
                centres = self._centres.astype(rows.dtype, copy=False)
                against = ShiftedCross(self.kernel_, centres, self._column_scales, self._shift)
            k = buffer[: rows.shape[0]]
            against.fill(k, rows)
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
            return as_array(y, "y"), np.asarray(self.predict(X))
        self._solve()
        rows = Partitions.of(X)
        both = rows.like(y if is_lazy(y) else as_array(y, "y")).gathered(
            rows.map(type(self).predict, self._light())
        )
        return both[0].parts[0], both[1].parts[0]

    def predict(self, X: MatrixLike) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        weights = self._solution.weights * np.reshape(self._scales, (-1, 1))
        return self._centres, weights[:, 0] if weights.shape[1] == 1 else weights

    def _intercepts(self) -> np.ndarray:
        return self._solution.intercepts - self._shift @ self._solution.weights


def _damping(diag: np.ndarray) -> np.ndarray:
    """Factors that bring an outlier's kernel down to a size at which it cannot swamp the sums."""
    return FAR / np.sqrt(np.maximum(diag, FAR**2))


def _given_centres(model: NystromLearner, n_columns: int) -> Matrix:
    # An array of centres may stand beside a frame of rows, but two frames must agree on their names.
    labelled = hasattr(model, "feature_names_in_") or hasattr(model, "_column_labels")
    named = labelled and hasattr(model.centers, "columns")
    centres = copy.copy(model)._check_input(model.centers, reset=not named, copy=True)
    if centres.shape[1] != n_columns:
        raise ValueError(f"centers has {centres.shape[1]} columns, but X has {n_columns}.")
    return centres


def _complete(
    model: NystromLearner, rows: Matrix, Z: np.ndarray, targets: np.ndarray, numbers: range
) -> None:
    """Fill the last columns of the vectors z of `moments`. An outlier's is damped, as if noisier."""
    diag = model.kernel_.diag(rows) / model.kernel_mean_
    Z[:, model._centres.shape[0] :] = np.column_stack([np.ones(len(Z)), diag, targets])
    check_finite(Z, f"The kernel {model.kernel_!r}", rows=numbers)
    far = np.flatnonzero(diag > FAR**2)
    Z[far] *= _damping(diag[far])[:, None]


def _totals_of(
    shared: tuple[NystromLearner, bool, Deflation | None], X: MatrixLike, y: np.ndarray
) -> Totals:
    model, tallied, deflation = shared
    spare = 2 + model._n_outputs
    sums = np.zeros((model._centres.shape[0] + spare,) * 2)
    dtype, deflated = np.dtype(np.float64), None
    if deflation is not None:
        dtype = model._centres.dtype
        deflated = mixed_precision.DeflatedSums(sums, deflation, dtype)
    tally = None
    extreme = 0.0
    for span, rows, Z in model._tiles(X, "Summing over the rows", spare=spare, dtype=dtype):
        numbers = range(span.start, span.stop)
        targets = model._targets(y[span], numbers)
        _complete(model, rows, Z, targets, numbers)
        if deflated is None:
            moments.add_outer(sums, Z)
        else:
            deflated.add(Z)
        extreme = max(extreme, float(targets.min()), float(targets.max()), key=abs)
        if tallied:
            more = gathered(lines_of(targets), rows, model._centres)
            tally = more if tally is None else tally + more
    if deflated is not None:
        deflated.finish()
    return Totals(sums, tally, extreme)


def _totals_of_tally(model: NystromLearner, X: Matrix, tally: np.ndarray) -> Totals:
    """What `_totals_of` would give for the rows that a complete tally on the centres X has counted."""
    m = model._centres.shape[0]
    sums = np.zeros((m + 2 + model._n_outputs,) * 2)
    targets = np.arange(m + 2, len(sums))
    counts, means, scatter = statistics(tally)
    for span, rows, Z in model._tiles(X, "Summing over the rows", spare=len(sums) - m):
        _complete(model, rows, Z, means[span], range(span.start, span.stop))
        sums[targets, targets] += Z[:, m] ** 2 @ scatter[span]
        moments.add_outer(sums, Z * np.sqrt(counts[span])[:, None])
    return Totals(sums, gathered(tally[:-1], model._as_kernel_input(X), model._centres), 0.0)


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

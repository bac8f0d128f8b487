"""Regression by stochastic gradients in the space of functions α(w)."""

import math
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ..._run.blocks import spans
from ..._run.checks import check_choice, check_flag, check_integer, check_positive
from ..._run.partitions import stacked
from ..._run.progress import progress
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike
from ...kernels.base import PriorKernel
from ...kernels.view import KernelView
from ...priors import uniform
from ..any_kernel import check_level, sampled
from ..base import KernelLearner
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, dominant_row, explained, warn
from ..duplicates import first_of_each
from ..outliers import inliers, shifted
from .estimates import Sample

_SETTLED = 256  # rows from which the mean and the scale are good enough to keep
_PROBES = 256  # rows on which the fit is judged
_LAST_RATE = 0.3  # of the pass on the fixed draws


class ShrinkingGradientRegressor(RegressorMixin, KernelLearner):
    """Least squares for any kernel that can be sampled, one batch at a time, with no Gram matrix.

    It keeps α(w) = Σ_j γ_j f(x_j, w). Each step estimates the predictions on fresh draws, and gives
    its rows a γ from their errors. If an estimate passes 16 times the largest target so far, all γ
    are divided by 4 instead (Livni, Carmon and Globerson, 2017). Time grows with the square of the
    rows, and memory in proportion to them.

    Parameters
    ----------
    kernel : PriorKernel, optional
        By default, a ``DeepKernel`` with a bias near the mean length of a row. Predictions use the
        kernel as it is: exact, or on its fixed draws.
    method : {"summed", "double"}, default="summed"
        "summed" estimates from all earlier rows, takes implicit steps on batches, and averages the
        last half of them. A last pass then corrects γ for a sampled kernel's fixed draws. "double"
        also samples the earlier rows, takes one row a step, and averages all steps.
    n_draws : int, optional
        Fresh draws in each step. By default as many as the kernel has, or 256 if it is exact.
    batch_size : int, default=32
        Rows in each step of "summed".
    learning_rate : float, optional
        For m draws and T rows so far, the default is √(m / T), or 3 √m / T for "double", and at most 1.
    center : bool, default=True
        Subtract the mean of the first targets given.
    random_state : int, default=0
        Fixes the order in which each call's rows are taken. The draws follow the kernel's own.

    Attributes
    ----------
    kernel_ : PriorKernel
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal of the first rows given, by which the kernel is divided.
    intercept_ : float
    n_shrinks_ : int
        The steps that shrank γ, and learnt nothing. If there are many, lower `learning_rate`.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> k = pk.ModelKernel(lambda X, W: np.cos(X @ W.T - np.pi / 4), pk.Normal(shape=1), n_draws=128)
    >>> X = np.linspace(0, 6, 500)[:, None]
    >>> pk.ShrinkingGradientRegressor(k).fit(X, np.sin(X[:, 0])).predict([[1.57]]).round(1)
    array([1.])
    """

    _rows: Matrix
    _targets: np.ndarray
    _n_first: int
    intercept_: float

    def __init__(
        self,
        kernel: PriorKernel | None = None,
        *,
        method: Literal["summed", "double"] = "summed",
        n_draws: int | None = None,
        batch_size: int = 32,
        learning_rate: float | None = None,
        center: bool = True,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.n_draws = n_draws
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.center = center
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Start afresh, and learn from each row once.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)

        Returns
        -------
        self
        """
        return self._fit(X, y, afresh=True)

    def partial_fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Go on learning from more rows, which the model keeps. A call that fails changes nothing.

        The mean and the scale come from the first rows. Until those are 256 or more, and not all the
        same, the model starts again whenever its rows have doubled. So single rows may be given.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)

        Returns
        -------
        self

        Examples
        --------
        >>> import probkern as pk
        >>> model = pk.ShrinkingGradientRegressor().partial_fit([[0.0], [1.0]], [0.0, 1.0])
        >>> model.partial_fit([[2.0]], [2.0]).predict([[1.5]]).shape
        (1,)
        """
        return self._fit(X, y, afresh=not hasattr(self, "kernel_mean_"))

    @all_or_nothing
    def _fit(self, X: MatrixLike, y: ArrayLike, *, afresh: bool) -> Self:
        check_choice(self.method, "method", ("summed", "double"))
        check_integer(self.batch_size, "batch_size", 1)
        check_integer(self.random_state, "random_state", 0)
        check_flag(self.center, "center")
        if self.learning_rate is not None:
            check_positive(self.learning_rate, "learning_rate")
        X, y = self._check_training(X, y, reset=afresh)
        has_doubled = not afresh and self._targets.size + y.size >= 2 * self._n_first
        if has_doubled and not self._is_settled():
            X = stacked([shifted(self._rows, -self.offset_), X])
            y = np.r_[self._targets + self.intercept_, y]
            afresh = True
        self._learn(X, y, afresh)
        if y.size >= max(self.batch_size, self._targets.size / 4):  # so small batches stay cheap
            self._diagnose()
        return self

    def _is_settled(self) -> bool:
        """Whether the first rows were enough to take the mean and the scale from."""
        if self._n_first < _SETTLED:
            return False
        return first_of_each(self._rows[:_SETTLED]).size > 1

    def _diagnose(self) -> None:
        n = self._targets.size
        if n < 2 * max(self.batch_size, FEWEST_ROWS):  # the first step knows nothing
            return
        probes = slice(None, None, math.ceil(n / _PROBES))
        rows = self._rows[probes]
        K = self.kernel_(rows) / self.kernel_mean_
        # Without its own term, a row's prediction is about what a new row would get.
        own = self._coefficients[probes] * (K.diagonal() - K.mean(axis=1))
        targets = self._targets[probes]
        share = explained(targets - self._learnt(rows) + own, targets)
        outlier = dominant_row(self._targets)
        if outlier is not None and share < 0.5:
            warn(self, Fault.OUTLIER, value=self._targets[outlier] + self.intercept_)
        elif share < LEAST_EXPLAINED:
            warn(self, Fault.FLAT)

    def _learn(self, X: Matrix, y: np.ndarray, first: bool) -> None:
        if first:
            self._start(X, y)
        sampler = sampled(self.kernel_, self.n_draws, 256)
        view = KernelView(self.kernel_)
        X = view.check_rows(self._as_kernel_input(X))

        seen = self._targets.size
        order = np.argsort(uniform(range(seen, seen + y.size), (), self.random_state, 2**41))
        X = X[order] if first else stacked([self._rows, X[order]])
        y = np.r_[self._targets, y[order] - self.intercept_]
        rows, factors = view.prepare(X)
        fresh = Sample(sampler, rows, factors / math.sqrt(self.kernel_mean_))
        fixed = Sample(self.kernel_, rows, fresh.factors)
        self._descend(fresh, y)
        first_averaged = 0 if self.method == "double" else len(self._steps) // 2
        coefficients = _averaged(self._gamma, self._steps, first_averaged)
        if self.method == "summed" and view.n_draws is not None:
            coefficients = self._corrected(fixed, y, coefficients)
        self._rows, self._targets = X, y
        self._coefficients = coefficients
        self._alpha = self._fixed_alpha(fixed, coefficients)
        self.n_shrinks_ = int(self._steps[:, 1].sum())

    def _start(self, X: Matrix, y: np.ndarray) -> None:
        typical = inliers(X)
        self._set_kernel(X, typical)
        diag = self.kernel_.diag(self._as_kernel_input(X))
        self.kernel_mean_ = check_level(self.kernel_, diag[typical].mean())
        self._n_first = y.size
        self.intercept_ = float(y.mean()) if self.center else 0.0
        self._targets, self._gamma = np.empty(0), np.empty(0)
        self._steps = np.empty((0, 2), np.int64)  # the rows after each step, and whether it shrank
        self._next_draw = 2**32  # far past the fixed draws

    def _rate(self, n_draws: int, n_rows: int) -> float:
        if self.learning_rate is not None:
            return self.learning_rate
        if self.method == "double":
            return min(1, 3 * math.sqrt(n_draws) / n_rows)
        return min(1, math.sqrt(n_draws / n_rows))

    def _descend(self, sample: Sample, y: np.ndarray) -> None:
        """Take steps on the new rows. `_gamma` keeps each row's γ as it was set, before any shrink."""
        n_draws = sample.n_draws
        rate = self._rate(n_draws, y.size)
        size = 1 if self.method == "double" else self.batch_size
        limit = 16 * abs(y).max()
        seen = self._gamma.size
        latest = _averaged(self._gamma, self._steps, len(self._steps) - 1)
        original, now = (np.pad(gamma, (0, y.size - seen)) for gamma in (self._gamma, latest))
        steps = self._steps.tolist()
        for start in progress(range(seen, y.size, size), "Descending"):
            batch = slice(start, min(start + size, y.size))
            if self.method == "double":
                estimates = np.array([sample.doubly_sampled(now[:start], start, self._next_draw)])
                gram = None
            else:
                estimates, gram = sample.summed(now[:start], batch, self._next_draw)
            shrink = limit > 0 and not abs(estimates).max() < limit
            if shrink:
                now /= 4
            else:
                original[batch] = now[batch] = _step(y[batch] - estimates, gram, rate)
            steps.append([batch.stop, shrink])
            self._next_draw += 2 * n_draws + 64  # with room for a kernel that rounds its draws up
        self._gamma = original
        self._steps = np.array(steps, np.int64)

    def _fixed_alpha(self, sample: Sample, gamma: np.ndarray) -> np.ndarray | None:
        if sample.view.n_draws is None:
            return None
        blocks = sample.view.weight_blocks(sample.rows)
        return np.concatenate([sample.alpha(gamma, weights) for weights in blocks])

    def _corrected(self, sample: Sample, y: np.ndarray, gamma: np.ndarray) -> np.ndarray:
        """One more pass, on the draws that will predict, whose own error would otherwise dominate."""
        blocks = partial(sample.view.weight_blocks, sample.rows)  # drawn anew, never all held
        alphas = [sample.alpha(gamma, weights) for weights in blocks()]
        change = np.zeros(y.size)
        batches = spans(y.size, self.batch_size)
        for batch in batches:
            parts = [sample.batch(batch, *pair) for pair in zip(blocks(), alphas, strict=True)]
            predictions, grams, features = zip(*parts, strict=True)
            change[batch] = _step(y[batch] - sum(predictions), np.sum(grams, axis=0), _LAST_RATE)
            for alpha, Z in zip(alphas, features, strict=True):
                alpha += (change[batch] * sample.factors[batch]) @ Z
        steps = np.array([[batch.stop, 0] for batch in batches])
        return gamma + _averaged(change, steps, len(steps) // 2)

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        return self._rows, self._coefficients

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict a number for each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        X = self._check_new(X)
        return self.intercept_ + self._learnt(self._as_kernel_input(X))

    def _learnt(self, X: Matrix) -> np.ndarray:
        """E α(w) f(x, w), for rows as the kernel takes them."""
        if self._alpha is None:
            parts = self._spans(X, self._rows)
            return np.concatenate(
                [self._against(X[s], self._rows) @ self._coefficients for s in parts]
            )
        view = KernelView(self.kernel_)
        rows, factors = view.prepare(X)
        total = np.zeros(X.shape[0])
        alpha = self._alpha
        for weights in view.weight_blocks(rows):
            for span in spans(X.shape[0], 4096):
                Z = view.features(rows[span], weights)
                total[span] += Z @ alpha[: Z.shape[1]]
            alpha = alpha[Z.shape[1] :]
        return total * factors / math.sqrt(self.kernel_mean_)


def _step(errors: np.ndarray, gram: np.ndarray | None, rate: float) -> np.ndarray:
    """An implicit step uses the errors that will remain after it, so that it cannot overshoot."""
    if gram is None:
        return rate * errors
    return np.linalg.solve(gram + np.eye(errors.size) / rate, errors)


def _averaged(gamma: np.ndarray, steps: np.ndarray, first: int) -> np.ndarray:
    """The mean of γ after each step from `first` on, with the shrinks since each row's own step."""
    shares = np.zeros(len(steps))
    share = 0.0
    for step in reversed(range(len(steps))):
        if step >= first:
            share += 1 / (len(steps) - first)
        shares[step] = share
        if steps[step, 1]:  # it shrank every earlier γ
            share /= 4
    return gamma * np.repeat(shares, np.diff(steps[:, 0], prepend=0))

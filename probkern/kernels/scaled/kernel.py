"""Any kernel, on rows whose columns are each multiplied by a scale."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel

from ..._run.checks import check_finite
from ..._run.partitions import is_lazy
from ..._run.types import Matrix, MatrixLike
from ..base import PriorKernel
from ..foreign.kernel import ForeignKernel
from ..parameters import by_column, check_bounds, check_positives, parts_of, tunable
from ..view import KernelView


class ScaledKernel(PriorKernel[Any, Any]):
    """A kernel with a scale for each column: K(x, x′) = kernel(s ∘ x, s ∘ x′).

    A scale is the prior's standard deviation for the weights on that column. A Gaussian process
    that tunes the scales finds which columns matter, which is called automatic relevance
    determination (Neal, 1996). The result is exact or sampled as `kernel` is.

    Parameters
    ----------
    kernel : kernel
        On rows of numbers: one of probkern's or scikit-learn's, or a sum or product of them. Its
        parameters are reached as ``kernel__bias``, and come first in ``theta``.
    scales : float or array-like of shape (d,), default=1.0
        Positive factors on the columns: the larger, the more a column matters. probkern's learners
        turn one number into a scale for each column.
    scales_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune each scale: by default, a factor of 10,000
        either way.

    Examples
    --------
    >>> import probkern as pk
    >>> k = pk.ScaledKernel(pk.MondrianKernel(), scales=[1.0, 0.001])
    >>> k([[0.0, 0.0]], [[1.0, 0.0], [0.0, 1.0]]).round(3)
    array([[0.368, 0.999]])
    """

    takes_sparse = True

    def __init__(
        self,
        kernel: Kernel,
        scales: ArrayLike = 1.0,
        *,
        scales_bounds: tuple[float, float] | str | None = None,
    ) -> None:
        self.kernel = kernel
        self.scales = scales
        self.scales_bounds = scales_bounds
        self._check_parameters()

    def _check_parameters(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise TypeError(
                "kernel must be a probkern kernel or one from sklearn.gaussian_process.kernels, "
                f"got {self.kernel!r}."
            )
        _require_numbers(self.kernel)
        check_positives(self.scales, "scales")
        check_bounds(self.scales_bounds, "scales_bounds")
        self._inner._check_parameters()

    @property
    def _inner(self) -> PriorKernel:
        return self.kernel if isinstance(self.kernel, PriorKernel) else ForeignKernel(self.kernel)

    def _scaled(self, X: Matrix, name: str = "X") -> Matrix:
        """Checked rows, as the inner kernel takes them."""
        scales = by_column(self.scales, "scales", X.shape[1])
        with np.errstate(over="ignore"):
            if isinstance(X, np.ndarray):
                X = (X * scales).astype(X.dtype, copy=False)
            else:
                X = X.copy()
                X.data *= scales[X.indices]
        check_finite(X, f"{name} times the scales", missing=self._takes_missing)
        return self._inner._check_rows(X, name)

    def _scaled_pair(self, X: MatrixLike, Y: MatrixLike | None) -> tuple[Matrix, Matrix | None]:
        left, right = self._check_pair(X, Y)
        return self._scaled(left), None if Y is None else self._scaled(right, "Y")

    def _gram(self, X: Matrix, Y: Matrix) -> np.ndarray:
        left = self._scaled(X)
        return self._inner._gram(left, left if Y is X else self._scaled(Y, "Y"))

    def __call__(
        self, X: MatrixLike, Y: MatrixLike | None = None, eval_gradient: bool = False
    ) -> Any:
        """Compute the Gram matrix, as `PriorKernel` does."""
        if Y is X and isinstance(self._inner, ForeignKernel) and not (eval_gradient or is_lazy(X)):
            return self._inner._gram(*self._scaled_pair(X, Y))  # white noise is for Y=None alone
        return super().__call__(X, Y, eval_gradient)

    # Parameters, nested as in scikit-learn's own kernels of kernels.

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Get the parameters, and if `deep`, the inner kernel's as ``kernel__name``."""
        params = super().get_params(deep=False)
        if deep:
            params |= {f"kernel__{name}": value for name, value in self.kernel.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``kernel__bias`` and the like reach into the inner kernel."""
        nested = [name for name in params if name.startswith("kernel__")]
        inner = {name.removeprefix("kernel__"): params.pop(name) for name in nested}
        super().set_params(**params)
        if inner:
            self.kernel.set_params(**inner)
        return self

    @property
    def hyperparameter_scales(self) -> Hyperparameter:
        return tunable("scales", self.scales, self.scales_bounds)

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """The inner kernel's, and then the scales."""
        inner = [h._replace(name=f"kernel__{h.name}") for h in self.kernel.hyperparameters]
        return [*inner, self.hyperparameter_scales]

    def _log_scales(self) -> np.ndarray:
        """Their part of theta."""
        if self.hyperparameter_scales.fixed:
            return np.empty(0)
        return np.log(np.asarray(self.scales, float)).ravel()

    @property
    def theta(self) -> np.ndarray:
        """The inner kernel's theta, and then the logarithms of the scales unless they are fixed."""
        return np.concatenate([self.kernel.theta, self._log_scales()])

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        n_inner, n_scales = self.kernel.n_dims, self._log_scales().size
        if len(theta) != n_inner + n_scales:
            raise ValueError(f"theta must have {n_inner + n_scales} entries, got {len(theta)}.")
        if n_inner:
            self.kernel.theta = theta[:n_inner]
        if n_scales:
            scales = np.exp(theta[n_inner:])
            self.scales = scales if np.ndim(self.scales) else float(scales[0])

    @property
    def bounds(self) -> np.ndarray:
        """The range of each entry of `theta`."""
        own = self.hyperparameter_scales
        if own.fixed:
            return self.kernel.bounds
        return np.vstack([self.kernel.bounds.reshape(-1, 2), np.log(own.bounds)])

    def is_stationary(self) -> bool:
        """Whether the inner kernel is."""
        return self.kernel.is_stationary()

    def _show(self, name: str, value: object) -> str:
        return repr(value) if name == "kernel" else super()._show(name, value)

    # All else is the inner kernel's.

    @property
    def n_draws(self) -> int | str | None:
        """The inner kernel's number of draws."""
        return self._inner.n_draws

    @n_draws.setter
    def n_draws(self, n_draws: Any) -> None:
        if not isinstance(self.kernel, PriorKernel):
            raise TypeError(
                "Only one of probkern's own kernels can be sampled, and not a sum or product: "
                f"got {self.kernel!r}."
            )
        self.kernel = KernelView(self.kernel).with_draws(n_draws)

    @property
    def normalize(self) -> bool:  # type: ignore[override]
        """Whether the inner kernel is normalised."""
        return self._inner.normalize

    @property
    def random_state(self) -> int:  # type: ignore[override]
        """The inner kernel's seed."""
        return self._inner.random_state

    @property
    def _takes_missing(self) -> bool:
        return self._inner._takes_missing

    @property
    def _draw_count(self) -> int | None:
        return self._inner._draw_count

    def _log_step(self) -> float:
        return self._inner._log_step()

    def _as_rows(self, X: MatrixLike, name: str) -> MatrixLike:
        return self._inner._as_rows(X, name)

    def prepare_rows(self, X: Matrix) -> tuple[Any, np.ndarray]:
        return self._inner._prepare(self._scaled(X))

    def closed_form(self, rows: Any, others: Any) -> np.ndarray:
        return self._inner._closed_form(rows, others)

    def closed_form_diag(self, rows: Any) -> np.ndarray:
        return self._inner._closed_diag(rows)

    def draw_weights(self, draws: range, n_columns: int) -> Any:
        return self._inner._draw(draws, n_columns)

    def evaluate_model(self, rows: Any, weights: Any) -> np.ndarray:
        return self._inner._evaluate(rows, weights)

    def _reseeded(self, random_state: int) -> PriorKernel:
        return ScaledKernel(self._inner._reseeded(random_state), self.scales)

    def _functions(self, X: Matrix, n_samples: int) -> np.ndarray:
        return self._inner._functions(self._scaled(X), n_samples)

    def _given_weights(self, weights: object) -> Any:
        return self._inner._given_weights(weights)

    def _shares_threads(self) -> bool:
        return self._inner._shares_threads()

    def _has_sparse_features(self) -> bool:
        return self._inner._has_sparse_features()

    def _rows_per_block(self) -> int:
        return self._inner._rows_per_block()

    def _draw_ranges(self, rows: Any, first: int = 0) -> Iterator[range]:
        return self._inner._draw_ranges(rows, first)

    def _by_draw(self, rows: Any, draws: range) -> np.ndarray:
        return self._inner._by_draw(rows, draws)

    def _features(self, rows: Any, weights: Any) -> Matrix:
        return self._inner._features(rows, weights)

    def _feature_count(self, rows: Any) -> int:
        return self._inner._feature_count(rows)


def _require_numbers(kernel: Kernel) -> None:
    for part in parts_of(kernel).values():
        _require_numbers(part)
    if hasattr(kernel, "graph"):
        raise TypeError(
            f"{type(kernel).__name__} takes nodes of a graph, and not columns that can be scaled."
        )


def with_a_scale_for_each_column(kernel: Kernel, n_columns: int) -> Kernel:
    """A copy in which every `ScaledKernel` that has one number for its scales has `n_columns`."""
    kernel = copy.copy(kernel)
    if isinstance(kernel, ScaledKernel):
        kernel.scales = by_column(kernel.scales, "scales", n_columns)
        kernel.kernel = with_a_scale_for_each_column(kernel.kernel, n_columns)
    for name, part in parts_of(kernel).items():
        setattr(kernel, name, with_a_scale_for_each_column(part, n_columns))
    return kernel

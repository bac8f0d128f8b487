"""The base class: validation, tiling, normalisation and gradients for every kernel."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from .._core.tiles import store
from .._run.blocks import TILE, map_blocks, spans, tiles_of
from .._run.checks import check_flag, check_integer, check_matrix, listing, name_of
from .._run.memory import require_memory
from .._run.partitions import Partitions, float_type, is_lazy, pair_map
from .._run.types import Matrix, MatrixLike
from . import monte_carlo
from .functions import gaussian_functions, read_out
from .hooks import RowsT, WeightsT, is_built_in
from .parameters import same
from .products import row_products, tile_product
from .sampler import Sampler
from .slopes import Differentiable


class PriorKernel(Sampler[RowsT, WeightsT], Kernel):
    """Base class of the kernels K(x, x′) = E_w f(x, w) f(x′, w), for a model f and a prior on w.

    Every one is a scikit-learn Gaussian-process kernel, so it can be cloned, tuned, added to and
    multiplied with theirs, and passed to ``SVC``. It is also a function: equal arguments give equal
    values, to rounding, on any call, thread count or machine.

    A subclass writes `draw_weights` and `evaluate_model`, and if it can, `closed_form`. The other
    hooks are optional. A learner reads any kernel through a `KernelView`.

    Attributes
    ----------
    n_draws : int or None
        How many draws of w to average over. None means the exact integral.
    normalize : bool
        Whether to divide by √(K(x, x) K(x′, x′)). A row with K(x, x) = 0 stays 0.
    random_state : int
        Fixes the draws.
    takes_missing : bool
        A subclass sets it to True, on the class, if its rows may hold NaN.
    takes_sparse : bool
        A subclass sets it to True, on the class, if its hooks take CSR arrays as well as dense rows.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> from sklearn.gaussian_process.kernels import RBF
    >>> k = pk.DeepKernel(widths=(8,))
    >>> isinstance(k, pk.PriorKernel)
    True
    >>> (2 * k + RBF()).diag(np.ones((1, 2)))
    array([2.])
    >>> class LinearKernel(pk.PriorKernel):
    ...     def __init__(self, n_draws=None):
    ...         self.n_draws = n_draws
    ...     def draw_weights(self, draws, n_columns):
    ...         return pk.Normal(shape=n_columns).sample(draws, random_state=self.random_state)
    ...     def evaluate_model(self, rows, weights):
    ...         return rows @ weights.T
    ...     def closed_form(self, rows, others):
    ...         return rows @ others.T
    >>> LinearKernel()([[1, 2]]), LinearKernel(n_draws=100_000)([[1, 2]]).round()
    (array([[5.]]), array([[5.]]))
    """

    normalize: bool = False

    def _check_rows(self, X: MatrixLike, name: str) -> Matrix:
        """A user's input as a float32 or float64 matrix."""
        return check_matrix(self._as_rows(X, name), name, missing=self._takes_missing)

    def _given_weights(self, weights: object) -> WeightsT:
        """A user's weights, as `_evaluate` takes them."""
        raise TypeError(f"α(w) needs a ModelKernel, whose weights are yours to give, not {self!r}.")

    def _arguments(self) -> dict[str, object]:
        """What is shown, compared and saved: arguments from which an equal kernel can be built."""
        return self.get_params(deep=False)

    def _log_step(self) -> float:
        """The step in theta of the gradient's central difference."""
        return 1e-5

    def _differentiable(self, X: Matrix, *, columns: bool) -> Differentiable | None:
        """The exact Gram matrix of checked float64 rows and its analytic pullback, if there is one.

        `columns` asks for the slopes in the columns' scales too.
        """
        return None

    def _check_parameters(self) -> None:
        if self._draw_count is not None:
            other = "" if self._automatic_draws() == "auto" else ', unless None or "auto",'
            check_integer(self._draw_count, f"n_draws{other}", 1)
        check_integer(self.random_state, "random_state", 0)
        check_flag(self.normalize, "normalize")
        super()._check_parameters()

    def __call__(
        self, X: MatrixLike, Y: MatrixLike | None = None, eval_gradient: bool = False
    ) -> Any:
        """Compute the Gram matrix.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        Y : array-like or sparse matrix of shape (m, d), optional
            By default X, and then only one triangle is computed.
        eval_gradient : bool, default=False
            Also return the gradient in ``theta``, the logarithms of the free hyperparameters.

        Returns
        -------
        K : ndarray of shape (n, m)
            float32 if all input is, and float64 otherwise. If X or Y is a Dask array or frame, so
            that it has partitions, K is a lazy array with a block for each pair of them.
        gradient : ndarray of shape (n, n, n_dims)
            Only with `eval_gradient`. Unless the kernel is exact and has `closed_form_gradient`, it
            is a central difference, on fixed draws.

        Raises
        ------
        MemoryError
            If K would not fit, before it is allocated.
        """
        if eval_gradient and Y is not None:
            raise ValueError("The gradient can only be evaluated when Y is None.")
        if is_lazy(X) or is_lazy(Y):
            return self._lazy_gram(X, X if Y is None else Y, eval_gradient)
        X, Y = self._check_pair(X, Y)
        K = self._gram(X, Y)
        return (K, self._gradient(X)) if eval_gradient else K

    def _lazy_gram(self, X: MatrixLike, Y: MatrixLike, eval_gradient: bool) -> MatrixLike:
        self._check_parameters()
        self._check_frames(X, Y)
        if eval_gradient:
            raise ValueError("The gradient needs X in memory: compute the Dask collection first.")
        left = X if is_lazy(X) else self._check_rows(X, "X")
        right = left
        if Y is not X:
            right = Y if is_lazy(Y) else self._check_rows(Y, "Y")
        dtype = np.result_type(float_type(left), float_type(right))
        return pair_map(type(self).__call__, copy.copy(self), left, right, dtype)

    def _check_pair(self, X: MatrixLike, Y: MatrixLike | None) -> tuple[Matrix, Matrix]:
        """Both sides in one type. They are one object if Y is None or X."""
        self._check_parameters()
        left = self._check_rows(X, "X")
        if Y is None or Y is X:
            return left, left
        self._check_frames(X, Y)
        right = self._check_rows(Y, "Y")
        if left.shape[1] != right.shape[1]:
            raise ValueError(
                f"X and Y must have the same number of columns, got shapes {left.shape} and "
                f"{right.shape}."
            )
        dtype = np.result_type(left.dtype, right.dtype)
        return left.astype(dtype, copy=False), right.astype(dtype, copy=False)

    def _check_frames(self, X: object, Y: object) -> None:
        if hasattr(type(X), "columns") and hasattr(type(Y), "columns"):
            self._check_column_order(_column_names(X), _column_names(Y))

    def _check_column_order(self, names: list[str], others: list[str]) -> None:
        """Columns are paired by place, whatever their names."""
        if names != others and set(names) == set(others):
            raise ValueError(
                f"X and Y have the same columns in different orders: {listing(names)}, and "
                f"{listing(others)}. Pass Y[X.columns]."
            )

    def diag(self, X: MatrixLike) -> np.ndarray:
        """Compute K(x, x) for each row, without the rest of the matrix.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        self._check_parameters()
        if is_lazy(X):
            blocks = Partitions.of(X).map(type(self).diag, copy.copy(self))
            return blocks.array(np.empty(0, float_type(X)))
        X = self._check_rows(X, "X")
        rows, scale = self._prepare(X)
        diag = self._raw_diag(rows)
        if self.normalize:
            return (self._unit(scale, diag) > 0).astype(X.dtype)
        self._check_range(scale, diag, scale, diag, X.dtype)
        return (diag * scale * scale).astype(X.dtype)

    def standard_error(self, X: MatrixLike, Y: MatrixLike | None = None) -> np.ndarray:
        """Estimate the Monte Carlo error of each value, from the scatter of the kernel's own draws.

        It falls as 1 / √n_draws. It is an estimate, and runs low where rare draws dominate.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        Y : array-like or sparse matrix of shape (m, d), optional

        Returns
        -------
        ndarray of shape (n, m)
            0 for an exact kernel, and NaN for a single draw.

        Examples
        --------
        >>> import probkern as pk
        >>> pk.DeepKernel((1,), n_draws=10_000).standard_error([[1.0]]).round(3)
        array([[0.005]])
        """
        X, Y = self._check_pair(X, Y)
        n, m = X.shape[0], Y.shape[0]
        require_memory(96 * n * m, f"The standard error of {n:,} × {m:,} values", "Use fewer rows.")
        if self._draw_count is None:
            return np.zeros((n, m))
        rows, row_scale = self._prepare(X)
        others, other_scale = (rows, row_scale) if Y is X else self._prepare(Y)

        def sides(draws: range) -> tuple[np.ndarray, np.ndarray]:
            left = self._by_draw(rows, draws)
            return left, left if Y is X else self._by_draw(others, draws)

        error = monte_carlo.standard_error(map(sides, self._draw_ranges(rows)), self.normalize)
        return error if self.normalize else error * row_scale[:, None] * other_scale

    def sample_functions(
        self, X: MatrixLike, n_samples: int = 5, *, random_state: int | None = None
    ) -> np.ndarray:
        """Draw functions from the prior, and give their values on some rows.

        Each is the model f(x, w) at one draw of w, so the mean of f(x) f(x′) over many is the kernel.
        A model with several outputs has them summed with standard normal weights. A kernel with no
        model to draw gives draws of the Gaussian process that has it, and so does a network with an
        infinite layer, or 512 units in each. Those are drawn for all the rows together,
        so they change if X does.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        n_samples : int, default=5
            More continue the same sequence.
        random_state : int, optional
            By default, the kernel's own.

        Returns
        -------
        ndarray of shape (n, n_samples)

        Examples
        --------
        >>> import numpy as np, probkern as pk
        >>> F = pk.MondrianKernel().sample_functions([[0.0], [1.0]], n_samples=20_000)
        >>> np.cov(F).round(1)
        array([[1. , 0.4],
               [0.4, 1. ]])
        """
        self._check_parameters()
        n_samples = check_integer(n_samples, "n_samples", 1)
        X = self._check_rows(X, "X").astype(float, copy=False)
        what = f"{n_samples:,} functions on {X.shape[0]:,} rows"
        require_memory(24 * n_samples * X.shape[0], what, "Ask for fewer.")
        if random_state is None:
            return self._functions(X, n_samples)
        kernel = self._reseeded(check_integer(random_state, "random_state", 0))
        return kernel._functions(X, n_samples)

    def _reseeded(self, random_state: int) -> "PriorKernel":
        kernel = copy.copy(self)
        kernel.random_state = random_state
        return kernel

    def _functions(self, X: Matrix, n_samples: int) -> np.ndarray:
        """`sample_functions`, on checked rows."""
        rows, factors = self._scaled_rows(X)
        sampler = copy.copy(self)
        sampler.n_draws = self._draw_count or n_samples
        if not isinstance(next(sampler._draw_ranges(rows)), range):  # its draws are stratified
            return self._gaussian_functions(X, n_samples)
        try:
            n_outputs = sampler._by_draw(rows[:1], range(1)).shape[2]
        except NotImplementedError:  # it has no model
            return self._gaussian_functions(X, n_samples)
        size = min(sampler._draws_per_block(rows), max(1, 2**23 // (X.shape[0] * n_outputs)))
        functions = np.empty((X.shape[0], n_samples))
        for span in spans(n_samples, size):
            draws = range(n_samples)[span]
            values = sampler._by_draw(rows, draws)
            if n_outputs == 1:
                functions[:, span] = values[:, :, 0]
            else:
                functions[:, span] = read_out(values, draws, self.random_state)
        return functions * factors[:, None]

    def _gaussian_functions(self, X: Matrix, n_samples: int) -> np.ndarray:
        return gaussian_functions(self._gram(X, X), n_samples, self.random_state)

    def set_params(self, **params: object) -> Self:
        """Set parameters. A name such as ``prior__std`` replaces a frozen part by a changed copy."""
        for key in [key for key in params if "__" in key]:
            name, field = key.split("__", 1)
            part: Any = params.get(name, getattr(self, name, None))
            if not dataclasses.is_dataclass(type(part)) or field not in vars(part):
                raise ValueError(f"{key} cannot be set, since {name} has no field {field!r}.")
            params[name] = dataclasses.replace(part, **{field: params.pop(key)})
        return super().set_params(**params)

    def is_stationary(self) -> bool:
        """False: these kernels depend on more than x − x′."""
        return False

    def __eq__(self, other: object) -> bool:
        # scikit-learn's comparison broadcasts, and fails on sequences that differ in length.
        return type(other) is type(self) and same(self._compared(), other._compared())

    def _compared(self) -> dict[str, object]:
        return self._arguments()

    def __repr__(self) -> str:
        arguments = self._arguments()
        changed = (
            f"{name}={self._show(name, arguments[name])}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if repr(arguments[name]) != repr(parameter.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _show(self, name: str, value: object) -> str:
        if isinstance(value, float):
            return f"{value:.4g}"
        if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "f":
            return f"[{', '.join(f'{entry:.4g}' for entry in value)}]"
        return name_of(value) if callable(value) else repr(value)

    def _scaled_rows(self, X: MatrixLike) -> tuple[RowsT, np.ndarray]:
        """Prepared rows, and the factor on each row's features, normalisation included."""
        self._check_parameters()
        rows, scale = self._prepare(self._check_rows(X, "X"))
        return rows, self._unit(scale, self._raw_diag(rows)) if self.normalize else scale

    def _raw_diag(self, rows: RowsT) -> np.ndarray:
        if self._draw_count is None:
            return self._closed_diag(rows)
        diag = np.zeros(rows.shape[0])
        for weights in self._weight_blocks(rows):
            diag += _squared_norms(self._features(rows, weights))
        return diag

    def _gram(self, X: Matrix, Y: Matrix) -> np.ndarray:
        n, m = X.shape[0], Y.shape[0]
        symmetric = X is Y
        require_memory(
            n * m * X.dtype.itemsize,
            f"A Gram matrix of {n:,} × {m:,} {X.dtype} values",
            "Use fewer rows, or compute it in blocks with kernel(X[i:j], X).",
        )
        rows, row_scale = self._prepare(X)
        others, other_scale = (rows, row_scale) if symmetric else self._prepare(Y)

        # A flat matrix gets long tiles, so that each is worth its overhead.
        height, width = TILE * max(1, TILE // m), TILE * max(1, TILE // n)
        tiles = tiles_of((n, m), height, width, symmetric=symmetric)
        exact = self._draw_count is None
        # A lone tile becomes the result, since fresh memory costs as much as the kernel's values.
        lone = exact and len(tiles) == 1 and is_built_in(type(self))
        K = np.zeros((0, 0) if lone else (n, m), X.dtype)
        if exact:
            row_diag = self._closed_diag(rows)
            other_diag = row_diag if symmetric else self._closed_diag(others)
        else:
            row_diag, other_diag = self._add_draws(K, tiles, rows, others)

        if self.normalize:
            row_scale, other_scale = (
                self._unit(row_scale, row_diag),
                self._unit(other_scale, other_diag),
            )
        else:
            self._check_range(row_scale, row_diag, other_scale, other_diag, K.dtype)

        if lone:
            K = np.ascontiguousarray(self._tile(rows, others), X.dtype)
            store(K, 0, 0, K, row_scale, other_scale, symmetric)
            return K

        def finish(place: tuple[slice, slice]) -> None:
            down, across = place
            tile = self._tile(rows[down], others[across]) if exact else K[place].copy()
            values = np.ascontiguousarray(tile, K.dtype)
            store(
                K, down.start, across.start, values, row_scale[down], other_scale[across], symmetric
            )

        n_values = sum(K[place].size for place in tiles)
        map_blocks(finish, tiles, brief=n_values * (128 + X.shape[1]) < 3e8)
        return K

    def _add_draws(
        self, K: np.ndarray, tiles: list[tuple[slice, slice]], rows: RowsT, others: RowsT
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sum the sampled kernel into the tiles of K, and return the diagonal of each side."""
        row_diag, other_diag = np.zeros(K.shape[0]), np.zeros(K.shape[1])

        def add(place: tuple[slice, slice]) -> None:
            down, across = place
            K[place] += tile_product(left[down], right[across])

        for weights in self._weight_blocks(rows):
            left = self._features(rows, weights)
            right = left if others is rows else self._features(others, weights)
            row_diag += _squared_norms(left)
            other_diag += _squared_norms(right)
            map_blocks(add, tiles, brief=K.size * left.shape[1] < 3e8)
        return row_diag, other_diag

    def _gradient(self, X: Matrix) -> np.ndarray:
        n = X.shape[0]
        theta = self.theta
        require_memory(
            8 * n * n * (theta.size + 2), f"The gradient for {n:,} rows", "Use fewer rows."
        )
        gradient = np.empty((n, n, theta.size), X.dtype)
        X = X.astype(np.float64, copy=False)
        of_tile = self._closed_gradient()
        if of_tile is not None and self._draw_count is None and theta.size:
            self._fill_exact_gradient(gradient, X, of_tile)
            return gradient
        size = self._log_step()
        for i, step in enumerate(size * np.eye(theta.size)):
            change = self.clone_with_theta(theta + step)._gram(X, X)
            change -= self.clone_with_theta(theta - step)._gram(X, X)
            np.divide(change, 2 * size, out=gradient[:, :, i], casting="same_kind")
        return gradient

    def _fill_exact_gradient(
        self, gradient: np.ndarray, X: Matrix, of_tile: Callable[[RowsT, RowsT], np.ndarray]
    ) -> None:
        rows, scale = self._prepare(X)
        if self.normalize:
            scale = self._unit(scale, self._closed_diag(rows))

        def fill(place: tuple[slice, slice]) -> None:
            down, across = place
            tile = of_tile(rows[down], rows[across])
            tile = self._in_shape(tile, "closed_form_gradient", gradient[place].shape)
            gradient[place] = tile * np.outer(scale[down], scale[across])[:, :, None]
            if down != across:
                gradient[across, down] = gradient[place].transpose(1, 0, 2)

        map_blocks(fill, tiles_of(gradient.shape, TILE, TILE, symmetric=True))
        if self.normalize:  # the quotient rule, for K(x, x′) / √(K(x, x) K(x′, x′))
            K = self._gram(X, X)
            for part in np.moveaxis(gradient, 2, 0):
                half = part.diagonal() / 2
                part -= K * (half[:, None] + half)

    def _unit(self, scale: np.ndarray, diag: np.ndarray) -> np.ndarray:
        """The factors that make the diagonal 1, or leave it 0."""
        finite = np.isfinite(diag)
        if not finite.all():
            row = finite.argmin()
            raise ValueError(
                f"{type(self).__name__} has K(x, x) = {diag[row]} at row {row}, so it cannot be "
                "normalised."
            )
        return np.divide(1, np.sqrt(diag), out=np.zeros(diag.size), where=(diag > 0) & (scale > 0))

    def _check_range(
        self,
        row_scale: np.ndarray,
        row_diag: np.ndarray,
        other_scale: np.ndarray,
        other_diag: np.ndarray,
        dtype: np.dtype,
    ) -> None:
        # By Cauchy–Schwarz, no value passes the product of the largest √K(x, x) of each side.
        left, right = row_scale * np.sqrt(row_diag), other_scale * np.sqrt(other_diag)
        if not float(left.max()) * float(right.max()) <= float(np.finfo(dtype).max):
            raise ValueError(
                f"{type(self).__name__} overflows {dtype} at row {left.argmax()} of X. "
                "Scale the input down, or set normalize=True."
            )


def _column_names(frame: Any) -> list[str]:
    return list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)


def _squared_norms(features: Matrix) -> np.ndarray:
    return row_products(features, features)

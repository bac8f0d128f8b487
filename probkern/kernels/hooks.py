"""What the author of a kernel writes, and how the library finds it.

The library calls each hook by a private name, such as `_draw`, which leads to the public one. The
private names were once the only hooks, so a subclass that overrides them still works.
"""

import inspect
import math
from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
from scipy import sparse

from .._run.memory import require_memory
from .._run.state import cached_property
from .._run.types import Matrix, MatrixLike
from .products import dense


class Rows(Protocol):
    """Prepared rows: an array, or whatever else has a shape and can be cut like one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: slice | np.ndarray, /) -> Self: ...


RowsT = TypeVar("RowsT", bound=Rows)
WeightsT = TypeVar("WeightsT")

# Only these have no default, so an attribute of such a name can displace nothing.
_ESSENTIAL = ("draw_weights", "evaluate_model", "closed_form")
_PRIVATE = (
    "_as_rows",
    "_check_parameters",
    "_closed_diag",
    "_closed_form",
    "_draw",
    "_evaluate",
    "_prepare",
    "_takes_missing",
)
# A shortcut is right only for the hooks that its own class has or inherits.
_SHORTCUT_FOR = {
    "closed_form_diag": ("closed_form",),
    "closed_form_gradient": ("closed_form", "prepare_rows"),
}


class Hooks(Generic[RowsT, WeightsT]):
    takes_missing: ClassVar[bool] = False
    takes_sparse: ClassVar[bool] = False

    def draw_weights(self, draws: range, n_columns: int) -> WeightsT:
        """Draw the model's weights from the prior. A subclass writes this.

        Parameters
        ----------
        draws : range
            Which draws. Draw i must be the same in whichever range it is asked for, as it is with
            a prior's ``sample(draws, random_state=self.random_state)``.
        n_columns : int
            Of the prepared rows.

        Returns
        -------
        object
            Whatever `evaluate_model` takes.
        """
        raise NotImplementedError(
            f"{type(self).__name__} cannot be sampled: it has no draw_weights(draws, n_columns)."
        )

    def evaluate_model(self, rows: RowsT, weights: WeightsT) -> np.ndarray:
        """Compute f(x, w) for each row and draw. A subclass writes this.

        Several threads may call it at once, so it must change neither the kernel nor its arguments.

        Parameters
        ----------
        rows : prepared rows
        weights : what `draw_weights` returned

        Returns
        -------
        ndarray of shape (rows, draws) or (rows, draws, outputs)
        """
        raise NotImplementedError(
            f"{type(self).__name__} cannot be sampled: it has no evaluate_model(rows, weights)."
        )

    def closed_form(self, rows: RowsT, others: RowsT) -> np.ndarray:
        """Compute one tile of the exact kernel, before normalisation. A subclass may write this.

        Parameters
        ----------
        rows, others : prepared rows

        Returns
        -------
        ndarray of shape (rows, others)
            A new array.
        """
        raise ValueError(f"{type(self).__name__} has no closed form: set n_draws to sample it.")

    def closed_form_diag(self, rows: RowsT) -> np.ndarray:
        """Compute the diagonal of `closed_form`. A subclass may write this, for speed.

        Parameters
        ----------
        rows : prepared rows

        Returns
        -------
        ndarray of shape (rows,)
        """
        blocks = (rows[start : start + 32] for start in range(0, rows.shape[0], 32))
        return np.concatenate([self._tile(block, block).diagonal() for block in blocks])

    def closed_form_gradient(self, rows: RowsT, others: RowsT) -> np.ndarray:
        """Compute one tile of the exact kernel's gradient in ``theta``. A subclass may write this.

        Without it, ``eval_gradient`` takes a central difference. Like `closed_form`, it leaves out
        normalisation, and is divided by any factors that `prepare_rows` gave the two rows.

        Parameters
        ----------
        rows, others : prepared rows

        Returns
        -------
        ndarray of shape (rows, others, n_dims)
            The last axis follows ``theta``: the logarithms of the hyperparameters that are not fixed.
        """
        raise NotImplementedError(f"{type(self).__name__} has no closed form for its gradient.")

    def prepare_rows(self, X: Matrix) -> tuple[RowsT, np.ndarray]:
        """Do the work that each row needs only once. A subclass may write this.

        Parameters
        ----------
        X : ndarray or csr_array of shape (n, d)
            Checked rows, in float32 or float64.

        Returns
        -------
        rows : object
            As the other hooks take them. They need a ``shape``, and indexing by a slice or an array
            of integers. By default, X.
        factors : ndarray of shape (n,)
            A factor of each row's f, 0 or more, which the other hooks leave out. It keeps huge or
            tiny magnitudes out of their arithmetic. By default, ones.
        """
        return X, np.ones(X.shape[0])  # type: ignore[return-value]

    def as_rows(self, X: MatrixLike, name: str) -> MatrixLike:
        """Turn the kernel's own kind of input, such as images, into rows. A subclass may write this.

        Parameters
        ----------
        X : object
            What the user passed. Input that is rows already must be returned as it is.
        name : str
            What to call X in an error.

        Returns
        -------
        array-like or sparse matrix of shape (n, d)
        """
        return X

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter of the kernel's own. A subclass may write this.

        It runs before each use, so it also sees what ``set_params`` has set.
        """

    def _draw(self, draws: range, n_columns: int) -> WeightsT:
        return _bound(self, "draw_weights")(draws, n_columns)

    def _evaluate(self, rows: RowsT, weights: WeightsT) -> np.ndarray:
        return _bound(self, "evaluate_model")(rows, weights)

    def _closed_form(self, rows: RowsT, others: RowsT) -> np.ndarray:
        return _bound(self, "closed_form")(rows, others)

    def _closed_diag(self, rows: RowsT) -> np.ndarray:
        diag = _bound(self, "closed_form_diag")(rows)
        return self._in_shape(diag, "closed_form_diag", rows.shape[:1])

    def _closed_gradient(self) -> Callable[[RowsT, RowsT], np.ndarray] | None:
        """The hook, if the kernel has one that holds for it."""
        kind: type = type(self)
        if _has_private_hooks(kind) or _owner(kind, "closed_form_gradient") is Hooks:
            return None
        return _bound(self, "closed_form_gradient")

    def _prepare(self, X: Matrix) -> tuple[RowsT, np.ndarray]:
        kind: type = type(self)
        takes_sparse = _has_private_hooks(kind) or self._flag("takes_sparse")
        if sparse.issparse(X) and not takes_sparse:
            what = f"A dense copy of {X.shape[0]:,} rows for {type(self).__name__}"
            require_memory(X.dtype.itemsize * math.prod(X.shape), what, "Use fewer rows.")
            X = dense(X)
        rows, factors = _bound(self, "prepare_rows")(X)
        return rows, self._in_shape(factors, "prepare_rows, as its factors,", X.shape[:1])

    def _as_rows(self, X: MatrixLike, name: str) -> MatrixLike:
        return _bound(self, "as_rows")(X, name)

    def _check_parameters(self) -> None:
        _bound(self, "check_parameters")()

    @cached_property  # which a subclass or an instance can replace
    def _takes_missing(self) -> bool:
        return self._flag("takes_missing")

    def _flag(self, name: str) -> bool:
        kind: type = type(self)
        return vars(_owner(kind, name))[name]

    def _tile(self, rows: RowsT, others: RowsT) -> np.ndarray:
        shape = rows.shape[0], others.shape[0]
        return self._in_shape(self._closed_form(rows, others), "closed_form", shape)

    def _in_shape(self, result: np.ndarray, hook: str, shape: tuple[int, ...]) -> np.ndarray:
        """Compiled code trusts these shapes, and numpy would broadcast some wrong ones."""
        values = dense(result) if sparse.issparse(result) else np.asarray(result)
        if values.shape != shape:
            raise ValueError(
                f"{type(self).__name__}.{hook} must return shape {shape} here, but returned "
                f"{values.shape}."
            )
        return values


def _bound(kernel: Hooks, name: str) -> Callable:
    """The hook is looked up on the class, since an instance may have a parameter of that name."""
    kind: type = type(kernel)
    return vars(_owner(kind, name))[name].__get__(kernel, kind)


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("probkern.")


@lru_cache(256)
def _has_private_hooks(kind: type) -> bool:
    outside = [base for base in kind.__mro__ if not is_built_in(base)]
    return any(name in vars(base) for base in outside for name in _PRIVATE)


@lru_cache(2048)
def _owner(kind: type, name: str) -> type:
    """The class whose attribute of this name is the kernel's hook.

    A subclass from before the hooks were public may have such a name for a purpose of its own.
    """
    owners = [base for base in kind.__mro__ if name in vars(base) and _could_be_hook(base, name)]
    if _has_private_hooks(kind):
        built_in = [base for base in owners if is_built_in(base)]
        if name not in _ESSENTIAL or built_in != [Hooks]:
            owners = built_in
    place = kind.__mro__.index
    if any(place(_owner(kind, hook)) < place(owners[0]) for hook in _SHORTCUT_FOR.get(name, ())):
        return Hooks
    return owners[0]


def _could_be_hook(base: type, name: str) -> bool:
    """Whether the attribute is a flag where the hook is one, or else takes the hook's arguments."""
    attribute, default = vars(base)[name], vars(Hooks)[name]
    if isinstance(default, bool):
        return isinstance(attribute, bool)
    if isinstance(attribute, property) or not hasattr(attribute, "__get__"):
        return False
    arguments = list(inspect.signature(default).parameters)
    if isinstance(attribute, staticmethod | classmethod):
        arguments.remove("self")
    try:
        inspect.signature(getattr(base, name)).bind(*arguments)
    except TypeError:
        return False
    return True

"""The ranges of a kernel's hyperparameters, and the comparison of its arguments."""

from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Exponentiation, Hyperparameter, Kernel, KernelOperator

from .._run.checks import check_number, check_positive

DEFAULT_RANGE = 1e4  # how far tuning may move a hyperparameter by default, either way
Range: TypeAlias = tuple[float, float] | str | None


def check_bounds(bounds: Range, name: str) -> None:
    if bounds is not None and str(bounds) != "fixed":
        if np.shape(bounds) != (2,):
            raise ValueError(f"{name} must be a pair or 'fixed', got {bounds!r}.")
        first, second = np.asarray(bounds, object)
        low = check_positive(first, f"{name}[0]")
        check_number(second, f"{name}[1]", f"{low} or more", lambda high: high >= low)


def check_positives(values: ArrayLike, name: str) -> None:
    """One positive number, or one for each column."""
    if isinstance(values, np.ndarray) and values.ndim == 0:
        values = values.item()
    if isinstance(values, Real):
        check_positive(values, name)
        return
    is_floats = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    entries = np.asarray(values, None if is_floats else object)
    if entries.ndim != 1 or not entries.size:
        raise ValueError(
            f"{name} must be a positive number, or a sequence with one for each column, "
            f"got {values!r}."
        )
    if not (is_floats and entries.min() > 0 and entries.max() < np.inf):
        for i, entry in enumerate(entries.tolist()):
            check_positive(entry, f"{name}[{i}]")


def by_column(values: ArrayLike, name: str, n_columns: int) -> np.ndarray:
    """A new array with a value for each column, from one value or from that many."""
    array = np.array(values, float)
    if array.ndim and array.size != n_columns:
        raise ValueError(f"{name} has {array.size} entries, but X has {n_columns} columns.")
    return array if array.ndim else np.full(n_columns, array)


def tunable(name: str, value: ArrayLike, bounds: Range) -> Hyperparameter:
    """A parameter that is 0 stays so. One with several entries has a range for each."""
    column = np.asarray(value, float).reshape(-1, 1)
    ranges = (
        np.hstack([column / DEFAULT_RANGE, column * DEFAULT_RANGE]) if bounds is None else bounds
    )
    return Hyperparameter(name, "numeric", ranges if column.any() else "fixed", column.size)


def parts_of(kernel: Kernel) -> dict[str, Kernel]:
    """The operands of a sum, product or power, by attribute. Any other kernel has none."""
    if isinstance(kernel, KernelOperator):
        return {"k1": kernel.k1, "k2": kernel.k2}
    return {"kernel": kernel.kernel} if isinstance(kernel, Exponentiation) else {}


def same(a: Any, b: Any) -> bool:
    """Equality that looks inside containers, and takes a list, a tuple and an array as alike."""
    if isinstance(a, dict) and isinstance(b, dict):
        return list(a) == list(b) and all(same(a[key], b[key]) for key in a)
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b)
    sequences = [isinstance(v, list | tuple | range) or np.ndim(v) > 0 for v in (a, b)]
    if all(sequences):
        return len(a) == len(b) and all(map(same, a, b))
    return not any(sequences) and bool(a == b)

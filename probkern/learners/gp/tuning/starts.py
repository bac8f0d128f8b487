"""Places to start the search for a kernel's hyperparameters, at the data's own scale."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process import kernels

from ...._run.types import Matrix
from ....kernels.deep.directions import row_lengths
from ...any_kernel import leaves, takes_missing
from .objective import Start

# A hyperparameter of this name has the unit of X to this power. A wrong guess costs only time,
# since the marginal likelihood judges every start.
_POWERS = {
    "length_scale": 1,
    "bias": 1,
    "sigma_0": 1,
    "std": -1,
    "scale": -1,
    "scales": -1,
    "rate": -1,
    "gamma": -2,
}
_FROM_ORIGIN = ("bias", "sigma_0")  # these go with a row's length, and the others with distances
_DEFAULT_BOUNDS = np.log([1e-5, 1e5])  # scikit-learn's, which are meant for standardised rows
_DETAILS = (1, 8, 64)  # the function may vary this much faster than the rows spread


class _Sizes(NamedTuple):
    length: float  # of a typical row
    distance: float  # between two typical rows
    by_column: np.ndarray  # that distance, if all columns were like this one


def _measure(X: Matrix) -> _Sizes:
    length = float(np.mean(row_lengths(X)))
    if not isinstance(X, np.ndarray):
        return _Sizes(length, length, np.full(X.shape[1], length))
    deviations = abs(X - X.mean(axis=0))
    by_column = deviations.mean(axis=0) * math.sqrt(2 * X.shape[1])
    return _Sizes(length, float(np.mean(row_lengths(deviations))) * math.sqrt(2), by_column)


def starts_from_data(kernel: kernels.Kernel, X: Matrix) -> Iterator[Start]:
    """Starts that suit these rows, which hold no outlier. The first is at their overall scale."""
    if takes_missing(kernel):  # such a kernel is a density, in units of its own
        return
    sizes = _measure(X)
    given = kernel.theta
    seen = [given]
    for detail in _DETAILS:
        scaled = kernel.clone_with_theta(given)
        slower = 1
        for leaf in leaves(scaled):
            if leaf.n_dims and _set_scale(leaf, sizes, detail * slower):
                slower *= 2  # two like terms that start alike would stay alike
        _balance(scaled, X)
        theta, bounds = scaled.theta, scaled.bounds
        moved = np.isclose(bounds, _DEFAULT_BOUNDS).all(axis=1) & ~np.isclose(theta, given)
        bounds[moved] += theta[moved, None]
        start = Start(np.clip(theta, *bounds.T), bounds)
        if not any(np.allclose(start.theta, other) for other in seen):
            seen.append(start.theta)
            yield start


def _set_scale(leaf: kernels.Kernel, sizes: _Sizes, detail: float) -> bool:
    """Set the leaf's hyperparameters that have a unit, and say whether it has any."""
    powers = _POWERS
    if isinstance(leaf, kernels.ExpSineSquared):
        # Its length scale has no unit, and any period but the default is the user's knowledge.
        powers = {"periodicity": 1} if leaf.periodicity == 1 else {}
    theta = leaf.theta
    first = 0
    found = False
    for parameter in leaf.hyperparameters:
        if parameter.fixed:
            continue
        entries = theta[first : first + parameter.n_elements]
        first += entries.size
        name = parameter.name.rpartition(".")[2]
        if name not in powers:
            continue
        if name in _FROM_ORIGIN:
            size = np.full(entries.size, sizes.length)
        elif entries.size == sizes.by_column.size:
            size = sizes.by_column
        else:
            size = np.full(entries.size, sizes.distance)
        varies = size > 0
        entries[varies] = np.clip(powers[name] * np.log(size[varies] / detail), -690, 690)
        found = True
    leaf.theta = theta
    return found


def _balance(kernel: kernels.Kernel, X: Matrix) -> None:
    """Set the free constant on each term that grows with X, so that it does not drown the others."""
    if isinstance(kernel, kernels.Sum):
        _balance(kernel.k1, X)
        _balance(kernel.k2, X)
    elif isinstance(kernel, kernels.Product):
        for constant, term in ((kernel.k1, kernel.k2), (kernel.k2, kernel.k1)):
            if isinstance(constant, kernels.ConstantKernel) and constant.n_dims:
                level = float(np.mean(term.diag(X)))
                if 0 < level < math.inf and not 0.01 < level < 100:
                    constant.constant_value = 1 / level
                return

"""The base of the kernels that take any prior, with hyperparameters that a Gaussian process fits."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter

from .._run.checks import listing
from ..priors import Prior
from . import any_prior
from .any_prior import PriorLike
from .base import PriorKernel
from .hooks import RowsT, WeightsT
from .parameters import DEFAULT_RANGE, check_bounds

Tune: TypeAlias = str | Sequence[str] | Mapping[str, tuple[float, float]]


class HyperparameterKernel(PriorKernel[RowsT, WeightsT]):
    """theta holds the hyperparameters that `tune` names: a location as it is, and any other as its log."""

    prior: PriorLike
    tune: Tune

    def _tunable(self) -> dict[str, ArrayLike]:
        return any_prior.parameters(self.prior)

    def _set_tunable(self, values: dict[str, ArrayLike]) -> None:
        self.prior = any_prior.with_parameters(self.prior, values)

    def _hyperparameter_values(self) -> dict[str, np.ndarray]:
        names = [self.tune] if isinstance(self.tune, str) else self.tune
        if not isinstance(names, list | tuple | dict):
            raise ValueError(
                f"tune must be a name, a list of names or a dict of ranges, got {names!r}."
            )
        known = self._tunable() if names else {}
        for name in names:
            if name not in known:
                choices = f"It has {listing(known)}" if known else "It has none"
                raise ValueError(
                    f"The prior has no parameter {name!r} that can be tuned. {choices}."
                )
            if not _is_location(name) and not np.all(np.greater(known[name], 0)):
                raise ValueError(f"{name} must be positive to be tuned, got {known[name]!r}.")
            if isinstance(names, dict):
                if not _is_location(name):
                    check_bounds(names[name], f"tune[{name!r}]")
                if not (np.shape(names[name]) == (2,) and np.diff(names[name]) >= 0):
                    raise ValueError(
                        f"tune[{name!r}] must be a pair (low, high), got {names[name]!r}."
                    )
        return {name: np.asarray(known[name], float) for name in names}

    def _check_parameters(self) -> None:
        super()._check_parameters()
        any_prior.check_prior(self.prior)
        self._hyperparameter_values()

    @property
    def theta(self) -> np.ndarray:
        """The hyperparameters: locations as they are, and the logarithms of the others."""
        values = (
            v if _is_location(name) else np.log(v)
            for name, v in self._hyperparameter_values().items()
        )
        return np.concatenate([np.empty(0), *map(np.ravel, values)])

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        if len(theta) != self.theta.size:
            raise ValueError(f"theta must have {self.theta.size} entries, got {len(theta)}.")
        values = {}
        for name, old in self._hyperparameter_values().items():
            own = np.reshape(theta[: old.size], old.shape)
            theta = theta[old.size :]
            values[name] = (own if _is_location(name) else np.exp(own)).tolist()
        self._set_tunable(values)

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """One for each name in `tune`. A location may move by 10,000 by default, others by that factor."""
        found = []
        for name, value in self._hyperparameter_values().items():
            column = value.reshape(-1, 1)
            if _is_location(name):
                pairs = column + np.array([-DEFAULT_RANGE, DEFAULT_RANGE])
            else:
                pairs = column * [1 / DEFAULT_RANGE, DEFAULT_RANGE]
            if isinstance(self.tune, dict):
                pairs[:] = self.tune[name]
            found.append(Hyperparameter(name, "numeric", pairs, value.size))
        return found

    @property
    def bounds(self) -> np.ndarray:
        """The range of each entry of `theta`."""
        ranges = [
            h.bounds if _is_location(h.name) else np.log(h.bounds) for h in self.hyperparameters
        ]
        return np.concatenate(ranges) if ranges else np.array([])

    def __sklearn_clone__(self) -> Self:
        cloned = copy.copy(self)  # a deep copy would take in whatever a user's callable holds
        for name in ("prior", "tune"):
            value = getattr(self, name)
            if isinstance(value, dict | list):
                setattr(cloned, name, value.copy())
        return cloned

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``prior__std`` and ``prior__key__std`` reach into the prior."""
        self.prior = params.pop("prior", self.prior)
        known = any_prior.parameters(self.prior)
        names = {f"prior__{name.replace('.', '__')}": name for name in known}
        values = {names[key]: params.pop(key) for key in list(params) if key in names}
        if values:
            self.prior = any_prior.with_parameters(self.prior, values)
        return super().set_params(**params)

    def _show(self, name: str, value: object) -> str:
        return any_prior.describe(self.prior) if name == "prior" else super()._show(name, value)

    def _compared(self) -> dict[str, object]:
        # scipy's distributions have no equality, so their first draws stand for them.
        prior = {
            key: part if isinstance(part, Prior) else any_prior.draw(part, range(16), 0)
            for key, part in any_prior.parts(self.prior)
        }
        return self._arguments() | {"prior": prior}


def _is_location(name: str) -> bool:
    return name.rpartition(".")[2] in ("mean", "loc")

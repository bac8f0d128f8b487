"""The base of the kernels that take any prior, and let a Gaussian process tune it."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import Hyperparameter

from .._run.checks import listing
from ..priors import Prior
from . import any_prior
from .base import PriorKernel
from .parameters import same

_RANGE = np.log(1e4)  # how far a parameter may move either way, in theta


class TunedKernel(PriorKernel):
    """theta holds the parameters that `tune` names: a location as it is, and any other as its log."""

    prior: Any
    tune: Any

    def _tunable(self) -> dict[str, Any]:
        return any_prior.parameters(self.prior)

    def _set_tunable(self, values: dict[str, Any]) -> None:
        self.prior = any_prior.with_parameters(self.prior, values)

    def _tuned(self) -> dict[str, np.ndarray]:
        names = [self.tune] if isinstance(self.tune, str) else self.tune
        if not isinstance(names, list | tuple):
            raise ValueError(f"tune must be a parameter's name or a list of names, got {names!r}.")
        known = self._tunable() if names else {}
        for name in names:
            if name not in known:
                choices = f"It has {listing(known)}" if known else "It has none"
                raise ValueError(
                    f"The prior has no parameter {name!r} that can be tuned. {choices}."
                )
            if not _is_location(name) and not np.all(np.greater(known[name], 0)):
                raise ValueError(f"{name} must be positive to be tuned, got {known[name]!r}.")
        return {name: np.asarray(known[name], float) for name in names}

    def _check_parameters(self) -> None:
        super()._check_parameters()
        any_prior.check_prior(self.prior)
        self._tuned()

    @property
    def theta(self) -> np.ndarray:
        """The tuned parameters: locations as they are, and the logarithms of the others."""
        values = (v if _is_location(name) else np.log(v) for name, v in self._tuned().items())
        return np.concatenate([np.empty(0), *map(np.ravel, values)])

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        if len(theta) != self.theta.size:
            raise ValueError(f"theta must have {self.theta.size} entries, got {len(theta)}.")
        values = {}
        for name, old in self._tuned().items():
            own, theta = np.reshape(theta[: old.size], old.shape), theta[old.size :]
            values[name] = (own if _is_location(name) else np.exp(own)).tolist()
        self._set_tunable(values)

    @property
    def bounds(self) -> np.ndarray:
        """The range of theta: a factor of 10,000 either way, and no limit on a location."""
        reach = [
            np.full(v.size, np.inf if _is_location(n) else _RANGE) for n, v in self._tuned().items()
        ]
        return (self.theta + np.outer([-1, 1], np.concatenate(reach))).T if reach else np.array([])

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """One for each name in `tune`."""
        return [
            Hyperparameter(name, "numeric", np.full((v.size, 2), (0, np.inf)), v.size)
            for name, v in self._tuned().items()
        ]

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)  # a deep copy would take in whatever a user's callable holds

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and same(self._described(), other._described())

    def _described(self) -> dict[str, Any]:
        # scipy's distributions have no equality, so their first draws stand for them.
        prior = {
            key: part if isinstance(part, Prior) else any_prior.draw(part, range(16), 0)
            for key, part in any_prior.parts(self.prior)
        }
        return self._arguments() | {"prior": prior}


def _is_location(name: str) -> bool:
    return name.rpartition(".")[2] in ("mean", "loc")

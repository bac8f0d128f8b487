"""Draw from, and tune, a prior of ours, a scipy distribution, or a dict or list of them."""

import copy
import dataclasses
import math
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..priors import QUANTILES_PER_CALL, Normal, Prior, uniform

_CHUNK = 64  # draws that one seeded call to a distribution's own sampler makes
_FROZEN_NORMAL = type(stats.multivariate_normal())


class _Frozen(Protocol):
    """A scipy distribution with its parameters."""

    def rvs(self, size: int, random_state: np.random.RandomState) -> np.ndarray: ...


class _RandomVariable(Protocol):
    """One of scipy's newer distributions."""

    def icdf(self, p: ArrayLike, /) -> np.ndarray: ...


Distribution: TypeAlias = Prior | _Frozen | _RandomVariable
PriorLike: TypeAlias = Distribution | Mapping[Hashable, Distribution] | Sequence[Distribution]
Weights: TypeAlias = np.ndarray | dict[Hashable, np.ndarray] | tuple[np.ndarray, ...]


def parts(prior: object) -> Iterator[tuple[Hashable, Any]]:
    """Each distribution, or array of weights, with its key, which is None for one that stands alone."""
    if isinstance(prior, Mapping):
        return iter(prior.items())
    if isinstance(prior, list | tuple):
        return enumerate(prior)
    return iter([(None, prior)])


def part_name(whole: str, key: Hashable) -> str:
    """What a message calls one part, such as prior['w']."""
    return whole if key is None else f"{whole}[{key!r}]"


def rebuilt(prior: object, values: list) -> Any:
    """The values, one for each part, in the prior's own structure."""
    if isinstance(prior, Mapping):
        return dict(zip(prior, values, strict=True))
    # numba takes tuples and named tuples, but not lists or dicts.
    if isinstance(prior, list | tuple):
        return getattr(prior, "_make", tuple)(values)
    return values[0]


def check_prior(prior: PriorLike) -> None:
    if not list(parts(prior)):
        raise ValueError("prior is empty.")
    for key, part in parts(prior):
        name = part_name("prior", key)
        sampled = any(hasattr(part, method) for method in ("ppf", "icdf", "rvs"))
        unset = isinstance(part, type) or getattr(part, "shapes", None)
        if unset or not (isinstance(part, Prior) or sampled):
            raise TypeError(
                f"{name} must be a prior such as pk.Normal(), or a scipy.stats distribution with its "
                f"parameters, got {describe(part)}."
            )
        if hasattr(part, "icdf") and _changes_when_copied(part):
            raise TypeError(
                f"{name} is or holds scipy's stats.Normal, which loses its parameters when it is "
                "copied or pickled. Use stats.norm or pk.Normal."
            )


def _changes_when_copied(part: Any) -> bool:
    # A grid search has copied it already, and then a standard normal is all that can be seen.
    damaged = type(part).__name__ == "StandardNormal"
    return damaged or not np.array_equal(part.icdf(0.3), copy.deepcopy(part).icdf(0.3))


def describe(prior: PriorLike) -> str:
    """As repr, with the parameters of scipy's distributions."""
    if isinstance(prior, Mapping):
        return f"{{{', '.join(f'{key!r}: {describe(part)}' for key, part in prior.items())}}}"
    if isinstance(prior, list | tuple):
        return f"({', '.join(map(describe, prior))})"
    family = _family(prior)
    if family is None:
        return repr(prior)
    values = parameters_of(prior)
    shown = (f"{name}={np.round(np.asarray(value), 4).tolist()}" for name, value in values.items())
    return f"{family.name}({', '.join(shown)})"


def draw(prior: PriorLike, draws: range, random_state: int) -> Weights:
    """Weights in the prior's own structure. A part's draws follow its key, not its place."""
    streams = {
        key: 0 if key is None else 1 + zlib.crc32(str(key).encode()) for key, _ in parts(prior)
    }
    if len(set(streams.values())) < len(streams):
        raise ValueError(
            f"Two of the prior's keys, {list(streams)}, would share draws. Rename one."
        )
    weights = [_draw(part, draws, random_state, streams[key]) for key, part in parts(prior)]
    return rebuilt(prior, weights)


def _draw(part: Any, draws: range, seed: int, stream: int) -> np.ndarray:
    if isinstance(part, Prior):
        return part.sample(draws, random_state=seed, stream=stream)
    quantile = getattr(part, "ppf", getattr(part, "icdf", None))
    if quantile is not None:
        key = tuple(np.asarray(value).tobytes() for value in parameters_of(part).values())
        small = len(draws) * _quantiles(quantile, key, range(1), seed, stream).size <= 2**14
        compute = _quantiles if small else _quantiles.__wrapped__
        weights = compute(quantile, key, draws, seed, stream)
        if np.isnan(weights).any():
            raise ValueError(f"The prior {describe(part)} gives NaN: check its parameters.")
        return weights.copy()
    if isinstance(part, _FROZEN_NORMAL):
        values, vectors = np.linalg.eigh(part.cov)  # the symmetric root has no signs to choose
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        return part.mean + _draw(Normal(shape=part.mean.shape), draws, seed, stream) @ root
    # With no quantile function, scipy must sample. numpy does keep RandomState's streams stable.
    chunks = range(draws.start // _CHUNK, max(draws.stop - 1, draws.start) // _CHUNK + 1)
    keys = ([seed % 2**32, stream % 2**32, chunk % 2**32] for chunk in chunks)
    weights = np.concatenate(
        [part.rvs(size=_CHUNK, random_state=np.random.RandomState(key)) for key in keys]
    )
    return weights[draws.start % _CHUNK :][: len(draws)]


@lru_cache(32)  # scipy finds many quantiles by a slow search, and a kernel asks on every call
def _quantiles(
    quantile: Callable[[ArrayLike], np.ndarray], _: tuple, draws: range, seed: int, stream: int
) -> np.ndarray:
    """The second argument holds the parameters, whose arrays could change in place."""
    shape = np.shape(quantile(0.5))
    u = uniform(draws, shape, seed, stream)
    size = max(1, QUANTILES_PER_CALL // max(math.prod(shape), 1))
    if len(u) <= 2 * size:
        return quantile(u)
    return np.concatenate([quantile(part) for part in np.split(u, range(size, len(u), size))])


def _family(part: PriorLike) -> stats.rv_continuous | None:
    """What one of scipy's continuous distributions was frozen from, such as `stats.norm`."""
    family = getattr(part, "dist", None)
    return family if isinstance(family, stats.rv_continuous) else None


def parameters_of(part: Any) -> dict[str, ArrayLike]:
    """The parameters with which one distribution's draws move smoothly."""
    if isinstance(part, Prior):
        names = (field.name for field in dataclasses.fields(part))
        return {name: getattr(part, name) for name in names if name not in ("shape", "p")}
    if _family(part) is not None:
        order = [*(part.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = {"loc": 0.0, "scale": 1.0} | dict(zip(order, part.args, strict=False)) | part.kwds
        return {name: given[name] for name in order}
    return {}


def parameters(prior: PriorLike) -> dict[str, ArrayLike]:
    """Those of every part, named as "std" or "key.std"."""
    return {
        _name(key, name): value
        for key, part in parts(prior)
        for name, value in parameters_of(part).items()
    }


def with_parameters(prior: PriorLike, values: Mapping[str, ArrayLike]) -> PriorLike:
    def changed(key: Hashable, part: Distribution) -> Distribution:
        old = parameters_of(part)
        new = {name: values[_name(key, name)] for name in old if _name(key, name) in values}
        if not new:
            return part
        family = _family(part)
        if family is not None:
            return family(**old | new)
        return dataclasses.replace(part, **new)  # type: ignore[type-var]

    return rebuilt(prior, [changed(key, part) for key, part in parts(prior)])


def _name(key: Hashable, name: str) -> str:
    return name if key is None else f"{key}.{name}"

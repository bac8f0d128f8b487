"""Draw from, and tune, a prior of ours, a scipy distribution, or a dict or list of them."""

import dataclasses
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import stats

from ..priors import Normal, Prior, uniform

_CHUNK = 64  # draws that one seeded call to a distribution's own sampler makes
_FROZEN_NORMAL = type(stats.multivariate_normal())


def parts(prior: Any) -> Iterator[tuple[Any, Any]]:
    """Each distribution with its key, which is None for one that stands alone."""
    if isinstance(prior, Mapping):
        return iter(prior.items())
    return enumerate(prior) if isinstance(prior, list | tuple) else iter([(None, prior)])


def rebuilt(prior: Any, values: list) -> Any:
    if isinstance(prior, Mapping):
        return dict(zip(prior, values, strict=True))
    return values if isinstance(prior, list | tuple) else values[0]


def check_prior(prior: Any) -> None:
    if not list(parts(prior)):
        raise ValueError("prior is empty.")
    for key, part in parts(prior):
        sampled = any(hasattr(part, method) for method in ("ppf", "icdf", "rvs"))
        if isinstance(part, type) or not (isinstance(part, Prior) or sampled):
            raise TypeError(
                f"prior{'' if key is None else [key]} must be a prior such as pk.Normal(), or a "
                f"scipy.stats distribution with its parameters, got {part!r}."
            )


def draw(prior: Any, draws: range, random_state: int) -> Any:
    """Weights in the prior's own structure. A part's draws follow its key, not its place."""
    streams = {
        key: 0 if key is None else 1 + zlib.crc32(str(key).encode()) for key, _ in parts(prior)
    }
    if len(set(streams.values())) < len(streams):
        raise ValueError(
            f"Two of the prior's keys, {list(streams)}, would share draws. Rename one."
        )
    return rebuilt(prior, [_draw(p, draws, random_state, streams[key]) for key, p in parts(prior)])


def _draw(part: Any, draws: range, seed: int, stream: int) -> np.ndarray:
    if isinstance(part, Prior):
        return part.sample(draws, random_state=seed, stream=stream)
    if quantile := getattr(part, "ppf", None) or getattr(part, "icdf", None):
        weights = quantile(uniform(draws, np.shape(quantile(0.5)), seed, stream))
        if np.isnan(weights).any():
            raise ValueError(
                f"A scipy prior gives NaN, so check its parameters: {parameters_of(part)}."
            )
        return weights
    if isinstance(part, _FROZEN_NORMAL):
        values, vectors = np.linalg.eigh(part.cov)  # the symmetric root has no signs to choose
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        return part.mean + _draw(Normal(shape=part.mean.shape), draws, seed, stream) @ root
    # With no quantile function, scipy must sample. numpy does keep RandomState's streams stable.
    chunks = range(draws.start // _CHUNK, max(draws.stop - 1, draws.start) // _CHUNK + 1)
    keys = ([seed % 2**32, stream % 2**32, chunk % 2**32] for chunk in chunks)
    weights = np.concatenate(
        [part.rvs(size=_CHUNK, random_state=np.random.RandomState(k)) for k in keys]
    )
    return weights[draws.start % _CHUNK :][: len(draws)]


def parameters_of(part: Any) -> dict[str, Any]:
    """The parameters with which one distribution's draws move smoothly."""
    if isinstance(part, Prior):
        names = (field.name for field in dataclasses.fields(part))
        return {name: getattr(part, name) for name in names if name not in ("shape", "p")}
    if isinstance(getattr(part, "dist", None), stats.rv_continuous):
        order = [*(part.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = {"loc": 0.0, "scale": 1.0} | dict(zip(order, part.args, strict=False)) | part.kwds
        return {name: given[name] for name in order}
    return {}


def parameters(prior: Any) -> dict[str, Any]:
    """Those of every part, named as "std" or "key.std"."""
    return {
        _name(key, name): value
        for key, part in parts(prior)
        for name, value in parameters_of(part).items()
    }


def with_parameters(prior: Any, values: Mapping[str, Any]) -> Any:
    def changed(key: Any, part: Any) -> Any:
        old = parameters_of(part)
        new = {name: values[_name(key, name)] for name in old if _name(key, name) in values}
        if not new:
            return part
        return (
            dataclasses.replace(part, **new) if isinstance(part, Prior) else part.dist(**old | new)
        )

    return rebuilt(prior, [changed(key, part) for key, part in parts(prior)])


def _name(key: Any, name: str) -> str:
    return name if key is None else f"{key}.{name}"

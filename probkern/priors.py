"""Distributions over weights.

Every draw is an inverse distribution function of counter-based uniforms. So draw i never depends
on how many are asked for, and moves smoothly with the parameters of a continuous prior.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import KW_ONLY, dataclass
from numbers import Rational

import numpy as np
from scipy import special

from ._core.random import uniforms
from ._run.checks import check_integer, check_number, check_positive
from ._run.memory import require_memory

QUANTILES_PER_CALL = 2**17  # one can take microseconds, and Ctrl-C acts only between calls


def uniform(draws: range, shape: tuple[int, ...], random_state: int, stream: int) -> np.ndarray:
    """Uniforms of shape (draws, *shape), strictly between 0 and 1."""
    size = math.prod(shape)
    if draws.stop * size >= 2**64:
        raise ValueError(
            f"A stream has 2**64 numbers, too few for the draws {draws} of shape {shape}."
        )
    require_memory(
        16 * size * len(draws),
        f"Drawing weights of shape {(len(draws), *shape)}",
        "Use a smaller model or fewer draws at a time.",
    )
    u = uniforms(
        np.uint64(check_integer(random_state, "random_state", 0) % 2**64),
        np.uint64(check_integer(stream, "stream", 0) % 2**64),
        np.uint64(draws.start * size),
        len(draws) * size,
    )
    return u.reshape(len(draws), *shape)


@dataclass(frozen=True)
class Prior(ABC):
    """Independent weights from one distribution, in an array of the given `shape`."""

    _: KW_ONLY
    shape: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        ordered = np.iterable(self.shape) and not isinstance(self.shape, Set | Mapping)
        sizes = self.shape if ordered else (self.shape,)
        shape = tuple(check_integer(size, "Each size in shape", 1) for size in sizes)
        object.__setattr__(self, "shape", shape)
        self._check()
        # numpy's small integers would overflow in arithmetic, and scipy takes no fractions.
        for name, value in list(vars(self).items()):
            if isinstance(value, Rational) and not isinstance(value, int):
                object.__setattr__(self, name, float(value))

    @abstractmethod
    def _check(self) -> None:
        """Raise ValueError for a parameter out of range."""

    @abstractmethod
    def _transform(self, u: np.ndarray) -> np.ndarray:
        """Turn uniforms of shape (..., *_uniforms_shape) into weights."""

    @property
    def _uniforms_shape(self) -> tuple[int, ...]:
        return ()

    def sample(self, n_draws: int | range, *, random_state: int = 0, stream: int = 0) -> np.ndarray:
        """Draw weights.

        Parameters
        ----------
        n_draws : int or range
            How many draws, or which ones: ``range(2, 5)`` gives the last three of ``5``.
        random_state : int, default=0
            The seed. Equal seeds give equal values on any machine.
        stream : int, default=0
            Streams of one seed are independent: give each of a model's priors its own.

        Returns
        -------
        ndarray of shape (n_draws, *shape)

        Examples
        --------
        >>> import probkern as pk
        >>> prior = pk.Normal(shape=(3,))
        >>> bool((prior.sample(range(2, 5)) == prior.sample(5)[2:]).all())
        True
        """
        draws = n_draws
        if not isinstance(draws, range):
            draws = range(check_integer(n_draws, "n_draws", 0))
        if draws.step != 1 or draws.start < 0:
            raise ValueError(f"n_draws must count up in steps of 1 from 0 or more, got {draws}.")
        shape = (*self.shape, *self._uniforms_shape)
        u = uniform(draws, shape, random_state, stream)
        if u.size <= QUANTILES_PER_CALL:
            return self._transform(u)
        flat = u.reshape(-1, *self._uniforms_shape)
        size = max(1, QUANTILES_PER_CALL // math.prod(self._uniforms_shape))
        weights = np.empty(flat.shape[:2])
        for start in range(0, len(flat), size):
            weights[start : start + size] = self._transform(flat[start : start + size])
        return weights.reshape(len(draws), *self.shape, *weights.shape[1:])


@dataclass(frozen=True)
class Normal(Prior):
    """Gaussian weights.

    Parameters
    ----------
    mean : float, default=0.0
    std : float, default=1.0
        The standard deviation.
    shape : tuple of int, default=()
        The shape of one draw.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.Normal(0.0, 2.0, shape=(8,)).sample(100).shape
    (100, 8)
    """

    mean: float = 0.0
    std: float = 1.0

    def _check(self) -> None:
        check_number(self.mean, "Normal's mean", "a finite number", math.isfinite)
        check_positive(self.std, "Normal's std")

    def _transform(self, u: np.ndarray) -> np.ndarray:
        return self.mean + self.std * special.ndtri(u, out=u)


@dataclass(frozen=True)
class Bernoulli(Prior):
    """Weights that are 1.0 with probability `p`, and 0.0 otherwise.

    Parameters
    ----------
    p : float, default=0.5
    shape : tuple of int, default=()
        The shape of one draw.

    Examples
    --------
    >>> import probkern as pk
    >>> print(pk.Bernoulli(0.3).sample(10_000).mean().round(1))
    0.3
    """

    p: float = 0.5

    def _check(self) -> None:
        check_number(self.p, "Bernoulli's p", "from 0 to 1", lambda p: 0 <= p <= 1)

    def _transform(self, u: np.ndarray) -> np.ndarray:
        return (u < self.p).astype(float)


@dataclass(frozen=True)
class Beta(Prior):
    """Weights between 0 and 1, with mean a / (a + b).

    Parameters
    ----------
    a, b : float, default=1.0
    shape : tuple of int, default=()
        The shape of one draw.

    Examples
    --------
    >>> import probkern as pk
    >>> print(pk.Beta(1, 9).sample(10_000).mean().round(2))
    0.1
    """

    a: float = 1.0
    b: float = 1.0

    def _check(self) -> None:
        check_positive(self.a, "Beta's a")
        check_positive(self.b, "Beta's b")

    def _transform(self, u: np.ndarray) -> np.ndarray:
        return special.betaincinv(self.a, self.b, u)


@dataclass(frozen=True)
class Gamma(Prior):
    """Positive weights, with mean a / rate.

    Parameters
    ----------
    a : float, default=1.0
        The concentration, often called the shape parameter.
    rate : float, default=1.0
    shape : tuple of int, default=()
        The shape of one draw.

    Examples
    --------
    >>> import probkern as pk
    >>> print(pk.Gamma(6, 2).sample(10_000).mean().round(1))
    3.0
    """

    a: float = 1.0
    rate: float = 1.0

    def __post_init__(self) -> None:
        # Textbooks call a the shape. It was left out if it is the default's very object.
        if self.a is Gamma.a and not np.iterable(self.shape):
            raise ValueError(
                f"Gamma's shape parameter is called a: write Gamma(a={self.shape!r}). For that many "
                f"weights in one draw, write shape=({self.shape!r},)."
            )
        super().__post_init__()

    def _check(self) -> None:
        check_positive(self.a, "Gamma's a")
        check_positive(self.rate, "Gamma's rate")

    def _transform(self, u: np.ndarray) -> np.ndarray:
        return special.gammaincinv(self.a, u) / self.rate


@dataclass(frozen=True)
class Dirichlet(Prior):
    """Vectors of weights that sum to 1, with mean alpha / sum(alpha).

    Parameters
    ----------
    alpha : sequence of float, default=(1.0, 1.0)
        One concentration for each entry of a vector.
    shape : tuple of int, default=()
        One draw has shape ``(*shape, len(alpha))``.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.Dirichlet([1, 1, 2]).sample(2).sum(axis=1)
    array([1., 1.])
    """

    alpha: tuple[float, ...] = (1.0, 1.0)

    def _check(self) -> None:
        if np.ndim(self.alpha) != 1 or len(self.alpha) < 2:
            raise ValueError(f"Dirichlet's alpha must hold 2 or more numbers, got {self.alpha!r}.")
        alpha = tuple(
            check_positive(a, f"Dirichlet's alpha[{i}]") for i, a in enumerate(self.alpha)
        )
        object.__setattr__(self, "alpha", alpha)

    @property
    def _uniforms_shape(self) -> tuple[int, ...]:
        return (len(self.alpha), 2)

    def _transform(self, u: np.ndarray) -> np.ndarray:
        # Gamma(a) = Gamma(a + 1) · U^(1/a), in logarithms because it underflows for small a.
        alpha = np.array(self.alpha)
        logs = np.log(special.gammaincinv(alpha + 1, u[..., 0])) + np.log(u[..., 1]) / alpha
        return special.softmax(logs, axis=-1)

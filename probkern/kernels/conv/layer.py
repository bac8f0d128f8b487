"""One layer of a convolutional network: its description, and how it is applied."""

import math
from collections.abc import Callable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..._core.convolution import activate_and_blur, activate_and_pool
from ..._run.blocks import spans
from ..._run.checks import check_choice, check_flag, check_integer, check_number
from .responses import Direct, Winograd

_CACHED = 2**18  # values of a product that stay in the cache until they are pooled
# With fewer values in one column of a patch, Winograd's extra sums cost what it saves.
_WINOGRAD_FROM = 48


@dataclass(frozen=True)
class ConvLayer:
    """A convolution without padding, an activation, and pooling, for a `ConvKernel`.

    Parameters
    ----------
    patch : tuple of int, default=(3, 3)
        The size of a filter: two numbers for images, or one for sequences.
    pool : int or tuple of int, default=2
        The size of the pooling windows, side by side. Those at the far edges may be smaller,
        so a window as large as the input pools all of it. 1 is no pooling.
    channels : int, default=64
        Filters in each sampled network.
    stride : int or tuple of int, default=1
    activation : {"relu", "step"}, default="relu"
    pooling : {"average", "max", "gaussian"}, default="average"
        "gaussian" spreads as many windows evenly, and lets them overlap: each is a weighted average
        whose standard deviation is half their spacing. A small shift then changes less.
    threshold : float, default=0.0
        Subtracted before the activation.
    both_signs : bool, default=False
        Use each filter's negative too, which doubles the channels at little cost.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.ConvLayer((5,), pool=100, pooling="max").pool
    (100,)
    """

    # These three take a number or any sequence, and then hold a tuple.
    patch: Any = (3, 3)
    _: KW_ONLY
    pool: Any = 2
    channels: int = 64
    stride: Any = 1
    activation: str = "relu"
    pooling: str = "average"
    threshold: float = 0.0
    both_signs: bool = False

    def __post_init__(self) -> None:
        if np.shape(self.patch) not in ((1,), (2,)):
            raise ValueError(
                f"patch must be like (3, 3) for images, or (3,) for sequences, got {self.patch!r}."
            )
        for name in ("patch", "pool", "stride"):
            value = getattr(self, name)
            ordered = np.iterable(value) and not isinstance(value, Set | Mapping)
            sizes = tuple(value) if ordered else (value,) * len(self.patch)
            if len(sizes) != len(self.patch):
                raise ValueError(f"{name} is {value!r}, but patch is {self.patch!r}.")
            sizes = tuple(check_integer(size, f"Each size in {name}", 1) for size in sizes)
            object.__setattr__(self, name, sizes)
        object.__setattr__(self, "channels", check_integer(self.channels, "channels", 1))
        check_choice(self.activation, "activation", ("relu", "step"))
        check_choice(self.pooling, "pooling", ("average", "max", "gaussian"))
        check_number(self.threshold, "threshold", "a finite number", math.isfinite)
        check_flag(self.both_signs, "both_signs")


def planar(sizes: tuple[int, ...]) -> tuple[int, int]:
    """A sequence is an image of height 1."""
    return (1, sizes[0]) if len(sizes) == 1 else (sizes[0], sizes[1])


def positions(layer: ConvLayer, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Where a filter fits in an input of shape (height, width, channels)."""
    triples = zip(shape[:2], planar(layer.patch), planar(layer.stride), strict=True)
    return tuple((size - patch) // stride + 1 for size, patch, stride in triples)


def _n_signs(layer: ConvLayer) -> int:
    return 2 if layer.both_signs else 1


def output_shape(layer: ConvLayer, shape: tuple[int, ...]) -> tuple[int, ...]:
    pairs = zip(positions(layer, shape), planar(layer.pool), strict=True)
    return *(-(-size // pool) for size, pool in pairs), layer.channels * _n_signs(layer)


def _gaussian_windows(size: int, n_cells: int) -> np.ndarray:
    """Weights of shape (cells, positions), which end three standard deviations from each centre."""
    if n_cells == size:
        return np.eye(size)
    # In standard deviations, from whole numbers so that the two ends of a window are cut alike.
    halves = (2 * np.arange(size) + 1) * n_cells - (2 * np.arange(n_cells)[:, None] + 1) * size
    distances = abs(halves) / size
    weights = np.where(distances < 3, np.exp(-(distances**2) / 2), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _pooler(
    layer: ConvLayer, shape: tuple[int, ...], dtype: np.dtype
) -> Callable[[np.ndarray, np.ndarray, int], None]:
    """A function that activates and pools responses into an output, from a given draw on."""
    grid = positions(layer, shape)
    rule = float(layer.threshold), layer.activation == "step"
    if layer.pooling == "gaussian":
        axes = zip(grid, output_shape(layer, shape), strict=False)
        down, across = (_gaussian_windows(*axis).astype(dtype) for axis in axes)
        return lambda z, out, first: activate_and_blur(z, down, across, *rule, out, first)
    pool, largest = tuple(map(min, planar(layer.pool), grid)), layer.pooling == "max"
    return lambda z, out, first: activate_and_pool(z, pool, *rule, largest, out, first)


def _suits_winograd(layer: ConvLayer, shape: tuple[int, ...], floor: float) -> bool:
    height, width = planar(layer.patch)
    return (
        width == 3
        and planar(layer.stride)[1] == 1
        and height * shape[2] >= _WINOGRAD_FROM
        and positions(layer, shape)[1] >= 4
        and floor == 0  # a patch that is normalised shares no work with its neighbour
        and layer.activation == "relu"  # a step would magnify the rounding of a response of 0
    )


def apply(layer: ConvLayer, images: np.ndarray, filters: np.ndarray, floor: float) -> np.ndarray:
    """Shape (images, draws, *output_shape), for filters of shape (draws, channels, patch + 1).

    A filter's last entry is added to its response. `floor` is as for `unfold`.
    """
    n, n_draws, size = len(images), len(filters), filters.shape[2]
    grid = positions(layer, images.shape[1:])
    shape = output_shape(layer, images.shape[1:])
    places = math.prod(grid)
    per_image = places * max(size, n_draws * layer.channels)
    # Images that go together make for few calls, so threads seldom wait.
    together = min(n, max(1, 512 // places, _CACHED // per_image))
    groups = spans(n_draws, max(1, _CACHED // (together * places * layer.channels)))
    method = Winograd if _suits_winograd(layer, images.shape[1:], floor) else Direct
    convolution = method(planar(layer.patch), planar(layer.stride), grid, floor, images)
    banks = [convolution.bank(filters[group].reshape(-1, size)) for group in groups]
    pool = _pooler(layer, images.shape[1:], images.dtype)

    out = np.empty((n, n_draws, *shape[:2], _n_signs(layer), layer.channels), images.dtype)
    for span in spans(n, together):
        convolution.read(np.array(images[span], order="C"))
        for group, bank in zip(groups, banks, strict=True):
            pool(convolution.responses(bank), out[span], group.start)
    return out.reshape(n, n_draws, *shape)

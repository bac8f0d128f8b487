"""The kernel of a convolutional network, by sampling."""

import copy
import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from ..._run.blocks import TILE
from ..._run.checks import check_flag, check_integer
from ..._run.memory import require_memory
from ..._run.types import Matrix, MatrixLike
from ...priors import Normal
from ..base import PriorKernel
from ..products import dense
from .layer import ConvLayer, apply, output_shape, planar, positions
from .patches import Patches, centroids, whiten


class ConvKernel(PriorKernel[Matrix, list[np.ndarray]]):
    """The average over convolutional networks of a given architecture, for images or sequences.

    For one network, two inputs are compared by the mean product of their last pooled maps. Filters
    are N(0, 2 / their size), or in the first layer may come from data: see `with_patches`.
    Its `RandomFeatures` are those maps, flattened from (draws, down, across, channels).

    Parameters
    ----------
    shape : tuple of int
        Of one input: (height, width) or (length,), and then its channels if it has several. Inputs
        may be given in that shape, or flattened to rows.
    layers : ConvLayer or sequence of ConvLayer, default=ConvLayer()
    patches : optional
        What `with_patches` sets.
    normalize : bool, default=False
        Divide by √(K(x, x) K(x′, x′)).
    n_draws : int, default=16
        The number of networks. One layer thus has ``n_draws * channels`` filters in all.
    random_state : int, default=0
        Fixes the networks.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> k = pk.ConvKernel((8, 8), pk.ConvLayer((3, 3), pool=2), n_draws=4)
    >>> svm = pk.SVMClassifier(k).fit(digits.images[::2], digits.target[::2])
    >>> svm.score(digits.images[1::2], digits.target[1::2]) > 0.96
    True
    """

    takes_sparse = True

    def __init__(
        self,
        shape: Sequence[int],
        layers: ConvLayer | Sequence[ConvLayer] = ConvLayer(),  # noqa: B008
        *,
        patches: Patches | None = None,
        normalize: bool = False,
        n_draws: int = 16,
        random_state: int = 0,
    ) -> None:
        self.shape = shape
        self.layers = layers
        self.patches = patches
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def with_patches(self, X: MatrixLike, *, contrast: bool = True, cluster: bool = False) -> Self:
        """Return a copy whose first filters are whitened patches of X, with random signs.

        Parameters
        ----------
        X : array-like
            Unlabelled inputs. The copy keeps some thousands of their patches.
        contrast : bool, default=True
            First give every patch, here and in use, a mean of 0 and a variance near 1. That suits
            photographs; turn it off where the level of a signal matters.
        cluster : bool, default=False
            Keep the centroids of a k-means clustering of the patches instead, one for each of the
            ``n_draws * channels`` filters. That takes seconds, and far fewer filters then do as well.
            If `n_draws` is raised afterwards, they repeat.

        Returns
        -------
        ConvKernel

        Examples
        --------
        >>> import probkern as pk
        >>> from sklearn.datasets import load_digits
        >>> pk.ConvKernel((8, 8)).with_patches(load_digits().images)
        ConvKernel(shape=(8, 8), patches=<16,384 patches>)
        """
        self._check_parameters()
        images = self._images(self._check_rows(X, "X"))
        first, contrast = self._layers()[0], check_flag(contrast, "contrast")
        patch, fitted = planar(first.patch), copy.copy(self)
        if check_flag(cluster, "cluster"):
            count = self._sample_size * first.channels
            fitted.patches = centroids(images, patch, contrast, self.random_state, count)
        else:
            fitted.patches = whiten(images, patch, contrast, self.random_state)
        return fitted

    def _layers(self) -> Sequence[ConvLayer]:
        return [self.layers] if isinstance(self.layers, ConvLayer) else self.layers

    def _shapes(self) -> list[tuple[int, ...]]:
        """(height, width, channels) before each layer, and after the last."""
        axes = len(self._layers()[0].patch)
        if np.shape(self.shape) not in ((axes,), (axes + 1,)):
            wanted = "(length,)" if axes == 1 else "(height, width)"
            raise ValueError(
                f"With a patch of {self._layers()[0].patch}, shape must be {wanted} and then any "
                f"channels, got {self.shape!r}."
            )
        sizes = [check_integer(size, "Each size in shape", 1) for size in self.shape]
        if len(sizes) == 3 and sizes[0] in (1, 3) and min(sizes[1:]) > 4:
            raise ValueError(
                f"shape is {self.shape!r}, but channels come last. Transpose the images."
            )
        shapes: list[tuple[int, ...]] = [(*planar(tuple(sizes[:axes])), math.prod(sizes[axes:]))]
        for i, layer in enumerate(self._layers()):
            if len(layer.patch) != axes or min(positions(layer, shapes[-1])) < 1:
                raise ValueError(
                    f"The patch of layer {i}, {layer.patch}, does not fit its input of size "
                    f"{shapes[-1][2 - axes : 2]}."
                )
            shapes.append(output_shape(layer, shapes[-1]))
        return shapes

    def _filter_shapes(self) -> list[tuple[int, int]]:
        pairs = zip(self._layers(), self._shapes(), strict=False)
        return [(layer.channels, math.prod(layer.patch) * shape[2]) for layer, shape in pairs]

    def _check_parameters(self) -> None:
        check_integer(self.n_draws, "n_draws", 1)
        super()._check_parameters()
        layers = self._layers()
        if not (isinstance(layers, list | tuple) and {type(x) for x in layers} == {ConvLayer}):
            raise ValueError(f"layers must be a ConvLayer or a list of them, got {self.layers!r}.")
        size = self._filter_shapes()[0][1]
        if self.patches is None:
            return
        if not (
            isinstance(self.patches, Patches)
            and self.patches.patch == planar(layers[0].patch)
            and self.patches.bank.shape[1:] == (size + 1,)
        ):
            raise ValueError(
                "patches must come from with_patches, for the same patch and channels."
            )

    def as_rows(self, X: MatrixLike, name: str) -> MatrixLike:
        shapes = set(map(np.shape, X)) if isinstance(X, list | tuple) else set()
        if len(shapes) > 1:
            raise ValueError(
                f"The inputs in {name} differ in shape: {sorted(shapes)[:3]}. Pad them."
            )
        if np.ndim(X) <= 2:
            return X
        X = np.asanyarray(X)  # a mask stays, to be refused
        shape = tuple(self.shape)
        if [n for n in X.shape[1:] if n != 1] != [n for n in shape if n != 1]:
            raise ValueError(
                f"Each input of {name} has shape {X.shape[1:]}, but the kernel's shape is {shape}. "
                "Channels come last."
            )
        return X.reshape(len(X), self._n_values())

    def _n_values(self) -> int:
        """In one input."""
        return math.prod(map(int, self.shape))

    def _check_rows(self, X: MatrixLike, name: str) -> Matrix:
        X = super()._check_rows(X, name)
        if X.shape[1] != self._n_values():
            raise ValueError(
                f"{name} has shape {X.shape}, but inputs of shape {tuple(self.shape)} have "
                f"{self._n_values():,} values each. For a single input, pass X[None]."
            )
        return X

    def _images(self, rows: Matrix) -> np.ndarray:
        return dense(rows).reshape(-1, *self._shapes()[0])

    def _rows_per_block(self) -> int:
        return int(np.clip(2**16 // self._n_values(), 32, TILE))

    def _draws_per_block(self, rows: Matrix) -> int:
        outputs = [math.prod(shape) for shape in self._shapes()[1:]]
        size = 2**22 // sum(map(math.prod, self._filter_shapes()))
        size = max(1, min(size, 2**15 // max(outputs), self._sample_size))
        what = f"Holding {size * outputs[-1]:,} features for each of {rows.shape[0]:,} inputs"
        n_bytes = 2 * rows.dtype.itemsize * rows.shape[0] * size * outputs[-1]
        require_memory(n_bytes, what, "Pool more, or use fewer channels and more draws.")
        return size

    def draw_weights(self, draws: range, n_columns: int) -> list[np.ndarray]:
        filters = []
        for layer, (channels, size) in enumerate(self._filter_shapes()):
            if layer == 0 and self.patches is not None:
                filters.append(self.patches.sample(draws, channels, self.random_state))
                continue
            prior = Normal(std=math.sqrt(2 / size), shape=(channels, size))
            weights = prior.sample(draws, random_state=self.random_state, stream=layer)
            filters.append(np.pad(weights, [(0, 0), (0, 0), (0, 1)]))
        return filters

    def evaluate_model(self, rows: Matrix, weights: list[np.ndarray]) -> np.ndarray:
        first, *rest = self._layers()
        floor = 0.0 if self.patches is None else float(self.patches.floor)
        maps = apply(first, self._images(rows), weights[0], floor)
        for layer, filters in zip(rest, weights[1:], strict=True):
            each = (apply(layer, maps[:, i], own[None], 0.0) for i, own in enumerate(filters))
            maps = np.concatenate(list(each), axis=1)
        maps = maps.reshape(*maps.shape[:2], -1)
        maps /= math.sqrt(maps.shape[2])
        return maps

"""Two ways to the responses of filters at every position, both by matrix products."""

import math

import numpy as np

from ..._core.convolution import combine_pairs, unfold, unfold_pairs


class _Room:
    """Memory that is used again, so that it stays in the cache."""

    def __init__(self, dtype: np.dtype) -> None:
        self._values = np.empty(0, dtype)

    def shaped(self, *shape: int) -> np.ndarray:
        size = math.prod(shape)
        if size > self._values.size:
            self._values = np.empty(size, self._values.dtype)
        return self._values[:size].reshape(shape)


class Direct:
    """One product of all patches with all filters. It reads a few images at a time."""

    def __init__(
        self,
        patch: tuple[int, int],
        stride: tuple[int, int],
        grid: tuple[int, ...],
        floor: float,
        images: np.ndarray,
    ) -> None:
        self._patch, self._stride, self._grid, self._floor = patch, stride, grid, floor
        self._channels, self._dtype = images.shape[3], images.dtype
        self._terms: np.ndarray = np.empty(0)
        self._products, self._responses = _Room(images.dtype), _Room(images.dtype)

    def bank(self, filters: np.ndarray) -> np.ndarray:
        """Filters of shape (count, patch + 1), as `responses` takes them."""
        return filters.T.astype(self._dtype, order="C")

    def read(self, images: np.ndarray) -> None:
        shape = len(images), *self._grid, math.prod(self._patch) * self._channels + 1
        if self._terms.shape != shape:
            self._terms = np.ones(shape, self._dtype)
        unfold(images, self._patch, self._stride, self._floor, self._terms)

    def responses(self, bank: np.ndarray) -> np.ndarray:
        """Shape (images, down, across, filters). The next call overwrites them."""
        size, count = bank.shape
        z = self._responses.shaped(*self._terms.shape[:3], count)
        np.matmul(self._terms.reshape(-1, size), bank, out=z.reshape(-1, count))
        return z


class Winograd(Direct):
    """Two adjacent patches, three wide, in four products of a column and not six.

    This is Winograd's minimal filtering F(2, 3), along the width only.
    """

    def bank(self, filters: np.ndarray) -> np.ndarray:
        count, height = len(filters), self._patch[0]
        columns = filters[:, :-1].astype(self._dtype).reshape(count, height, 3, -1)
        left, middle, right = columns.transpose(2, 1, 3, 0).reshape(3, -1, count)
        bank = np.zeros((4, len(left) + 1, count), self._dtype)
        bank[:, :-1] = left, (left + middle + right) / 2, (left - middle + right) / 2, right
        bank[1, -1] = filters[:, -1]  # both patches add this product
        return bank

    def read(self, images: np.ndarray) -> None:
        down, across = self._grid
        shape = 4, len(images), down, -(-across // 2), self._patch[0] * self._channels + 1
        if self._terms.shape != shape:
            self._terms = np.ones(shape, self._dtype)
        unfold_pairs(images, self._stride[0], self._terms)

    def responses(self, bank: np.ndarray) -> np.ndarray:
        _, n, down, pairs, size = self._terms.shape
        count = bank.shape[2]
        products = self._products.shaped(4, n * down, pairs, count)
        np.matmul(self._terms.reshape(4, -1, size), bank, out=products.reshape(4, -1, count))
        z = self._responses.shaped(n, *self._grid, count)
        combine_pairs(products, z.reshape(n * down, -1, count))
        return z

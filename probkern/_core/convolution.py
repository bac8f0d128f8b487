"""The two ends of a convolution, around its matrix products."""

import numpy as np

from .jit import jit, jit_fused, jit_sum


@jit_sum
def unfold(images: np.ndarray, patch: tuple, stride: tuple, floor: float, out: np.ndarray) -> None:
    """Write each patch as a row of `out`, which has shape (images, down, across, size + 1).

    With a positive `floor`, a patch loses its mean and is divided by √(variance + floor). The last
    column is left alone.
    """
    n, height, width, channels = images.shape
    lines = images.reshape(n, height, width * channels)
    run = patch[1] * channels
    size = patch[0] * run
    for image in range(n):
        for y in range(out.shape[1]):
            for x in range(out.shape[2]):
                first = x * stride[1] * channels
                for i in range(patch[0]):
                    line = np.uint64(y * stride[0] + i)
                    for j in range(run):
                        value = lines[image, line, np.uint64(first + j)]
                        out[image, y, x, np.uint64(i * run + j)] = value
                if floor > 0:
                    mean = square = 0.0
                    for j in range(size):
                        mean += out[image, y, x, j]
                    mean /= size
                    for j in range(size):
                        square += (out[image, y, x, j] - mean) ** 2
                    factor = 1 / np.sqrt(square / size + floor)
                    for j in range(size):
                        out[image, y, x, j] = (out[image, y, x, j] - mean) * factor


@jit
def unfold_pairs(images: np.ndarray, stride: int, out: np.ndarray) -> None:
    """Write Winograd's four terms for each pair of adjacent patches that are three wide.

    `out` has shape (4, images, down, pairs, patch height · channels + 1), and its last column is
    left alone. `stride` is the step down.
    """
    n, _, width, channels = images.shape
    for image in range(n):
        for y in range(out.shape[2]):
            for pair in range(out.shape[3]):
                x = 2 * pair
                for i in range((out.shape[4] - 1) // channels):
                    line = images[image, y * stride + i]
                    # A last patch with no partner does not need the fourth column.
                    a, b, c, d = line[x], line[x + 1], line[x + 2], line[min(x + 3, width - 1)]
                    for term, left, right in ((0, a, c), (2, c, b), (3, b, d)):
                        target = out[term, image, y, pair, i * channels :]
                        for j in range(channels):
                            target[j] = left[j] - right[j]
                    target = out[1, image, y, pair, i * channels :]
                    for j in range(channels):
                        target[j] = b[j] + c[j]


@jit
def combine_pairs(products: np.ndarray, z: np.ndarray) -> None:
    """From the products (4, lines, pairs, filters) of those terms to z (lines, across, filters)."""
    for line in range(z.shape[0]):
        for x in range(z.shape[1]):
            odd, pair = x % 2, x // 2
            a, b = products[odd, line, pair], products[odd + 1, line, pair]
            c, target = products[odd + 2, line, pair], z[line, x]
            if odd:
                for f in range(target.size):
                    target[f] = a[f] - b[f] - c[f]
            else:
                for f in range(target.size):
                    target[f] = a[f] + b[f] + c[f]


@jit
def activate_and_pool(
    z: np.ndarray,
    pool: tuple,
    threshold: float,
    step: bool,
    largest: bool,
    out: np.ndarray,
    first: int,
) -> None:
    """Pool z (images, down, across, filters) into out (images, draws, cells, cells, signs, channels).

    The filters run through the channels of each draw in turn, from `first` on. A second sign takes −z.
    """
    n, height, width, n_filters = z.shape
    signs, channels = out.shape[4], out.shape[5]
    n_draws = n_filters // channels
    zero, one = z.dtype.type(0), z.dtype.type(1)
    level = z.dtype.type(threshold)
    total = np.empty(n_filters, z.dtype)
    for image in range(n):
        for down in range(out.shape[2]):
            for across in range(out.shape[3]):
                top, left = down * pool[0], across * pool[1]
                bottom, right = min(top + pool[0], height), min(left + pool[1], width)
                share = one if largest else z.dtype.type(1 / ((bottom - top) * (right - left)))
                for side in range(signs):
                    sign = -one if side else one
                    for f in range(n_filters):
                        total[f] = zero
                    for y in range(top, bottom):
                        for x in range(left, right):
                            for f in range(n_filters):
                                value = sign * z[image, np.uint64(y), np.uint64(x), f] - level
                                active = one if step else value
                                value = active if value > zero else zero
                                old = total[f]
                                greater = value if value > old else old
                                total[f] = greater if largest else old + value
                    for draw in range(n_draws):
                        for c in range(channels):
                            value = share * total[np.uint64(draw * channels + c)]
                            out[image, np.uint64(first + draw), down, across, side, c] = value


@jit_fused
def activate_and_blur(
    z: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    threshold: float,
    step: bool,
    out: np.ndarray,
    first: int,
) -> None:
    """As `activate_and_pool`, with weights of shape (cells, positions) along each axis."""
    n, height, width, n_filters = z.shape
    signs, channels = out.shape[4], out.shape[5]
    zero, one = z.dtype.type(0), z.dtype.type(1)
    level = z.dtype.type(threshold)
    line = np.empty((width, n_filters), z.dtype)
    pooled = np.empty(n_filters, z.dtype)
    totals = np.empty((len(down), len(across), n_filters), z.dtype)
    for image in range(n):
        for side in range(signs):
            sign = -one if side else one
            totals[:] = zero
            for y in range(height):
                for x in range(width):
                    for f in range(n_filters):
                        value = sign * z[image, y, x, f] - level
                        active = one if step else value
                        line[x, f] = active if value > zero else zero
                for j in range(len(across)):
                    pooled[:] = zero
                    for x in range(width):
                        weight = across[j, x]
                        if weight > zero:
                            for f in range(n_filters):
                                pooled[f] += weight * line[x, f]
                    for i in range(len(down)):
                        weight = down[i, y]
                        if weight > zero:
                            for f in range(n_filters):
                                totals[i, j, f] += weight * pooled[f]
            for i in range(len(down)):
                for j in range(len(across)):
                    for draw in range(n_filters // channels):
                        for c in range(channels):
                            value = totals[i, j, np.uint64(draw * channels + c)]
                            out[image, np.uint64(first + draw), i, j, side, c] = value

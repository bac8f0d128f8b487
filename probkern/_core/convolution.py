"""The two ends of a convolution, around its matrix product."""

import numpy as np

from .jit import jit, jit_sum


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

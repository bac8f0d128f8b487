"""Convolutional features beside torch's conv2d, ReLU and pooling, in float32 on all cores."""

from collections.abc import Iterator

import numpy as np
import torch
from common import Figure, Options, best_times
from torch.nn import functional

import probkern as pk

CASES = [  # inputs, shape, filters, patch, pool, pooling
    (500, (32, 32, 3), 1024, 6, 9, "average"),
    (2000, (28, 28, 1), 256, 5, 4, "average"),
    (2000, (28, 28, 1), 64, 3, 2, "max"),
    (500, (16, 16, 64), 256, 3, 7, "average"),
]


def compare(n: int, shape: tuple, n_filters: int, patch: int, pool: int, pooling: str) -> Figure:
    images = np.random.default_rng(0).random((n, *shape), np.float32)
    layer = pk.ConvLayer((patch, patch), pool=pool, pooling=pooling)
    kernel = pk.ConvKernel(shape, layer, n_draws=n_filters // 64)
    features = pk.RandomFeatures(kernel).fit(images)
    filters = kernel.draw_weights(range(kernel.n_draws), 0)[0][..., :-1].reshape(
        -1, patch, patch, shape[2]
    )
    pooled = functional.avg_pool2d if pooling == "average" else functional.max_pool2d

    def peer(layout, batch):
        x, w = (
            torch.tensor(a, dtype=torch.float32)
            .permute(0, 3, 1, 2)
            .contiguous(memory_format=layout)
            for a in (images, filters)
        )
        return lambda: torch.cat(
            [pooled(functional.conv2d(b, w).relu_(), pool) for b in x.split(batch)]
        )

    # torch gets the best of two layouts and three batch sizes.
    peers = [
        peer(f, b) for f in (torch.contiguous_format, torch.channels_last) for b in (2, 16, 128)
    ]
    with torch.inference_mode():
        times = best_times(*peers, repeats=1)
        best = peers[np.argmin(times)]
        Z, expected = features.transform(images), best().numpy()
        ours, theirs = best_times(lambda: features.transform(images), best)
    assert np.allclose((Z.astype(float) ** 2).sum(axis=1), (expected**2).mean(axis=(1, 2, 3)), 1e-4)
    case = f"{n:,} of {' × '.join(map(str, shape))}, {n_filters:,} filters, {pooling} pooling"
    return Figure(case, "time", ours, "torch at its best", theirs)


def figures(_: Options) -> Iterator[Figure]:
    return (compare(*case) for case in CASES)

"""Multi-focal attention beside soft-max and entmax, on 4,096 × 512 float32 scores."""

from collections.abc import Iterator

import numpy as np
import torch
from common import Figure, Options, best_times
from entmax import entmax15
from scipy.special import softmax

import probkern as pk

SCORES = np.random.default_rng(0).standard_normal((4096, 512), np.float32)


def in_numpy(k: int) -> Figure:
    jobs = lambda: pk.multifocal_attention(SCORES, k), lambda: softmax(SCORES, axis=-1)
    ours, theirs = best_times(*jobs, repeats=9)
    return Figure(f"numpy, K = {k}", "time", ours, "scipy's `softmax`", theirs)


def in_torch() -> Iterator[Figure]:
    u, g = torch.tensor(SCORES, requires_grad=True), torch.tensor(SCORES[::-1].copy())
    beta = torch.tensor(1.0, requires_grad=True)
    forward = [
        lambda: pk.multifocal_attention(u, 8),
        lambda: pk.multifocal_attention(u, 8, beta=beta),
        lambda: torch.softmax(u, -1),
        lambda: entmax15(u, -1),
    ]
    both = (lambda f=f: torch.autograd.grad(f(), u, g) for f in forward)
    ours, learnt, plain, sparse = best_times(*both, repeats=9)
    yield Figure("torch, K = 8, with the gradient", "time", ours, "`torch.softmax`", plain)
    yield Figure("the same", "time", ours, "entmax, α = 1.5", sparse)
    yield Figure("the same, with β a tensor", "time", learnt, "`torch.softmax`", plain)


def figures(_: Options) -> Iterator[Figure]:
    yield from map(in_numpy, (1, 8, 64))
    yield from in_torch()

"""Multi-focal attention beside soft-max and entmax, on float32 scores."""

from collections.abc import Callable, Iterator
from functools import partial
from timeit import repeat

import numpy as np
import torch
from common import Figure, Options, best_times
from entmax import entmax15
from scipy.special import softmax

import probkern as pk

SHAPES = (4096, 512), (8, 12, 128, 128)
ROUNDS = 10
CALLS = 4  # in a row, as in a model, where threads are awake and memory is in use already


def gaussian(shape: tuple[int, ...], seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def name_of(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def times_of_a_call(*jobs: Callable[[], object]) -> list[float]:
    """The least time of each job. They take turns, with no pause in which threads would sleep."""
    rounds = [[min(repeat(job, number=1, repeat=CALLS)) for job in jobs] for _ in range(ROUNDS)]
    return np.min(rounds, axis=0).tolist()


def in_numpy(shape: tuple[int, ...]) -> Iterator[Figure]:
    scores, counts = gaussian(shape), (1, 8, 64)
    jobs = (partial(pk.multifocal_attention, scores, k) for k in counts)
    *ours, theirs = times_of_a_call(*jobs, partial(softmax, scores, axis=-1))
    for k, time in zip(counts, ours, strict=True):
        yield Figure(f"numpy, {name_of(shape)}, K = {k}", "time", time, "scipy's `softmax`", theirs)


def in_torch(shape: tuple[int, ...]) -> Iterator[Figure]:
    u, g = torch.tensor(gaussian(shape), requires_grad=True), torch.tensor(gaussian(shape, 1))
    k, beta = (torch.tensor(setting, requires_grad=True) for setting in (8.0, 1.0))
    cases = {
        "K = 8": lambda: pk.multifocal_attention(u, 8),
        "K = 8, β = 5": lambda: pk.multifocal_attention(u, 8, beta=5.0),
        "learnt K = 8 and β": lambda: pk.multifocal_attention(u, k, beta=beta),
    }
    forward = *cases.values(), lambda: torch.softmax(u, -1)
    both = (
        lambda f=f: torch.autograd.grad(f(), (u, k, beta), g, allow_unused=True) for f in forward
    )
    *ours, plain = times_of_a_call(*both)
    for case, time in zip(cases, ours, strict=True):
        yield Figure(f"torch, {name_of(shape)}, {case}", "time", time, "`torch.softmax`", plain)
    (sparse,) = best_times(lambda: torch.autograd.grad(entmax15(u, -1), u, g), repeats=2)
    yield Figure(f"torch, {name_of(shape)}, K = 8", "time", ours[0], "entmax, α = 1.5", sparse)


def whole_layer() -> Figure:
    *inputs, g = (torch.tensor(gaussian((8, 12, 128, 64), i), requires_grad=True) for i in range(4))
    layers = pk.MultifocalAttention(8), torch.nn.functional.scaled_dot_product_attention
    ours, theirs = times_of_a_call(
        *(lambda f=f: torch.autograd.grad(f(*inputs, is_causal=True), inputs, g) for f in layers)
    )
    case = "a causal layer, 8 × 12 heads × 128 × 64, K = 8"
    return Figure(case, "time", ours, "torch's fused attention", theirs)


def figures(_: Options) -> Iterator[Figure]:
    for part in (in_numpy, in_torch):
        for shape in SHAPES:
            yield from part(shape)
    yield whole_layer()

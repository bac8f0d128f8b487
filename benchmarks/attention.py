"""Multi-focal attention beside soft-max and entmax, on 4,096 × 512 float32 scores."""

import numpy as np
import torch
from common import best_times, print_machine, print_table
from entmax import entmax15
from scipy.special import softmax

import probkern as pk

SCORES = np.random.default_rng(0).standard_normal((4096, 512), np.float32)


def in_numpy(k, deviation):
    u = deviation * SCORES
    jobs = lambda: pk.multifocal_attention(u, k), lambda: softmax(u, axis=-1)
    ours, theirs = best_times(*jobs, repeats=9)
    return k, deviation, f"{1000 * ours:.1f} ms", f"{ours / theirs:.2f}"


def in_torch():
    u, g = torch.tensor(SCORES, requires_grad=True), torch.tensor(SCORES[::-1].copy())
    methods = {
        "soft-max": lambda: torch.softmax(u, -1),
        "multi-focal, K = 8": lambda: pk.multifocal_attention(u, 8),
        "entmax, α = 1.5": lambda: entmax15(u, -1),
    }
    forward = best_times(*methods.values())
    both = best_times(*(lambda f=f: torch.autograd.grad(f(), u, g) for f in methods.values()))
    for name, a, b in zip(methods, forward, both, strict=True):
        yield (
            name,
            *(f"{1000 * t:.0f} ms ({t / ts[0]:.1f}×)" for t, ts in ((a, forward), (b, both))),
        )


if __name__ == "__main__":
    print_machine()
    cases = [(8, 1), (8, 10), (1, 1), (64, 1)]
    header = ["K", "deviation of the scores", "time", "÷ scipy's soft-max"]
    print_table("numpy", header, (in_numpy(*case) for case in cases))
    print_table(f"torch {torch.__version__}", ["", "forward", "forward and backward"], in_torch())

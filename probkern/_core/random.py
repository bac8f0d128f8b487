"""Counter-based random numbers: value i of a stream depends on the seed, the stream and i alone."""

import numpy as np

from .jit import jit

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@jit
def mix(z: np.uint64) -> np.uint64:
    # The output function of SplitMix64 (Steele, Lea and Flood, 2014).
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jit
def uniforms(seed: np.uint64, stream: np.uint64, start: np.uint64, count: int) -> np.ndarray:
    """Values start … start + count − 1 of a stream, strictly between 0 and 1."""
    key = mix(mix(seed + GOLDEN) + stream * GOLDEN)
    out = np.empty(count)
    for i in range(count):
        bits = mix(mix((start + np.uint64(i)) * GOLDEN) ^ key)
        out[i] = (np.float64(bits >> np.uint64(12)) + 0.5) * 2.0**-52
    return out

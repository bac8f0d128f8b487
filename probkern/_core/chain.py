"""Forward–backward on a chain of tags. Sentence s is the words starts[s] to starts[s + 1]."""

import numpy as np

from .jit import jit_sum

_TINY = np.float32(1e-30)


@jit_sum
def gather(table: np.ndarray, places: np.ndarray, folds: int) -> np.ndarray:
    """Sum the rows that each word names, less each fold's greatest score. A row is (tags, folds)."""
    out, top = np.zeros((len(places), table.shape[1]), np.float32), np.empty(folds, np.float32)
    for i in range(len(places)):
        for k in range(places.shape[1]):
            place = np.uint64(places[i, k])
            for j in range(out.shape[1]):
                out[i, j] += table[place, j]
        for f in range(folds):
            best = out[i, f]
            for j in range(f, out.shape[1], folds):
                best = max(best, out[i, np.uint64(j)])
            top[f] = best
        for start in range(0, out.shape[1], folds):
            for f in range(folds):
                # The floor keeps products of potentials within float32's range.
                at = np.uint64(start + f)
                out[i, at] = max(out[i, at] - top[f], np.float32(-30))
    return out


@jit_sum
def forward_backward(
    potentials: np.ndarray,
    steps: np.ndarray,
    starts: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> float:
    """Turn one model's potentials, of shape (words, tags), into marginals in place. Return Σ log Z.

    `before` and `after` are filled so that beforeᵀ after, times `steps`, is the expected count of
    each pair of tags.
    """
    tags, into, log_z = len(steps), steps.T.copy(), 0.0
    inverses, beta = np.empty(len(potentials), np.float32), np.empty(tags, np.float32)
    for s in range(starts.size - 1):
        first, last = starts[s], starts[s + 1] - 1
        for i in range(first, last + 1):  # `after` holds α for now
            total = _TINY
            for t in range(tags):
                before[i, t] = after[i - 1, t] * inverses[i - 1] if i > first else np.float32(0)
            for t in range(tags):
                reach = np.float32(i == first)
                for r in range(tags):
                    reach += before[i, r] * into[t, r]
                after[i, t] = reach * potentials[i, t]
                total += after[i, t]
            inverses[i], log_z = np.float32(1) / total, log_z + np.log(total)
        beta[:] = 1
        for i in range(last, first - 1, -1):
            for t in range(tags):
                scaled = beta[t] * inverses[i]
                after[i, t], potentials[i, t] = potentials[i, t] * scaled, after[i, t] * scaled
            for t in range(tags):
                reach = np.float32(0)
                for r in range(tags):
                    reach += after[i, r] * steps[t, r]
                beta[t] = reach
    return log_z


@jit_sum
def _step(twice: np.ndarray, diagonals: np.ndarray, out: np.ndarray) -> None:
    """out[t, f] = Σ_d twice[t + d, f] diagonals[d, t, f]: every fold's product, as long vectors."""
    folds = out.size // len(diagonals)
    out[:] = 0
    for d in range(len(diagonals)):
        shift = np.uint64(d * folds)
        for j in range(np.uint64(out.size)):
            out[j] += twice[j + shift] * diagonals[d, j]


@jit_sum
def _normalise(values: np.ndarray, folds: int, twice: np.ndarray) -> None:
    """Make each fold's values sum to 1, and write them twice in a row."""
    for f in range(folds):
        total = _TINY
        for j in range(f, values.size, folds):
            total += values[np.uint64(j)]
        inverse = np.float32(1) / total
        for j in range(f, values.size, folds):
            values[np.uint64(j)] *= inverse
    for j in range(values.size):
        twice[j] = twice[j + values.size] = values[j]


@jit_sum
def all_folds(potentials: np.ndarray, steps: np.ndarray, starts: np.ndarray) -> None:
    """Marginals for every fold in one pass, in place. Shapes are (words or tags, tags, folds)."""
    n, tags, folds = potentials.shape
    flat, size = potentials.reshape(n, tags * folds), tags * folds
    forward, backward = np.empty((tags, size), np.float32), np.empty((tags, size), np.float32)
    for d in range(tags):
        for j in range(size):
            t, f = j // folds, j % folds
            forward[d, j], backward[d, j] = steps[(t + d) % tags, t, f], steps[t, (t + d) % tags, f]
    alpha, beta = np.empty_like(flat), np.empty(size, np.float32)
    twice, spare = np.empty(2 * size, np.float32), np.empty(2 * size, np.float32)
    for s in range(starts.size - 1):
        beta[:] = 1
        for i in range(starts[s], starts[s + 1]):
            for j in range(size):
                alpha[i, j] = beta[j] * flat[i, j]
            _normalise(alpha[i], folds, twice)
            _step(twice, forward, beta)
        beta[:] = 1
        for i in range(starts[s + 1] - 1, starts[s] - 1, -1):
            for j in range(size):
                beta[j], flat[i, j] = beta[j] * flat[i, j], beta[j] * alpha[i, j]
            _normalise(flat[i], folds, spare)
            _normalise(beta, folds, twice)
            _step(twice, backward, beta)

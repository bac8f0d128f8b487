"""Forward–backward on a chain of tags. Sentence s is the words starts[s] to starts[s + 1]."""

import numpy as np

from ..jit import jit_inline, jit_sum

_TINY = np.float32(1e-30)


@jit_sum
def gather(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Sum the eight rows that each word names, less the greatest sum."""
    out = np.empty((len(places), table.shape[1]), np.float32)
    for i in range(len(places)):
        a, b, c, d, e, f, g, h = places[i]
        for j in range(out.shape[1]):
            first = table[a, j] + table[b, j] + table[c, j] + table[d, j]
            out[i, j] = first + table[e, j] + table[f, j] + table[g, j] + table[h, j]
        top = out[i, 0]
        for j in range(out.shape[1]):
            top = max(top, out[i, j])
        for j in range(out.shape[1]):
            # The floor keeps products of potentials within float32's range.
            out[i, j] = max(out[i, j] - top, np.float32(-30))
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
    tags = len(steps)
    into = steps.T.copy()
    inverses = np.empty(len(potentials), np.float32)  # of the sum of each word's α
    beta = np.empty(tags, np.float32)
    log_z = 0.0
    for s in range(starts.size - 1):
        first, last = starts[s], starts[s + 1] - 1
        for i in range(first, last + 1):  # `after` holds α for now
            total = _TINY
            for t in range(tags):
                before[i, t] = after[i - 1, t] * inverses[i - 1] if i > first else np.float32(0)
            for t in range(tags):
                reach = np.float32(1 if i == first else 0)
                for r in range(tags):
                    reach += before[i, r] * into[t, r]
                after[i, t] = reach * potentials[i, t]
                total += after[i, t]
            inverses[i] = np.float32(1) / total
            log_z += np.log(total)
        beta[:] = 1
        for i in range(last, first - 1, -1):
            for t in range(tags):
                scaled = beta[t] * inverses[i]
                alpha = after[i, t]
                after[i, t] = potentials[i, t] * scaled
                potentials[i, t] = alpha * scaled
            for t in range(tags):
                reach = np.float32(0)
                for r in range(tags):
                    reach += after[i, r] * steps[t, r]
                beta[t] = reach
    return log_z


@jit_sum
def _step(twice: np.ndarray, diagonals: np.ndarray, folds: int, out: np.ndarray) -> None:
    """out[t, f] = Σ_d twice[t + d, f] diagonals[d, t, f]: every fold's product, as long vectors."""
    for j in range(out.size):
        out[j] = 0
    for d in range(0, len(diagonals), 3):
        a, b, c = np.uint64(d * folds), np.uint64((d + 1) * folds), np.uint64((d + 2) * folds)
        for j in range(np.uint64(out.size)):
            two = twice[j + a] * diagonals[d, j] + twice[j + b] * diagonals[d + 1, j]
            out[j] += two + twice[j + c] * diagonals[d + 2, j]


@jit_sum
def all_folds(potentials: np.ndarray, steps: np.ndarray, starts: np.ndarray) -> None:
    """Marginals for every fold in one pass, in place. Shapes are (words or tags, tags, folds)."""
    n, tags, folds = potentials.shape
    size = tags * folds
    flat = potentials.reshape(n, size)
    # Rounded up, so that `_step` has no remainders.
    padded = (tags + 2) // 3 * 3, (size + 31) // 32 * 32
    forward, backward = np.zeros(padded, np.float32), np.zeros(padded, np.float32)
    for d in range(tags):
        for j in range(size):
            t, f = j // folds, j % folds
            forward[d, j] = steps[(t + d) % tags, t, f]
            backward[d, j] = steps[t, (t + d) % tags, f]
    longest = (starts[1:] - starts[:-1]).max() if starts.size > 1 else 0
    alpha, inverses = np.empty((longest, size), np.float32), np.empty((longest, size), np.float32)
    beta = np.empty(padded[1], np.float32)
    # A word's vector is laid down twice, end to end, so that a diagonal never wraps round.
    twice = np.zeros(2 * padded[1] + 3 * folds, np.float32)
    again = np.uint64(size)  # where the second copy starts
    for s in range(starts.size - 1):
        first, length = starts[s], starts[s + 1] - starts[s]
        beta[:] = 1
        for i in range(length):
            for j in range(size):
                alpha[i, j] = beta[j] * flat[first + i, j]
            for f in range(folds):
                total = _TINY
                for t in range(tags):
                    total += alpha[i, np.uint64(t * folds + f)]
                total = np.float32(1) / total
                for t in range(tags):
                    inverses[i, np.uint64(t * folds + f)] = total
            for k in range(again):
                alpha[i, k] *= inverses[i, k]
            for k in range(again):
                twice[k] = alpha[i, k]
            for k in range(again):
                twice[k + again] = alpha[i, k]
            _step(twice, forward, folds, beta)
        beta[:] = 1
        for i in range(length - 1, -1, -1):
            for k in range(again):
                twice[k] = flat[first + i, k] * inverses[i, k] * beta[k]
            for k in range(again):
                twice[k + again] = flat[first + i, k] * inverses[i, k] * beta[k]
            for k in range(again):
                flat[first + i, k] = alpha[i, k] * beta[k]
            _step(twice, backward, folds, beta)


@jit_sum
def sum_rows(table: np.ndarray, places: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each position's priors plus the rows that it names, less the greatest. The width is even."""
    out = np.empty_like(priors)
    for i in range(len(places)):
        for j in range(0, out.shape[1], 2):
            a, b = priors[i, j], priors[i, j + 1]
            for k in range(places.shape[1]):
                a += table[places[i, k], np.uint64(j)]
                b += table[places[i, k], np.uint64(j + 1)]
            out[i, j], out[i, j + 1] = a, b
        top = out[i, 0]
        for j in range(out.shape[1]):
            top = max(top, out[i, j])
        for j in range(out.shape[1]):
            # As in `gather`, but a state that its prior rules out stays impossible.
            gap = out[i, j] - top
            out[i, j] = gap if gap < -1000 else max(gap, np.float32(-25))
    return out


@jit_sum
def add_rows(values: np.ndarray, places: np.ndarray, n_rows: int) -> np.ndarray:
    """A table in which each row is the sum of the values of the positions that name it."""
    table = np.zeros((n_rows, values.shape[1]), np.float32)
    for i in range(len(places)):
        for j in range(0, values.shape[1], 2):
            a, b = values[i, j], values[i, j + 1]
            for k in range(places.shape[1]):
                table[places[i, k], np.uint64(j)] += a
                table[places[i, k], np.uint64(j + 1)] += b
    return table


@jit_sum
def _empty_slots(n_keys: int) -> np.ndarray:
    size = 4
    while size < 2 * n_keys:
        size *= 2
    return np.full(size, -1, np.int32)


@jit_inline
def _slot_of(key: np.uint64, slots: np.ndarray, keys: np.ndarray) -> np.uint64:
    """In a hash table with linear probing: the key's own slot, or the empty one that it would take."""
    mask = np.uint64(slots.size - 1)
    slot = (key >> np.uint64(24)) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@jit_sum
def number_keys(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of a matrix of hashes, in the order met, and the number of each entry."""
    keys = np.empty(hashes.size, np.uint64)
    slots = _empty_slots(hashes.size)
    numbers = np.empty(hashes.shape, np.uint32)
    n_keys = 0
    for i in range(hashes.shape[0]):
        for j in range(hashes.shape[1]):
            slot = _slot_of(hashes[i, j], slots, keys)
            if slots[slot] < 0:
                slots[slot], keys[n_keys] = n_keys, hashes[i, j]
                n_keys += 1
            numbers[i, j] = slots[slot]
    return keys[:n_keys].copy(), numbers


@jit_sum
def find_keys(keys: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """The place among the keys of each entry of a matrix of hashes, or the number of keys."""
    slots = _empty_slots(keys.size)
    for k in range(keys.size):
        slots[_slot_of(keys[k], slots, keys)] = k
    places = np.empty(hashes.shape, np.uint32)
    for i in range(hashes.shape[0]):
        for j in range(hashes.shape[1]):
            place = slots[_slot_of(hashes[i, j], slots, keys)]
            places[i, j] = keys.size if place < 0 else place
    return places

"""The least and greatest p(x, y) for many rows x and every label y."""

import numpy as np

from ..jit import jit


@jit
def junction_masses(
    codes: np.ndarray,
    columns: np.ndarray,
    strides: np.ndarray,
    starts: np.ndarray,
    gain: np.ndarray,
    cell: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum `gain` and take the least `cell` over the entries that match a row, one in each table.

    Table t's entry is starts[t] + Σ_a codes[row, columns[t, a]] · strides[t, a].
    """
    n, labels = codes.shape[0], cell.shape[1]
    least, greatest = np.empty((n, labels)), np.empty((n, labels))
    at = np.empty(starts.size, np.uint64)
    for row in range(n):
        for t in range(starts.size):
            entry = starts[t]
            for a in range(columns.shape[1]):
                entry += codes[row, np.uint64(columns[t, a])] * strides[t, a]
            at[t] = entry
        for y in range(labels):
            total = 0.0
            smallest = 1.0
            for t in range(starts.size):
                total += gain[at[t], y]
                smallest = min(smallest, cell[at[t], y])
            least[row, y] = min(max(total, 0.0), smallest)
            greatest[row, y] = smallest
    return least, greatest


@jit
def best_tree_masses(
    codes: np.ndarray,
    sizes: np.ndarray,
    single_starts: np.ndarray,
    pair_starts: np.ndarray,
    cell: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The Hunter–Worsley bound: Prim's spanning tree on each row's own cells, for each label.

    cell[0] is μ(y), cell[single_starts[i] + a] is μ(x_i = a, y), and for i < j
    cell[pair_starts[i, j] + a · sizes[j] + b] is μ(x_i = a, x_j = b, y). A start of −1 marks a
    pair with no table, and a code of −1 a feature that is left out.
    """
    n, features = codes.shape
    labels = cell.shape[1]
    least, greatest = np.empty((n, labels)), np.empty((n, labels))
    pair = np.empty((features, features), np.int64)
    single = np.empty(features, np.int64)
    waiting = np.empty(features, np.int64)
    saving = np.empty(features)
    for row in range(n):
        x = codes[row]
        for y in range(labels):
            greatest[row, y] = cell[0, y]
        for i in range(features):
            single[i] = single_starts[i] + x[i]
            for j in range(i, features):
                at = single[i] if j == i else pair_starts[i, j] + x[i] * sizes[j] + x[j]
                if x[i] < 0 or x[j] < 0 or (j > i and pair_starts[i, j] < 0):
                    at = -1
                else:
                    for y in range(labels):
                        greatest[row, y] = min(greatest[row, y], cell[at, y])
                pair[i, j] = pair[j, i] = at
        for y in range(labels):
            count = 0
            prior = cell[0, y]
            for i in range(features):
                if x[i] >= 0:
                    waiting[count] = i
                    saving[i] = 0.0
                    count += 1
            total = prior
            pick = 0
            while count > 0 and total > 0:
                i = waiting[pick]
                count -= 1
                waiting[pick] = waiting[count]
                pick = 0
                total -= prior - cell[single[i], y] - saving[i]
                for place in range(count):
                    j = waiting[place]
                    if pair[i, j] >= 0:  # an edge saves the mass where both features differ from x
                        both = prior - cell[single[i], y] - cell[single[j], y] + cell[pair[i, j], y]
                        saving[j] = max(saving[j], both)
                    if saving[j] > saving[waiting[pick]]:
                        pick = place
            least[row, y] = min(max(total, 0.0), greatest[row, y])
    return least, greatest


@jit
def sum_of_others(values: np.ndarray) -> np.ndarray:
    """For each entry, the sum of the rest of its row, with no subtraction to lose digits in."""
    out = np.empty_like(values)
    for row in range(values.shape[0]):
        before = after = 0.0
        for y in range(values.shape[1]):
            out[row, y] = before
            before += values[row, y]
        for y in range(values.shape[1] - 1, -1, -1):
            out[row, y] += after
            after += values[row, y]
    return out

"""Random problems, and their answers from one linear program over the whole joint distribution."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

import probkern as pk


def margin(joint, over):
    return np.einsum(joint, range(joint.ndim), list(over))


def holds(shape, event):
    grid = np.indices(shape)
    mask = np.ones(shape, bool)
    for v, states in event.items():
        mask &= np.isin(grid[v], states)
    return mask


def probability(joint, query, given):
    evidence = holds(joint.shape, given)
    return joint[evidence & holds(joint.shape, query)].sum() / joint[evidence].sum()


def full_program(shape, tables, query, given):
    """(lower, upper) by Charnes and Cooper's transformation, or None if `given` is impossible."""
    grid = np.indices(shape).reshape(len(shape), -1)
    rows = []
    for over, table in tables.items():
        low, high = table if isinstance(table, pk.Bounds) else (table, table)
        for cell in np.ndindex(low.shape):
            inside = (cell == grid[list(over)].T).all(axis=1).astype(float)
            rows += [inside - high[cell], low[cell] - inside]  # homogeneous: total mass is free
    evidence = holds(shape, given).ravel()
    wanted = (evidence & holds(shape, query).ravel()).astype(float)
    ends = []
    for sign in (1, -1):
        result = linprog(sign * wanted, rows, np.zeros(len(rows)), [evidence.astype(float)], [1])
        if result.status == 2:
            return None
        assert result.status == 0
        ends.append(sign * result.fun)
    return tuple(ends)


def peaked_joint(rng, shape, zeros=False):
    """Noisy copies of a few rows, so that most bounds lie strictly between 0 and 1."""
    joint = np.zeros(shape)
    for k, weight in enumerate(rng.dirichlet([6, 2, 2])):
        part = np.ones(())
        for size in shape:
            p = rng.dirichlet(np.ones(size)) * rng.uniform(0, 0.3)
            p[rng.integers(size) if k else 0] += 1 - p.sum()
            part = np.multiply.outer(part, p)
        joint += weight * part
    joint *= rng.gamma(2, size=shape)
    if zeros:
        joint *= joint > np.quantile(joint, 0.9)
    return joint / joint.sum()


def random_scopes(rng, n, kind):
    if kind == "labelled":
        edges = [
            (int(rng.integers(v)), v) if rng.random() < 0.85 else (v,) for v in range(1, n - 1)
        ]
        return [(*edge, n - 1) for edge in [(0,), *edges]]
    if kind == "chain":
        legs = int(rng.integers(n // 2 + 1))
        spine = n - legs
        return [(v, v + 1) for v in range(spine - 1)] + [
            (int(rng.integers(spine)), v) for v in range(spine, n)
        ]
    if kind == "hypertree":
        scopes = [(0, 1)]
        for v in range(2, n):
            parent = scopes[rng.integers(len(scopes))]
            size = min(rng.choice(3, p=[0.1, 0.55, 0.35]), len(parent))
            scopes.append((*rng.permutation(parent)[:size].tolist(), v))
        return scopes
    subsets = [s for size in (2, 3) for s in itertools.combinations(range(n), size)]
    picked = [
        tuple(rng.permutation(subsets[i]).tolist()) for i in rng.permutation(len(subsets))[:n]
    ]
    return picked + [(v,) for v in range(n) if not any(v in scope for scope in picked)]


class Problem(NamedTuple):
    joint: np.ndarray
    tables: dict
    query: dict
    given: dict

    def answer(self):
        return full_program(self.joint.shape, self.tables, self.query, self.given)


KINDS = ("labelled", "chain", "hypertree", "cyclic")


def random_problem(seed, kind, intervals=False):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(3, 7))
    shape = tuple(rng.integers(2, 4, n).tolist())
    joint = peaked_joint(rng, shape, zeros=rng.random() < 0.25)
    tables = {over: margin(joint, over) for over in random_scopes(rng, n, kind)}
    if intervals:
        for over, p in tables.items():
            if rng.random() < 0.7:
                room = rng.uniform(0, 0.02, (2, *p.shape))
                tables[over] = pk.Bounds(np.maximum(p - room[0], 0), p + room[1])

    def states(v):
        if shape[v] > 2 and rng.random() < 0.4:
            return [0, int(rng.integers(1, 3))]
        return 0 if rng.random() < 0.85 else 1

    order = rng.permutation(n).tolist()
    if kind == "labelled" and rng.random() < 0.7:
        order = [n - 1, *(v for v in order if v != n - 1)]
    size = rng.choice([1, 1, 1, 2, 3])
    share = rng.choice([0, 0.5, 0.7, 0.7, 1, 1])
    query = {v: states(v) for v in order[:size]}
    given = {v: states(v) for v in order if rng.random() < (0.1 if v in query else 1) * share}
    return Problem(joint, tables, query, given)

"""Bounds: many rows on a tree, flows on a chain, and the linear program on a cyclic graph."""

from collections.abc import Iterator
from functools import partial

import joblib
import networkx as nx
import numpy as np
from common import Figure, Options, best_times

import probkern as pk


def noisy_copies(n_rows: int, n_columns: int, states: int, noise: float) -> np.ndarray:
    """Columns that each repeat a hidden value, but for some noise."""
    rng = np.random.default_rng(0)
    shape = (n_rows, n_columns)
    hidden = rng.integers(states, size=(n_rows, 1))
    return np.where(rng.random(shape) < noise, rng.integers(states, size=shape), hidden)


def by_numpy(tables: dict, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The closed form, vectorised over rows and labels. Edges run from the root outward."""
    least, most = 0.0, 1.0
    for step, ((parent, child), table) in enumerate(tables.items()):
        at = rows[:, parent] * table.shape[1] + rows[:, child]
        gain = table - table.sum(axis=1, keepdims=True) if step else table
        least += gain.reshape(-1, table.shape[2]).take(at, axis=0)
        most = np.minimum(most, table.reshape(-1, table.shape[2]).take(at, axis=0))
    least = np.maximum(least, 0)
    rivals_most, rivals_least = (v.sum(axis=1, keepdims=True) - v for v in (most, least))
    with np.errstate(invalid="ignore"):
        return least / (least + rivals_most), most / (most + rivals_least)


def many_rows() -> Iterator[Figure]:
    features, labels, n = 50, 10, 200_000
    data = noisy_copies(n, features + 1, labels, 0.005)
    data[:, :features] %= 4
    edges = list(nx.bfs_edges(nx.random_labeled_tree(features, seed=0), 0))
    m = pk.Marginals.from_data(data, [(*edge, features) for edge in edges], target=features)
    tables = {edge: np.zeros((4, 4, labels)) for edge in edges}
    for edge, table in tables.items():
        np.add.at(table, tuple(data[:, [*edge, features]].T), 1 / n)
    rows = np.ascontiguousarray(data[:, :features])
    ours, theirs = np.array(m.conditional_bounds(rows)), np.array(by_numpy(tables, rows))
    np.testing.assert_allclose(ours[np.isfinite(theirs)], theirs[np.isfinite(theirs)], atol=1e-6)

    def one_thread() -> None:
        with joblib.parallel_config(n_jobs=1):
            m.conditional_bounds(rows)

    # The program bounds one label of one row; the other two bound all ten.
    program = partial(m.bounds, {features: 0}, dict(enumerate(rows[0])), method="lp")
    jobs = partial(m.conditional_bounds, rows), one_thread, partial(by_numpy, tables, rows), program
    every, single, numpy, lp = best_times(*jobs, repeats=3)
    yield Figure("200,000 rows on a tree", "time", every, "the formula in numpy", numpy)
    yield Figure(
        "200,000 rows on a tree, one thread", "time", single, "the formula in numpy", numpy
    )
    yield Figure("one of 200,000 rows on a tree", "time", every / n, "the linear program", lp)


def chains() -> Iterator[Figure]:
    for n, states, labelled in (
        (50, 3, True),
        (200, 5, True),
        (200, 10, False),
        (1000, 5, True),
    ):
        data = noisy_copies(20_000, n + 1, states, 2 / n)
        scopes = [(i, i + 1, n) if labelled else (i, i + 1) for i in range(n - labelled)]
        m = pk.Marginals.from_data(data, scopes)
        # Every other feature is missing, and the rest are known only to lie in a set.
        question = {n: 0}, {i: [0, 1] for i in range(0, n, 2)} | {n - 1: [0, 1]}
        flow, program = m.bounds(*question), m.bounds(*question, method="lp")
        assert flow.method == "max_flow"
        np.testing.assert_allclose(flow, program, atol=1e-6)
        fast, slow = best_times(
            partial(m.bounds, *question), partial(m.bounds, *question, method="lp"), repeats=3
        )
        where = "in every table" if labelled else "at the end"
        case = f"flow on a chain of {n:,}, {states} states, label {where}"
        yield Figure(case, "time", fast, "the linear program", slow)


def cycles() -> Iterator[Figure]:
    times = []
    for n in (200, 2000):
        data = noisy_copies(20_000, n, 2, 0.2 / n)
        data[::50, 0] ^= 1
        m = pk.Marginals.from_data(
            data, [(i, j) for i in range(n) for j in range(i + 1, min(i + 4, n))]
        )
        query = partial(m.bounds, {0: 1}, dict.fromkeys(range(1, n), 1))
        times += best_times(query, repeats=2)
    yield Figure(
        "2,000 variables, tree width 3", "time", times[1], "200 variables", times[0], False
    )


def figures(_: Options) -> Iterator[Figure]:
    for part in (many_rows, chains, cycles):
        yield from part()

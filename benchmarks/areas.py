"""Bounds for each of many areas, from the file to the result."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import Figure, Options, best_times
from scipy.optimize import linprog

import probkern as pk


def by_linprog(sizes: np.ndarray, young: np.ndarray, voted: np.ndarray, assume: bool) -> np.ndarray:
    """Two programs for each area, on its four cells."""
    margins = [[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 1, 0]]
    ends = []
    for n, x, y in zip(sizes, young, voted, strict=True):
        fact = {"A_ub": [[-(n - x), 0, x, 0]], "b_ub": [0]} if assume else {}
        found = (linprog([s, 0, 0, 0], A_eq=margins, b_eq=[n, x, y], **fact) for s in (1, -1))
        ends.append([abs(result.fun) / x for result in found])
    return np.array(ends)


def figures(_: Options) -> Iterator[Figure]:
    n = 1000
    counts = np.random.default_rng(0).integers(1, 200, (n, 2, 2)) * [[5, 1], [1, 1]]
    sizes, young, voted = counts.sum((1, 2)), counts[:, 0].sum(1), counts[:, :, 0].sum(1)
    asked = {"voted": "yes"}, {"young": "yes"}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "areas.csv")
        rows = np.c_[np.arange(n), sizes, young, voted]
        np.savetxt(path, rows, "%d", ",", header="area,population,young,voted", comments="")
        fact = pk.P(*asked) >= pk.P(asked[0], {"young": "no"})
        for case, facts in (("1,000 areas", []), ("1,000 areas, with a fact in each", [fact])):
            ours = partial(pk.bound_groups, path, "area", *asked, assume=facts)
            theirs = partial(by_linprog, sizes, young, voted, bool(facts))
            np.testing.assert_allclose(list(ours().groups.values()), theirs(), atol=1e-6)
            fast, slow = best_times(ours, theirs, repeats=1)
            yield Figure(case, "time", fast, "scipy's linprog for each area", slow)

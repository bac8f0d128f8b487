"""Facts: a long chain with facts along it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bounds import noisy_copies
from common import Figure, Options, best_times

import probkern as pk
from probkern import P
from probkern.bounds.facts.quantities import Fact, Quantity


def chain(n: int) -> tuple[pk.Marginals, list[Fact]]:
    """Tables of neighbours, and for every ten variables a true fact that spans two tables."""
    data = noisy_copies(20_000, n, 3, 0.2 / n)
    facts = []
    for v in range(0, n, 10):
        rows = data[(data[:, v] == 0) & (data[:, v + 1] == 0)]
        share = float(np.mean(rows[:, v + 2] == 0))
        facts.append(P({v + 2: 0}, {v: 0, v + 1: 0}) >= share - 1e-4)
    return pk.Marginals.from_data(data, [(v, v + 1) for v in range(n - 1)]), facts


def whole_job(m: pk.Marginals, facts: list[Fact], question: Quantity) -> None:
    assert m.assuming(*facts).bounds(question).exact


def figures(_: Options) -> Iterator[Figure]:
    m, facts = chain(200)
    across = P({199: 0}, {0: 0})
    ours, plain, difference, longer, estimate = best_times(
        partial(whole_job, m, facts, across),
        partial(m.bounds, across, method="lp"),
        partial(whole_job, m, facts, across - P({199: 0}, {0: 1})),
        partial(whole_job, *chain(1000), P({999: 0}, {0: 0})),
        m.assuming(*facts).max_entropy,
        repeats=2,
    )
    peer = "the linear program with no facts"
    yield Figure("200 variables, 20 facts: a conditional", "time", ours, peer, plain, False)
    yield Figure(
        "200 variables, 20 facts: a risk difference", "time", difference, peer, plain, False
    )
    yield Figure("200 variables, 20 facts: maximum entropy", "time", estimate, peer, plain, False)
    yield Figure(
        "1,000 variables, 100 facts: a conditional",
        "time",
        longer,
        "200 variables, 20 facts",
        ours,
        False,
    )

"""Fréchet and Hunter–Worsley bounds on an event: a root cell, less what each further table misses.

They are valid for any tables, taken in any order. On a junction tree of exact tables whose
separators the event pins, they are attained: that is the closed form.
"""

import heapq
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..tables import Event, Mass, Table, difference, least_in, most_in, smallest, summed
from .structure import Link, holders_of


class Step(NamedTuple):
    """A table that extends the variables accounted for, from `before` to `after`."""

    table: Table
    before: Collection[int]
    after: Collection[int]

    def cells(self, event: Event) -> np.ndarray:
        """Where the event held so far, and fails now."""
        return self.table.holds(event, self.before) & ~self.table.holds(event, self.after)


def junction_steps(tables: list[Table], links: list[Link]) -> list[Step]:
    return [Step(tables[i], separator, tables[i].over) for i, _, separator in links]


def root_and_misses(steps: list[Step], event: Event) -> tuple[Mass, Iterator[Mass]]:
    root, *rest = steps
    misses = (most_in(step.table, step.cells(event)) for step in rest)
    return least_in(root.table, root.table.holds(event, root.after)), misses


def least(steps: list[Step], event: Event) -> Mass:
    root, misses = root_and_misses(steps, event)
    return difference(root, summed(misses))


def greatest(tables: list[Table], event: Event) -> Mass:
    return smallest(most_in(table, table.holds(event)) for table in tables)


def greatest_against(tables: list[Table], query: Event, evidence: Event) -> Mass:
    """The most mass that meets the evidence and fails the query: it must fail in some table."""
    holders = holders_of(table.over for table in tables)
    failures = {
        i: most_in(tables[i], tables[i].holds(evidence) & ~tables[i].holds(query))
        for i in {i for v in query for i in holders[v]}
    }
    chosen = {min(holders[v], key=lambda i: failures[i].value) for v in query}
    return smallest([summed(failures[i] for i in chosen), greatest(tables, evidence)])


def hunter_worsley_steps(tables: list[Table], event: Event) -> list[Step]:
    """Prim's algorithm on the event's own cells. For pairs, it gives the Hunter–Worsley tree."""
    holders = holders_of(table.over for table in tables)
    covered: set[int] = set()
    offers: dict[int, tuple[float, Step]] = {}
    steps: list[Step] = []

    def offer(table: Table) -> list[int]:
        """Let the table bid for each variable still to come, and give those that it wins."""
        before = covered.intersection(table.over)
        won = []
        for v in table.over:
            if v in event and v not in covered:
                step = Step(table, before, before | {v})
                miss = most_in(table, step.cells(event)).value
                if v not in offers or miss < offers[v][0]:
                    offers[v] = miss, step
                    won.append(v)
        return won

    def take(v: int) -> list[int]:
        steps.append(offers[v][1])
        covered.add(v)
        return [u for i in holders[v] for u in offer(tables[i])]

    for table in tables:
        offer(table)
    # A label that every table has comes first: the tree is then chosen within that label.
    for v in event:
        if len(holders[v]) == len(tables):
            take(v)
    alone = {v: offers[v][0] for v in event if v not in covered}
    heap = sorted((0.0, v) for v in alone)
    while heap:
        _, v = heapq.heappop(heap)
        if v not in covered:
            for u in take(v):
                heapq.heappush(heap, (offers[u][0] - alone[u], u))
    return steps or [Step(tables[0], (), ())]

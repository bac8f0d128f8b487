"""From bounds on events to bounds on p(query | evidence) = A / (A + B).

A is the mass where both hold, and B the mass where only the evidence does.
"""

import math
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from ..tables import Event, Mass, Numbers, Table, both, difference, is_pinned, summed
from . import frechet

_MOST_SLICES = 4096


class Extremes(NamedTuple):
    least_a: Mass
    most_a: Mass
    least_b: Mass
    most_b: Mass


def ratio_bounds(
    least_a: Numbers, most_a: Numbers, least_b: Numbers, most_b: Numbers
) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest A / (A + B), for numbers or arrays; NaN if both must be 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        lower = np.where(
            most_b > 0, np.divide(least_a, least_a + most_b), np.divide(most_a, most_a)
        )
        upper = np.where(most_a > 0, np.divide(most_a, most_a + least_b), np.divide(0.0, most_b))
    return lower, upper


class Pieces(NamedTuple):
    """A and B as sums of events that do not constrain each other's mass.

    A piece of `mixed` is (query, evidence) with a query on several variables, whose B is no event.
    """

    a: list[Event]
    b: list[Event]
    mixed: list[tuple[Event, Event]]


def shared_variables(tables: list[Table]) -> Counter[int]:
    holders = Counter(v for table in tables for v in table.over)
    return Counter({v: count for v, count in holders.items() if count > 1})


def split(
    tables: list[Table], sizes: list[int], query: Event, evidence: Event, joint: bool
) -> Pieces:
    """Slice on the variables that every table has: each of their states is a problem apart."""
    if joint:
        query, evidence = {}, query
    common = [v for v, count in shared_variables(tables).items() if count == len(tables)]
    choices = [
        np.flatnonzero(evidence[v]) if v in evidence else np.arange(sizes[v]) for v in common
    ]
    if math.prod(map(len, choices)) > _MOST_SLICES:
        common, choices = [], []
    rest = {v: mask for v, mask in query.items() if v not in common}
    pieces = Pieces(a=[], b=[], mixed=[])
    for states in product(*choices):
        pins = {v: np.arange(sizes[v]) == s for v, s in zip(common, states, strict=True)}
        given = evidence | pins
        wanted = both(given, rest)
        fails = any(v in query and not query[v][s] for v, s in zip(common, states, strict=True))
        if fails or not all(wanted[v].any() for v in rest):
            pieces.b.append(given)
            continue
        undecided = {
            v: mask for v, mask in rest.items() if v not in given or (given[v] > mask).any()
        }
        if len(undecided) > 1:
            pieces.mixed.append((undecided, given))
            continue
        pieces.a.append(wanted)
        pieces.b.extend(both(given, {v: ~mask}) for v, mask in undecided.items())
    return pieces


def has_closed_form(tables: list[Table], pieces: Pieces) -> bool:
    """Whether every piece pins all the variables that tables share."""
    shared = shared_variables(tables)
    events = [*pieces.a, *pieces.b, *(evidence for _, evidence in pieces.mixed)]
    return all(is_pinned(event, v) for event in events for v in shared)


def combine(
    tables: list[Table],
    pieces: Pieces,
    least: Callable[[Event], Mass],
    greatest: Callable[[Event], Mass],
) -> Extremes:
    """Add up the pieces, given a way to bound one event from each side."""
    most_b = list(map(greatest, pieces.b))
    most_a = list(map(greatest, pieces.a))
    least_a, least_b = list(map(least, pieces.a)), list(map(least, pieces.b))
    for query, evidence in pieces.mixed:
        wanted = both(query, evidence)
        least_a.append(least(wanted))
        most_a.append(greatest(wanted))
        least_b.append(difference(least(evidence), most_a[-1]))
        most_b.append(frechet.greatest_against(tables, query, evidence))
    return Extremes(*map(summed, (least_a, most_a, least_b, most_b)))

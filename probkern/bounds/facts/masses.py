"""Unknowns on a tree decomposition, arranged so that each event's probability is a sum of them.

An event is either read from a bag that has all its variables, or tracked: carried to the root as
one bit of the stages' status. The first suits many short events, and the second a few long ones.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from ..solvers import structure
from ..solvers.stages import StageTree, TooManyUnknowns, stage_tree
from ..solvers.structure import Scope
from ..tables import Event, Table, allowed

EventKey = tuple[tuple[int, bytes], ...]

_MOST_TRACKED = 40  # a stage's keys hold a cell and these bits in 63
_MOST_CELLS_OF_SHORT_EVENT = 1024
_FEW_EVENTS = 6  # each that is tracked may double the unknowns
_MOST_UNKNOWNS = 1_000_000


class TooWide(Exception):
    """No arrangement is within the limits of the linear program."""


def event_key(event: Event) -> EventKey:
    return tuple((v, event[v].tobytes()) for v in sorted(event))


class Masses:
    """The stages for some tables, which also give the probabilities of `events`."""

    def __init__(
        self, tables: list[Table], sizes: list[int], scopes: list[Scope], events: Iterable[Event]
    ) -> None:
        """Each of `scopes` gets a bag. Events that then have none are tracked."""
        events = [event for event in events if event]
        scopes = [*(table.over for table in tables), *scopes]
        unseen = {v for event in events for v in event}.difference(*scopes)
        scopes += [(v,) for v in sorted(unseen)]
        bags = structure.decompose(list(dict.fromkeys(scopes)) or [(0,)], sizes)
        if bags is None:
            raise TooWide
        self.tables = tables
        self.bags = bags
        self._sizes = sizes
        self._holders = structure.holders_of(bags)
        tracked = {event_key(event): event for event in events if self._bag_of(event) is None}
        if len(tracked) > _MOST_TRACKED:
            raise TooWide
        self._bits = {key: 1 << place for place, key in enumerate(tracked)}
        try:
            self.stages: StageTree = stage_tree(
                tables, bags, sizes, list(tracked.values()), _MOST_UNKNOWNS
            )
        except TooManyUnknowns:
            raise TooWide from None

    def _bag_of(self, event: Event) -> Scope | None:
        place = structure.first_covering(event, self.bags, self._holders)
        return None if place is None else self.bags[place]

    def unknowns(self, event: Event) -> np.ndarray:
        """Those whose sum is the event's probability."""
        root = self.stages.root
        if not event:
            return root.unknowns
        bag = self._bag_of(event)
        if bag is None:
            return root.unknowns[root.status & self._bits[event_key(event)] == 0]
        stage = self.stages.first[bag]
        holds = allowed(bag, tuple(self._sizes[v] for v in bag), event)
        return stage.unknowns[holds.ravel()[stage.cell]]


def scopes_of(events: Iterable[Event]) -> list[Scope]:
    return [tuple(sorted(event)) for event in events if event]


def arrange(
    tables: list[Table],
    sizes: list[int],
    stated: Sequence[Event],
    asked: Sequence[Event] = (),
) -> Masses:
    """The first arrangement that fits, for the events of the facts and of the question."""

    def short(events: Sequence[Event]) -> list[Scope]:
        return [
            scope
            for scope in scopes_of(events)
            if math.prod(sizes[v] for v in scope) <= _MOST_CELLS_OF_SHORT_EVENT
        ]

    events = [*stated, *asked]
    choices = [short(stated), short(events), [], scopes_of(events)]
    if len({event_key(event) for event in asked}) > _FEW_EVENTS:
        choices.insert(0, short(events))
    for scopes in dict.fromkeys(map(tuple, choices)):
        with suppress(TooWide):
            return Masses(tables, sizes, list(scopes), events)
    raise TooWide

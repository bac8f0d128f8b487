"""The names of variables and states, and the numbers that stand for them."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from .._run.checks import listing
from .tables import Event


class Domain:
    """Variable v is called names[v], and its state s is called states[v][s]."""

    def __init__(self, states: Mapping[Hashable, Iterable[Hashable]]) -> None:
        self.names = tuple(states)
        self.states = [tuple(labels) for labels in states.values()]
        self.sizes = [len(labels) for labels in self.states]
        self._variables = {name: v for v, name in enumerate(self.names)}
        self._codes = [{label: s for s, label in enumerate(labels)} for labels in self.states]

    def _arguments(self) -> dict[str, Any]:
        """What a model file holds."""
        return {"states": dict(zip(self.names, self.states, strict=True))}

    def variable(self, name: Any) -> int:
        try:
            return self._variables[name]
        except (KeyError, TypeError):
            raise ValueError(
                f"Unknown variable {name!r}. The variables are {listing(self.names, 30)}."
            ) from None

    def code(self, v: int, state: Any, place: str = "") -> int:
        try:
            return self._codes[v][state]
        except (KeyError, TypeError):
            raise ValueError(
                f"Unknown state {state!r} of variable {self.names[v]!r}{place}. "
                f"Its states are {listing(self.states[v], 30)}."
            ) from None

    def event(self, wanted: Mapping | None, role: str) -> Event:
        """Read {variable: state or list of states}. A variable that may be anything is dropped."""
        if wanted is None:
            return {}
        if not hasattr(wanted, "items"):
            raise TypeError(f"{role} must be a dict from variables to states, got {wanted!r}.")
        event = {}
        for name, value in wanted.items():
            v = self.variable(name)
            many = isinstance(value, list | Set | range) or getattr(value, "ndim", 0) > 0
            many = many or (isinstance(value, tuple) and value not in self.states[v])
            mask = np.zeros(self.sizes[v], bool)
            codes = {self.code(v, state) for state in (value if many else [value])}
            for code in codes:
                mask[code] = True
            if not codes:
                raise ValueError(f"{role} gives variable {name!r} an empty set of states.")
            if len(codes) < mask.size:
                event[v] = mask
        return event

    def describe(self, event: Event) -> str:
        parts = [
            f"{self.names[v]}=" + "|".join(str(self.states[v][s]) for s in np.flatnonzero(mask))
            for v, mask in event.items()
        ]
        return ", ".join(parts[:12] + ["…"] * (len(parts) > 12))

    def cell(self, over: Iterable[int], index: Iterable[int]) -> dict[Hashable, Hashable]:
        return {self.names[v]: self.states[v][s] for v, s in zip(over, index, strict=True)}


def spell(cell: Mapping) -> str:
    return ", ".join(f"{name}={state}" for name, state in cell.items())

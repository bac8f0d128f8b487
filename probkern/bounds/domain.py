"""The names of variables and states, and the numbers that stand for them."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Set

import numpy as np

from .._run.checks import listing
from ..columns.spelling import fold
from .tables import Event


class Domain:
    """Variable v is called names[v], and its state s is called states[v][s]."""

    def __init__(self, states: Mapping[Hashable, Iterable[Hashable]]) -> None:
        self.names = tuple(states)
        self.states = [tuple(labels) for labels in states.values()]
        self.sizes = [len(labels) for labels in self.states]
        self._variables = {name: v for v, name in enumerate(self.names)}
        self._codes = [{label: s for s, label in enumerate(labels)} for labels in self.states]

    def _arguments(self) -> dict[str, object]:
        """What a model file holds."""
        return {"states": dict(zip(self.names, self.states, strict=True))}

    def variable(self, name: Hashable) -> int:
        try:
            return self._variables[name]
        except (KeyError, TypeError):
            raise ValueError(
                f"Unknown variable {name!r}. The variables are {listing(self.names, 30)}."
            ) from None

    def code(self, v: int, state: Hashable, place: str = "") -> int:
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
        if hasattr(wanted, "columns") and len(wanted) > 1:
            raise TypeError(
                f"{role} is a frame of several rows. For those, use conditional_bounds."
            )
        event = {}
        for name, value in wanted.items():
            v = self.variable(name)
            many = isinstance(value, list | Set | range) or getattr(value, "ndim", 0) > 0
            many = many or (isinstance(value, tuple) and value not in self.states[v])
            if many and self._is_flags(v, value):
                raise ValueError(
                    f"{role} gives {name!r} a true or false for each state. List the states "
                    f"themselves, from {listing(self.states[v])}."
                )
            mask = np.zeros(self.sizes[v], bool)
            codes = {self.code(v, state) for state in (value if many else [value])}
            for code in codes:
                mask[code] = True
            if not codes:
                raise ValueError(f"{role} gives variable {name!r} an empty set of states.")
            if len(codes) < mask.size:
                event[v] = mask
        return event

    def _is_flags(self, v: int, values: Collection) -> bool:
        """True equals 1, so a mask over the states 0, 1, … would pass for a list of them."""
        if len(values) != self.sizes[v] or len(values) < 2:
            return False
        are_flags = all(isinstance(value, bool | np.bool_) for value in values)
        return are_flags and not any(isinstance(s, bool | np.bool_) for s in self.states[v])

    def describe(self, event: Event) -> str:
        parts = [
            f"{self.names[v]}=" + "|".join(str(self.states[v][s]) for s in np.flatnonzero(mask))
            for v, mask in event.items()
        ]
        return abridged(parts)

    def named(self, event: Event) -> dict[Hashable, list[Hashable]]:
        """The inverse of `event`."""
        return {
            self.names[v]: [self.states[v][s] for s in np.flatnonzero(mask)]
            for v, mask in event.items()
        }

    def cell(self, over: Iterable[int], index: Iterable[int]) -> dict[Hashable, Hashable]:
        return {self.names[v]: self.states[v][s] for v, s in zip(over, index, strict=True)}


class Spellings:
    """Names or states, to be found by any text that differs from one only in case or spaces."""

    def __init__(self, known: Iterable[Hashable] = ()) -> None:
        self.by_fold: dict[str, list[str]] = {}
        self.learn(known)

    def learn(self, known: Iterable[Hashable]) -> None:
        for text in known:
            if isinstance(text, str) and text not in self.by_fold.setdefault(fold(text), []):
                self.by_fold[fold(text)].append(text)

    def match(self, text: str) -> str:
        """The one known spelling of the text; failing that, the text itself."""
        alike = self.by_fold.get(fold(text), []) if isinstance(text, str) else []
        return alike[0] if len(alike) == 1 else text


def abridged(parts: list[str], most: int = 12) -> str:
    return ", ".join(parts if len(parts) <= most else [*parts[:most], "…"])


def spell(cell: Mapping) -> str:
    return ", ".join(f"{name}={state}" for name, state in cell.items())

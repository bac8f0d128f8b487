"""Probabilities and means, the arithmetic that combines them, and the facts that compare them."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import NamedTuple, NoReturn

import numpy as np

from ..._run.checks import listing
from ..domain import Domain
from ..tables import Event, both


class Quantity:
    """A number that depends on the joint distribution: `P`, `E`, or arithmetic on them."""

    __array_ufunc__ = None  # so that numpy's numbers leave the arithmetic to this class

    def __add__(self, other: "Quantity | float") -> "Quantity":
        first, second = as_sum(self), as_sum(other)
        return Sum(first.terms + second.terms, first.constant + second.constant)

    def __radd__(self, other: float) -> "Quantity":
        return self + other

    def __sub__(self, other: "Quantity | float") -> "Quantity":
        return self + -as_sum(other)

    def __rsub__(self, other: float) -> "Quantity":
        return -self + other

    def __neg__(self) -> "Quantity":
        return self * -1

    def __mul__(self, other: float) -> "Quantity":
        if isinstance(other, Quantity):
            raise TypeError(f"Only a number can multiply {self}, and {other} is not one.")
        factor, whole = _number(other), as_sum(self)
        terms = tuple((factor * weight, term) for weight, term in whole.terms)
        return Sum(terms, factor * whole.constant)

    def __rmul__(self, other: float) -> "Quantity":
        return self * other

    def __truediv__(self, other: "Quantity | float") -> "Quantity":
        if isinstance(other, Quantity):
            return Ratio(self, other)
        return self * (1 / _number(other))

    def __rtruediv__(self, other: float) -> "Quantity":
        return Ratio(as_sum(other), self)

    def __le__(self, other: "Quantity | float") -> "Fact":
        return Fact(self, "<=", _quantity(other))

    def __ge__(self, other: "Quantity | float") -> "Fact":
        return Fact(self, ">=", _quantity(other))

    def __eq__(self, other: "Quantity | float") -> "Fact":  # type: ignore[override]
        if not isinstance(other, Quantity | Real | Decimal):
            return NotImplemented
        return Fact(self, "==", _quantity(other))

    def __hash__(self) -> int:
        return id(self)

    def _refuse_comparison(self, other: object) -> NoReturn:
        raise TypeError("A fact compares by <=, >= or ==. Bounds cannot tell < from <=.")

    __lt__ = __gt__ = __ne__ = _refuse_comparison


@dataclass(frozen=True, eq=False, repr=False)
class Fact:
    """A comparison of two quantities, or of one with a number, by "<=", ">=" or "=="."""

    left: Quantity
    relation: str
    right: Quantity

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"The fact {self} is neither true nor false by itself. In place of low <= x <= high, "
            "or of `and`, give each comparison to assuming() as a fact of its own."
        )

    def __repr__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


class Expectation(NamedTuple):
    """Σ weight · p(event) / p(evidence), in numbers. The events are disjoint parts of the evidence."""

    parts: list[tuple[float, Event]]
    evidence: Event


class P(Quantity):
    """The probability of an event, to ask about or to state a fact on.

    `P`, `E` and numbers combine by ``+``, ``-`` and ``/``, and a number may multiply them.
    ``<=``, ``>=`` and ``==`` make a fact, for `Marginals.assuming`.

    Parameters
    ----------
    event : dict
        A state for each of some variables; a list stands for any one of its states.
    given : dict, optional
        The evidence, written likewise.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.8, 0.2]})
    >>> m.bounds(pk.P({"y": 1}, given={"a": 1}) - pk.P({"y": 1}, given={"a": 0}))
    [-0.4, 0.4] (linear program)
    >>> pk.P({"y": 1}, given={"a": 1}) / pk.P({"y": 1}) <= 1.5
    P(y=1 | a=1) / P(y=1) <= 1.5
    """

    def __init__(self, event: Mapping, given: Mapping | None = None) -> None:
        self._event, self._given = _copied(event, "event"), _copied(given, "given")
        if not self._event:
            raise ValueError("event is empty: name a variable and its state, such as {'y': 1}.")

    def _arguments(self) -> dict[str, object]:
        """What a model file holds."""
        return {"event": self._event, "given": self._given}

    def _numbered(self, domain: Domain) -> Expectation:
        event, evidence = event_and_evidence(self, domain)
        return Expectation([(1.0, both(event, evidence))], evidence)

    def __repr__(self) -> str:
        return _call("P", _spelt(self._event), self._given)


class E(Quantity):
    """The mean of a variable, to ask about or to state a fact on. It combines as `P` does.

    Parameters
    ----------
    variable : hashable
    given : dict, optional
        The evidence, as for `P`.
    values : dict or list, optional
        A number for each state. By default the states must be numbers, or text that spells them.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.6, 0.3, 0.1]})
    >>> m.bounds(pk.E("y", given={"a": 0}, values={0: 0, 1: 10, 2: 45}))
    [0, 15] (linear program)
    """

    def __init__(
        self,
        variable: Hashable,
        given: Mapping | None = None,
        values: Mapping | Iterable[float] | None = None,
    ) -> None:
        if not isinstance(variable, Hashable):
            raise TypeError(f"E takes the name of one variable, got {variable!r}.")
        self._variable, self._given = _plain(variable), _copied(given, "given")
        self._values: dict[Hashable, float] | list[float] | None = None
        if hasattr(values, "items"):
            self._values = {_plain(state): _number(value) for state, value in values.items()}  # type: ignore[union-attr]
        elif isinstance(values, Iterable) and not isinstance(values, str | Set):
            self._values = [_number(value) for value in values]
        elif values is not None:
            raise TypeError(f"values must be a dict from states to numbers, got {values!r}.")

    def _arguments(self) -> dict[str, object]:
        """What a model file holds."""
        return {"variable": self._variable, "given": self._given, "values": self._values}

    def _numbered(self, domain: Domain) -> Expectation:
        v, evidence = domain.variable(self._variable), domain.event(self._given, "given")
        values = np.array(self._each_value(domain, v))
        parts = [
            (float(value), both({v: values == value}, evidence)) for value in np.unique(values)
        ]
        return Expectation(parts, evidence)

    def _each_value(self, domain: Domain, v: int) -> list[float]:
        states = domain.states[v]
        if isinstance(self._values, dict):
            by_code = {domain.code(v, s, " in values"): x for s, x in self._values.items()}
            if missing := [state for code, state in enumerate(states) if code not in by_code]:
                raise ValueError(f"{self} gives no value to {listing(missing)}.")
            return [by_code[code] for code in range(len(states))]
        if self._values is not None:
            if len(self._values) != len(states):
                raise ValueError(f"{self} needs one value for each of {listing(states)}.")
            return self._values
        try:
            return [_number(float(state)) for state in states]  # type: ignore[arg-type]
        except (TypeError, ValueError):
            example = ", ".join(f"{state}={code}" for code, state in enumerate(states))
            raise ValueError(
                f"{self} needs values, since the states of {self._variable!r} are not numbers. "
                f"In text, that is written as E({self._variable}: {example})."
            ) from None

    def __repr__(self) -> str:
        inside = str(self._variable)
        if isinstance(self._values, dict):
            inside += ": " + ", ".join(f"{s}={x:.10g}" for s, x in self._values.items())
        elif self._values is not None:
            inside += ": " + ", ".join(f"{x:.10g}" for x in self._values)
        return _call("E", inside, self._given)


@dataclass(frozen=True, eq=False, repr=False)
class Sum(Quantity):
    """constant + Σ weight · term. No term is a Sum itself."""

    terms: tuple[tuple[float, Quantity], ...]
    constant: float

    def __repr__(self) -> str:
        parts = [
            (weight, str(term) if abs(weight) == 1 else f"{abs(weight):.10g} * {term}")
            for weight, term in self.terms
        ]
        if self.constant or not parts:
            place = 0 if parts and parts[0][0] < 0 else len(parts)
            parts.insert(place, (self.constant, f"{abs(self.constant):.10g}"))
        text = "-" + parts[0][1] if parts[0][0] < 0 else parts[0][1]
        for sign, part in parts[1:]:
            text += f" - {part}" if sign < 0 else f" + {part}"
        return text


@dataclass(frozen=True, eq=False, repr=False)
class Ratio(Quantity):
    numerator: Quantity
    denominator: Quantity

    def __repr__(self) -> str:
        return " / ".join(
            f"({side})" if leaves(side) and not isinstance(side, P | E) else str(side)
            for side in (self.numerator, self.denominator)
        )


def as_sum(value: Quantity | float) -> Sum:
    if isinstance(value, Sum):
        return value
    if isinstance(value, Quantity):
        return Sum(((1.0, value),), 0.0)
    return Sum((), _number(value))


def leaves(quantity: Quantity) -> list[P | E]:
    """Every probability and mean in it."""
    if isinstance(quantity, Ratio):
        return leaves(quantity.numerator) + leaves(quantity.denominator)
    if isinstance(quantity, Sum):
        return [leaf for _, term in quantity.terms for leaf in leaves(term)]
    assert isinstance(quantity, P | E)
    return [quantity]


def mentions(quantity: Quantity) -> Iterator[tuple[Hashable, object]]:
    """Each variable that it names, with its state or its list of states."""
    for leaf in leaves(quantity):
        yield from leaf._event.items() if isinstance(leaf, P) else [(leaf._variable, [])]
        yield from leaf._given.items()


def variables_in(quantity: Quantity) -> set[Hashable]:
    return {variable for variable, _ in mentions(quantity)}


def restricted(quantity: Quantity, evidence: dict) -> Quantity:
    """The same quantity among those who meet this further evidence."""
    if isinstance(quantity, Ratio):
        above, below = quantity.numerator, quantity.denominator
        return Ratio(restricted(above, evidence), restricted(below, evidence))
    if isinstance(quantity, Sum):
        terms = tuple((weight, restricted(term, evidence)) for weight, term in quantity.terms)
        return Sum(terms, quantity.constant)
    if isinstance(quantity, P):
        return P(quantity._event, quantity._given | evidence)
    assert isinstance(quantity, E)
    return E(quantity._variable, quantity._given | evidence, quantity._values)


def event_and_evidence(probability: P, domain: Domain) -> tuple[Event, Event]:
    return domain.event(probability._event, "the event"), domain.event(probability._given, "given")


def numbered(leaf: P | E, domain: Domain) -> Expectation:
    return leaf._numbered(domain)


def events_of(quantities: Iterable[Quantity], domain: Domain) -> Iterator[Event]:
    """The events whose probabilities decide these quantities."""
    for quantity in quantities:
        for leaf in leaves(quantity):
            parts, evidence = numbered(leaf, domain)
            yield from (event for weight, event in parts if weight)
            yield evidence


def value_of(
    quantity: Quantity, domain: Domain, probability: Callable[[Event, Event], float]
) -> float:
    """Its value in one distribution, whose p(event | evidence) is given. x / 0 is ±inf or NaN."""
    if isinstance(quantity, Ratio):
        above = value_of(quantity.numerator, domain, probability)
        below = value_of(quantity.denominator, domain, probability)
        return above / below if below else above * math.inf
    if isinstance(quantity, Sum):
        values = (weight * value_of(term, domain, probability) for weight, term in quantity.terms)
        return quantity.constant + sum(values)
    assert isinstance(quantity, P | E)
    parts, evidence = numbered(quantity, domain)
    return sum(weight * probability(event, evidence) for weight, event in parts)


def _quantity(value: Quantity | float) -> Quantity:
    return value if isinstance(value, Quantity) else as_sum(value)


def _number(value: object) -> float:
    if not isinstance(value, Real | Decimal):
        raise TypeError(f"Expected a number, P(...) or E(...), got {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"Facts and questions take finite numbers, got {value!r}.")
    return float(value)


def _plain(value: object) -> Hashable:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def _copied(event: Mapping | None, role: str) -> dict:
    """A copy that later changes to the caller's dict cannot reach, with sets of states as lists."""
    if event is None:
        return {}
    if not hasattr(event, "items") or hasattr(event, "columns"):
        raise TypeError(f"{role} must be a dict from variables to states, got {event!r}.")
    copy = {}
    for name, value in event.items():
        many = isinstance(value, list | Set | range | Iterator) or getattr(value, "ndim", 0) > 0
        copy[_plain(name)] = [_plain(state) for state in value] if many else _plain(value)
    return copy


def _spelt(event: dict) -> str:
    return ", ".join(
        f"{name}={' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in event.items()
    )


def _call(letter: str, inside: str, given: dict) -> str:
    return f"{letter}({inside} | {_spelt(given)})" if given else f"{letter}({inside})"

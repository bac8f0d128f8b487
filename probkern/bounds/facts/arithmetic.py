"""An outer interval for a quantity, from an interval for each probability and mean in it."""

import math
from collections.abc import Callable

from ..domain import Domain
from .quantities import E, P, Quantity, Ratio, Sum, numbered

Ends = tuple[float, float]


def interval_of(quantity: Quantity, of_leaf: Callable[[P | E], Ends]) -> Ends:
    if isinstance(quantity, Sum):
        terms = [(weight, interval_of(term, of_leaf)) for weight, term in quantity.terms]
        return weighted_sum(terms, quantity.constant)
    if isinstance(quantity, Ratio):
        above = interval_of(quantity.numerator, of_leaf)
        return _divided(above, interval_of(quantity.denominator, of_leaf))
    assert isinstance(quantity, P | E)
    return of_leaf(quantity)


def trivial_interval(quantity: Quantity, domain: Domain) -> Ends:
    """What holds in any distribution."""

    def of_leaf(leaf: P | E) -> Ends:
        if isinstance(leaf, P):
            return 0.0, 1.0
        values = [value for value, _ in numbered(leaf, domain).parts]
        return min(values), max(values)

    return interval_of(quantity, of_leaf)


def weighted_sum(terms: list[tuple[float, Ends]], constant: float = 0.0) -> Ends:
    ends = [sorted((weight * low, weight * high)) for weight, (low, high) in terms if weight]
    return constant + sum(end[0] for end in ends), constant + sum(end[1] for end in ends)


def overlap(first: Ends, second: Ends) -> Ends:
    return max(first[0], second[0]), min(first[1], second[1])


def _divided(above: Ends, below: Ends) -> Ends:
    low, high = below
    if low < 0 < high or low == high == 0:
        return -math.inf, math.inf
    inverses = 1 / low if low else math.inf, 1 / high if high else -math.inf
    products = [end * inverse if end and inverse else 0.0 for end in above for inverse in inverses]
    return min(products), max(products)

"""The errors that say something about the tables, and that callers may want to catch."""

from enum import Enum


class Advice(Enum):
    """What may lie behind tables that do not add up."""

    ROUNDING = "If the cells were rounded, say so with `rounded=True`."
    NOT_ROUNDING = "Rounding does not explain it."
    INTERVALS = "The cells' intervals, from rounding or as given, do not cover the gap."
    SAMPLES = "If they count separate samples, give a confidence (`confidence`, as in Marginals.from_counts)."
    POPULATIONS = (
        "They differ by more than sampling explains, so they describe different populations."
    )

    def __str__(self) -> str:
        return self.value


class ContradictionError(ValueError):
    """No joint distribution agrees with all of the tables and facts.

    Examples
    --------
    >>> import probkern as pk
    >>> try:
    ...     pk.Marginals({("a",): [0.5, 0.5], ("a", "b"): [[0.1, 0.1], [0.4, 0.4]]})
    ... except pk.ContradictionError as error:
    ...     print(error)
    Table ('a',) and table ('a', 'b') contradict each other on 'a': ...
    """


class ImpossibleEvidenceError(ValueError):
    """The evidence has probability 0 in every distribution that agrees with the tables.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a", "y"): [[0.0, 0.0], [0.4, 0.6]]})
    >>> try:
    ...     m.bounds({"y": 1}, given={"a": 0})
    ... except pk.ImpossibleEvidenceError as error:
    ...     print(error)
    The evidence a=0 is impossible: ...
    """


class NoValueError(ValueError):
    """A ratio's denominator is 0 in every distribution that agrees with the tables."""

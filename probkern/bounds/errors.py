"""The two errors that say something about the tables, and that callers may want to catch."""

ROUNDING_ADVICE = (
    "If the cells were rounded, say so with rounded=True (--rounded on the command line)."
)


class ContradictionError(ValueError):
    """No joint distribution agrees with all of the tables.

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

"""Read published tables from files, ready for questions."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from .._run.checks import check_choice, check_confidence, check_flag, listing
from .._run.types import FilePath
from ..bounds.errors import ContradictionError
from ..bounds.facts.notation import mentions_in_text
from ..bounds.facts.quantities import Fact, Quantity, mentions
from ..bounds.inputs.named_table import NamedTable, with_margin_tables
from ..bounds.inputs.remainders import Shortfalls, with_common_total
from ..bounds.marginals import Marginals
from ..io.crosstabs.cells import limits_in
from ..io.crosstabs.options import Options
from ..io.crosstabs.reader import read_crosstabs


def read_marginals(
    paths: FilePath | Iterable[FilePath],
    *,
    rounded: bool = False,
    confidence: float | None = None,
    same_rows: bool = False,
    value: str | None = None,
    across: str | None = None,
    down: str | None = None,
    question: Mapping[str, str | Iterable[str]] | Quantity | str | list | None = None,
    keep: str | Iterable[str] = (),
    unit: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    out_of: str | None = None,
    suppressed: str | None = None,
    remainder: bool = False,
) -> Marginals:
    """Read cross-tabulations from CSV, TSV or workbook files, as ``probkern bound`` does.

    A file has one row for each cell, or is a grid. Totals are checked and set aside. Names and
    states are text, and those that differ only in case or spaces are the same. A cell may be
    ``122 (37.5)`` or ``<5``. Beside each group's size, cells may be percentages, shares or events.

    Parameters
    ----------
    paths : path, or list of paths
        "-" is standard input.
    rounded : bool, default=False
        Widen each cell to the values that round to it.
    confidence, same_rows
        As for `Marginals.from_counts`, if the tables count random samples. Not with `rounded`.
    value : str, optional
        The column of numbers, if it cannot be told.
    across, down : str, optional
        The variable across the top, or down the side, of the grids that do not name it.
    question : dict, Quantity or str, or a list of them, optional
        The variables that you will ask about, each with a state or a list of states, and the
        queried one first; or the question and the facts themselves.
        Without `across`, a grid that does not name its top takes the queried
        variable if the states fit, or else the only variable that fits.
    keep : str, or list of str, optional
        States that are no totals, whatever their names or numbers suggest.
    unit : {"counts", "shares", "percent"}, optional
        What the numbers are, if it cannot be told.
    decimal, encoding, sheet : str, optional
        As for `read_table`.
    out_of : str, optional
        The column or row of the groups' sizes, if its name does not show it.
    suppressed : str, optional
        The limits of the cells that have a mark such as ``*`` or ``[c]``: "<5", or "1-9".
    remainder : bool, default=False
        Where a table counts fewer than another, or than its own totals, add the rest as the state
        "remainder".

    Returns
    -------
    Marginals
        Its ``sources`` has a record for each table: its file's ``name``; its ``states``, a dict by
        variable; its ``unit``; the ``total`` of its cells; and its ``notes``, each of which prints
        as a sentence. `save` keeps all but the notes.

    Warns
    -----
    UserWarning
        For each note: what was passed over, set aside or inferred.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cough.csv")
    ...     _ = path.write_text("cough,no,yes,Total\\nno,144,4,148\\nyes,13,39,52\\n")
    ...     m = pk.read_marginals(path, across="flu")
    >>> m.bounds({"flu": "yes"}, given={"cough": "yes"})
    [0.75, 0.75] (closed form)
    >>> m.sources[0].unit, m.sources[0].total
    ('counts', 200.0)
    """
    options = checked_options(
        question=question,
        keep=keep,
        rounded=rounded,
        confidence=confidence,
        same_rows=same_rows,
        value=value,
        across=across,
        down=down,
        unit=unit,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        out_of=out_of,
        suppressed=suppressed,
        remainder=remainder,
    )
    return combined(read_published(checked_paths(paths), options), options)


def checked_options(question: object, keep: object = (), **others: Any) -> Options:
    if unknown := others.keys() - {field.name for field in fields(Options)}:
        raise TypeError(f"read_marginals has no option {listing(sorted(unknown))}.")
    asked: dict[str, list[str]] = {}
    for name, states in _mentioned(question):
        asked.setdefault(str(name), []).extend(_texts(states))
    options = Options(question=asked, keep=_texts(keep), **others)
    check_flag(options.remainder, "remainder")
    if check_flag(options.same_rows, "same_rows") and options.confidence is None:
        raise ValueError(
            "`same_rows=True` describes the samples behind `confidence`, which is not given."
        )
    if check_flag(options.rounded, "rounded") and options.confidence is not None:
        raise ValueError("`confidence` needs exact counts, so it cannot go with `rounded=True`.")
    if options.confidence is not None:
        check_confidence(options.confidence)
    if options.unit is not None:
        check_choice(options.unit, "unit", ("counts", "shares", "percent"))
    for name in ("value", "across", "down", "out_of"):
        if not isinstance(text := getattr(options, name), str | None):
            raise TypeError(f"`{name}` must be one name, as text; got {text!r}.")
    limits = options.suppressed
    if limits is not None and not (isinstance(limits, str) and limits_in(limits)):
        raise ValueError(f"`suppressed` must be limits such as '<5' or '1-9', got {limits!r}.")
    return options


def read_published(paths: list[FilePath], options: Options) -> list[NamedTable]:
    """The files' tables. Each note is a warning."""
    tables = read_crosstabs(paths, options)
    if options.remainder:
        tables = Shortfalls(tables).filled()
    for table in tables:
        assert table.source is not None
        for note in table.source.notes:
            warnings.warn(str(note), stacklevel=3)
    return with_common_total(tables)


def combined(tables: list[NamedTable], options: Options) -> Marginals:
    if options.confidence is not None:
        if others := [table.name for table in tables if not table.counts]:
            raise ValueError(f"`confidence` needs counts, which {others[0]} does not hold.")
        return Marginals.from_counts(
            tables, confidence=options.confidence, same_rows=options.same_rows
        )
    try:
        return Marginals(with_margin_tables(tables), rounded=options.rounded)
    except ContradictionError as error:
        gaps = Shortfalls(tables).gaps().values()
        if not gaps:
            raise
        # Tables that each fall short somewhere are seldom a whole and its part.
        widest = max(gaps, key=lambda gap: gap.size)
        has_whole = len(gaps) < sum(table.counts for table in tables)
        message = f"{widest} {error}" if has_whole else f"{error} {widest}"
        raise ContradictionError(message) from None


def _mentioned(question: object) -> Iterator[tuple[object, object]]:
    """The variables that will be asked about, each with its states."""
    if isinstance(question, Mapping):
        yield from question.items()
    elif isinstance(question, Fact):
        yield from mentions(question.left - question.right)
    elif isinstance(question, Quantity):
        yield from mentions(question)
    elif isinstance(question, str) and "(" in question:
        yield from mentions_in_text(question)
    elif isinstance(question, list | tuple):
        for part in question:  # a slip in a text is pointed at later, by its parser
            yield from mentions_in_text(part) if isinstance(part, str) else _mentioned(part)
    elif question is not None:
        raise TypeError(
            f"`question` must be a dict such as {{'flu': 'yes'}}, or made of P and E; got {question!r}."
        )


def _texts(states: object) -> list[str]:
    if isinstance(states, Iterable) and not isinstance(states, str):
        return [str(state) for state in states]
    return [str(states)]


def checked_paths(paths: FilePath | Iterable[FilePath]) -> list[FilePath]:
    if isinstance(paths, str | os.PathLike):
        return [paths]
    # An open file or a frame can be iterated over too, and would give text that is no path.
    is_other = hasattr(paths, "read") or hasattr(paths, "columns") or isinstance(paths, Mapping)
    found = list(paths) if isinstance(paths, Iterable) and not is_other else None
    if found is None or not all(isinstance(path, str | os.PathLike) for path in found):
        raise TypeError(
            "`paths` must be a path or a list of paths. For tables in memory, use Marginals."
        )
    if not found:
        raise ValueError("`paths` is empty: give at least one file.")
    return found

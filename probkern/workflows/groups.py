"""Bound a question for each area or group of published tables, and write the result."""

import math
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any, TypeVar

from .._run.checks import check_choice, check_flag, listing
from .._run.types import FilePath
from ..bounds.facts.notation import as_facts, query_as_question
from ..bounds.facts.quantities import Fact, Quantity
from ..bounds.groups.population import Population
from ..bounds.groups.results import GroupBounds
from ..bounds.marginals import Marginals, domain_of
from ..bounds.solvers.solver import METHODS
from ..io.output import replacing
from ..io.tables.writer import check_new_table, write_new_table
from .files import Outputs, write_plot
from .marginals import checked_options, checked_paths, combined, read_published

T = TypeVar("T")


def bound_groups(
    paths: FilePath | Iterable[FilePath],
    by: str,
    query: Mapping | Quantity | str,
    given: Mapping | None = None,
    *,
    assume: Fact | str | Iterable[Fact | str] = (),
    estimate: bool = False,
    method: str = "auto",
    output: FilePath | None = None,
    plot: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> GroupBounds:
    """Bound a question in each area or group, and in all together, as ``probkern bound --by`` does.

    This is ecological inference. With two margins for each area, the bounds are those of Duncan and
    Davis (1953).

    Parameters
    ----------
    paths : path, or list of paths
        The tables, as for `read_marginals`.
    by : str
        The variable whose states are the groups.
    query, given
        As for `Marginals.bounds`. In text, the case of names and states does not matter.
    assume : comparison or str, or a list of them, optional
        Facts that hold in every group. One that names `by` holds just as it is stated.
    estimate : bool, default=False
        Add the maximum-entropy estimates, which are guesses and not bounds.
    method : {"auto", "lp", "best_tree"}, default="auto"
        As for `Marginals.bounds`.
    output : path, optional
        Write the table of `GroupBounds.to_dict` as CSV, TSV or xlsx. "-" is standard output.
    plot : path, optional
        Draw the intervals, as PNG, SVG or PDF.
    overwrite : bool, default=False
        Let `output` take the place of an input.
    **reading
        The options of `read_marginals`, such as ``remainder=True``.

    Returns
    -------
    GroupBounds

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wards.csv")
    ...     _ = path.write_text("ward,population,young,voted\\nEast,100,80,60\\nWest,300,150,240\\n")
    ...     result = pk.bound_groups(path, "ward", {"voted": "yes"}, given={"young": "yes"})
    >>> result.groups
    {'East': [0.5, 0.75] (closed form), 'West': [0.6, 1] (closed form)}
    >>> result.overall
    [0.565217, 0.913043] (closed form)
    """
    if not isinstance(by, str):
        raise TypeError(f"`by` must be one name, as text; got {by!r}.")
    check_flag(estimate, "estimate")
    check_choice(method, "method", METHODS)
    paths = checked_paths(paths)
    facts = [assume] if isinstance(assume, Fact | str) else list(assume)
    hints = [reading.pop("question", None), query, given, facts]
    options = checked_options(hints, by=by, **reading)
    outputs = Outputs.checked(paths, "-" if output is None else output, None, plot, overwrite)
    check_new_table(outputs.result)

    tables = read_published(paths, options)
    whole = combined(tables, options)
    by = whole.spelling(by)
    if by not in whole.states:
        raise ValueError(f"`by` is {by!r}, but the variables are {listing(whole.variables, 30)}.")
    domain = domain_of(whole)
    population = Population(whole, tables, by, as_facts(facts, domain))
    question = query_as_question(_respelt(query, whole), _respelt(given, whole), domain)
    result = population.bounds(question, method, estimate)

    with ExitStack() as files:
        if outputs.plot is not None:
            from ..plot.areas import figure_size, groups

            size = figure_size(len(result.groups))
            write_plot(lambda ax: groups(result, ax=ax), size, outputs.plot, files)
        if output is not None:
            columns = result.to_dict()
            rows = [list(map(_cell, row)) for row in zip(*columns.values(), strict=True)]
            file = files.enter_context(replacing(outputs.result))
            write_new_table([list(columns), *rows], outputs.result, file)
    return result


def _respelt(event: T, marginals: Marginals) -> T | dict[str, list[str]]:
    """An event in the tables' own spelling. A comma separates states, unless it is part of one."""
    if not isinstance(event, Mapping):
        return event
    found: dict[str, list[str]] = {}
    for typed, value in event.items():
        name = marginals.spelling(typed)
        texts = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
        for text in map(str, texts):
            is_state = marginals.spelling(name, text) in marginals.states.get(name, ())
            parts = [text] if is_state else text.split(",")
            found.setdefault(name, []).extend(marginals.spelling(name, p.strip()) for p in parts)
    return found


def _cell(value: object) -> str | float:
    """Nine digits, and twelve decimals, hide most of the solver's rounding."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    rounded = float(f"{round(value, 12):.9g}")
    return int(rounded) if rounded.is_integer() else rounded

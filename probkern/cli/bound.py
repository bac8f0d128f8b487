"""`probkern bound`."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any

import click

from .messages import say
from .options import Share

if TYPE_CHECKING:
    from .. import Interval, Marginals

_CELLS_SHOWN = 8
_CELL_FIELDS = ("table", "states", "low", "high", "end", "effect")  # the keys of a cell in JSON
_STATES_SHOWN = 6
_METHODS = {
    "closed_form": "closed form",
    "max_flow": "maximum flow",
    "lp": "linear program",
    "best_tree": "best tree",
}


@click.command()
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@click.option(
    "-q",
    "--query",
    multiple=True,
    required=True,
    metavar="NAME=STATE",
    help="What to bound. Repeat it for more variables; NAME=A,B means either state.",
)
@click.option(
    "-g", "--given", multiple=True, metavar="NAME=STATE", help="The evidence, written likewise."
)
@click.option("--rounded", is_flag=True, help="The cells were rounded: allow for their last digit.")
@click.option(
    "--confidence",
    type=Share(),
    help="The tables count random samples: make the interval hold for the population "
    "with this probability, such as 0.95.",
)
@click.option(
    "--same-rows",
    is_flag=True,
    help="With --confidence: all tables count the same rows, not separate samples.",
)
@click.option(
    "--method",
    type=click.Choice(["auto", "lp", "best_tree"]),
    default="auto",
    help="Force the linear program, or a quick outer bound.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every deciding cell.")
@click.option("--value", metavar="COLUMN", help="The column of numbers, if it cannot be told.")
@click.option(
    "--across", metavar="NAME", help="The variable across the top of grids that do not name it."
)
@click.option(
    "--down", metavar="NAME", help="The variable down the side of grids that do not name it."
)
@click.option(
    "--keep", multiple=True, metavar="STATE", help="A state that only looks like a total."
)
@click.option(
    "--out-of", metavar="COLUMN", help="The size of each group, of which the other cells are parts."
)
@click.option(
    "--suppressed", metavar="LIMITS", help="What a mark such as * or [c] hides: '<5', or '1-9'."
)
@click.option(
    "--remainder", is_flag=True, help="Add a state for those whom a table of counts leaves out."
)
@click.option(
    "--unit",
    type=click.Choice(["counts", "shares", "percent"]),
    help="What the numbers are, if it cannot be told.",
)
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it cannot be told."
)
@click.option("--encoding", help="The files' encoding, if not Unicode or Windows-1252.")
@click.option("--sheet", help="The worksheet, for workbooks with several.")
def bound(
    tables: tuple[str, ...],
    query: tuple[str, ...],
    given: tuple[str, ...],
    same_rows: bool,
    method: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find what cross-tabulations imply about a probability, with no model assumed.

    Each TABLE is a CSV, TSV or workbook, or - for standard input. It has one row for each cell, with
    a count, share or percentage column, or it is a two-way grid. Totals are checked and set aside.

    \b
    probkern bound cough.csv fever.csv --query flu=yes --given cough=yes --given fever=yes
    """
    from .. import read_marginals

    query_pairs = [_split(text) for text in query]
    given_pairs = [_split(text) for text in given]
    question: dict[str, list[str]] = {}
    for name, value in query_pairs + given_pairs:
        question.setdefault(name, []).append(value.split(",")[0])
    with _saying_notes():
        marginals = read_marginals(tables, same_rows=same_rows, question=question, **reading)
    wanted = _event(query_pairs, marginals)
    evidence = _event(given_pairs, marginals)
    result = marginals.bounds(wanted, evidence, method=method)
    if as_json:
        click.echo(_json(wanted, evidence, result))
    else:
        lines = _answer(wanted, evidence, result, same_rows) + _tables(marginals) + _cells(result)
        click.echo("\n".join(lines))


@contextmanager
def _saying_notes() -> Iterator[None]:
    """The notes come as warnings, so they are printed even if the tables then prove to disagree."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as notes:
        try:
            yield
        finally:
            for note in notes:
                say(str(note.message))


def _split(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ValueError(f"{text!r} is not of the form NAME=STATE.")
    return name.strip(), value.strip()


def _event(pairs: list[tuple[str, str]], marginals: "Marginals") -> dict[str, list[str]]:
    """A comma separates states, unless it is part of one. A repeated name adds states too."""

    def is_state(name: str, text: str) -> bool:
        return marginals.spelling(name, text) in marginals.states.get(name, ())

    event: dict[str, list[str]] = {}
    for typed, value in pairs:
        name = marginals.spelling(typed)
        parts = [value] if is_state(name, value) else value.split(",")
        if any("=" in part and not is_state(name, part) for part in parts[1:]):
            raise ValueError(f"{typed}={value} names several variables: give each its own option.")
        event.setdefault(name, []).extend(marginals.spelling(name, part.strip()) for part in parts)
    return event


def _json(query: dict, given: dict, result: "Interval") -> str:
    facts = {
        name: getattr(result, name) for name in ("lower", "upper", "method", "exact", "confidence")
    }
    cells = [{name: getattr(cell, name) for name in _CELL_FIELDS} for cell in result.cells]
    return json.dumps({"query": query, "given": given, **facts, "cells": cells}, indent=2)


def _outward(value: float, rounding: str) -> str:
    """Six digits, rounded away from the interval once the solver's own margin is taken off."""
    digits = Context(prec=6, rounding=rounding).plus(Decimal(f"{value:.7g}"))
    return f"{float(digits):g}"


def _spell(states: dict) -> str:
    return ", ".join(f"{name}={state}" for name, state in states.items())


def _answer(query: dict, given: dict, result: "Interval", same_rows: bool) -> list[str]:
    parts = [
        _spell({name: " or ".join(states) for name, states in event.items()})
        for event in (query, given)
        if event
    ]
    lower, upper = _outward(result.lower, ROUND_FLOOR), _outward(result.upper, ROUND_CEILING)
    lines = [f"p({' | '.join(parts)}) is between {lower} and {upper}", ""]
    quality = (
        "exact" if result.exact else "an outer bound: valid, but the exact one may be narrower"
    )
    if result.confidence is not None:
        samples = "one random sample" if same_rows else "independent random samples"
        quality = (
            f"holds with {100 * result.confidence:g}% confidence, "
            f"if the tables count {samples} of one population"
        )
    lines.append(f"Method: {_METHODS[result.method]} ({quality})")
    if result.lower == 0 and result.upper == 1:
        lines.append(
            "The tables rule nothing out here. Fewer conditions, or a table that joins them, may help."
        )
    return lines


def _tables(marginals: "Marginals") -> list[str]:
    lines = ["Tables:"]
    for source in marginals.sources:
        axes = []
        for name, states in source.states.items():
            shown = ", ".join(states[:_STATES_SHOWN])
            if len(states) > _STATES_SHOWN:
                shown += ", …"
            axes.append(f"{name} [{shown}]")
        unit = f"counts, {source.total:,.10g} in all" if source.unit == "counts" else source.unit
        lines.append(f"  {source.name}: {' by '.join(axes)} ({unit})")
    return lines


def _cells(result: "Interval") -> list[str]:
    lines = []
    for end in ("lower", "upper"):
        cells = [cell for cell in result.cells if cell.end == end]
        if cells:
            lines.append(f"Cells that decide the {end} bound, as shares of their table:")
        for cell in cells[:_CELLS_SHOWN]:
            share = f"{cell.low:.4g}"
            if cell.low != cell.high:
                share += f" to {cell.high:.4g}"
            lines.append(f"  {cell.effect} it  {share:8} {_spell(cell.states)}  ({cell.table})")
        if len(cells) > _CELLS_SHOWN:
            lines.append(f"  and {len(cells) - _CELLS_SHOWN:,} more, which --json lists")
    return lines

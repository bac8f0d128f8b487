"""`probkern bound`."""

import json
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any

import click

from .options import Share

if TYPE_CHECKING:
    from ..bounds.results import Interval
    from ..io.crosstabs.reader import Crosstabs

_CELLS_SHOWN = 8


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
    confidence: float | None,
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
    from ..bounds.marginals import Marginals
    from ..io.crosstabs.reader import Crosstabs, Options

    if same_rows and confidence is None:
        raise ValueError(
            "--same-rows describes the samples behind --confidence, which is not given."
        )
    if reading["rounded"] and confidence is not None:
        raise ValueError("--confidence needs exact counts, so it cannot go with --rounded.")
    asked = [_split(text) for text in (*query, *given)]
    files = Crosstabs(
        tables, Options(**reading), [(name, value.split(",")[0]) for name, value in asked]
    )
    for note in files.notes:
        click.echo(note, err=True)
    if confidence is None:
        marginals = Marginals(files.tables)
    elif others := [table.name for table in files.tables if not table.counts]:
        raise ValueError(f"--confidence needs counts, which {others[0]} does not hold.")
    else:
        marginals = Marginals.from_counts(files.tables, confidence=confidence, same_rows=same_rows)
    wanted, evidence = (
        _event(part, files, marginals.states) for part in (asked[: len(query)], asked[len(query) :])
    )
    result = marginals.bounds(wanted, evidence, method=method)
    click.echo(
        _json(wanted, evidence, result)
        if as_json
        else _report(wanted, evidence, result, files, same_rows)
    )


def _split(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ValueError(f"{text!r} is not of the form NAME=STATE.")
    return name.strip(), value.strip()


def _event(pairs: list[tuple[str, str]], files: "Crosstabs", states: dict) -> dict[str, list[str]]:
    """A comma separates states, unless it is part of one. A repeated name adds states too."""
    event: dict[str, list[str]] = {}
    for typed, value in pairs:
        name = files.variable(typed)
        parts = [value] if files.state(name, value) in states.get(name, ()) else value.split(",")
        if any(
            "=" in part and files.state(name, part) not in states.get(name, ())
            for part in parts[1:]
        ):
            raise ValueError(f"{typed}={value} names several variables: give each its own option.")
        event.setdefault(name, []).extend(files.state(name, part.strip()) for part in parts)
    return event


def _json(query: dict, given: dict, result: "Interval") -> str:
    facts = {
        name: getattr(result, name) for name in ("lower", "upper", "method", "exact", "confidence")
    }
    cells = [cell._asdict() for cell in result.cells]
    return json.dumps({"query": query, "given": given, **facts, "cells": cells}, indent=2)


def _outward(value: float, rounding: str) -> str:
    """Six digits, rounded away from the interval once the solver's own margin is taken off."""
    digits = Context(prec=6, rounding=rounding).plus(Decimal(f"{value:.7g}"))
    return f"{float(digits):g}"


def _report(
    query: dict, given: dict, result: "Interval", files: "Crosstabs", same_rows: bool
) -> str:
    from ..bounds.domain import spell
    from ..bounds.results import METHOD_NAMES

    parts = [
        spell({name: " or ".join(states) for name, states in event.items()})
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
    lines.append(f"Method: {METHOD_NAMES[result.method]} ({quality})")
    if result.lower == 0 and result.upper == 1:
        lines.append(
            "The tables rule nothing out here. Fewer conditions, or a table that joins them, may help."
        )
    lines.append("Tables:")
    for table, unit in zip(files.tables, files.units, strict=True):
        states = [
            ", ".join([*map(str, axis[:6]), *["…"] * (len(axis) > 6)])
            for axis in table.labels or ()
        ]
        axes = " by ".join(
            f"{name} [{axis}]" for name, axis in zip(table.over, states, strict=True)
        )
        lines.append(f"  {table.name.removeprefix('table ')}: {axes} ({unit})")
    for end in ("lower", "upper"):
        cells = [cell for cell in result.cells if cell.end == end]
        lines += [f"Cells that decide the {end} bound, as shares of their table:"] * bool(cells)
        for cell in cells[:_CELLS_SHOWN]:
            share = f"{cell.low:.4g}" + f" to {cell.high:.4g}" * (cell.low != cell.high)
            lines.append(f"  {cell.effect} it  {share:8} {spell(cell.states)}  ({cell.table})")
        if len(cells) > _CELLS_SHOWN:
            lines.append(f"  and {len(cells) - _CELLS_SHOWN:,} more, which --json lists")
    return "\n".join(lines)

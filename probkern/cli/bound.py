"""`probkern bound`."""

import json
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any

import click

from .help import Command
from .messages import say
from .options import Share

if TYPE_CHECKING:
    from .. import GroupBounds, Interval, Marginals

_CELLS_SHOWN = 8
_CELL_FIELDS = ("table", "states", "low", "high", "end", "effect")  # the keys of a cell in JSON
_STATES_SHOWN = 6
_NOTHING_RULED_OUT = (
    "The tables rule nothing out here. Fewer conditions, or a table that joins them, may help."
)
_METHODS = {
    "closed_form": "closed form",
    "max_flow": "maximum flow",
    "lp": "linear program",
    "branch_and_bound": "branch and bound",
    "relaxation": "linear relaxation",
    "best_tree": "best tree",
}


def _only_one(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> str | None:
    """click would keep the last of several, and drop the others in silence."""
    if len(values) > 1:
        raise click.BadParameter("give one question at a time.")
    return values[0] if values else None


@click.command(
    cls=Command,
    short_help="Bound a probability or a risk difference from published tables.",
    examples={
        "How likely is flu, with both symptoms? No table has the two together.": (
            "probkern bound cough.csv fever.csv --rounded -q flu=yes -g cough=yes -g fever=yes"
        ),
        "A risk difference.": (
            'probkern bound cough.csv --ask "P(flu=yes | cough=yes) - P(flu=yes | cough=no)"'
        ),
    },
    groups={
        "The question": "--query --given --ask --assume --estimate --method",
        "Rounding, sampling error and hidden cells": (
            "--rounded --confidence --same-rows --suppressed --remainder"
        ),
        "An answer for each area or group (ecological inference)": (
            "--by --output --plot --overwrite"
        ),
        "If a table is misread": (
            "--value --across --down --keep --out-of --unit --decimal --encoding --sheet"
        ),
    },
)
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@click.option(
    "-q",
    "--query",
    multiple=True,
    metavar="NAME=STATE",
    help="The outcome whose probability you want. Repeat it for more variables; NAME=A,B means either state.",
)
@click.option(
    "-g",
    "--given",
    multiple=True,
    metavar="NAME=STATE",
    help="What is known, written in the same way.",
)
@click.option(
    "--ask",
    multiple=True,
    callback=_only_one,
    metavar="QUESTION",
    help='In place of --query: a sum, difference, ratio or mean, such as "P(y=yes | a=1) - P(y=yes | a=0)".',
)
@click.option(
    "--assume",
    multiple=True,
    metavar="FACT",
    help='Take this as certain, such as "P(y=yes | a=1) <= 0.4". Repeat it for more facts.',
)
@click.option(
    "--estimate", is_flag=True, help="Add the maximum-entropy estimate: a guess, not a bound."
)
@click.option(
    "--by",
    metavar="COLUMN",
    help="Make a table of bounds: for each value of COLUMN, and for all together.",
)
@click.option(
    "-o", "--output", metavar="FILE", help="Where to write that table. By default, standard output."
)
@click.option("--plot", metavar="FILE", help="Draw its intervals (.png, .svg, .pdf).")
@click.option("--overwrite", is_flag=True, help="Let the output take the place of an input.")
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
    help="lp forces the linear program. best_tree is quick, and may give a wider interval.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with all the cells that decide the bounds."
)
@click.option("--value", metavar="COLUMN", help="The column of numbers, if it cannot be told.")
@click.option(
    "--across", metavar="NAME", help="The variable across the top of grids that do not name it."
)
@click.option(
    "--down", metavar="NAME", help="The variable down the side of grids that do not name it."
)
@click.option(
    "--keep",
    multiple=True,
    metavar="STATE",
    help="Keep a row or column that only looks like a total.",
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
@click.option(
    "--encoding", metavar="NAME", help="The files' encoding, if not Unicode or Windows-1252."
)
@click.option("--sheet", metavar="NAME", help="The worksheet, for workbooks with several.")
def bound(
    tables: tuple[str, ...],
    query: tuple[str, ...],
    given: tuple[str, ...],
    ask: str | None,
    assume: tuple[str, ...],
    estimate: bool,
    by: str | None,
    output: str | None,
    plot: str | None,
    overwrite: bool,
    same_rows: bool,
    method: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find the least and greatest value of a probability that some tables allow.

    No model is assumed: these are Fréchet bounds, or partial identification.

    Each TABLE is a CSV, TSV or workbook, or - for standard input. It has one row for each cell, with
    a count, share or percentage column, or it is a two-way grid. Totals are checked and set aside.
    """
    from .. import P, bound_groups, read_marginals

    if ask is not None and (query or given):
        raise ValueError("--ask holds the whole question, so it cannot go with --query or --given.")
    if ask is None and not query:
        raise ValueError('Say what to bound, with --query NAME=STATE or --ask "P(NAME=STATE)".')
    if by is None and (output or plot):
        raise ValueError("--output and --plot show the bounds of each group, so they need --by.")
    if as_json and output == "-":
        raise ValueError("--json goes to standard output, so name a file for --output.")
    query_pairs = [_split(text) for text in query]
    given_pairs = [_split(text) for text in given]
    firsts = [{name: value.split(",")[0]} for name, value in query_pairs + given_pairs]
    question = [*firsts, ask, *assume]
    if by is not None:
        with _saying_notes():
            found = bound_groups(
                tables,
                by,
                _grouped(query_pairs) if ask is None else ask,
                _grouped(given_pairs) or None,
                assume=assume,
                estimate=estimate,
                method=method,
                output=output if as_json else output or "-",
                plot=plot,
                overwrite=overwrite,
                same_rows=same_rows,
                question=question,
                **reading,
            )
        _report_groups(found, as_json, same_rows)
        return
    with _saying_notes():
        marginals = read_marginals(tables, same_rows=same_rows, question=question, **reading)
    wanted = _event(query_pairs, marginals)
    evidence = _event(given_pairs, marginals)
    marginals = marginals.assuming(*assume)
    asked = P(wanted, evidence) if ask is None else ask
    result = marginals.bounds(asked, method=method)
    guess = marginals.max_entropy().evaluate(asked) if estimate else None
    if as_json:
        heading = {"query": wanted, "given": evidence} if ask is None else {"ask": ask}
        click.echo(_json(heading, marginals, result, guess))
    else:
        title = _title(wanted, evidence) if ask is None else ask.strip()
        lines = _answer(title, result, guess, same_rows)
        if ask is None and result == (0, 1):
            lines.append(_NOTHING_RULED_OUT)
        lines += _facts(marginals)
        click.echo("\n".join(lines + _tables(marginals) + _cells(result)))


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


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {name: [value for other, value in pairs if other == name] for name, _ in pairs}


def _report_groups(found: "GroupBounds", as_json: bool, same_rows: bool) -> None:
    if not as_json:
        title = f"Over all {len(found.groups):,} groups by {found.by}, {found.question}"
        say(
            "\n".join(
                filter(None, _answer(title, found.overall, found.overall_estimate, same_rows))
            )
        )
        return
    columns = found.to_dict()
    names = ["group", *list(columns)[1:]]
    *groups, overall = (
        dict(zip(names, row, strict=True)) for row in zip(*columns.values(), strict=True)
    )
    del overall["group"], overall["weight"]
    method = {"method": found.overall.method, "confidence": found.overall.confidence}
    heading = {"ask": str(found.question), "by": found.by}
    click.echo(_dumps({**heading, **overall, **method, "groups": groups}))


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


def _json(heading: dict, marginals: "Marginals", result: "Interval", guess: float | None) -> str:
    answer = {
        name: getattr(result, name) for name in ("lower", "upper", "method", "exact", "confidence")
    }
    if guess is not None:
        answer["estimate"] = guess
    if marginals.facts:
        answer["facts"] = [str(fact) for fact in marginals.facts]
    cells = [{name: getattr(cell, name) for name in _CELL_FIELDS} for cell in result.cells]
    return _dumps({**heading, **answer, "cells": cells})


def _dumps(answer: dict) -> str:
    return json.dumps(_finite(answer), indent=2, allow_nan=False)


def _finite(value: object) -> object:
    """JSON has no NaN and no infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _outward(value: float, rounding: str) -> str:
    """Six digits, rounded away from the interval once the solver's own margin is taken off."""
    digits = Context(prec=6, rounding=rounding).plus(Decimal(f"{value:.7g}"))
    return f"{float(digits):g}"


def _spell(states: dict) -> str:
    return ", ".join(f"{name}={state}" for name, state in states.items())


def _title(query: dict, given: dict) -> str:
    parts = [
        _spell({name: " or ".join(states) for name, states in event.items()})
        for event in (query, given)
        if event
    ]
    return f"p({' | '.join(parts)})"


def _answer(title: str, result: "Interval", guess: float | None, same_rows: bool) -> list[str]:
    lower, upper = _outward(result.lower, ROUND_FLOOR), _outward(result.upper, ROUND_CEILING)
    lines = [f"{title} is between {lower} and {upper}"]
    if guess is not None:
        lines.append(f"Maximum-entropy estimate: {round(guess, 9) + 0:.6g} (a guess, not a bound)")
    lines.append("")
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
    return lines


def _facts(marginals: "Marginals") -> list[str]:
    facts = [f"  {fact}" for fact in marginals.facts]
    return ["Facts, taken as certain:", *facts] if facts else []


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

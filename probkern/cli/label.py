"""`probkern label`."""

import sys
from collections import Counter
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from .options import GOAL, check_files, goal_options, stored_model, write_extras

if TYPE_CHECKING:
    from ..labelling.labels import Labels
    from ..selective.report import Report
    from ..workflows.label_sheet import LabelSheet


@click.command()
@click.argument("table")
@click.option("-t", "--target", required=True, metavar="COLUMN", help="The column to fill.")
@goal_options(0.95, "Promise the precision for each class, not only overall.")
@click.option(
    "--ignore", multiple=True, metavar="COLUMN", help="A column not to use. Repeat for more."
)
@click.option(
    "--blank",
    multiple=True,
    metavar="VALUE",
    help="A value of the target that means no label, such as ?.",
)
@click.option("--sheet", help="The worksheet, if several have the target.")
@click.option("--encoding", help="The file's encoding, if not Unicode or Windows-1252.")
@click.option("--delimiter", help="The separator, if not a comma, semicolon, tab or |.")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it cannot be told."
)
def label(
    table: str, target: str, ignore: tuple[str, ...], blank: tuple[str, ...], **options: Any
) -> None:
    """Fill a table's missing labels, as far as a stated precision allows.

    TABLE is a CSV, TSV or workbook, or - for standard input. Its labelled rows must be a random
    sample. The output is the same table, with cells filled and columns that give the reasons. Label
    the rows that it suggests, and run it again on that output.

    \b
    probkern label parcels.csv --target kind --precision 0.95 -o labelled.csv
    """
    from ..columns.frames import take
    from ..io.output import replacing
    from ..io.tables.reader import read_holding
    from ..io.tables.writer import choose_writer
    from ..labelling.labeller import Labeller
    from ..workflows.label_sheet import LabelSheet

    check_files([table], options)
    model = options["model"] and stored_model(options["model"], Labeller, (*GOAL, "ignore"))
    sought = [str(column.name) for column in model._needs()] if model else []
    sheet = read_holding(
        [*sought, target],
        table,
        *(options[k] for k in ("sheet", "encoding", "delimiter", "decimal")),
    )
    write, notes = choose_writer(sheet, options["output"])
    if sheet.delimiter is None and options["output"] == "-" and sys.stdout.isatty():
        raise ValueError("A workbook cannot go to the terminal. Name an output with -o.")
    rows = LabelSheet(sheet, target, blank, required=not model)
    rows.notes += notes
    if model:
        frame = rows.evidence_for(model._needs())
    else:
        frame, model = rows.evidence(ignore), Labeller(**{name: options[name] for name in GOAL})
        try:
            model.fit(frame, rows.labels, suggested=rows.round.chosen)
        except ValueError as error:
            raise ValueError(f"{sheet.name}, column {rows.target!r}: {error}") from None
    frame = take(frame, rows.blank_rows)
    result = model._label(frame, options["suggest"]) if rows.blank_rows.size else None
    del frame
    edits, counts = rows.edits(result)
    with ExitStack() as files:
        write_extras(model, options, files)
        write(sheet, edits, files.enter_context(replacing(options["output"])))
    lines = _summary(rows, counts, result, model.report_, ignore, stored=bool(options["model"]))
    click.echo("\n".join([*rows.notes, *lines]), err=True)


def _summary(
    rows: "LabelSheet",
    counts: Counter[str],
    result: "Labels | None",
    report: "Report",
    ignore: tuple[str, ...],
    stored: bool,
) -> list[str]:
    from dataclasses import replace

    blank, filled, line = rows.blank_rows.size, counts["filled"], rows.sheet.lines[rows.rows]
    lines = [
        f"Filled {filled:,} of {blank:,} blank cells in {rows.target!r}"
        + f" ({filled / max(blank, 1):.0%}), and left {blank - filled:,} blank. "
        + f"Kept {counts['given'] + counts['chosen']:,} given labels."
    ]
    if not blank:
        lines.append(
            "No cell is blank. If a value such as ? or NA means no label, name it with --blank."
        )
    if counts["chosen"] and not stored:
        lines.append(
            f"{counts['chosen']:,} labels are on rows that were not picked at random (status "
            "'chosen'), so they train the model but do not set the cut."
        )
    if counts["cleared"]:
        lines.append(
            f"{counts['cleared']:,} cells that a person cleared stay blank, until their status is deleted."
        )
    report = replace(report, columns=report.columns | dict.fromkeys(ignore, "ignored, as asked"))
    if result is not None:
        report = replace(report, promise=result.promise, warnings=result.warnings)
    lines.append(str(report))
    if filled and not stored and report.promise and rows.labelled_in_one_block:
        lines.append(
            "The labelled rows form one block, so they are a random sample only if the order is random."
        )
    if filled:
        lines.append("Filled rows are the easy ones: do not read the classes' shares from them.")
    if report.suspects and not stored:
        lines.append("Given labels most likely wrong:")
        lines += [
            f"  line {line[i]}: {given}, looks like {other}"
            for i, given, other in report.suspects[:5]
        ]
    if result is not None and result.suggestions.size:
        best = ", ".join(map(str, line[rows.blank_rows[result.suggestions[:20]]]))
        lines.append(f"Most worth labelling next (column pk_{rows.target}_next): lines {best}")
    return lines

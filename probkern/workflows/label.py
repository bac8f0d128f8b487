"""Fill the blank labels of a table in a file: read, fit or load a labeller, label, and write."""

import sys
from collections.abc import Hashable, Iterable
from contextlib import ExitStack

import numpy as np

from .._run.checks import check_flag, check_integer
from .._run.types import FilePath
from ..columns.frames import Frame, take
from ..columns.texts.embedding import EmbedLike
from ..columns.values import spell
from ..io.links import LinksFile
from ..io.output import replacing
from ..io.tables.reader import read_sheet
from ..io.tables.writer import choose_writer
from ..labelling.column_uses import ColumnUse, Override
from ..labelling.labeller import Labeller, label_rows, named_encoders, node_column_of
from ..labelling.labels import Labels, report_of
from ..labelling.targets import MayMeanNoLabel
from ..selective.guarantee import Goal, check_goal
from ..selective.report import Report, with_column_uses, without_notices
from ..selective.shares import Share
from .files import Outputs, as_path, blaming, new_model, stored_model
from .label_audit import (
    apply_audit,
    draw_rows,
    rows_besides,
    shares_of_sheet,
    with_audit_advice,
    without_leaks,
)
from .label_edits import edits_for
from .label_links import give_graph, nodes_for
from .label_sheet import LabelSheet
from .label_summary import LabelSummary
from .rounds import Status, having


def label_file(
    table: FilePath,
    target: str,
    *,
    output: FilePath = "-",
    precision: float | None = None,
    confidence: float | None = None,
    method: str | None = None,
    per_class: bool | None = None,
    seed: int | None = None,
    suggest: int = 20,
    audit: int = 0,
    plot: FilePath | None = None,
    save_model: FilePath | None = None,
    model: FilePath | None = None,
    overwrite: bool = False,
    ignore: str | Iterable[str] = (),
    blank: str | Iterable[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    edges: FilePath | None = None,
    node: str | None = None,
    edges_sheet: str | None = None,
    embed: EmbedLike | None = None,
    guess: str | None = None,
) -> LabelSummary:
    """Fill a table's missing labels as far as a stated precision allows, as ``probkern label`` does.

    The output is the same table, with cells filled and columns that give the reasons. The labelled
    rows must be a random sample: read the summary's `promise`, which is None if they plainly are not.

    Parameters
    ----------
    table : path
        A CSV, TSV or workbook, or "-" for standard input.
    target : str
        The column to fill.
    output : path, default="-"
        "-" is standard output. The file appears whole or not at all.
    precision, confidence, method, per_class, seed : optional
        As for `Labeller`, with its defaults. `seed` is its `random_state`.
    suggest : int, default=20
        How many rows to suggest for labelling next.
    audit : int, default=0
        Draw unlabelled rows at random until so many have the status "audit". Once they are all
        labelled, the next run sets the threshold on them alone. The guarantee then holds however
        the other labels were chosen, and with a `model` from another file.
    plot : path, optional
        Draw precision against coverage there, as .png, .svg or .pdf.
    save_model : path, optional
        Store the fitted labeller there.
    model : path, optional
        Apply this stored labeller, and fit nothing.
    overwrite : bool, default=False
        Let `output` take the place of an input.
    ignore : str or list of str, optional
        Columns not to use.
    blank : str or list of str, optional
        Values of the target that mean no label, such as "?".
    sheet, encoding, delimiter, decimal : str, optional
        As for `read_table`.
    edges : path, optional
        A table of links between the rows: two columns of nodes, and perhaps a third of weights.
    node : str, optional
        With `edges`: the column that names each row's node.
    edges_sheet : str, optional
        The worksheet of the links, if `edges` is a workbook with several.
    embed : str, path or function, optional
        As for `Labeller`: a sentence-embedding model for the free text.
    guess : str, optional
        The column of another model's answers, which are taken as evidence.

    Returns
    -------
    LabelSummary

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> _ = (folder / "in.csv").write_text("valve,floor\\n" + "open,wet\\nshut,dry\\n" * 60 + "shut,\\n")
    >>> pk.label_file(folder / "in.csv", target="floor", output=folder / "out.csv").n_filled
    1
    >>> (folder / "out.csv").read_text().splitlines()[-1]
    'shut,dry,filled,dry,...'
    """
    table = as_path(table, "table")
    if not isinstance(target, str):
        raise TypeError(f"`target` must be the name of a column, got {target!r}.")
    if not isinstance(guess, str | None):
        raise TypeError(f"`guess` must be the name of a column, got {guess!r}.")
    model = None if model is None else as_path(model, "model")
    edges = None if edges is None else as_path(edges, "edges")
    suggest = check_integer(suggest, "suggest", 0)
    audit = check_integer(audit, "audit", 0)
    ignore, blank = _as_texts(ignore), _as_texts(blank)
    overwrite = check_flag(overwrite, "overwrite")
    outputs = Outputs.checked([table, model, edges], output, save_model, plot, overwrite)
    goal_options = {
        "precision": precision,
        "confidence": confidence,
        "method": method,
        "per_class": per_class,
        "seed": seed,
    }
    if model is None:
        labeller = new_model(Labeller, goal_options | {"embed": embed})
        if callable(embed) and save_model is not None:
            raise ValueError("`save_model` stores no code, so `embed` must be a name or a folder.")
        _check_link_options(edges, node, edges_sheet, check_goal(labeller))
    else:
        settled = {
            "ignore": ignore or None,
            "edges": edges,
            "edges_sheet": edges_sheet,
            "node": node,
            "embed": embed if embed is None or callable(embed) else as_path(embed, "embed"),
            "guess": guess,
        }
        labeller = stored_model(model, Labeller, goal_options | settled)

    with blaming(model):
        encoders = [] if model is None else named_encoders(labeller)
        node_column = None if model is None else node_column_of(labeller)
        node = node if node_column is None else str(node_column.name)
        sought = [*(str(encoder.name) for encoder in encoders), *filter(None, [node]), target]
        raw_sheet = read_sheet(sought, table, sheet, encoding, delimiter, decimal)
        write, notes = choose_writer(raw_sheet, outputs.result)
        if raw_sheet.delimiter is None and outputs.result == "-" and sys.stdout.isatty():
            raise ValueError("A workbook cannot go to the terminal. Name a file with `output`.")
        label_sheet = LabelSheet(raw_sheet, target, blank, required=model is None)
        label_sheet.notes += notes
        goal = check_goal(labeller)
        n_drawn_before = label_sheet.round.audit.sum()
        use_audit = draw_rows(label_sheet, audit, goal)

        if model is None:
            nodes: Frame = {}
            if edges is not None and node is not None:
                links = LinksFile(edges, edges_sheet, encoding, delimiter, decimal)
                nodes = give_graph(labeller, label_sheet, node, links)
            if guess is not None:
                labeller.guess = guess = raw_sheet.columns[raw_sheet.position(guess)]
            predictors = without_leaks(label_sheet, label_sheet.predictors(ignore, nodes, guess))
            _fit(labeller, predictors, label_sheet, use_audit)
        else:
            predictors = without_leaks(label_sheet, label_sheet.predictors_for(encoders))
            if node_column is not None:
                predictors |= nodes_for(node_column, label_sheet)
        if use_audit:
            labeller = apply_audit(labeller, label_sheet, predictors)
        besides = rows_besides(label_sheet, audit_is_used=use_audit)
        other_rows = take(predictors, np.flatnonzero(besides))
        rows = label_sheet.rows_to_decide
        predictors = take(predictors, rows)
        result = label_rows(labeller, predictors, suggest) if rows.size else None
        del predictors  # writing needs the memory
        shares = shares_of_sheet(label_sheet, labeller, result, besides, other_rows)
        report = with_audit_advice(
            labeller.report_ if result is None else report_of(result),
            label_sheet,
            goal,
            was_used=use_audit,
            n_drawn_now=int(label_sheet.round.audit.sum() - n_drawn_before),
        )

        edits, statuses = edits_for(label_sheet, result, labeller.classes_)
        with ExitStack() as files:
            outputs.write_model_and_plot(labeller, files)
            write(raw_sheet, edits, files.enter_context(replacing(outputs.result)))
        return _summarise(
            label_sheet,
            statuses,
            report,
            result,
            shares,
            ignore,
            was_fitted=model is None,
            was_audited=use_audit,
        )


def _as_texts(values: str | Iterable[str]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [] if values is None else [values]
    return [spell(value) for value in values]


def _check_link_options(edges: str | None, node: str | None, sheet: str | None, goal: Goal) -> None:
    if edges is None:
        if node is not None or sheet is not None:
            given = "edges_sheet" if node is None else "node"
            raise ValueError(f"`{given}` needs `edges`, the table of links.")
    elif node is None:
        raise ValueError("`edges` needs `node`, the column that names each row's node.")
    elif not isinstance(node, str):
        raise TypeError(f"`node` must be the name of a column, got {node!r}.")
    elif goal.by_bounds:
        raise ValueError("`edges` cannot go with `method='bounds'`, which counts columns alone.")


def _fit(labeller: Labeller, predictors: Frame, label_sheet: LabelSheet, use_audit: bool) -> None:
    """An audit's rows take part as unlabelled ones, just as the rows that they stand for."""
    last = label_sheet.round
    if last.audit.any() and last.by_person.any() and not (last.by_person & ~last.audit).any():
        raise ValueError(
            f"{label_sheet.sheet.name} has labels only on its audit rows, which never train a model. "
            "Name the stored one again with `model`."
        )
    labels = np.where(last.audit, np.array(None), label_sheet.labels)
    try:
        labeller.fit(predictors, labels, suggested=None if use_audit else last.chosen)
    except ValueError as error:
        raise ValueError(
            f"{label_sheet.sheet.name}, column {label_sheet.target!r}: {error}"
        ) from None


def _summarise(
    label_sheet: LabelSheet,
    statuses: np.ndarray,
    report: Report,
    result: Labels | None,
    shares: dict[Hashable, Share] | None,
    ignore: list[str],
    *,
    was_fitted: bool,
    was_audited: bool,
) -> LabelSummary:
    def count(*wanted: Status) -> int:
        return int(having(statuses, *wanted).sum())

    # The labeller never saw the ignored columns.
    report = with_column_uses(report, dict.fromkeys(ignore, ColumnUse(Override.IGNORED)))
    report = without_notices(report, MayMeanNoLabel)  # a note says it, with a file's remedy
    lines = label_sheet.lines
    suggested = label_sheet.rows_to_decide[[] if result is None else result.suggestions]
    # A stored model's suspects are rows of another file.
    suspects = report.suspects if was_fitted else []
    return LabelSummary(
        target=label_sheet.target,
        n_filled=count(Status.FILLED),
        n_blank=label_sheet.rows_to_decide.size - count(Status.FILLED) + count(Status.AUDIT),
        n_given=count(Status.GIVEN, Status.CHOSEN, Status.AUDITED),
        n_audited=count(Status.AUDITED) if was_audited else 0,
        to_audit=lines[label_sheet.round.awaited].tolist(),
        shares=shares,
        report=report,
        suspects=[(int(lines[row]), given, other) for row, given, other in suspects],
        suggestions=lines[suggested].tolist(),
        _notes=label_sheet.notes,
        _n_not_tested=count(Status.CHOSEN) if was_fitted and not was_audited else 0,
        _n_cleared=count(Status.CLEARED),
        _fitted_on_one_block=was_fitted
        and not label_sheet.round.audit.any()
        and label_sheet.labelled_in_one_block,
    )

"""The node of each row of a sheet: for a file of links, or for a stored labeller's graph."""

from collections.abc import Hashable

import numpy as np

from .._run.listed import Listed
from ..columns.cells import Cells
from ..columns.frames import Frame
from ..io.links import KnownNames, LinksFile, RespeltNodes, names_in, read_links
from ..io.tables.sheet import has_column, spelling_of
from ..labelling.labeller import Labeller
from ..labelling.links.node_column import NodeColumn
from .label_sheet import LabelSheet


def give_graph(labeller: Labeller, table: LabelSheet, node: str, file: LinksFile) -> Frame:
    """Set the labeller's `graph` and `node`, and return the column of names."""
    name = table.sheet.columns[table.sheet.position(node)]
    if name == table.target:
        raise ValueError(f"Column {name!r} cannot be both `target` and `node`.")
    names = _distinct_names(table, name)
    try:
        graph, notes = read_links(file, KnownNames(names, spelling_of(table.sheet)))
    except ValueError as error:
        raise ValueError(str(error).replace("`sheet`", "`edges_sheet`")) from None
    if not graph.targets.size:
        raise ValueError(f"{file.path} has no link between two different nodes.")
    table.notes += notes
    labeller.set_params(graph=graph, node=name)
    return _frame(name, list(names))


def nodes_for(column: NodeColumn, table: LabelSheet) -> Frame:
    """The column of names, as a stored labeller's graph spells them."""
    sheet = table.sheet
    if not has_column(sheet, str(column.name)):
        raise ValueError(f"{sheet.name} lacks the column {column.name!r}, which the model needs.")
    lines = _distinct_names(table, str(column.name))
    known = KnownNames(column.places, spelling_of(sheet))
    found = {name: known.find(name, sheet.decimal) or "" for name in lines}
    if unknown := [name for name, node in found.items() if not node]:
        raise ValueError(
            f"{sheet.name}, from line {lines[unknown[0]]}: unknown nodes, which the model's graph "
            f"lacks: {Listed.of(unknown)}. Fit again, with `edges`."
        )
    if respelt := {name: node for name, node in found.items() if name != node}:
        table.notes.append(
            RespeltNodes(sheet.name, Listed.of(respelt), Listed.of(respelt.values()))
        )
    return _frame(column.name, list(found.values()))


def _distinct_names(table: LabelSheet, column: str) -> dict[str, int]:
    """Each row's name, with its line."""
    sheet = table.sheet
    names = names_in(sheet, sheet.position(column), table.rows)
    lines: dict[str, int] = {}
    for name, line in zip(names, table.lines.tolist(), strict=True):
        if lines.setdefault(name, line) != line:
            raise ValueError(
                f"{sheet.name}, line {line}: the node {name!r} in column {column!r} is repeated from "
                f"line {lines[name]}. A node may have only one row."
            )
    return lines


def _frame(column: Hashable, names: list[str]) -> Frame:
    codes = np.arange(len(names), dtype=np.int32)
    return {column: Cells(codes, names, spelling=None, stays_text=True)}

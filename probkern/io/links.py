"""Read a table of links between named nodes: two columns of names, and perhaps one of weights."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._run.checks import listing
from .._run.listed import Listed
from .._run.state import cached_property
from .._run.types import FilePath
from ..columns.cells import as_numbers
from ..columns.numbers import is_number, parse_number
from ..columns.spelling import Spelling, fold
from ..columns.values import factorise
from ..kernels.graph.arcs import MAX_WEIGHT, Graph, read_graph
from .tables.data_rows import data_rows
from .tables.reader import read_sheet, unnamed
from .tables.sheet import Sheet, raw_table_of, spelling_of
from .tables.typed_columns import read_column

_END_HEADINGS = ("source", "target", "from", "to")
_WEIGHT_HEADINGS = ("weight", "weights")
_INDEX_HEADINGS = ("id", "index")
_ATTRIBUTES = re.compile(r"\{(?:'weight': (?:np\.\w+\()?([^,)]+)\)?)?\}")  # as networkx writes them
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class KnownNames:
    """The names of some nodes, among which those of another file are sought."""

    names: Collection[str]
    spelling: Spelling

    def _key(self, name: str, decimal: str = ".") -> str:
        """A spreadsheet writes 7 for 007, pandas 7.0 and numpy 7.000e+00."""
        number = parse_number(name, decimal)
        if number is not None and number.adjusted() < 20 and number == int(number):
            return str(int(number))
        return self.spelling.fold(name)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        keys = list(map(self._key, self.names))
        counts = Counter(keys)
        return {key: name for key, name in zip(keys, self.names, strict=True) if counts[key] == 1}

    def find(self, name: str, decimal: str = ".") -> str | None:
        """The name itself, or else the only one that differs from it just in case, spaces or notation."""
        return name if name in self.names else self._by_key.get(self._key(name, decimal))


@dataclass(frozen=True)
class LinksRead:
    file: str
    count: int
    headings: tuple[str, ...] | None
    weighted: bool

    def __str__(self) -> str:
        text = f"{self.file}: read {self.count:,} links"
        if self.headings is None:
            weights = ", weighted by the third column" if self.weighted else ""
            return f"{text}{weights}. It has no header."
        weights = f", weighted by {self.headings[2]!r}" if self.weighted else ""
        return f"{text} between {self.headings[0]!r} and {self.headings[1]!r}{weights}."


@dataclass(frozen=True)
class RespeltNodes:
    file: str
    spellings: Listed
    names: Listed

    def __str__(self) -> str:
        return f"{self.file}: took {self.spellings} for the nodes {self.names}."


@dataclass(frozen=True)
class UnknownNodes:
    file: str
    line: int
    names: Listed

    def __str__(self) -> str:
        return (
            f"Warning: {self.file}, from line {self.line}: unknown nodes, which no row of the table "
            f"names: {self.names}. They are kept as nodes with no label and no columns."
        )


@dataclass(frozen=True)
class UnlinkedNodes:
    file: str
    names: Listed

    def __str__(self) -> str:
        return f"{self.file} has no link for the nodes {self.names}."


LinksNotice = LinksRead | RespeltNodes | UnknownNodes | UnlinkedNodes | str


class LinksFile(NamedTuple):
    """Where the links are, and what the user said of how they are written."""

    path: FilePath
    sheet: str | None
    encoding: str | None
    delimiter: str | None  # is tried beside the usual ones
    decimal: str | None


def read_links(file: LinksFile, known: KnownNames) -> tuple[Graph, list[LinksNotice]]:
    """The graph on the known nodes and on any others that the links name, and notes for the user."""
    sheet = read_sheet(
        _END_HEADINGS,
        file.path,
        file.sheet,
        file.encoding,
        None,
        file.decimal,
        other_delimiters=(file.delimiter or "") + " ",
        is_data=lambda cells: _is_link(cells, known),
    )
    passed_over: list[str] = []
    rows = data_rows(raw_table_of(sheet), passed_over)
    if not sheet.header_line and len(sheet.columns) > 2 and sheet.cells[0, 2].startswith("{"):
        positions, weights = [0, 1], _weights_in_attributes(sheet, rows)
    else:
        positions = _columns_in_use(sheet, rows, known)
        weights = _weights(sheet, positions[2], rows) if len(positions) == 3 else None
    ends = [names_in(sheet, position, rows) for position in positions[:2]]
    # In the file's order, so that the first of a kind can be named.
    spellings, codes = factorise([name for link in zip(*ends, strict=True) for name in link], "")
    found = [known.find(spelling, sheet.decimal) for spelling in spellings]

    headings = tuple(sheet.columns[p] for p in positions) if sheet.header_line else None
    notes: list[LinksNotice] = [*sheet.notes, *passed_over]
    notes.append(LinksRead(sheet.name, rows.size, headings, weights is not None))
    notes += _notes_on_names(sheet.name, np.repeat(sheet.lines[rows], 2), codes, spellings, found)
    linked = set(found)
    if unlinked := [name for name in known.names if name not in linked]:
        if 2 * len(unlinked) > len(known.names) and 2 * found.count(None) > len(found):
            unknown = (s for s, name in zip(spellings, found, strict=True) if name is None)
            raise ValueError(
                f"{sheet.name} names mostly unknown nodes, such as {listing(unknown, 3)}, and has no "
                f"link for most of the table's, such as {listing(unlinked, 3)}. Do both files name "
                "the nodes alike, and is `node` the right column?"
            )
        notes.append(UnlinkedNodes(sheet.name, Listed.of(unlinked)))
    names = [name or spelling for spelling, name in zip(spellings, found, strict=True)]
    weights = np.ones(rows.size) if weights is None else weights
    return _graph([*names, *unlinked], codes.reshape(-1, 2), weights), notes


def names_in(sheet: Sheet, position: int, rows: np.ndarray) -> list[str]:
    """A column of nodes' names, as they are written. None may be blank."""
    names = list(
        map(spelling_of(sheet).tidy, raw_table_of(sheet).cells[:, position][rows].tolist())
    )
    if "" in names:
        raise ValueError(
            f"{sheet.name}, line {sheet.lines[rows[names.index('')]]}: "
            f"{_heading(sheet, position)} names no node."
        )
    return names


def _heading(sheet: Sheet, position: int) -> str:
    name = sheet.columns[position]
    return name if name == unnamed(position) else f"column {name!r}"


def _is_link(cells: Sequence[str], known: KnownNames) -> bool:
    """Whether the first row is a link already, as in the many lists of edges that have no header."""
    ends = [cell.strip() for cell in cells[:2]]
    if not all(ends) or all(fold(end) in _END_HEADINGS for end in ends):
        return False
    if not all(is_number(cell) for cell in cells[2:3] if cell.strip()):
        return all(map(known.find, ends))
    return any(map(known.find, ends)) or all(map(is_number, ends))


def _columns_in_use(sheet: Sheet, rows: np.ndarray, known: KnownNames) -> list[int]:
    """The two ends, and then the weights if there are any. The usual headings may stand anywhere."""
    headings = [fold(name) for name in sheet.columns]
    ends = [p for p, heading in enumerate(headings) if heading in _END_HEADINGS]
    weights = [p for p, heading in enumerate(headings) if heading in _WEIGHT_HEADINGS]
    others = [p for p in range(len(headings)) if p not in ends + weights]
    if len(ends) == 2:
        others = [p for p in others if headings[p] not in _INDEX_HEADINGS]
    if len(ends + others) > 2 and 0 in others and _starts_with_index(sheet, rows, known):
        others.remove(0)
    positions = ends + others + weights if len(ends) == 2 else sorted(ends + others) + weights
    if len(positions) not in (2, 3) or len(positions) - len(weights) < 2:
        raise ValueError(
            f"{sheet.name} must have two columns of nodes, and may have a third of weights, but it "
            f"has {len(headings)}: {listing(sheet.columns)}."
        )
    return positions


def _starts_with_index(sheet: Sheet, rows: np.ndarray, known: KnownNames) -> bool:
    """Whether the first column only numbers the links.

    pandas and R leave its heading blank. Otherwise the next two must look far more like nodes,
    since a tree's links may well start with each node in turn, and end with a whole weight.
    """
    cells = sheet.cells[:, 0][rows].tolist()
    if len(set(cells)) < len(cells) or not all(map(str.isdigit, cells)):
        return False
    if sheet.header_line and sheet.columns[0] == unnamed(0):
        return True
    names = [set(map(str.strip, sheet.cells[:, p][rows].tolist())) for p in range(3)]
    shares = [np.mean([bool(known.find(name, sheet.decimal)) for name in own]) for own in names]
    return bool(shares[0] < 0.75 * min(shares[1:])) and 2 * len(names[2]) > len(names[1])


def _weights_in_attributes(sheet: Sheet, rows: np.ndarray) -> np.ndarray | None:
    """networkx's `write_edgelist` ends each line with a dict. None if they are all empty."""
    weights = np.ones(rows.size)
    texts = [" ".join(cells) for cells in sheet.cells[rows, 2:].tolist()]
    for i, text in enumerate(texts):
        match = _ATTRIBUTES.fullmatch(text)
        weight = parse_number(match[1] or "1", ".") if match else None
        if weight is None or not 0 <= weight <= MAX_WEIGHT:
            raise ValueError(
                f"{sheet.name}, line {sheet.lines[rows[i]]}: {text} is not just a weight from 0 up. "
                "In networkx, write the links with data=False or data=['weight']."
            )
        weights[i] = weight
    return None if set(texts) == {"{}"} else weights


def _weights(sheet: Sheet, position: int, rows: np.ndarray) -> np.ndarray:
    cells, _ = read_column(raw_table_of(sheet), position, rows)
    weights = as_numbers(sheet.columns[position], cells, [], sheet.decimal).data
    bad = rows[~((weights >= 0) & (weights <= MAX_WEIGHT))]
    if bad.size:
        raise ValueError(
            f"{sheet.name}, line {sheet.lines[bad[0]]}: {sheet.cells[bad[0], position]!r} in "
            f"{_heading(sheet, position)} is no weight, which is a number from 0 up. For links with "
            "no weights, leave out the third column."
        )
    return weights


def _notes_on_names(
    file: str, lines: np.ndarray, codes: np.ndarray, spellings: list[str], found: list[str | None]
) -> list[LinksNotice]:
    """`lines` and `codes` have an entry for each end of each link."""
    notes: list[LinksNotice] = []
    pairs = list(zip(spellings, found, strict=True))
    if respelt := {spelling: name for spelling, name in pairs if name not in (None, spelling)}:
        notes.append(RespeltNodes(file, Listed.of(respelt), Listed.of(respelt.values())))
    if unknown := [spelling for spelling, name in pairs if name is None]:
        line = int(lines[np.argmax(codes == found.index(None))])
        notes.append(UnknownNodes(file, line, Listed.of(unknown)))
    return notes


def _graph(names: list[str], links: np.ndarray, weights: np.ndarray) -> Graph:
    """`links` index the names. The nodes are sorted as those of a networkx graph are."""
    are_numbers = all(map(_PLAIN_INTEGER.fullmatch, names))
    given = np.array(list(map(int, names)), np.int64) if are_numbers else np.array(names, object)
    nodes, places = np.unique(given, return_inverse=True)
    matrix = sparse.coo_array((weights, tuple(places[links].T)), shape=(nodes.size, nodes.size))
    graph = read_graph(matrix, "weight", weights=True)
    return replace(graph, labels=nodes if are_numbers else nodes.tolist())

"""Cells such as "122 (37.5)": the count is read, and the percentage checks it."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...bounds.inputs.totals import Body
from ...columns.numbers import parse_number
from .cells import CellReader, Entry, last_place, pair_in

_MOST_SLIPS = 0.25  # the share of percentages that may be misprinted


class MisprintedPercentages(NamedTuple):
    """A note: a few percentages do not follow from their counts."""

    file: str
    n_cells: int
    first_line: int

    def __str__(self) -> str:
        return (
            f"{self.file}: {self.n_cells} of the percentages do not match their counts, from line "
            f"{self.first_line} on. The counts were used."
        )


def separate(entries: Sequence[Entry], decimal: str) -> tuple[list[Entry], dict[int, str]]:
    """The entries with only their counts, and the percentage of each entry that has one."""
    pairs = {i: pair for i, entry in enumerate(entries) if (pair := pair_in(entry.texts[0]))}
    if not pairs:
        return list(entries), {}
    outside, inside = zip(*pairs.values(), strict=True)
    if _are_counts(outside, decimal) and _are_percentages(inside, decimal):
        counts, percentages = outside, inside
    elif _are_counts(inside, decimal) and _are_percentages(outside, decimal):
        counts, percentages = inside, outside
    else:
        return list(entries), {}  # such as a mean and its deviation, which is no number
    plain = list(entries)
    for i, count in zip(pairs, counts, strict=True):
        plain[i] = entries[i]._replace(texts=(count,))
    return plain, dict(zip(pairs, percentages, strict=True))


def _are_counts(texts: Sequence[str], decimal: str) -> bool:
    numbers = (parse_number(text, decimal) or 0 for text in texts)
    return "%" not in "".join(texts) and all(number == int(number) for number in numbers)


def _are_percentages(texts: Sequence[str], decimal: str) -> bool:
    return all((parse_number(text, decimal) or 0) <= 100.5 for text in texts)


def check_percentages(
    reader: CellReader,
    entries: Sequence[Entry],
    percentages: dict[int, str],
    body: Body,
    low: np.ndarray,
    high: np.ndarray,
) -> list[MisprintedPercentages]:
    """The percentages must be of the rows, of the columns or of the whole.

    If they are not, the counts are no one table: the rows may overlap, or list several variables.
    """
    printed = np.full(len(entries), np.nan)
    steps = np.zeros(len(entries))
    for i, text in percentages.items():
        if (number := parse_number(text, reader.decimal)) is not None:
            printed[i], steps[i] = float(number), last_place([number])
    shown = np.where(body.entries >= 0, printed[body.entries], np.nan)
    slack = body.cells(steps) + 1e-9  # a whole step, since some are cut off and not rounded

    def misfits(axes: tuple[int, ...], whole: int) -> np.ndarray:
        least = whole * low / np.maximum(high.sum(axes, keepdims=True), 1)
        most = whole * high / np.maximum(low.sum(axes, keepdims=True), 1)
        return body.entries[(shown < least - slack) | (shown > most + slack)]

    every_axis = range(low.ndim)
    bases = [axes for n in {1, 2, low.ndim} for axes in combinations(every_axis, n)]
    wrong = min((misfits(axes, whole) for axes in bases for whole in (100, 1)), key=len)
    if not wrong.size:
        return []
    first = int(wrong.min())
    if wrong.size <= _MOST_SLIPS * np.count_nonzero(~np.isnan(shown)):
        return [MisprintedPercentages(reader.file, wrong.size, entries[first].line)]
    raise ValueError(
        f"{reader.file}, line {entries[first].line}: {percentages[first]} is not the percentage "
        f"that {entries[first].texts[0]} makes of its row, its column or the whole. Give each "
        "variable its own table, with all its states. To read the counts as they stand, add "
        "`unit='counts'`."
    )

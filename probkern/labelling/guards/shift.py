"""Test for distribution shift between the labelled rows and the others, column by column."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..._run.listed import Listed
from ...columns.cells import Cells
from ...columns.encoders import (
    CategoryEncoder,
    Encoder,
    GuessEncoder,
    NumberEncoder,
    TextEncoder,
    WordsEncoder,
)
from ...columns.table import EncodedRows
from ...selective.shift import Shift, chi_squared, fisher_on_each, kolmogorov_smirnov, significant

_TESTS = {
    NumberEncoder: kolmogorov_smirnov,  # a missing number counts as the largest
    CategoryEncoder: chi_squared,
    GuessEncoder: chi_squared,
    TextEncoder: fisher_on_each,
    WordsEncoder: fisher_on_each,
}


@dataclass(frozen=True)
class ShiftedColumns(Shift):
    columns: Listed

    def __str__(self) -> str:
        return (
            "The labelled rows are plainly no random sample of the others: they differ in "
            f"{self.columns}. Nothing is promised, and the precision may be far under the target. "
            "Label rows picked at random, in the same units."
        )


def histograms(
    rows: EncodedRows, binned: np.ndarray, encoders: Sequence[Encoder]
) -> list[np.ndarray]:
    """The rows in each bin of each column. For free text: those with each word, and then all."""
    found = []
    for j, encoder in enumerate(encoders):
        values, bags, _ = rows.column(j)
        if bags is None:
            found.append(np.bincount(binned[:, j], minlength=encoder.n_bins))
        else:
            uses = np.bincount(values.astype(np.int64), minlength=bags.shape[0])
            found.append(np.r_[uses @ bags, len(binned)].astype(np.int64))
    return found


def strangely_empty(rows: EncodedRows, labelled: list[np.ndarray]) -> np.ndarray:
    """The rows with no value at all, if the labelled rows' histograms show that none of them is so."""
    gaps = [histogram[-1] for j, histogram in enumerate(labelled) if j not in rows.bags]
    empty = np.full(len(rows.values), 0 in gaps)
    for values, bags, _ in map(rows.column, range(len(labelled))):
        empty &= np.isnan(values) if bags is None else np.diff(bags.indptr)[values.astype(int)] == 0
    return empty


def shifted_columns(
    labelled: list[np.ndarray], others: list[np.ndarray], encoders: Sequence[Encoder]
) -> list[Hashable]:
    """The columns whose histograms differ by more than chance, the plainest first."""
    p_values = [_TESTS[type(e)](a, b) for e, a, b in zip(encoders, labelled, others, strict=True)]
    return [encoders[j].name for j in significant(p_values, len(encoders))]


def dates_differ(labelled: Cells, others: Cells, n_columns: int) -> bool:
    """Compare years, months and days each on their own, so that their order need not be known."""
    no_date = ["", "", ""]
    dates = [[*re.findall(r"\d+|[^\W\dT]+", text), *no_date][:3] for text in labelled.texts or ()]
    p_values = []
    for field in np.transpose([*dates, no_date]):
        values, codes = np.unique(field, return_inverse=True)
        a, b = (np.bincount(codes[side.data], minlength=values.size) for side in (labelled, others))
        p_values.append(chi_squared(a, b))
    return significant(p_values, 3 * n_columns).size > 0

"""Decide how each column is used: as numbers, categories or words, or not at all."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from .frames import Cells
from .identifiers import FEWEST_ROWS, is_serial, numbers_identify

MAX_CATEGORIES = 100
MAX_WORDS = 300
KNOTS = 64
LEAK = "set aside as a leak: it is filled only on labelled rows"
DATES = "set aside: dates or times"
_TEXTS_READ = 20_000
_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{2,}"
)  # Chinese and Japanese by the letter
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d\d(\d\d)?"
    r"|[^\W\d]{3,9}\.? \d\d?,? \d{4})([T ,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?"
)


@dataclass(frozen=True, eq=False)
class Column:
    """How one column is read."""

    name: Hashable
    kind: str  # "number", "category", "words", or "unused"
    use: str  # the same in words, for the summary
    values: list[str] = field(default_factory=list)  # the categories or words that are told apart
    knots: np.ndarray = field(default_factory=lambda: np.empty(0))  # quantiles of a number
    shares: np.ndarray = field(default_factory=lambda: np.empty(0))  # of the rows up to each knot
    gaps: bool = False
    serial: bool = False  # it may only number the rows, and so hide that two are copies


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def choose_column(name: Hashable, cells: Cells, n_labelled: int, alone: bool) -> Column:
    """Judge a column from its cells: the labelled rows first, with no row twice, and then the rest."""
    present = cells.present
    if _is_leak(present[:n_labelled], present[n_labelled:]):
        return Column(name, "unused", LEAK)
    if not present[:n_labelled].any():
        return Column(
            name, "unused", "set aside: empty" + " on the labelled rows" * bool(present.any())
        )
    data, gaps = cells.data[present], not present.all()
    if not gaps and (data == data[0]).all():
        return Column(name, "unused", "set aside: it has one value")
    if cells.texts is None:
        if isinstance(name, str) and not (alone or gaps) and numbers_identify(name, data):
            return Column(name, "unused", "set aside: an identifier")
        return _number(name, data, gaps)
    counts = np.bincount(data, minlength=len(cells.texts))
    seen = np.flatnonzero(counts)
    sample = [cells.texts[i].strip() for i in seen[:: -(-seen.size // _TEXTS_READ)]]
    if sum(bool(_DATE.fullmatch(text)) for text in sample) >= 0.9 * len(sample):
        return Column(name, "unused", DATES)
    if (
        seen.size > 10
        and all(map(_is_float, cells.texts[:100]))
        and all(map(_is_float, cells.texts))
    ):
        return choose_column(name, cells.as_numbers(name), n_labelled, alone)
    if data.size >= FEWEST_ROWS and (seen.size > MAX_CATEGORIES or 2 * seen.size > data.size):
        bags = [words_of(text) for text in sample]
        common = Counter(word for bag in bags for word in sorted(bag)).most_common(2 * MAX_WORDS)
        words = [word for word, count in common if 3 <= count < len(bags)][:MAX_WORDS]
        if len(words) > 1 and sum(map(len, bags)) >= 1.5 * len(bags):
            return Column(name, "words", f"free text, by its {len(words)} commonest words", words)
        if seen.size >= 0.9 * data.size:
            return Column(name, "unused", "set aside: an identifier, or text that never repeats")
    kept = seen[np.argsort(-counts[seen], kind="stable")[:MAX_CATEGORIES]]
    kept = kept[counts[kept] > 1] if seen.size > FEWEST_ROWS else kept
    use = f"{seen.size:,} categories" + f", the {kept.size} commonest told apart" * (
        kept.size < seen.size
    )
    return Column(name, "category", use, sorted(cells.texts[i] for i in kept), gaps=gaps)


def _is_float(text: str) -> bool:
    try:
        return not text.strip() or bool(np.isfinite(float(text)))
    except ValueError:
        return False


def _is_leak(labelled: np.ndarray, others: np.ndarray) -> bool:
    """Whether the other rows are filled a twentieth as often or less, and not by chance."""
    filled, total = int(others.sum()), int(others.sum() + labelled.sum())
    if not others.size or not total or others.mean() > labelled.mean() / 20:
        return False
    return special.bdtr(filled, total, others.size / (others.size + labelled.size)) < 1e-3


def _number(name: Hashable, numbers: np.ndarray, gaps: bool) -> Column:
    numbers = np.sort(numbers)
    knots = numbers[np.r_[True, numbers[1:] > numbers[:-1]]]
    if knots.size > KNOTS:
        knots = np.unique(numbers[np.linspace(0, numbers.size - 1, KNOTS + 1).astype(int)])
    shares = np.searchsorted(numbers, knots, side="right") / numbers.size
    return Column(
        name, "number", "numbers", knots=knots, shares=shares, gaps=gaps, serial=is_serial(numbers)
    )

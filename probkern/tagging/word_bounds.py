"""The talk's model: word–tag tables from labelled sentences, and word-pair tables from raw text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..selective.guarantee import Goal
from ..selective.lower_bounds import least_shares
from ..selective.threshold import fewest_items
from .lexicon import Lexicon
from .sentences import Text
from .word_units import Keys, UnitNumbers, assign_units, choose_units, count_units, keys_of


class WordTables(NamedTuple):
    units: UnitNumbers
    counts: np.ndarray  # of each unit and tag, in the labelled sentences
    lower: np.ndarray
    pairs: sparse.csr_array  # of each unit and the next, in all text

    def units_of(self, text: Text, lexicon: Lexicon) -> np.ndarray:
        """The unit of each word."""
        return assign_units(self.units, keys_of(text.forms, lexicon))[text.words]

    def guesses(self, units: np.ndarray) -> np.ndarray:
        return _commonest_tags(self.counts)[units]

    def least_context(self, units: np.ndarray) -> tuple[float, np.ndarray]:
        """The least count that the pair table allows a run of units, and each unit's own count."""
        singles = self.pairs[units].sum(axis=1)
        pairs = np.array([self.pairs[a, b] for a, b in pairwise(units)])
        return max(float(singles[0] - (singles[:-1] - pairs).sum()), 0.0), singles


def _commonest_tags(counts: np.ndarray) -> np.ndarray:
    """Of each unit. A tie goes to the tag that is commoner overall."""
    usual = counts.sum(axis=0) / (counts.sum() + 1)
    return (counts + usual).argmax(axis=1)


def _count_tags(
    keys: Keys, forms: np.ndarray, tags: np.ndarray, n_tags: int, goal: Goal
) -> tuple[UnitNumbers, np.ndarray]:
    """Choose the units for these tagged forms, and count the tags of each."""
    enough = fewest_items(goal.precision, goal.delta) + 1
    numbers = choose_units(keys, np.bincount(forms).tolist(), enough)
    counts = np.zeros((count_units(numbers), n_tags), np.int32)
    np.add.at(counts, (assign_units(numbers, keys)[forms], tags), 1)
    return numbers, counts


def count_tables(
    text: Text,
    words: np.ndarray,
    tags: np.ndarray,
    raw: Text,
    lexicon: Lexicon,
    n_tags: int,
    goal: Goal,
) -> WordTables:
    """`words` are the places in `text` of those that count, and `tags` their tags."""
    keys = keys_of(text.forms, lexicon)
    numbers, counts = _count_tags(keys, text.words[words], tags, n_tags, goal)
    ring = assign_units(numbers, keys_of(raw.forms, lexicon))[raw.ring()]
    shape = len(counts), len(counts)
    pairs = sparse.csr_array((np.ones(ring.size - 1), (ring[:-1], ring[1:])), shape=shape)
    return WordTables(numbers, counts, least_shares(counts, goal.delta), pairs)


def lowered_for(
    tables: WordTables, text: Text, tags: np.ndarray, lexicon: Lexicon, delta: float
) -> WordTables:
    """With bounds that hold if the words of `text` are the sample, too. A tag of −1 is none."""
    counts = np.zeros_like(tables.counts)
    np.add.at(counts, (tables.units_of(text, lexicon)[tags >= 0], tags[tags >= 0]), 1)
    return tables._replace(lower=np.minimum(tables.lower, least_shares(counts, delta)))


def held_out_bounds(
    text: Text,
    words: np.ndarray,
    tags: np.ndarray,
    folds: np.ndarray,
    asked: Text,
    asked_folds: np.ndarray,
    lexicon: Lexicon,
    n_tags: int,
    goal: Goal,
) -> tuple[np.ndarray, np.ndarray]:
    """The guess for each word of `asked` and its lower bound, from the other folds of `words`."""
    keys, asked_keys = keys_of(text.forms, lexicon), keys_of(asked.forms, lexicon)
    forms = text.words[words]
    guesses = np.zeros(asked.words.size, int)
    bounds = np.zeros(asked.words.size)
    for fold in np.unique(asked_folds):
        kept, out = folds != fold, asked_folds == fold
        numbers, counts = _count_tags(keys, forms[kept], tags[kept], n_tags, goal)
        units = assign_units(numbers, asked_keys)[asked.words[out]]
        guesses[out] = _commonest_tags(counts)[units]
        bounds[out] = least_shares(counts, goal.delta).max(axis=1)[units]
    return guesses, bounds


def _upper(lower: np.ndarray) -> np.ndarray:
    """What the other tags' lower bounds leave. It holds whenever they do."""
    return 1 - (lower.sum(axis=-1, keepdims=True) - lower)


def tag_bounds(tables: WordTables, units: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Bound each tag at each place, given the words within `reach` of it."""
    lower = tables.lower[units]
    upper = _upper(lower)
    if reach == 0 or units.size < 2:
        return lower, upper
    whole = tables.least_context(units) if reach >= units.size else None
    for i in range(units.size):
        first = max(i - reach, 0)
        least, singles = whole or tables.least_context(units[first : i + reach + 1])
        # At worst, all of the word's other tags fall on the part of its uses that has this context.
        share = max(least / max(singles[i - first], 1), 1e-300)
        lower[i] = np.maximum(1 - (1 - lower[i]) / share, 0)
        upper[i] = np.minimum(upper[i] / share, 1)
    return lower, upper


def sequence_bounds(
    tables: WordTables, units: np.ndarray, tags: np.ndarray, delta: float
) -> tuple[float, float]:
    """Bound the probability that every word has its tag; −1 stands for any. The words share δ."""
    given = np.flatnonzero(tags >= 0)
    lower = least_shares(tables.counts[units[given]], delta / np.unique(units[given]).size)
    own = np.arange(given.size), tags[given]
    least, singles = tables.least_context(units)
    if not least:
        return 0.0, 1.0
    misses = singles[given] @ (1 - lower[own])
    most = (singles[given] * _upper(lower)[own]).min()
    return max(1 - float(misses) / least, 0.0), min(float(most) / least, 1.0)

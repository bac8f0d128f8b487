"""The talk's model: word–tag tables from labelled sentences, and word-pair tables from raw text.

A word that is too rare to bound backs off to a class of words. No label takes part in that choice,
so it costs no confidence, and every word falls in exactly one unit.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..selective.lower_bounds import least_shares
from .lexicon import CLUSTERS, Lexicon
from .sentences import Text, normal, shape

_FEWEST = 3  # words in a unit that cannot reach the target, but still says something


def _candidates(text: Text, lexicon: Lexicon) -> Iterator[list[str | None]]:
    """The names of the units that each form could fall in, the narrowest first."""
    words = [*map(normal, text.forms)]
    for form, word, (coarse, fine) in zip(
        text.forms, words, lexicon.clusters[lexicon.rows(words)].tolist(), strict=True
    ):
        pattern, known = shape(form), coarse < CLUSTERS[0]
        kind = (
            "word" if "a" in pattern or "A" in pattern else "number" if "0" in pattern else "sign"
        )
        yield [
            f"the word {word}",
            f"a {kind} of fine cluster {fine}" if known else None,
            f"a {kind} of coarse cluster {coarse}" if known else None,
            f"a {kind} shaped {pattern} that ends in {word[-2:]}",
            f"a {kind} shaped {pattern}",
            f"any other {kind}",
        ]


class WordTables(NamedTuple):
    # A form takes the unit of the lowest number that it fits. Unit 0 is the ends of a sentence, and
    # the last is for whatever fits none.
    units: dict[str, int]
    counts: np.ndarray  # of each unit and tag, in the labelled sentences
    lower: np.ndarray
    pairs: sparse.csr_array  # of each unit and the next, in all text

    def units_of(self, text: Text, lexicon: Lexicon) -> np.ndarray:
        """The unit of each form."""
        return _assign(self.units, text, lexicon)

    def name(self, unit: int) -> str:
        return [*self.units, "any word"][unit - 1]

    def guesses(self, units: np.ndarray) -> np.ndarray:
        usual = self.counts.sum(axis=0) / (self.counts.sum() + 1)
        return (self.counts + usual).argmax(axis=1)[units]

    def least_context(self, units: np.ndarray) -> tuple[float, np.ndarray]:
        """The least count that the pair table allows a run of units, and each unit's own count."""
        singles = self.pairs[units].sum(axis=1)
        pairs = np.array([self.pairs[a, b] for a, b in pairwise(units)])
        return max(float(singles[0] - (singles[:-1] - pairs).sum()), 0.0), singles


def _assign(units: dict[str, int], text: Text, lexicon: Lexicon) -> np.ndarray:
    last, get = len(units) + 1, units.get
    found = np.array(
        [min([get(name or "", last) for name in names]) for names in _candidates(text, lexicon)]
    )
    found[0] = 0
    return found


def count_tables(
    labelled: Text,
    tags: np.ndarray,
    raw: Text,
    lexicon: Lexicon,
    n_tags: int,
    enough: int,
    delta: float,
) -> WordTables:
    """`tags` is −1 for a word that does not count. `enough` words with one tag reach the target."""
    given = tags >= 0
    uses = np.bincount(labelled.words[given], minlength=len(labelled.forms)).tolist()
    waiting = [
        (names, n) for names, n in zip(_candidates(labelled, lexicon), uses, strict=True) if n
    ]
    units: dict[str, int] = {}
    stages = [(level, enough) for level in range(3)] + [(level, _FEWEST) for level in (0, 3, 4, 5)]
    for level, least in stages:
        sizes: Counter[str | None] = Counter()
        for names, n in waiting:
            sizes[names[level]] += n
        for name in sorted(name for name, n in sizes.items() if name and n >= least):
            units[name] = len(units) + 1
        waiting = [(names, n) for names, n in waiting if names[level] not in units]
    size = len(units) + 2
    counts = np.zeros((size, n_tags), np.int32)
    np.add.at(counts, (_assign(units, labelled, lexicon)[labelled.words[given]], tags[given]), 1)
    ring = _assign(units, raw, lexicon)[raw.ring()]
    pairs = sparse.csr_array((np.ones(ring.size - 1), (ring[:-1], ring[1:])), shape=(size, size))
    return WordTables(units, counts, least_shares(counts, delta), pairs)


def _upper(lower: np.ndarray) -> np.ndarray:
    """What the other tags' lower bounds leave. It holds whenever they do."""
    return 1 - (lower.sum(axis=-1, keepdims=True) - lower)


def tag_bounds(tables: WordTables, units: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Bound each tag at each place, given the words within `reach` of it."""
    lower, upper = tables.lower[units], _upper(tables.lower[units])
    whole = tables.least_context(units) if reach >= units.size > 0 else None
    for i in range(units.size if reach else 0):
        first = max(i - reach, 0)
        least, singles = whole or tables.least_context(units[first : i + reach + 1])
        if singles.size > 1:
            # At worst, all of the word's other tags fall on the part of its uses that has this context.
            share = max(least / max(singles[i - first], 1), 1e-300)
            lower[i], upper[i] = (
                np.maximum(1 - (1 - lower[i]) / share, 0),
                np.minimum(upper[i] / share, 1),
            )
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
    misses, most = singles[given] @ (1 - lower[own]), (singles[given] * _upper(lower)[own]).min()
    return max(1 - float(misses) / least, 0.0), min(float(most) / least, 1.0)

"""The words of free text."""

import re
from collections import Counter

import numpy as np

from .cells import Cells

MAX_WORDS = 300
_MOST_TEXTS_READ = 20_000
# Chinese and Japanese go by the letter.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{2,}")


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def sample_of_texts(cells: Cells) -> list[str]:
    """Distinct texts, spread evenly over those that the rows have."""
    codes, texts = cells.coded()
    used = np.flatnonzero(np.bincount(codes[codes >= 0]))
    step = -(-used.size // _MOST_TEXTS_READ)
    return [texts[i].strip() for i in used[::step]]


def vocabulary(texts: list[str]) -> tuple[list[str], float]:
    """The commonest words that three texts have but not all, and the mean number of words in a text."""
    bags = [words_of(text) for text in texts]
    counts = Counter(word for bag in bags for word in sorted(bag))
    words = [word for word, n in counts.most_common(2 * MAX_WORDS) if 3 <= n < len(bags)]
    return words[:MAX_WORDS], counts.total() / len(bags)

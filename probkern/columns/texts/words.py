"""The words of free text, in any script."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from ..cells import Cells

_MOST_COMMON_WORDS = 300
_MOST_TEXTS_READ = 20_000
# Scripts without spaces go by the letter: Thai and Lao, Tibetan, Burmese, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
    "\U00020000-\U0003ffff"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"


@cache
def _token() -> re.Pattern[str]:
    """Python's \\w stops at a combining mark, such as the vowels of Hindi, and at a joiner."""
    marks = [chr(c) for c in range(0x300, 0x10000) if unicodedata.category(chr(c))[0] == "M"]
    mark = f"[{''.join(marks)}\u200c\u200d]"
    letter = rf"[^\W_{_UNSPACED}]"
    return re.compile(rf"{letter}+(?:{mark}+{letter}*)*|(?=\w)[{_UNSPACED}]{mark}*|[{_EMOJI}]")


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def tokens_of(text: str) -> list[str]:
    """Words, numbers and emoji, in order."""
    return _token().findall(text)


def words_of(text: str) -> set[str]:
    """The tokens that are words, and not such as codes are made of: no digits, and no lone a to z."""
    return {
        token
        for token in tokens_of(normalised(text))
        if (token.isalpha() and len(token) > 1)
        or not (token.isascii() or any(map(str.isdigit, token)))
    }


def distinct_texts(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the texts that the rows have. A missing text is an empty one."""
    codes, texts = cells.coded()
    used, places = np.unique(codes, return_inverse=True)
    return places, [texts[i] if i >= 0 else "" for i in used.tolist()]


def sample_of_texts(cells: Cells, most: int = _MOST_TEXTS_READ) -> list[str]:
    """Distinct texts, spread evenly over those that the rows have."""
    codes, texts = cells.coded()
    used = np.flatnonzero(np.bincount(codes[codes >= 0]))
    step = math.ceil(used.size / most)
    return [texts[i].strip() for i in used[::step]]


def common_words(texts: list[str]) -> tuple[list[str], float]:
    """The commonest words that three texts have but not all, and the mean number of words in a text."""
    bags = [words_of(text) for text in texts]
    counts = Counter(word for bag in bags for word in bag)
    ranked = sorted((-n, word) for word, n in counts.items() if 3 <= n < len(bags))
    return [word for _, word in ranked[:_MOST_COMMON_WORDS]], counts.total() / len(bags)


def bags_of(
    texts: Sequence[str], words: Sequence[str], split: Callable[[str], Iterable[str]] = words_of
) -> sparse.csr_array:
    """Which of the words each text has."""
    index = {word: i for i, word in enumerate(words)}
    bags = [sorted(index[word] for word in split(text) if word in index) for text in texts]
    starts = np.cumsum([0, *map(len, bags)])
    places = np.fromiter((word for bag in bags for word in bag), np.int32, starts[-1])
    ones = np.ones(places.size, np.float32)
    return sparse.csr_array((ones, places, starts), shape=(len(bags), len(words)))

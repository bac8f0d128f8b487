"""When two spellings are one name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def tidy(text: str) -> str:
    """Without outer spaces and invisible marks, and with accents composed."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def fold(text: str) -> str:
    """A key that is equal for spellings which differ only in case or spaces."""
    return " ".join(tidy(text).casefold().split())


def one_spelling(cells: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the commonest of those that fold alike. `cells` may be their counts."""
    counts = Counter(cells)
    tidied: Counter[str] = Counter()
    for cell, count in counts.items():
        tidied[tidy(cell)] += count
    chosen = {fold(cell): cell for cell, _ in reversed(tidied.most_common())}
    return {cell: chosen[fold(cell)] for cell in counts}

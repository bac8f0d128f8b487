"""When two spellings are one name."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# In a two-byte code page, the byte after a non-ASCII one may look like a letter.
_ASCII_RUN = re.compile(r"(?<![^\x00-\x7f])[\x00-\x7f]+")


class Spelling:
    """The rules for text whose characters are known."""

    def tidy(self, text: str) -> str:
        """Without outer spaces and invisible marks, and with accents composed."""
        return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()

    def fold(self, text: str) -> str:
        """A key that is equal for spellings which differ only in case or spaces."""
        return " ".join(self.tidy(text).casefold().split())

    def commonest(self, cells: Iterable[str]) -> dict[str, str]:
        """Map each spelling to the commonest of those that fold alike. `cells` may be their counts."""
        counts = Counter(cells)
        tidied: Counter[str] = Counter()
        for cell, count in counts.items():
            tidied[self.tidy(cell)] += count
        chosen = {self.fold(cell): cell for cell, _ in reversed(tidied.most_common())}
        return {cell: chosen[self.fold(cell)] for cell in counts}


class CautiousSpelling(Spelling):
    """The rules for text whose code page was guessed: only what is surely ASCII is changed."""

    def tidy(self, text: str) -> str:
        return text.strip(string.whitespace)

    def fold(self, text: str) -> str:
        text = re.sub(r"\s+", " ", self.tidy(text), flags=re.ASCII)
        return _ASCII_RUN.sub(lambda run: run[0].translate(_ASCII_LOWER), text)


UNICODE, CAUTIOUS = Spelling(), CautiousSpelling()
tidy, fold = UNICODE.tidy, UNICODE.fold

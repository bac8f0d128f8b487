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
        if text.isascii():
            return text.strip()
        return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()

    def fold(self, text: str) -> str:
        """A key that is equal for spellings which differ only in case or spaces."""
        return " ".join(self.tidy(text).casefold().split())

    def commonest(self, cells: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
        """Map each spelling to a known one that folds alike, or else to the commonest that does.

        `cells` may be a dict of their counts.
        """
        counts = Counter(cells)
        tidied = {cell: self.tidy(cell) for cell in counts}
        totals: dict[str, int] = {}
        for cell, count in counts.items():
            totals[tidied[cell]] = totals.get(tidied[cell], 0) + count
        keys = {text: self.fold(text) for text in totals}
        known = dict.fromkeys(known)
        chosen = {self.fold(text): text for text in known}
        for text in sorted(totals, key=totals.__getitem__, reverse=True):
            chosen.setdefault(keys[text], text)
        return {
            cell: cell if cell in known else chosen[keys[text]] for cell, text in tidied.items()
        }


class CautiousSpelling(Spelling):
    """The rules for text whose code page was guessed: only what is surely ASCII is changed."""

    def tidy(self, text: str) -> str:
        return text.strip(string.whitespace)

    def fold(self, text: str) -> str:
        text = re.sub(r"\s+", " ", self.tidy(text), flags=re.ASCII)
        return _ASCII_RUN.sub(lambda run: run[0].translate(_ASCII_LOWER), text)


UNICODE, CAUTIOUS = Spelling(), CautiousSpelling()
tidy, fold = UNICODE.tidy, UNICODE.fold

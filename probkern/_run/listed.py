"""The first few of many items, kept for a message."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from .checks import listing


class Listed(NamedTuple):
    first: tuple
    total: int

    @classmethod
    def of(cls, items: Collection, most: int = 5) -> "Listed":
        return cls(tuple(islice(items, most)), len(items))

    def __str__(self) -> str:
        shown = listing(self.first, len(self.first))
        return f"{shown}, … ({self.total:,} in all)" if self.total > len(self.first) else shown

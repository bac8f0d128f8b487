"""What the labeller does with each column."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from .._run.listed import Listed
from ..columns.cells import Cells
from ..columns.column_types import ColumnType, column_type
from ..columns.encoders import FIT_ENCODER, CategoryEncoder, Encoder, TextEncoder
from ..columns.texts.embedding import Embedder
from .guards.leaks import is_leak


class Override(Enum):
    """Why a column is not used as its type would have it."""

    LEAK = auto()
    EMPTY_WHERE_LABELLED = auto()
    IGNORED = auto()
    PASSED_RAW = auto()
    NODE = auto()
    GUESS = auto()


_PHRASES = {
    ColumnType.NUMBER: "numbers",
    ColumnType.DATE: "set aside: dates or times",
    ColumnType.EMPTY: "set aside: empty",
    ColumnType.CONSTANT: "set aside: it has one value",
    ColumnType.IDENTIFIER: "set aside: an identifier",
    ColumnType.UNIQUE_TEXT: "set aside: an identifier, or text that never repeats",
    Override.LEAK: "set aside as a leak: it is filled only on labelled rows",
    Override.EMPTY_WHERE_LABELLED: "set aside: empty on the labelled rows",
    Override.IGNORED: "ignored, as asked",
    Override.PASSED_RAW: "passed to your estimator as it is",
    Override.NODE: "names each row's node, whose links are used",
}


@dataclass(frozen=True)
class ColumnUse:
    kind: ColumnType | Override
    n_told_apart: int = 0  # of its categories or words
    n_categories: int = 0
    n_ngrams: int | None = None  # None in models of format 1, which counted words
    is_embedded: bool = False
    n_guessed: int = 0  # the labelled rows that have a guess
    n_agreed: int = 0
    unknown_guesses: Listed | None = None  # those that name no class, the commonest first

    def __str__(self) -> str:
        if self.kind is Override.GUESS:
            text = (
                f"a model's guess, which agreed with {self.n_agreed:,} of {self.n_guessed:,} given "
                f"labels ({self.n_agreed / self.n_guessed:.0%})"
            )
            if self.unknown_guesses is None:
                return text
            return f"{text}; no class is called {self.unknown_guesses}"
        if self.kind is ColumnType.FREE_TEXT and self.n_ngrams is not None:
            embedding = "its embedding and " if self.is_embedded else ""
            return f"free text, by {embedding}{self.n_ngrams:,} word and character n-grams"
        if self.kind is ColumnType.FREE_TEXT:
            return f"free text, by its {self.n_told_apart} commonest words"
        if self.kind is not ColumnType.CATEGORY:
            return _PHRASES[self.kind]
        if self.n_told_apart < self.n_categories:
            return f"{self.n_categories:,} categories, the {self.n_told_apart} commonest told apart"
        return f"{self.n_categories:,} categories"


def describe_uses(uses: dict[Hashable, ColumnUse]) -> str:
    """The first ten, for a message."""
    return "; ".join(f"{name}: {use}" for name, use in list(uses.items())[:10])


def choose_use(
    name: Hashable, cells: Cells, n_labelled: int, is_only_column: bool, embedder: Embedder | None
) -> tuple[ColumnUse, Encoder | None]:
    """The cells are the labelled rows first, with no row twice, and then the rest."""
    present = cells.present
    if is_leak(present[:n_labelled], present[n_labelled:]):
        return ColumnUse(Override.LEAK), None
    if present.any() and not present[:n_labelled].any():
        return ColumnUse(Override.EMPTY_WHERE_LABELLED), None
    kind = column_type(name, cells, is_only_column=is_only_column)
    if kind is ColumnType.FREE_TEXT:
        return use_as_text(name, cells, embedder)
    encoder = FIT_ENCODER[kind](name, cells) if kind in FIT_ENCODER else None
    if isinstance(encoder, CategoryEncoder):
        n_categories = int(np.count_nonzero(np.bincount(cells.data[present])))
        return ColumnUse(kind, len(encoder.categories), n_categories), encoder
    return ColumnUse(kind), encoder


def use_as_text(
    name: Hashable, cells: Cells, embedder: Embedder | None
) -> tuple[ColumnUse, Encoder]:
    encoder = TextEncoder.fit(name, cells, embedder)
    size, is_embedded = encoder.ngrams.size, embedder is not None
    return ColumnUse(ColumnType.FREE_TEXT, n_ngrams=size, is_embedded=is_embedded), encoder

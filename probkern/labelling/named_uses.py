"""The columns that `guess` and `embed` are about."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._run.checks import listing
from .._run.listed import Listed
from ..columns.cells import Cells
from ..columns.column_types import ColumnType
from ..columns.encoders import Encoder, GuessEncoder, keyed_guesses
from ..columns.frames import Frame
from ..columns.texts.words import common_words, sample_of_texts
from .column_uses import ColumnUse, Override, describe_uses
from .guards.leaks import is_leak
from .scorers.guesses import class_keys

_MOST_CHARACTERS_SHOWN = 40  # a model may answer with a paragraph


def check_guess_column(name: Hashable, columns: Sequence[Hashable]) -> None:
    if name not in columns:
        raise ValueError(
            f"`guess` must name the column of a model's answers, but {name!r} is not among "
            f"{listing(columns, 30)}."
        )


def use_as_guess(
    name: Hashable, cells: Cells, labels: np.ndarray, classes: np.ndarray
) -> tuple[ColumnUse, Encoder]:
    """The cells are those of the `labels` first, and then the rest."""
    codes, guesses = keyed_guesses(cells).coded()
    labelled, others = codes[: labels.size], codes[labels.size :]
    if (labelled < 0).all():
        raise ValueError(
            f"The `guess` column {name!r} is blank on every labelled row, so its reliability cannot "
            "be learnt. Have the model answer those rows too."
        )
    if is_leak(labelled >= 0, others >= 0):
        raise ValueError(
            f"The `guess` column {name!r} is filled only on labelled rows. Have the model answer "
            "the others too."
        )
    answered = labelled >= 0
    keys = class_keys(classes)
    truths = np.array(keys, object)[labels[answered]]
    n_agreed = np.count_nonzero(np.array(guesses, object)[labelled[answered]] == truths)
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    unknown = [guesses[i][:_MOST_CHARACTERS_SHOWN] for i in commonest if guesses[i] not in keys]
    use = ColumnUse(
        Override.GUESS,
        n_agreed=int(n_agreed),
        n_guessed=int(answered.sum()),
        unknown_guesses=Listed.of(unknown) if unknown else None,
    )
    return use, GuessEncoder.fit(name, cells)


def phrases_to_embed(uses: dict[Hashable, ColumnUse], frame: Frame) -> list[Hashable]:
    """If no column is free text: phrases that repeat or share no words, or else the only text."""

    def of_kind(*kinds: ColumnType) -> list[Hashable]:
        return [name for name, use in uses.items() if use.kind in kinds]

    if of_kind(ColumnType.FREE_TEXT):
        return []
    texts = of_kind(ColumnType.CATEGORY, ColumnType.UNIQUE_TEXT)
    if phrases := [name for name in texts if common_words(sample_of_texts(frame[name]))[1] >= 1.5]:
        return phrases
    if texts and len(of_kind(*ColumnType)) == 1:
        return texts
    raise ValueError(
        f"`embed` needs a column of free text, and there is none ({describe_uses(uses)})."
    )

"""What a reader has to tell the user: the places where it chose one reading of several."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto


class Choice(Enum):
    NORMALISED = auto()
    HEADER = auto()
    COMMENT = auto()
    UNTAGGED_WORD = auto()
    ONE_SENTENCE = auto()


_SENTENCES = {
    Choice.NORMALISED: "this is not in Unicode's normal form NFC, which CoNLL-U requires, so the "
    "file was converted to it.",
    Choice.HEADER: "this was taken for the names of the columns, not for a word and its tag.",
    Choice.COMMENT: "this was taken for a comment. If it is a word, give it a tag or _.",
    Choice.UNTAGGED_WORD: "this was taken for a word with no tag. If it is a title, delete it.",
    Choice.ONE_SENTENCE: "all words from here on were read as one sentence. Put a blank line after "
    "each sentence.",
}

Tell = Callable[[Choice, int], None]  # takes the number of the line


@dataclass(frozen=True)
class ReadingNote:
    """A choice, with the first line at which it was made."""

    choice: Choice
    name: str
    line: int

    def __str__(self) -> str:
        return f"{self.name}, line {self.line}: {_SENTENCES[self.choice]}"

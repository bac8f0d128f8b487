"""A row as it stands in a file, before the header is known."""

from typing import NamedTuple

from ...columns.spelling import Spelling


class Record(NamedTuple):
    line: int  # where it starts, as an editor counts
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells hold more than spaces."""
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def extent(self) -> int:
        """How many cells there are, without the empty ones at the end."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def is_blank(text: str, spelling: Spelling) -> bool:
    """Whether it is only spaces. In a guessed code page, a no-break space may be a letter."""
    return not text.strip() and not spelling.tidy(text)

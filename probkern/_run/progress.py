"""Progress on standard error."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the work has taken two seconds, and only on a terminal."""
    return tqdm(items, desc=description, total=total, delay=2, disable=None, leave=False)

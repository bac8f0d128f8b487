"""Tell a column of numbers that only names its rows."""

import re

import numpy as np

FEWEST_ROWS = 20
_NAME = re.compile(r"(?i:(^|[\s_.-])(id|no|nr|key|index)\.?$)|[a-z](Id|ID)$")


def numbers_identify(name: str, numbers: np.ndarray) -> bool:
    """Whether they are whole and all different, and either leave no gap or are named as a key."""
    if numbers.size < FEWEST_ROWS or (numbers != np.floor(numbers)).any():
        return False
    if not _NAME.search(name) and np.ptp(numbers) != numbers.size - 1:
        return False
    return np.unique(numbers).size == numbers.size

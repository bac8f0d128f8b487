"""Tell a column of numbers that only names its rows."""

import re

import numpy as np

FEWEST_ROWS = 20
_NAME = re.compile(r"(?i:(^|[\s_.-])(id|no|nr|key|index|ref)\.?$)|[a-z](Id|ID)$")


def is_serial(numbers: np.ndarray) -> bool:
    """Whether they are whole and all different, as those of tickets are."""
    whole = numbers.size >= FEWEST_ROWS and (numbers == np.floor(numbers)).all()
    return bool(whole and np.unique(numbers).size == numbers.size)


def numbers_identify(name: str, numbers: np.ndarray) -> bool:
    """Whether they are serial, and either leave no gap or are named as a key."""
    return is_serial(numbers) and bool(_NAME.search(name) or np.ptp(numbers) == numbers.size - 1)

"""Tell a person's labels from an earlier run's, so that the work can go in rounds."""

from typing import NamedTuple

import numpy as np

# A row's status, as a run writes it and the next one reads it.
GIVEN = "given"  # by a person, as part of the random sample
CHOSEN = "chosen"  # by a person, on a row that was not picked at random
FILLED = "filled"
OPEN = "open"
SUGGESTED = "suggested"
CLEARED = "cleared"  # filled once, and emptied by a person
STATUSES = (GIVEN, CHOSEN, FILLED, OPEN, SUGGESTED, CLEARED)


class Round(NamedTuple):
    by_person: np.ndarray
    chosen: np.ndarray
    cleared: np.ndarray


def read_round(present: np.ndarray, status: np.ndarray, unchanged: np.ndarray) -> Round:
    """`present` marks the labels in the file, and `unchanged` those that equal the last guess."""
    filled = status == FILLED
    by_person = present & ~(filled & unchanged)
    # Once some rows are filled, those left open are the hard ones, and no random sample.
    picked = np.isin(status, [CHOSEN, FILLED, SUGGESTED, CLEARED]) | (
        (status == OPEN) & filled.any()
    )
    return Round(by_person, by_person & picked, ~present & (filled | (status == CLEARED)))


def next_status(last: Round, accepted: np.ndarray, suggested: np.ndarray) -> np.ndarray:
    cases = [last.chosen, last.by_person, last.cleared, accepted, suggested]
    order = np.select(cases, range(len(cases)), len(cases))
    return np.array([CHOSEN, GIVEN, CLEARED, FILLED, SUGGESTED, OPEN], object)[order]

"""Tell a person's labels from an earlier run's, so that the work can go in rounds."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np


class Status(StrEnum):
    """A row's status, as a run writes it and the next one reads it. The values are a file format."""

    GIVEN = "given"  # by a person, as part of the random sample
    CHOSEN = "chosen"  # by a person, on a row that was not picked at random
    FILLED = "filled"
    ABSTAINED = "open"
    SUGGESTED = "suggested"
    CLEARED = "cleared"  # filled once, and emptied by a person
    AUDIT = "audit"  # drawn at random, for a person to label
    AUDITED = "audited"  # drawn at random, and labelled


def having(statuses: np.ndarray, *wanted: Status) -> np.ndarray:
    """Which rows have one of these statuses."""
    return np.any([statuses == status.value for status in wanted], axis=0)


class Round(NamedTuple):
    """What people did to each row since the last run."""

    by_person: np.ndarray  # it has a label that no run filled
    chosen: np.ndarray  # it has one, but was not picked at random: `suggested` in `Labeller.fit`
    cleared: np.ndarray  # a person emptied what a run had filled
    audit: np.ndarray  # it was drawn for the audit, whether or not it has a label yet
    # It was labelled after the audit was drawn, so the audit is a sample of such rows too. Runs
    # remember that by leaving its last guess in the file.
    after_audit: np.ndarray
    added: np.ndarray  # it has no label, and no run has seen it

    @property
    def undecided(self) -> np.ndarray:
        """The rows for a run to decide: the blank ones, and those that an earlier run filled."""
        return ~self.by_person & ~self.audit

    @property
    def awaited(self) -> np.ndarray:
        """The audit's rows that lack a label."""
        return self.audit & ~self.by_person

    def with_drawn(self, drawn: np.ndarray) -> "Round":
        return self._replace(audit=self.audit | drawn)


def read_round(
    present: np.ndarray, statuses: np.ndarray, guessed: np.ndarray, unchanged: np.ndarray
) -> Round:
    """`present` marks the labels in the file, `guessed` the guesses, and `unchanged` equal pairs."""
    filled = having(statuses, Status.FILLED)
    by_person = present & ~(filled & unchanged)
    not_random = having(statuses, Status.CHOSEN, Status.FILLED, Status.SUGGESTED, Status.CLEARED)
    if filled.any():  # then the abstentions are the hard rows, and no random sample
        not_random |= having(statuses, Status.ABSTAINED)
    cleared = ~present & having(statuses, Status.FILLED, Status.CLEARED)
    audit = having(statuses, Status.AUDIT, Status.AUDITED)
    return Round(
        by_person=by_person,
        chosen=by_person & not_random,
        cleared=cleared,
        audit=audit,
        after_audit=by_person & guessed & ~audit & audit.any(),
        added=~present & ~guessed & (statuses == ""),
    )


def next_statuses(last: Round, accepted: np.ndarray, suggested: np.ndarray) -> np.ndarray:
    statuses = np.empty(accepted.size, object)
    statuses[:] = Status.ABSTAINED.value
    # Each overrides those before it.
    statuses[suggested] = Status.SUGGESTED.value
    statuses[accepted] = Status.FILLED.value
    statuses[last.cleared] = Status.CLEARED.value
    statuses[last.by_person] = Status.GIVEN.value
    statuses[last.chosen] = Status.CHOSEN.value
    statuses[last.audit] = Status.AUDITED.value
    statuses[last.awaited] = Status.AUDIT.value
    return statuses

"""Which rows are duplicates of each other, and which of them the guarantee may count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...columns.encoders import Encoder, GuessEncoder, NumberEncoder, TextEncoder
from ...columns.fingerprints import fingerprints
from ...columns.table import EncodedRows


@dataclass(frozen=True)
class CopiedRows:
    """The warning that some labelled rows are accidental copies."""

    count: int

    def __str__(self) -> str:
        return f"{self.count:,} labelled rows are copies of others, and are not counted again."


def key_columns(
    rows: EncodedRows, encoders: Sequence[Encoder], n_labelled: int, passed_raw: bool
) -> list[int] | None:
    """The columns in use that make two rows duplicates; None for all columns as they were passed.

    A duplicate may have a serial number of its own. So those are left out, as is whatever only the
    user's estimator reads, provided that the rest still tells rows apart. A model may give two
    answers for one text, so beside free text its guess is left out too.
    """
    has_text = any(isinstance(e, TextEncoder) for e in encoders)
    kept = {j: e for j, e in enumerate(encoders) if not (has_text and isinstance(e, GuessEncoder))}
    every = list(kept)
    not_serial = [j for j, e in kept.items() if not (isinstance(e, NumberEncoder) and e.is_serial)]
    if not passed_raw and not_serial == every:
        return every
    if len(rows.values) >= n_labelled + 100:
        rows, distinct_share = rows.take(slice(n_labelled, n_labelled + 1_000)), 0.8
    else:  # the labelled rows may be mostly copies
        rows, distinct_share = rows.take(slice(n_labelled)), 0.2
    enough = max(50, distinct_share * len(rows.values))
    for columns in (not_serial, every):
        if np.unique(fingerprints(rows, columns)).size >= enough:
            return columns
    return None if passed_raw else every


def not_trained_on(
    keys: np.ndarray, training_keys: np.ndarray, other_keys: np.ndarray
) -> np.ndarray:
    """Which calibration rows to keep: not those of the training set, if more are than by nature."""
    shared = np.isin(keys, training_keys)
    if other_keys.size:
        natural = np.isin(other_keys, training_keys).mean()
    else:
        natural = 1 - np.unique(training_keys).size / training_keys.size
    if shared.mean() <= 2 * natural + 3 / np.sqrt(keys.size) * np.sqrt(natural) + 0.01:
        return np.ones(keys.size, bool)
    if shared.all():
        raise ValueError("Every calibration row is a training row too. The two must be separate.")
    return ~shared

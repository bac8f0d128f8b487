"""What `Labeller.label` returns for a Dask collection."""

from collections.abc import Callable, Hashable
from operator import attrgetter

import numpy as np

from .._run.partitions import Partitions
from .._run.state import cached_property
from ..selective.report import Report
from ..selective.shares import Share
from .batch_summary import BatchSummary
from .labels import Labels, summary_of

Shares = dict[Hashable, Share] | None


class LazyLabels:
    """A label or none for each row of a Dask collection, as Dask arrays with the same partitions.

    Nothing has been computed, and so the rows have not been compared with the labelled ones. Read
    `promise` for that. It passes over all rows once, and `warnings` and `shares` use the same pass.

    Attributes
    ----------
    labels, accepted, guesses, scores, bounds : Dask arrays
        As in `Labels`. Compute those that you need together, so that the rows are labelled once.

    Examples
    --------
    >>> import dask.dataframe as dd, probkern as pk
    >>> labeller = pk.Labeller().fit({"valve": ["open", "shut"] * 60}, ["wet", "dry"] * 60)
    >>> result = labeller.label(dd.from_dict({"valve": ["shut", "ajar"]}, npartitions=2))
    >>> result.labels.compute().tolist()
    ['dry', None]
    """

    def __init__(
        self,
        parts: Partitions,
        classes: np.ndarray,
        judge: Callable[[BatchSummary], tuple[Report, Shares]],
    ) -> None:
        self._parts, self._judge = parts, judge
        self.labels = parts.array(np.empty(0, object), attrgetter("labels"))
        self.accepted = parts.array(np.empty(0, bool), attrgetter("accepted"))
        self.guesses = parts.array(classes[:0], attrgetter("guesses"))
        self.scores = parts.array(np.empty(0), attrgetter("scores"))
        self.bounds = parts.array(np.empty(0), attrgetter("bounds"))

    @cached_property
    def _judged(self) -> tuple[Report, Shares]:
        summary = self._parts.map(_summary_of).reduce(BatchSummary.plus)
        if summary is None:
            raise ValueError("X has no rows.")
        return self._judge(summary)

    @property
    def promise(self) -> str | None:
        """As in `Labels`, for all partitions together."""
        return self._judged[0].promise

    @property
    def warnings(self) -> list[str]:
        """As in `Labels`, for all partitions together."""
        return self._judged[0].warnings

    @property
    def shares(self) -> Shares:
        """As in `Labels`, for all partitions together."""
        return self._judged[1]


def _summary_of(_: None, labels: Labels) -> BatchSummary:
    return summary_of(labels)

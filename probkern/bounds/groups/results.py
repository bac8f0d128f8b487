"""What is known of each group, and of all together."""

from collections.abc import Hashable
from dataclasses import dataclass

from ..facts.quantities import Quantity
from ..results import Interval

ALL_GROUPS = "(all)"


@dataclass(frozen=True, repr=False)
class GroupBounds:
    """The result of `bound_groups`.

    Attributes
    ----------
    by : str
        The variable whose states are the groups.
    question : expression
        Made of `P` and `E`.
    groups : dict
        Each group's `Interval`, in the order of the tables. Its ends are NaN where the question has
        no value, as when nobody in the group meets its condition.
    overall : Interval
        For all groups together.
    weights : dict
        Each group's share of the population. Where cells are intervals, the middle of its range.
    total : float or None
        The size of the population, if the tables hold counts. It too may be the middle of a range.
    estimates : dict or None
        With ``estimate=True``, each group's maximum-entropy estimate: a guess, not a bound.
    overall_estimate : float or None

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wards.csv")
    ...     _ = path.write_text("ward,population,young,voted\\nEast,100,80,60\\nWest,300,150,240\\n")
    ...     result = pk.bound_groups(path, "ward", "P(voted=yes | young=yes)")
    >>> result.weights
    {'East': 0.25, 'West': 0.75}
    """

    by: Hashable
    question: Quantity
    groups: dict[Hashable, Interval]
    overall: Interval
    weights: dict[Hashable, float]
    total: float | None
    estimates: dict[Hashable, float] | None = None
    overall_estimate: float | None = None

    def to_dict(self) -> dict[str, list]:
        """Give the command's table as columns, for a data frame. The last row is "(all)".

        Returns
        -------
        dict
            The groups, under the name `by`; ``size`` if it is known; ``weight``, ``lower``,
            ``upper`` and ``exact``; and ``estimate`` if it was asked for.
        """
        results = [*self.groups.values(), self.overall]
        weights = [*self.weights.values(), 1.0]
        columns: dict[str, list] = {}
        if self.total is not None:
            columns["size"] = [round(weight * self.total, 6) for weight in weights]
        columns["weight"] = weights
        for name in ("lower", "upper", "exact"):
            columns[name] = [getattr(result, name) for result in results]
        if self.estimates is not None:
            columns["estimate"] = [*self.estimates.values(), self.overall_estimate]
        name = f"{self.by} (group)" if self.by in columns else str(self.by)
        return {name: [*self.groups, ALL_GROUPS], **columns}

    def __repr__(self) -> str:
        return (
            f"<GroupBounds: {self.question} in {len(self.groups):,} groups by {self.by}, and "
            f"{self.overall} in all>"
        )

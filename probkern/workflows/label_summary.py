"""What `label_file` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from ..selective.report import Notice, Report
from ..selective.shares import CONFIDENCE, Share, shares_table
from ..selective.wording import percent

_MOST_SUSPECTS_SHOWN = 5
_MOST_SUGGESTIONS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class LabelSummary:
    """What `label_file` did. ``print`` it for the summary that ``probkern label`` gives.

    Attributes
    ----------
    target : str
        The column that was filled, as the file spells it.
    n_filled, n_blank : int
        The cells that were filled, and those that were left blank.
    n_given : int
        The labels that people gave, which were kept.
    n_audited : int
        Those of them that are a finished audit, on which alone the threshold was set; or 0.
    to_audit : list of int
        The lines that were drawn for the audit, and wait for a label.
    shares : dict or None
        For each class, ``(estimate, lower, upper)`` of its share of all the file's rows, labelled or
        not. Each interval holds with about 95% confidence. None under a distribution shift.
    promise : str or None
        The precision guarantee for this file, with its assumption. None if nothing can be accepted,
        or if the rows show a distribution shift. Cells may then be filled all the same.
    warnings : list of str
    notes : list of str
        What reading and writing the file passed over or changed.
    report : Report
        The labeller's, as it stands for this file.
    suspects : list of tuple
        The given labels most likely wrong, as (line, given label, other label).
    suggestions : list of int
        The lines most worth labelling next, the best first.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> _ = (folder / "in.csv").write_text("valve,floor\\n" + "open,wet\\nshut,dry\\n" * 60 + "ajar,\\n")
    >>> summary = pk.label_file(folder / "in.csv", target="floor", output=folder / "out.csv")
    >>> summary.n_given, summary.n_blank, summary.suggestions
    (120, 1, [122])
    """

    target: str
    n_filled: int
    n_blank: int
    n_given: int
    n_audited: int
    to_audit: list[int] = field(repr=False)
    shares: dict[Hashable, Share] | None = field(repr=False)
    report: Report = field(repr=False)
    suspects: list[tuple[int, Hashable, Hashable]] = field(repr=False)
    suggestions: list[int] = field(repr=False)
    _notes: list[Notice] = field(repr=False)
    _n_not_tested: int = field(repr=False)  # given labels that train the model, and no more
    _n_cleared: int = field(repr=False)
    _fitted_on_one_block: bool = field(repr=False)

    @property
    def promise(self) -> str | None:
        return self.report.promise

    @property
    def warnings(self) -> list[str]:
        return self.report.warnings

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self._notes]

    def __str__(self) -> str:
        return "\n".join(
            [*self.notes, *self._counts(), str(self.report), *self._shares(), *self._advice()]
        )

    def _counts(self) -> list[str]:
        were_blank = self.n_filled + self.n_blank
        lines = [
            f"Filled {self.n_filled:,} of {were_blank:,} blank cells in {self.target!r} "
            f"({self.n_filled / max(were_blank, 1):.0%}), and left {self.n_blank:,} blank. "
            f"Kept {self.n_given:,} given labels."
        ]
        if not were_blank:
            lines.append(
                "No cell is blank. If a value such as ? or NA means no label, name it with `blank`."
            )
        if self.n_audited:
            lines.append(
                f"The audit's {self.n_audited:,} labels set the threshold and the shares, and do not "
                "train the model."
            )
        if self._n_not_tested:
            lines.append(
                f"{self._n_not_tested:,} labels are on rows that were not picked at random (status "
                "'chosen'), so they train the model but do not set the threshold."
            )
        if self._n_cleared:
            lines.append(
                f"{self._n_cleared:,} cells that a person cleared stay blank, until their status is "
                "deleted."
            )
        return lines

    def _shares(self) -> list[str]:
        if self.shares is not None:
            heading = (
                f"Shares of the whole file (estimates, with {percent(CONFIDENCE)} intervals that "
                "assume a random sample):"
            )
            return [heading, *shares_table(self.shares)]
        return ["Shares of the whole file: none, until an `audit` of it is labelled."]

    def _advice(self) -> list[str]:
        lines = []
        if self.n_filled and self.promise and self._fitted_on_one_block:
            lines.append(
                "The labelled rows form one block, so they are a random sample only if the order is "
                "random. An `audit` does not rest on that."
            )
        if self.n_filled:
            lines.append(
                "Filled rows are the easy ones: do not count the classes' shares among them."
            )
        if self.suspects:
            lines.append("Given labels most likely wrong:")
            for line, given, other in self.suspects[:_MOST_SUSPECTS_SHOWN]:
                lines.append(f"  line {line}: {given}, looks like {other}")
        if self.to_audit:
            lines.append(
                f"To do: label all {len(self.to_audit):,} rows whose pk_{self.target}_status is "
                "'audit', and run again on that file."
            )
        elif self.n_audited and self.report.labels_needed:
            size = self.n_audited + self.report.labels_needed
            lines.append(f"To draw those rows, run again with `audit={size}`.")
        if self.suggestions:
            best = ", ".join(map(str, self.suggestions[:_MOST_SUGGESTIONS_SHOWN]))
            lines.append(f"Most worth labelling next (column pk_{self.target}_next): lines {best}")
        return lines

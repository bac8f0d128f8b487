"""Pictures of a labeller's or a tagger's report."""

from typing import TYPE_CHECKING

from ..selective.report import Report
from .canvas import DARK_GREY, INK, ORANGE, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def precision_coverage(report: Report, *, ax: "Axes | None" = None) -> "Axes":
    """Draw held-out precision against the share accepted, with the target and the threshold.

    Parameters
    ----------
    report : Report
        The ``report_`` of a fitted `Labeller` or `Tagger`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_iris
    >>> ax = pk.plot.precision_coverage(pk.Labeller().fit(*load_iris(return_X_y=True)).report_)
    >>> [line.get_label() for line in ax.lines]
    ['held-out estimate', 'target', 'accepted']
    """
    if not isinstance(report, Report) or not report.curve.size:
        raise ValueError("Pass the report_ of a labeller or tagger that was fitted on labels.")
    ax = axes(ax, (6, 3.6))
    ax.plot(
        *report.curve,
        color=INK,
        marker="." if report.curve.shape[1] < 20 else "",
        label="held-out estimate",
    )
    ax.axhline(report.precision, color=DARK_GREY, linestyle="--", label="target")
    if report.overall.accepted:
        ax.plot(
            report.overall.coverage, report.overall.precision, "o", color=ORANGE, label="accepted"
        )
    least = min(report.curve[1, -1], report.precision)
    ax.set(xlim=(0, 1.02), ylim=(least - 0.03, 1.005), xlabel="coverage", ylabel="precision")
    ax.legend(frameon=False, loc="lower left")
    return ax

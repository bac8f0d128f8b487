"""What every picture shares: its axes, its colours, and names as plain text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#1f5f8b"
ORANGE = "#f4b266"
LIGHT_BLUE = "#a8d0e6"
GREY = "#e8e8e8"
DARK_GREY = "#777777"
MOST_NAMES = 60  # more nodes than this are drawn without their names


def axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    if ax is not None:
        if not hasattr(ax, "plot"):
            raise TypeError(f"ax must be one matplotlib Axes, got {type(ax).__name__}.")
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install it, or the 'plot' extra.") from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal(name: object) -> str:
    """A name as text: matplotlib would read a pair of dollar signs as a formula."""
    return str(name).replace("$", r"\$")

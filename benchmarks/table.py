"""Figures as rows of the manual's tables, and each table's place in its page."""

import os
import platform
import re
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import joblib
from common import Figure

START, END = "<!-- This table is written by benchmarks/run.py. -->", "<!-- end -->"
HEADER = "| Case | Measure | probkern | Peer | Peer's | Lead |\n|---|---|--:|---|--:|--:|"
PACKAGES = [
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "networkx",
    "cvxpy",
    "highspy",
    "torch",
    "entmax",
    "cynetdiff",
    "python-crfsuite",
]
# 1 if more is better, and −1 if less is.
MEASURES = {
    "time": -1,
    "memory": -1,
    "R²": 1,
    "reciprocal rank": 1,
    "spread": 1,
    "certified ratio": 1,
    "mean error": -1,
    "% of steps that fell": -1,
    "log loss": -1,
    "log-likelihood": 1,
    "RMSE": -1,
    "relative RMSE": -1,
    "deviance": -1,
    "width": -1,
    "relative width": -1,
    "% right": 1,
    "% AUC": 1,
    "% accepted": 1,
    "% precision": 1,
    "% held": 1,
    "% of runs missed": -1,
}
_UNITS = {"time": {"s": 1, "ms": 1e-3, "µs": 1e-6}, "memory": {"GB": 1e9, "MB": 1e6}}


def _rounded(value: float, digits: int) -> str:
    short = float(f"{value:.{digits}g}")
    return f"{short:,.0f}" if short >= 100 else f"{short:g}"


def _shown(value: float, measure: str) -> str:
    if units := _UNITS.get(measure):
        unit = next((unit for unit, size in units.items() if value >= size), list(units)[-1])
        return f"{_rounded(value / units[unit], 3)} {unit}"
    return f"{100 * value:.1f}" if measure.startswith("%") else f"{value:.3f}"


def _lead(figure: Figure) -> str:
    """The peer's cost over ours, or our score less the peer's. A loss is in bold."""
    _, measure, ours, _, theirs, rival = figure
    if measure in _UNITS:
        text, lost = f"{_rounded(theirs / ours, 2)}×", float(f"{theirs / ours:.2g}") < 1
    else:
        gap = MEASURES[measure] * (float(_shown(ours, measure)) - float(_shown(theirs, measure)))
        text = f"{gap + 0:+.{1 if measure.startswith('%') else 3}f}".replace("-", "−")
        lost = gap < 0
    return "" if not rival else f"**{text}**" if lost else text


def row(figure: Figure) -> str:
    ours, theirs = (_shown(value, figure.measure) for value in (figure.ours, figure.theirs))
    cells = figure.case, figure.measure, ours, figure.peer, theirs, _lead(figure)
    return f"| {' | '.join(cells)} |"


def machine() -> str:
    def installed(name: str) -> str:
        try:
            return f"{name} {version(name)}"
        except PackageNotFoundError:
            return f"no {name}"

    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return (
        f"Measured on {joblib.cpu_count()} cores of {model[1] if model else platform.machine()}, with "
        f"Python {platform.python_version()}, {', '.join(map(installed, PACKAGES))}."
    )


def write(page: Path, rows: list[str]) -> None:
    """Replace the table in a part's page, or add it at the end."""
    method, _, rest = page.read_text("utf-8").partition(START)
    blocks = method, START, "\n".join([HEADER, *rows]), machine(), END, rest.partition(END)[2]
    draft = page.with_suffix(".draft")
    draft.write_text(
        "\n\n".join(block.strip() for block in blocks if block.strip()) + "\n", "utf-8"
    )
    os.replace(draft, page)

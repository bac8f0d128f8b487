"""Figures as rows of the manual's tables, and each table's place in its page."""

import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import joblib
from common import Figure, Heading
from threadpoolctl import threadpool_info

START, END = "<!-- This table is written by benchmarks/run.py. -->", "<!-- end -->"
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
# For each score, 1 if more is better, and −1 if less is.
MEASURES = {
    "R²": 1,
    "reciprocal rank": 1,
    "spread": 1,
    "certified ratio": 1,
    "mean error": -1,
    "% of steps that fell": -1,
    "log loss": -1,
    "log-likelihood": 1,
    "RMSE": -1,
    "deviance": -1,
    "width": -1,
    "relative width": -1,
    "% right": 1,
    "% AUC": 1,
    "% word F1": 1,
    "% sentence F1": 1,
    "% accepted": 1,
    "% precision": 1,
    "% held": 1,
    "% of runs missed": -1,
}
_UNITS = {"time": {"s": 1, "ms": 1e-3, "µs": 1e-6}, "memory": {"GB": 1e9, "MB": 1e6}}


def _rounded(value: float, digits: int) -> str:
    short = float(f"{value:.{digits}g}")
    return f"{short:,.0f}" if short >= 100 else f"{short:g}"


def _units(measure: str) -> dict[str, float] | None:
    """The units of a cost, which is any measure that starts with "time" or "memory"."""
    return _UNITS.get(measure.split()[0].rstrip(","))


def _shown(value: float, measure: str) -> str:
    if units := _units(measure):
        unit = next((unit for unit, size in units.items() if value >= size), list(units)[-1])
        return f"{_rounded(value / units[unit], 3)} {unit}"
    return f"{100 * value:.1f}" if measure.startswith("%") else f"{value:.3f}"


def cell(figure: Figure) -> str:
    """Our value and the peer's, and for a cost the peer's over ours. A loss is in bold."""
    ours = _shown(figure.ours, figure.measure)
    if figure.theirs is None:
        return ours
    theirs = _shown(figure.theirs, figure.measure)
    text = f"{ours} vs {theirs}".replace("-", "−")
    if not figure.rival:
        return text
    if _units(figure.measure):
        lead = figure.theirs / figure.ours
        text, lost = f"{text} ({_rounded(lead, 2)}×)", float(f"{lead:.2g}") < 1
    else:
        lost = MEASURES[figure.measure] * (float(ours) - float(theirs)) < 0
    return f"**{text}**" if lost else text


def markdown(figures: list[Figure]) -> str:
    """A row for each case and peer, and a column for each measure."""
    measures = list(dict.fromkeys(figure.measure for figure in figures))
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for figure in figures:
        cells = rows.setdefault((figure.case, figure.peer), {})
        if figure.measure in cells:
            raise ValueError(f'"{figure.case}" has two figures of {figure.measure} for one peer.')
        cells[figure.measure] = cell(figure)
    lines = [["Case", "probkern vs", *measures], ["---", "---", *["--:"] * len(measures)]]
    lines += [[*key, *(cells.get(name, "") for name in measures)] for key, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine() -> str:
    def installed(name: str) -> str:
        try:
            return f"{name} {version(name)}"
        except PackageNotFoundError:
            return f"no {name}"

    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    blas = f" (BLAS kernels for {', '.join(sorted(kernels))})" if kernels else ""
    return (
        f"Measured on {joblib.cpu_count()} cores of {model[1] if model else platform.machine()}{blas}, "
        f"with Python {platform.python_version()}, {', '.join(map(installed, PACKAGES))}."
    )


def _with_block(section: str, block: str) -> str:
    """The section's text, with this block in place of the one last written, or else at its end."""
    before, _, rest = section.partition(START)
    pieces = before, START, block, END, rest.partition(END)[2]
    return "\n\n".join(piece.strip() for piece in pieces if piece.strip())


def write(page: Path, results: Iterable[Figure | Heading]) -> None:
    """Put each table under its heading in a part's page, and the machine under "Machine".

    Figures before any heading go under the page's title. A heading that the page lacks is added.
    """
    top, *others = re.split(r"^(?=## )", page.read_text("utf-8"), flags=re.MULTILINE)
    sections = {"": top} | {text.partition("\n")[0].removeprefix("## "): text for text in others}
    tables: dict[str, list[Figure]] = {}
    heading = ""
    for result in results:
        if isinstance(result, Heading):
            heading = result.text
        else:
            tables.setdefault(heading, []).append(result)
    blocks = {heading: markdown(figures) for heading, figures in tables.items()}
    blocks["Machine"] = machine()
    for heading, block in blocks.items():
        sections[heading] = _with_block(sections.get(heading, f"## {heading}"), block)
    draft = page.with_suffix(".draft")
    draft.write_text("\n\n".join(text.strip() for text in sections.values()) + "\n", "utf-8")
    os.replace(draft, page)

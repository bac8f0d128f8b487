"""Pictures of a fitted Gaussian process: which columns matter, and what it predicts along one."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_flag, check_integer, listing
from .._run.types import MatrixLike, TableLike
from ..columns.cells import Cells
from ..columns.design.matrix import Design
from ..columns.frames import Frame
from ..learners.base import matrix_and_names, without_column_names
from ..learners.gp.base import GPLearner, design_of
from ..learners.gp.regressor import GPRegressor
from ..learners.targets import as_numbers, target_columns
from .canvas import INK, axes, literal
from .sweeps import Sweep, along_numbers, median_row, sweep, typical_row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENDS = np.array([[0.025], [0.975]])


def relevances(gp: GPLearner, *, k: int = 20, ax: "Axes | None" = None) -> "Axes":
    """Draw how much a fitted function depends on each column, with the most relevant at the top.

    Parameters
    ----------
    gp : GPRegressor or GPClassifier
        Fitted with ``kernel="auto"``.
    k : int, default=20
        The most columns to draw. The title gives the share of any others.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> flats = {"floor": [1, 2, 3] * 4, "area": range(40, 100, 5)}
    >>> gp = pk.GPRegressor("auto").fit(flats, range(600, 1200, 50))
    >>> [label.get_text() for label in pk.plot.relevances(gp).get_yticklabels()]
    ['area', 'floor']
    """
    if not isinstance(gp, GPLearner):
        raise TypeError(
            f"relevances takes a GPRegressor or a GPClassifier, got {type(gp).__name__}."
        )
    check_integer(k, "k", 1)
    check_is_fitted(gp, "kernel_mean_")
    if not hasattr(gp, "relevances_"):
        raise ValueError('Relevances are measured only for kernel="auto".')
    shares = gp.relevances_
    ranked = sorted(shares, key=lambda name: -shares[name])
    shown, others = ranked[:k], ranked[k:]
    ax = axes(ax, (6, 1 + 0.25 * len(shown)))
    bars = ax.barh(range(len(shown)), [shares[name] for name in shown], color=INK)
    ax.bar_label(bars, fmt="{:.0%}", padding=3, fontsize=8)
    ax.set_yticks(range(len(shown)), [_label(name) for name in shown])
    ax.margins(x=0.12)
    ax.set(xlabel="relevance", xlim=(0, None), ylim=(len(shown) - 0.4, -0.6))
    if others:
        ax.set_title(
            f"{len(others):,} more, with {sum(shares[name] for name in others):.0%} in all"
        )
    return ax


def prediction(
    gp: GPRegressor,
    X: MatrixLike | TableLike,
    y: ArrayLike | None = None,
    *,
    column: Hashable | None = None,
    include_noise: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the prediction and its 95% band along one column, with the others at typical values.

    A typical value is the median of X's numbers or dates, or its commonest category. The band comes
    from the prediction's mean and deviation, as a normal, or for "poisson" as a negative binomial count
    or a log-normal rate. Several targets get a colour each; ``gp.estimators_[i]`` draws one alone.

    Parameters
    ----------
    gp : GPRegressor
        Fitted.
    X : frame or array-like of shape (n, d)
        Rows as ``predict`` takes them, which give the column's range and the typical values.
    y : array-like of shape (n,) or (n, n_targets), optional
        Drawn as points. Their other columns vary, so they may scatter more widely than the band.
    column : name or int, optional
        Of numbers, dates, durations (in seconds) or categories (the 30 commonest). By default it is
        the only column, or for ``kernel="auto"`` the most relevant.
    include_noise : bool, default=True
        The band is for a new observation. False gives that of the function underneath it.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> flats = {"area": [40, 55, 70, 85, 100, None] * 2, "town": ["Ely"] * 6 + ["Bath"] * 6}
    >>> rent = [600, 750, 900, 1050, 1200, 900, 900, 1050, 1200, 1350, 1500, 1200]
    >>> ax = pk.plot.prediction(pk.GPRegressor("auto").fit(flats, rent), flats, rent, column="town")
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['Bath', 'Ely']
    """
    if not isinstance(gp, GPRegressor):
        raise TypeError(f"prediction takes a GPRegressor, got {type(gp).__name__}.")
    check_is_fitted(gp, "kernel_mean_")
    check_flag(include_noise, "include_noise")
    each = getattr(gp, "estimators_", [gp])
    rows: Frame | np.ndarray
    if (design := design_of(each[0])) is None:
        name, along, rows = _matrix_rows(each[0], cast(MatrixLike, X), column)
        each = list(map(without_column_names, each))  # X's were checked, and `rows` has none
    else:
        name = _most_relevant(gp, design) if column is None else _named(column, design.names)
        along, rows = _table_rows(design, cast(TableLike, X), name)
    targets = _targets(y, along.row_places.size, len(each))
    bands = [_band(one, rows, include_noise) for one in each]

    ax = axes(ax, (6, 3.6))
    for i, ((target, observed), band) in enumerate(zip(targets.items(), bands, strict=True)):
        colour, of_what = INK, ""
        if len(each) > 1:
            colour, of_what = f"C{i}", f" of {_label(target, 'target')}"
        _draw_band(ax, along, band, colour, f"prediction{of_what}, with 95% band")
        if observed is not None:
            size = float(np.clip(3000 / observed.size, 1, 12))
            ax.scatter(along.row_places, observed, size, colour, alpha=0.4, linewidths=0, zorder=1)
    _mark_axis(ax, along)
    y_name = getattr(y, "name", None)
    ax.set(xlabel=_label(name), ylabel=literal(y_name or "y"))
    if gp.n_features_in_ > 1:
        ax.set_title("With the other columns at typical values")
    ax.legend(frameon=True, edgecolor="none")
    return ax


def _label(name: Hashable, kind: str = "column") -> str:
    return f"{kind} {name}" if isinstance(name, Integral) else literal(name)


def _named(column: Hashable, names: Sequence[Hashable]) -> Hashable:
    """The name of a column that was given by its name, or else by its place."""
    if not isinstance(column, Hashable):
        raise TypeError(f"column must be one name or place, got a {type(column).__name__}.")
    if column in names:
        return column
    if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
        return names[int(column)]
    raise ValueError(f"There is no column {column!r}. The columns are {listing(names, 30)}.")


def _most_relevant(gp: GPRegressor, design: Design) -> Hashable:
    names = [term.name for term in design.terms] or design.names
    return max(names, key=gp.relevances_.__getitem__)


def _table_rows(design: Design, X: TableLike, name: Hashable) -> tuple[Sweep, Frame]:
    frame, terms = design.read(X, "GPRegressor"), {term.name: term for term in design.terms}
    if name not in terms:
        raise ValueError(f"The fit set column {name!r} aside, so no prediction depends on it.")
    along = sweep(terms.pop(name), frame[name])
    n = along.places.size
    rows = dict.fromkeys(design.names, Cells(np.full(n, np.nan)))
    for other, term in terms.items():
        rows[other] = frame[other].take(np.full(n, typical_row(term, frame[other])))
    return along, rows | {name: along.cells}


def _matrix_rows(
    gp: GPRegressor, X: MatrixLike, column: Hashable | None
) -> tuple[Hashable, Sweep, np.ndarray]:
    matrix, names = matrix_and_names(gp, X)
    if column is None and len(names) > 1:
        raise ValueError(f"Say which column to draw along: one of {listing(names, 30)}.")
    name = names[0] if column is None else _named(column, names)

    def values(j: int) -> np.ndarray:
        return sparse.csr_array(matrix[:, [j]]).toarray()[:, 0]

    along = along_numbers(name, values(names.index(name)))
    typical = [cells[median_row(cells)] for cells in map(values, range(len(names)))]
    rows = np.tile(typical, (along.places.size, 1))
    rows[:, names.index(name)] = along.cells.data
    return name, along, rows


def _targets(y: ArrayLike | None, n_rows: int, n_targets: int) -> dict[Hashable, np.ndarray | None]:
    if y is None:
        return dict.fromkeys(range(n_targets))
    columns = target_columns(y, "prediction")
    shape = len(next(iter(columns.values()))), len(columns)
    if shape != (n_rows, n_targets):
        raise ValueError(
            f"y must have a row for each of X's {n_rows:,} and a column for each target of the fit, "
            f"which had {n_targets}, but its shape is {shape}."
        )
    return {name: as_numbers(column) for name, column in columns.items()}


def _band(gp: GPRegressor, rows: Frame | np.ndarray, include_noise: bool) -> np.ndarray:
    """The mean, the lower end and the upper end, as three rows."""
    mean, std = gp.predict(cast(TableLike, rows), return_std=True, include_noise=include_noise)
    normal = stats.norm.ppf(_ENDS)
    if gp.likelihood != "poisson":
        ends = mean + normal * std  # Student's t of this deviation has these ends too, within 0.2%
    elif include_noise:
        p = np.minimum(mean / std**2, 1 - 1e-9)
        ends = stats.nbinom.ppf(_ENDS, mean * p / (1 - p), p)
    else:
        log_variance = np.log1p((std / mean) ** 2)
        ends = mean * np.exp(normal * np.sqrt(log_variance) - log_variance / 2)
    return np.vstack([mean, ends])


def _draw_band(ax: "Axes", along: Sweep, band: np.ndarray, colour: str, label: str) -> None:
    mean, lower, upper = band
    if along.levels is None:
        ax.fill_between(along.places, lower, upper, color=colour, alpha=0.2, linewidth=0)
        ax.plot(along.places, mean, color=colour, label=label)
    else:
        ax.vlines(along.places, lower, upper, colors=colour, alpha=0.2, linewidths=12)
        ax.plot(along.places, mean, "D", color=colour, markeredgecolor="white", label=label)


def _mark_axis(ax: "Axes", along: Sweep) -> None:
    if along.levels is not None:
        ax.set_xticks(along.places, [literal(level) for level in along.levels])
        ax.set_xlim(-0.5, len(along.levels) - 0.5)
        if len(along.levels) * max(map(len, along.levels)) > 50:
            ax.tick_params("x", labelrotation=90)
    elif along.places.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))

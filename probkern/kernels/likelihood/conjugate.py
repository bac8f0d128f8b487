"""Columns with conjugate priors: p(x | w), and p(x, x′) with w integrated out.

log p(x, x′) is log p(x) + log p(x′) plus a term for each column that both rows have, so a missing
value simply drops out.
"""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from scipy.special import gammaln

from ..._core.conjugate import add_coincidences, subtract_distances
from ..._run.checks import listing
from ...priors import Beta, Dirichlet, Gamma, Normal, Prior
from ..any_prior import Distribution, PriorLike, parts
from ..products import short_spans, tile_product

_LEAST_LOG = -1e100  # of a weight that rounded to 0, so that a count of 0 still cancels it
_MOST_COUNTED = 2**40  # beyond this, differences of log-gammas lose their last digits
Conjugate: TypeAlias = Beta | Dirichlet | Gamma | Normal
Side: TypeAlias = tuple[np.ndarray, np.ndarray]  # as `_split` gives


class Group(NamedTuple):
    """Columns under one prior. Each has its own w, unless they are the counts of one multinomial."""

    prior: Conjugate
    columns: np.ndarray
    multinomial: bool = False

    @property
    def alpha(self) -> np.ndarray:
        """The concentration of each category, under a Beta or a Dirichlet."""
        prior = self.prior
        if isinstance(prior, Dirichlet):
            return np.array(prior.alpha, float)
        assert isinstance(prior, Beta)
        return np.array([prior.b, prior.a], float)

    @property
    def categorical(self) -> bool:
        return isinstance(self.prior, Beta | Dirichlet) and not self.multinomial


def check_conjugate(prior: Distribution, name: str) -> None:
    if not isinstance(prior, Conjugate) or prior.shape:
        raise ValueError(
            f"{name} must be a Beta, Dirichlet, Gamma or Normal with no shape, got {prior!r}. "
            "Any other model needs log_density."
        )


def _columns(key: Hashable) -> Sequence[Hashable]:
    return key if isinstance(key, tuple | range) else (key,)


def column_names(prior: PriorLike) -> list[Hashable]:
    """The names that a dict of priors has as keys, in order; none if it has column numbers."""
    keys = []
    if isinstance(prior, Mapping):
        keys = [column for key in prior for column in _columns(key)]
    if all(isinstance(key, Integral) for key in keys):
        return []
    if not all(isinstance(key, str) for key in keys):
        raise ValueError(
            f"The keys of prior must be all column numbers or all names, got {listing(keys)}."
        )
    return keys


def check_frame(prior: PriorLike, X: object, name: str) -> None:
    """A frame must hold numbers, and have the prior's names in the prior's order."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return
    names = column_names(prior)
    numbers = list(range(len(frame.columns)))
    shuffled = frame.columns != numbers and set(frame.columns) == set(numbers)
    if isinstance(prior, Mapping) and not names and shuffled:
        names = [*numbers]  # the keys could be places or labels, so those must agree
    if names and names != frame.columns:
        raise ValueError(
            f"{name} must have the prior's columns, {listing(names)}, in that order and no others; "
            f"it has {listing(frame.columns)}. Pass {name}[{names}]."
        )
    for column in frame.iter_columns():
        if not column.dtype.is_numeric() and any(isinstance(v, str) for v in column.to_list()):
            raise ValueError(
                f"Column {column.name!r} of {name} holds text. Number its categories from 0, the same way "
                "for all rows, and keep NaN for a missing one: scikit-learn's OrdinalEncoder does that."
            )


def arrange(prior: PriorLike, n_columns: int) -> list[Group]:
    if isinstance(prior, Conjugate):
        return [Group(prior, np.arange(n_columns))]
    groups: list[Group] = []
    alone: dict[Conjugate, list] = {}
    numbers = {name: j for j, name in enumerate(column_names(prior))}
    for key, part in parts(prior):
        columns = [numbers.get(column, column) for column in _columns(key)]
        if not isinstance(key, tuple | range):
            alone.setdefault(part, []).extend(columns)
        elif isinstance(part, Dirichlet) and len(part.alpha) == len(columns):
            groups.append(Group(part, np.array(columns), multinomial=True))
        else:
            raise ValueError(
                f"The columns {key!r} are one multinomial, so they need a Dirichlet with "
                f"{len(columns)} entries, got {part!r}."
            )
    groups += [Group(part, np.array(columns)) for part, columns in alone.items()]
    covered = sorted(np.concatenate([group.columns for group in groups]).tolist())
    if covered != list(range(n_columns)):
        raise ValueError(
            f"prior must cover each of the {n_columns} columns once, but covers {listing(covered)}."
        )
    return groups


def by_part(prior: PriorLike, n_columns: int) -> list[tuple[Hashable, Group]]:
    """A group for each key of a prior that `arrange` accepts, which would merge the equal ones."""
    if isinstance(prior, Conjugate):
        return [(None, Group(prior, np.arange(n_columns)))]
    numbers = {name: j for j, name in enumerate(column_names(prior))}
    groups = []
    for key, part in parts(prior):
        columns = np.array([numbers.get(column, column) for column in _columns(key)])
        groups.append((key, Group(part, columns, isinstance(key, tuple | range))))
    return groups


def check_values(groups: list[Group], X: np.ndarray, name: str) -> None:
    for group in groups:
        values = X[:, group.columns]
        if isinstance(group.prior, Normal):
            continue
        most = len(group.alpha) - 1 if group.categorical else _MOST_COUNTED
        bad = ~np.isnan(values) & ((values < 0) | (values > most) | (values != np.floor(values)))
        wanted = f"a whole number from 0 to {most}" if group.categorical else "a count, up to 2**40"
        if group.multinomial and not bad.any():
            bad = np.isnan(values) & ~np.isnan(values).all(axis=1, keepdims=True)
            wanted = "a multinomial's counts to be all present or all missing"
        if bad.any():
            row, column = np.argwhere(bad)[0]
            raise ValueError(
                f"{name} has {values[row, column]:g} at row {row}, column {group.columns[column]}, "
                f"where its {type(group.prior).__name__} prior needs {wanted}."
            )


def _split(group: Group, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group's values, with 0 for those missing, and 1 for each that is not."""
    values = X[:, group.columns].astype(float, order="C")
    return np.nan_to_num(values), (~np.isnan(values)).astype(float)


def _one_hot(x: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    codes = x.astype(int)
    columns = codes + weights.size * np.arange(x.shape[1])
    arrays = (seen * weights[codes]).ravel(), columns.ravel(), np.arange(len(x) + 1) * x.shape[1]
    return sparse.csr_array(arrays, shape=(len(x), weights.size * x.shape[1]))


def _rising(a: float | np.ndarray, x: np.ndarray) -> np.ndarray:
    return gammaln(a + x) - gammaln(a)


def _log_own(group: Group, x: np.ndarray, seen: np.ndarray, noise: float, times: int) -> np.ndarray:
    """The log probability of seeing each row once, or twice from one w."""
    prior = group.prior
    if isinstance(prior, Normal):
        spread = noise**2 + times * prior.std**2
        constant = np.log(2 * np.pi * spread) + (times - 1) * np.log(2 * np.pi * noise**2)
        return -(seen * (constant + times * (x - prior.mean) ** 2 / spread)).sum(axis=1) / 2
    if isinstance(prior, Gamma):
        terms = _rising(prior.a, times * x) - times * (
            gammaln(x + 1) + x * np.log(prior.rate + times)
        )
        return (terms - seen * prior.a * np.log1p(times / prior.rate)).sum(axis=1)
    alpha = group.alpha
    if group.categorical:
        logs = sum(np.log((alpha + i) / (alpha.sum() + i)) for i in range(times))
        return (seen * np.asarray(logs)[x.astype(int)]).sum(axis=1)
    ways = gammaln(x.sum(axis=1) + 1) - gammaln(x + 1).sum(axis=1)
    rising = _rising(alpha, times * x).sum(axis=1) - _rising(alpha.sum(), times * x.sum(axis=1))
    return times * ways + rising


def log_diagonal(groups: list[Group], X: np.ndarray, noise: float) -> np.ndarray:
    return np.sum([_log_own(group, *_split(group, X), noise, 2) for group in groups], axis=0)


def log_tile(groups: list[Group], X: np.ndarray, Y: np.ndarray, noise: float) -> np.ndarray:
    tile = np.zeros((len(X), len(Y)))
    for group in groups:
        left, right = _split(group, X), _split(group, Y)
        tile += _log_own(group, *left, noise, 1)[:, None] + _log_own(group, *right, noise, 1)
        _add_shared(group, left, right, noise, tile)
    return tile


def _add_shared(group: Group, left: Side, right: Side, noise: float, tile: np.ndarray) -> None:
    (x, x_seen), (y, y_seen) = left, right
    prior = group.prior
    if isinstance(prior, Normal):
        # The sum and the difference of the two values are independent, with these variances over 2.
        own = noise**2 + prior.std**2
        wide, narrow = noise**2 + 2 * prior.std**2, noise**2
        x, y = x_seen * (x - prior.mean), y_seen * (y - prior.mean)
        constant = np.log(own / np.sqrt(wide * narrow))
        bend = (1 / own - 1 / wide) / 2
        tile += (constant * x_seen + bend * x**2) @ y_seen.T + x_seen @ (bend * y**2).T
        unit = prior.std / np.sqrt(2 * wide * narrow)
        _subtract_distances((unit * x, x_seen), (unit * y, y_seen), tile)
    elif isinstance(prior, Gamma):
        slope = -np.log1p(1 / (prior.rate + 1))
        constant = prior.a * (np.log1p(1 / prior.rate) + slope)
        tile += (constant * x_seen + slope * x) @ y_seen.T + x_seen @ (slope * y).T
        _add_counts(x, y, np.full(x.shape[1], float(prior.a)), np.ones(x.shape[1]), tile)
    elif group.categorical:
        alpha = group.alpha
        gains = _one_hot(x, x_seen, np.log1p(1 / alpha))
        tile += tile_product(gains, _one_hot(y, y_seen, np.ones(alpha.size)))
        tile -= np.log1p(1 / alpha.sum()) * x_seen @ y_seen.T
    else:
        alpha = group.alpha
        x, y = (np.c_[v, v.sum(axis=1)] for v in (x, y))
        _add_counts(x, y, np.r_[alpha, alpha.sum()], np.r_[np.ones(alpha.size), -1], tile)


def _add_counts(
    x: np.ndarray, y: np.ndarray, a: np.ndarray, sign: np.ndarray, tile: np.ndarray
) -> None:
    left, right = ((m.data, m.indices, m.indptr) for m in map(sparse.csc_array, (x, y)))
    # Short calls let Ctrl-C act. A pair may cost a log-gamma, which is as much as 30 simple steps.
    pairs = np.diff(left[2]).astype(np.int64) * np.diff(right[2])
    for span in short_spans(a.size, 30 * int(pairs.max())):
        add_coincidences(span.start, span.stop, left, right, a, sign, tile)


def _subtract_distances(left: Side, right: Side, out: np.ndarray) -> None:
    x, x_seen = left
    for span in short_spans(len(x), right[0].size):
        subtract_distances((x[span], x_seen[span]), right, out[span])


def weights_prior(group: Group) -> Prior:
    shape = () if group.multinomial else (group.columns.size,)
    if isinstance(group.prior, Beta | Dirichlet):
        return Dirichlet(tuple(group.alpha), shape=shape)
    return dataclasses.replace(group.prior, shape=shape)


def log_density(group: Group, X: np.ndarray, w: np.ndarray, noise: float) -> np.ndarray:
    """log p(x | w), of shape (rows, draws), for draws from `weights_prior`."""
    x, seen = _split(group, X)
    if isinstance(group.prior, Normal):
        constants = -np.log(2 * np.pi * noise**2) / 2 * seen.sum(axis=1, keepdims=True)
        logs = np.repeat(constants, len(w), axis=1)
        unit = 1 / (np.sqrt(2) * noise)
        _subtract_distances((unit * x, seen), (unit * w, np.ones_like(w)), logs)
        return logs
    logs = np.log(w, out=np.full(w.shape, _LEAST_LOG), where=w > 0)
    if group.categorical:
        return tile_product(_one_hot(x, seen, np.ones(w.shape[2])), logs.reshape(len(w), -1))
    rest = gammaln(x.sum(axis=1, keepdims=True) + 1) if group.multinomial else -seen @ w.T
    return x @ logs.T + rest - gammaln(x + 1).sum(axis=1, keepdims=True)

"""Intervals that hold for the population when the tables are counts from samples.

docs/explanation/partial-identification.md gives the argument for each. Each end spends δ/2.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from .domain import Domain
from .solvers import frechet
from .solvers.extremes import Extremes, Pieces, combine
from .tables import Event, Mass, Numbers, Table, difference, most_in, smallest, summed


def _lower_limit(hits: Numbers, misses: Numbers, delta: float) -> np.ndarray:
    """Clopper and Pearson's lower bound. Many rows share their counts, so each pair is done once."""
    # A complex number holds the pair, since `unique` is slow along an axis.
    pairs, where = np.unique(hits + 1j * misses, return_inverse=True)
    shares = special.betaincinv(np.maximum(pairs.real, 1), pairs.imag + 1, delta)
    return np.where(pairs.real > 0, shares, 0.0)[where].reshape(np.shape(hits))


def _upper_limit(hits: Numbers, misses: Numbers, delta: float) -> np.ndarray:
    return 1 - _lower_limit(misses, hits, delta)


def _size(table: Table) -> float:
    assert table.total is not None
    return table.total


def check_counts(tables: list[Table], domain: Domain, same_rows: bool) -> None:
    """A confidence needs whole counts, and one total if they are of the same rows."""
    for table in tables:
        counts = table.low * (table.total or math.nan)
        if not np.allclose(counts, counts.round(), rtol=1e-12, atol=1e-6):
            raise ValueError(f"A confidence needs whole counts of rows, which {table.name} lacks.")
        if not same_rows and len(tables) > 1 and 1 in table.low.shape:
            name = domain.names[table.over[table.low.shape.index(1)]]
            raise ValueError(
                f"Variable {name!r} has only one state, and a sample cannot show that there is no "
                "other. List its other states, with counts of 0 or with `states`."
            )
        if same_rows and table.total != tables[0].total:
            raise ValueError(
                f"The {tables[0].name} counts {tables[0].total:,.0f} rows and {table.name} "
                f"{table.total:,.0f}, so they are not of the same rows. Treat them as separate "
                "samples: leave out `same_rows=True`."
            )


def one_sample_bounds(
    extremes: Iterable[Numbers], n: float, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bound p(query | evidence) from (least A, most A, least B, most B), as shares of n rows.

    The sample's own counts of A and B lie within these, however the tables were chosen, so the
    result contains the Clopper–Pearson interval of those counts.
    """
    least_a, most_a, least_b, most_b = (n * np.asarray(share) for share in extremes)
    error = 1e-6 + 1e-8 * n
    delta = (1 - confidence) / 2
    least_a, least_b = (np.maximum(np.ceil(count - error), 0) for count in (least_a, least_b))
    most_a, most_b = np.floor(most_a + error), np.floor(most_b + error)
    return _lower_limit(least_a, most_b, delta), _upper_limit(most_a, least_b, delta)


def _sampled(mass: Mass, limit: Callable[[float, float, float], np.ndarray], delta: float) -> Mass:
    """Replace the share of one table's sample by a bound on that of the population."""
    n = _size(mass.terms[0].table)
    hits = round(mass.value * n)
    return Mass(float(limit(hits, n - hits, delta)), mass.terms)


def _most_misses(misses: list[Mass], delta: float) -> Mass:
    """An upper bound on a sum of shares, each from its own sample."""
    total = summed(misses)
    sizes = {_size(term.table) for term in total.terms}
    if len(misses) <= 1:
        return _sampled(total, _upper_limit, delta) if misses else total
    n = min(sizes)
    count = total.value * n
    if len(sizes) == 1:
        # A sum of independent trials has a lighter lower tail than a Poisson of its mean, from one
        # below that mean (Anderson and Samuels, 1967).
        mean = max(special.gammainccinv(round(count) + 1, delta), count + 1)
    else:
        # Each row adds at most 1 to `count`, so Chernoff's bound for a Poisson still applies.
        def excess(mean: float) -> float:
            return special.kl_div(count, mean) + math.log(delta)

        mean = optimize.brentq(excess, count, 2 * count - 4 * math.log(delta))
    return Mass(mean / n, total.terms)


def separate_extremes(
    tables: list[Table], steps: list[frechet.Step], pieces: Pieces, confidence: float
) -> Extremes:
    """The closed form, with a third of δ each for the roots, the misses and the ceilings."""
    events = max(len(pieces.a), len(pieces.b), 1)
    # A joint probability uses only one side at each end; the split is kept, and is conservative.
    delta = (1 - confidence) / 2 / 3 / events

    def least(event: Event) -> Mass:
        root, misses = frechet.root_and_misses(steps, event)
        open_misses = [miss for miss in misses if miss.terms[0].mask.any()]
        return difference(_sampled(root, _lower_limit, delta), _most_misses(open_misses, delta))

    def greatest(event: Event) -> Mass:
        # The smallest is picked after seeing the data, so every table takes a share of δ.
        ceilings = (most_in(table, table.holds(event)) for table in tables)
        return smallest(_sampled(mass, _upper_limit, delta / len(tables)) for mass in ceilings)

    return combine(tables, pieces, least, greatest)


def interval_tables(tables: list[Table], delta: float) -> list[Table]:
    """Tables of intervals that all hold at once with probability 1 − δ."""
    each = delta / (2 * sum(table.low.size for table in tables))
    widened = []
    for table in tables:
        hits = np.round(table.low * _size(table))
        misses = _size(table) - hits
        low, high = _lower_limit(hits, misses, each), _upper_limit(hits, misses, each)
        widened.append(replace(table, low=low, high=high))
    return widened


def population_tables(
    tables: list[Table], delta: float, sizes: list[int], chosen_tree: bool
) -> list[Table]:
    """`interval_tables`, which for a tree chosen on the sample also pays for the tables passed over."""
    if chosen_tree and len(tables) > 1:
        common = set.intersection(*(set(table.over) for table in tables))
        labels = max((sizes[v] for v in common), default=1)
        all_pairs = labels * (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
        delta *= min(sum(table.low.size for table in tables) / all_pairs, 1)
    return interval_tables(tables, delta) if tables else []

"""Refuse stored parts whose numbers would lead compiled code outside its arrays.

Checksums catch accidents, but not a file that was edited and zipped again. numba and scipy's sparse
products test no bounds, so such a file could end the process. Other misfits raise when they are used.
Trees and graphs test their own indices as they are built, so only their types are tested here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def _is_array(value: Any, kinds: str, ndim: int) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in kinds and value.ndim == ndim


def _counts_up(codes: dict) -> bool:
    return all(type(code) is int and code == i for i, code in enumerate(codes.values()))


def _forests(forests: Any) -> bool:
    return (
        _is_array(forests.roots, "i", 2)
        and _is_array(forests.feature, "i", 1)
        and _is_array(forests.child, "i", 1)
        and _is_array(forests.threshold, "f", 1)
        and type(forests.n_classes) is int
    )


def _network(network: Any) -> bool:
    values = network.values
    return _is_array(network.targets, "u", 1) and (
        values is None or (_is_array(values, "f", 1) and ((values >= 0) & (values <= 1)).all())
    )


def _spread(spread: Any) -> bool:
    return _is_array(spread.nodes, "f", 2) and 0 < len(spread.nodes) == len(spread.masses)


def _lexicon(lexicon: Any) -> bool:
    from ..labelling.tagging.lexicon import CLUSTERS

    clusters = lexicon.clusters
    return (
        _is_array(clusters, "i", 2)
        and clusters.shape == (len(lexicon.vectors), len(CLUSTERS))
        and 0 < len(clusters) == len(lexicon.capitals)
        and ((clusters >= 0) & (clusters <= CLUSTERS)).all()
    )


def _chains(chains: Any) -> bool:
    return (
        _is_array(chains.weights, "f", 3)
        and chains.weights.size > 0
        and all(map(_counts_up, chains.vocabulary.values()))
    )


def _domain(domain: Any) -> bool:
    return all(domain.sizes)


def _solver(solver: Any) -> bool:
    sizes = solver.domain.sizes

    def fits(table: Any) -> bool:
        return (
            all(type(v) is int and 0 <= v < len(sizes) for v in table.over)
            and list(table.over) == sorted(set(table.over))
            and np.isfinite(table.low).all()
            and all(
                _is_array(end, "f", len(table.over))
                and end.shape == tuple(sizes[v] for v in table.over)
                and (end >= 0).all()
                for end in (table.low, table.high)
            )
        )

    return all(map(fits, solver.tables))


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "chains": _chains,
    "domain": _domain,
    "forests": _forests,
    "lexicon": _lexicon,
    "network": _network,
    "solver": _solver,
    "spread": _spread,
}


def check_part(kind: str, part: Any) -> None:
    if kind in _CHECKS and not _CHECKS[kind](part):
        raise ValueError(f"the arrays of its {kind} do not fit together")

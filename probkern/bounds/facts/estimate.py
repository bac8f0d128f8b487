"""A joint distribution held on a junction tree, as `Marginals.max_entropy` gives it."""

import math
from collections.abc import Sequence

import numpy as np

from ..domain import Domain
from ..errors import ImpossibleEvidenceError
from ..joint import JointDistribution
from ..solvers.structure import Scope
from ..tables import Event, allowed, both


class Estimate(JointDistribution):
    """The distribution of maximum entropy. Its values are estimates, and carry no guarantee.

    Attributes
    ----------
    variables : tuple

    Examples
    --------
    >>> import probkern as pk
    >>> estimate = pk.Marginals({("a",): [0.3, 0.7], ("b",): [0.4, 0.6]}).max_entropy()
    >>> estimate.marginal("a", "b").round(6)
    array([[0.12, 0.18],
           [0.28, 0.42]])
    """

    def __init__(
        self,
        domain: Domain,
        bags: Sequence[Scope],
        parents: Sequence[int],
        conditionals: Sequence[np.ndarray],
    ) -> None:
        # Parents come first. A bag has p(its variables | those that it shares with its parent).
        super().__init__(domain)
        self._bags = bags
        self._parents = parents
        self._conditionals = conditionals

    def _arguments(self) -> dict[str, object]:
        """What a model file holds."""
        return {
            "domain": self._domain,
            "bags": self._bags,
            "parents": self._parents,
            "conditionals": self._conditionals,
        }

    def _table(self, over: Scope) -> np.ndarray:
        if len(set(over)) < len(over):
            names = tuple(self.variables[v] for v in over)
            raise ValueError(f"A variable is named twice in {names!r}.")
        self._require_memory(over, bytes_per_cell=24)
        return self._summed({}, over)[0]

    def _conditional(self, query: Event, evidence: Event) -> float:
        log_evidence = self._summed(evidence, ())[1]
        if log_evidence == -math.inf:
            raise ImpossibleEvidenceError(
                f"The evidence {self._domain.describe(evidence)} is impossible under this estimate."
            )
        return min(math.exp(self._summed(both(query, evidence), ())[1] - log_evidence), 1.0)

    def _summed(self, event: Event, kept: Scope) -> tuple[np.ndarray, float]:
        """p(kept | event) and log p(event), by passing sums from the leaves to the root."""
        factors = [
            (bag, cells * allowed(bag, cells.shape, event))
            for bag, cells in zip(self._bags, self._conditionals, strict=True)
        ]
        log_mass = 0.0
        for place in reversed(range(len(factors))):
            over, cells = factors[place]
            parent = self._parents[place]
            upper, upper_cells = factors[parent] if place else ((), np.ones(()))
            joined = (*upper, *(v for v in kept if v in over and v not in upper))
            axis = {v: i for i, v in enumerate({*over, *upper})}
            first, second, result = ([axis[v] for v in scope] for scope in (over, upper, joined))
            cells = np.einsum(cells, first, upper_cells, second, result)
            total = float(cells.sum())
            if not total:
                return cells, -math.inf
            log_mass += math.log(total)
            factors[max(parent, 0)] = joined, cells / total
        return factors[0][1], log_mass

    def __repr__(self) -> str:
        return f"<Estimate: maximum entropy over {len(self.variables):,} variables>"

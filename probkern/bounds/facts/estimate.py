"""A joint distribution held on a junction tree, as `Marginals.max_entropy` gives it."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from ..._run.memory import require_memory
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
        names = "domain", "bags", "parents", "conditionals"
        return {name: getattr(self, f"_{name}") for name in names}

    def marginal(self, *variables: Hashable) -> np.ndarray:
        """Estimate the table of some variables.

        Parameters
        ----------
        *variables
            One for each axis. With none, the whole joint distribution, in the order of `variables`.

        Returns
        -------
        ndarray
        """
        over = tuple(self._domain.variable(name) for name in variables or self.variables)
        if len(set(over)) < len(over):
            raise ValueError(f"A variable is named twice in {variables!r}.")
        size = min(math.prod(self._domain.sizes[v] for v in over), 2**200)
        require_memory(24 * size, f"A table over {len(over)} variables", "Name fewer of them.")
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

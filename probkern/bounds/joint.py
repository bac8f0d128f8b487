"""The questions that any one joint distribution answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping

import numpy as np

from .._run.memory import require_memory
from .domain import Domain
from .facts.notation import as_question
from .facts.quantities import Quantity, value_of
from .solvers.structure import Scope
from .tables import Event


class JointDistribution(ABC):
    """One distribution over all the variables. A subclass holds it, and computes its conditionals."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.variables = domain.names

    def probability(self, query: Mapping, given: Mapping | None = None) -> float:
        """Compute p(query | given) under this distribution.

        Parameters
        ----------
        query, given : dict
            As for `Marginals.bounds`.

        Returns
        -------
        float
        """
        evidence = self._domain.event(given, "given")
        return self._conditional(self._domain.event(query, "query"), evidence)

    def evaluate(self, question: Quantity | str) -> float:
        """Compute a sum, difference, ratio or mean under this distribution.

        Parameters
        ----------
        question : expression or str
            As for `Marginals.bounds`.

        Returns
        -------
        float
        """
        return value_of(as_question(question, self._domain), self._domain, self._conditional)

    def marginal(self, *variables: Hashable) -> np.ndarray:
        """Tabulate some of the variables under this distribution.

        Parameters
        ----------
        *variables
            One for each axis. With none, the whole joint distribution, in the order of `variables`.

        Returns
        -------
        ndarray
        """
        return self._table(tuple(map(self._domain.variable, variables or self.variables)))

    def _require_memory(self, over: Scope, bytes_per_cell: int) -> None:
        n_cells = min(math.prod(self._domain.sizes[v] for v in over), 2**200)  # to fit in a float
        what = f"A table over {len(over)} variables"
        require_memory(bytes_per_cell * n_cells, what, "Name fewer of them.")

    @abstractmethod
    def _table(self, over: Scope) -> np.ndarray:
        """The margin with an axis for each of these variables."""

    @abstractmethod
    def _conditional(self, query: Event, evidence: Event) -> float:
        """p(query | evidence). Raises `ImpossibleEvidenceError` if the evidence has no mass."""

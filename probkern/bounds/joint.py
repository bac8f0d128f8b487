"""The questions that any one joint distribution answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from .domain import Domain
from .facts.notation import as_question
from .facts.quantities import Quantity, value_of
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

    @abstractmethod
    def _conditional(self, query: Event, evidence: Event) -> float:
        """p(query | evidence). Raises `ImpossibleEvidenceError` if the evidence has no mass."""

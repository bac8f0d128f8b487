"""How marginal tables are stored."""

from typing import TYPE_CHECKING

import numpy as np

from ..kind import Kind, find, is_array

if TYPE_CHECKING:
    from ....bounds.domain import Domain
    from ....bounds.facts.quantities import Fact
    from ....bounds.marginals import Marginals
    from ....bounds.solvers.solver import Solver
    from ....bounds.tables import Table

_QUANTITIES = "probkern.bounds.facts.quantities"


def _domain_is_sound(domain: "Domain") -> bool:
    return all(domain.sizes)


def _solver_is_sound(solver: "Solver") -> bool:
    sizes = solver.domain.sizes

    def fits(table: "Table") -> bool:
        return bool(
            all(type(v) is int and 0 <= v < len(sizes) for v in table.over)
            and list(table.over) == sorted(set(table.over))
            and np.isfinite(table.low).all()
            and (table.counts is None or table.counts.shape == (2, *table.low.shape))
            and all(
                is_array(end, "f", len(table.over))
                and end.shape == tuple(sizes[v] for v in table.over)
                and (end >= 0).all()
                for end in (table.low, table.high)
            )
        )

    return all(map(fits, solver.tables))


def _fact_is_sound(fact: "Fact") -> bool:
    quantity = find(f"{_QUANTITIES}:Quantity")
    are_quantities = isinstance(fact.left, quantity) and isinstance(fact.right, quantity)
    return are_quantities and fact.relation in ("<=", ">=", "==")


def _marginals_are_sound(marginals: "Marginals") -> bool:
    return all(isinstance(fact, find(f"{_QUANTITIES}:Fact")) for fact in marginals.facts)


KINDS = {
    "Marginals": Kind(
        "probkern.bounds.marginals:Marginals",
        state="variables states target confidence facts _chosen_tree _files _solver",
        format_1_defaults={"_files": (), "facts": (), "_chosen_tree": True},
        is_sound=_marginals_are_sound,
    ),
    "SequenceMarginals": Kind(
        "probkern.bounds.sequences:SequenceMarginals",
        state="words tags _domain _word_tag _by_words _pairs",
    ),
    "Estimate": Kind(
        "probkern.bounds.facts.estimate:Estimate", arguments="domain bags parents conditionals"
    ),
    "P": Kind(f"{_QUANTITIES}:P", arguments="event given"),
    "E": Kind(f"{_QUANTITIES}:E", arguments="variable given values"),
    "fact": Kind(f"{_QUANTITIES}:Fact", arguments="left relation right", is_sound=_fact_is_sound),
    "quantity_sum": Kind(f"{_QUANTITIES}:Sum", arguments="terms constant"),
    "quantity_ratio": Kind(f"{_QUANTITIES}:Ratio", arguments="numerator denominator"),
    "solver": Kind(
        "probkern.bounds.solvers.solver:Solver",
        arguments="tables domain slack confidence separate=separate_samples",
        is_sound=_solver_is_sound,
    ),
    "table": Kind(
        "probkern.bounds.tables:Table",
        arguments="over low high name total counts",
        format_1_defaults={"counts": None},
    ),
    "slack": Kind("probkern.bounds.agreement:Slack", arguments="absolute relative"),
    "domain": Kind("probkern.bounds.domain:Domain", arguments="states", is_sound=_domain_is_sound),
}

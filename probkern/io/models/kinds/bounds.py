"""How marginal tables are stored."""

from typing import TYPE_CHECKING

import numpy as np

from ..kind import Kind, is_array

if TYPE_CHECKING:
    from ....bounds.domain import Domain
    from ....bounds.solvers.solver import Solver
    from ....bounds.tables import Table


def _domain_is_sound(domain: "Domain") -> bool:
    return all(domain.sizes)


def _solver_is_sound(solver: "Solver") -> bool:
    sizes = solver.domain.sizes

    def fits(table: "Table") -> bool:
        return bool(
            all(type(v) is int and 0 <= v < len(sizes) for v in table.over)
            and list(table.over) == sorted(set(table.over))
            and np.isfinite(table.low).all()
            and all(
                is_array(end, "f", len(table.over))
                and end.shape == tuple(sizes[v] for v in table.over)
                and (end >= 0).all()
                for end in (table.low, table.high)
            )
        )

    return all(map(fits, solver.tables))


KINDS = {
    "Marginals": Kind(
        "probkern.bounds.marginals:Marginals",
        state="variables states target confidence _files _solver",
        format_1_defaults={"_files": ()},
    ),
    "SequenceMarginals": Kind(
        "probkern.bounds.sequences:SequenceMarginals",
        state="words tags _domain _word_tag _by_words _pairs",
    ),
    "solver": Kind(
        "probkern.bounds.solvers.solver:Solver",
        arguments="tables domain slack confidence separate=separate_samples",
        is_sound=_solver_is_sound,
    ),
    "table": Kind("probkern.bounds.tables:Table", arguments="over low high name total"),
    "slack": Kind("probkern.bounds.agreement:Slack", arguments="absolute relative"),
    "domain": Kind("probkern.bounds.domain:Domain", arguments="states", is_sound=_domain_is_sound),
}

"""How models of observed cascades are stored."""

from typing import TYPE_CHECKING

from ..kind import Kind, is_array

if TYPE_CHECKING:
    from ....graphs.cascades.history import History


def _history_is_sound(history: "History") -> bool:
    cascades, network = history.cascades, history.network
    sizes, nodes = cascades.sizes, cascades.nodes
    return bool(
        is_array(sizes, "i", 1)
        and is_array(nodes, "i", 1)
        and network.values is not None
        and cascades.n_nodes == network.n_nodes
        and ((sizes > 0) & (sizes <= nodes.size)).all()
        and sizes.sum() == nodes.size
        and ((nodes >= 0) & (nodes < network.n_nodes)).all()
    )


KINDS = {
    "CascadeModel": Kind(
        "probkern.graphs.cascades.model:CascadeModel",
        arguments="graph steps prior",
        state="kernel_ prior_ objective_ explained_ _steps _history _time_unit _ranking_weights "
        "_size_from_order _size_from_times",
    ),
    "cascade_history": Kind(
        "probkern.graphs.cascades.history:History",
        arguments="network cascades",
        is_sound=_history_is_sound,
    ),
    "cascades": Kind(
        "probkern.graphs.cascades.observed:Cascades", arguments="n_nodes sizes nodes times"
    ),
    "size_regression": Kind(
        "probkern.graphs.cascades.final_size:SizeRegression",
        arguments="scaling weights owners lengths predictions errors",
    ),
}

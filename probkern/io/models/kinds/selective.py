"""How goals and reports are stored."""

from ..kind import Kind

KINDS = {
    "Report": Kind(
        "probkern.selective.report:Report",
        arguments="precision promise warnings overall by_class by_group columns suspects curve "
        "reachable labels_needed",
    ),
    "figures": Kind(
        "probkern.selective.report:Figures", arguments="size accepted precision coverage"
    ),
    "goal": Kind(
        "probkern.selective.guarantee:Goal", arguments="precision confidence method per_class seed"
    ),
}

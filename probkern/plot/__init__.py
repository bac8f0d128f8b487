"""Pictures of the library's results. These need matplotlib (the ``plot`` extra)."""

from .adoption import cascade
from .areas import groups
from .bounds import graph, intervals
from .cascades import reach
from .linking import attention
from .nodes import node_classes
from .processes import prediction, relevances
from .reports import precision_coverage

__all__ = [
    "attention",
    "cascade",
    "graph",
    "groups",
    "intervals",
    "node_classes",
    "precision_coverage",
    "prediction",
    "reach",
    "relevances",
]

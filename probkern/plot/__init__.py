"""Pictures of the library's results. These need matplotlib (the ``plot`` extra)."""

from .bounds import graph, intervals
from .cascades import reach
from .linking import attention
from .reports import precision_coverage

__all__ = [
    "attention",
    "graph",
    "intervals",
    "precision_coverage",
    "reach",
]

"""The map from a model file to the code: the only classes and enums that loading will build.

The stored names are the file format, and never change. Public classes are stored under their own
names, and their parts under names in lower case. Each module here maps one package.
"""

from ..kind import Codes, Kind, place_of
from . import (
    bounds,
    cascades,
    columns,
    kernels,
    labelling,
    learners,
    linking,
    nodes,
    processes,
    selective,
    tagging,
)

KINDS: dict[str, Kind] = {
    **columns.KINDS,
    **kernels.KINDS,
    **learners.KINDS,
    **processes.KINDS,
    **nodes.KINDS,
    **cascades.KINDS,
    **bounds.KINDS,
    **selective.KINDS,
    **labelling.KINDS,
    **tagging.KINDS,
    **linking.KINDS,
}
CODES: dict[str, Codes] = {**columns.CODES, **selective.CODES, **labelling.CODES, **tagging.CODES}

_NAMES = {entry.place: name for table in (KINDS, CODES) for name, entry in table.items()}


def stored_name(value: object) -> str | None:
    """None for any other class, a subclass of these included."""
    return _NAMES.get(place_of(value))

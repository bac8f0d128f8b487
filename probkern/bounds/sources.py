"""How a table was read from its file."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Source:
    """One file of `read_marginals`, whose docstring describes the fields."""

    name: str
    states: dict[str, tuple[str, ...]]
    unit: str
    total: float
    notes: tuple[object, ...] = field(default=(), compare=False)

"""An object's state, kept sound under threads, forks and calls that fail."""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

F = TypeVar("F", bound=Callable[..., object])

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's lock, which all instances share and which a fork can leave held."""

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))


def all_or_nothing(fit: F) -> F:
    """Run a fitting method on a shallow copy, so that one that fails changes nothing."""

    @functools.wraps(fit)
    def attempt(self: object, *args: object, **options: object) -> object:
        trial = copy.copy(self)
        fit(trial, *args, **options)
        self.__dict__ = trial.__dict__
        return self

    return cast(F, attempt)


__all__ = ["all_or_nothing", "cached_property"]

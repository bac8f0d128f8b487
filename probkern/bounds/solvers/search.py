"""Find the ends of an interval from solutions of the linear program."""

from functools import cache

from ..tables import Mass, negated
from .extremes import Extremes
from .program import RESOLUTION, Imprecise, Point, Program, solver_failure

_MOST_STEPS = 50
_RARE = 1e-4  # the interior-point method has too few digits for a smaller probability
_TOLERANCE = 2e-7  # how far outside the true end the interior-point method's may lie


class Search:
    """Solves a program for one query. With `interior`, any method may raise `Imprecise`."""

    def __init__(self, program: Program, interior: bool) -> None:
        self._interior = interior
        self._minimise = cache(program.interior if interior else program.vertex)

    def _mass_end(self, a: int, b: int, upper: bool) -> tuple[Mass, Point]:
        """The least or greatest a · A + b · B, rounded outward, and a solution that attains it."""
        point = self._minimise(-a, -b) if upper else self._minimise(a, b)
        if self._interior and upper and abs(point.floor) < _RARE:
            raise Imprecise
        if upper:
            return Mass(min(abs(point.floor) * (1 + 1e-9), 1.0), negated(point.terms)), point
        return Mass(max(point.floor * (1 - 1e-9) - 1e-16, 0.0), point.terms), point

    def joint_end(self, upper: bool) -> tuple[Mass, Point]:
        return self._mass_end(1, 0, upper)

    def extremes(self) -> Extremes:
        return Extremes(
            least_a=self._mass_end(1, 0, upper=False)[0],
            most_a=self._mass_end(1, 0, upper=True)[0],
            least_b=self._mass_end(0, 1, upper=False)[0],
            most_b=self._mass_end(0, 1, upper=True)[0],
        )

    def conditional_end(self, upper: bool) -> tuple[Mass, Point] | None:
        """The least or greatest A / (A + B), by Dinkelbach's iteration; None if both must be 0.

        The greatest is one minus the least share of B. Charnes and Cooper's single program is not
        used: it divides by the evidence, and HiGHS then calls rare evidence infeasible.
        """
        resolution = _RARE if self._interior else RESOLUTION
        noise = 1e-8 if self._interior else 1e-12

        def share(point: Point) -> float:
            return (point.b if upper else point.a) / (point.a + point.b)

        starts = self._minimise(-1, 0), self._minimise(0, -1)
        possible = [point for point in starts if point.a + point.b > resolution]
        if not possible and self._interior:
            raise Imprecise
        if not possible:
            return None
        best = min(possible, key=share)
        for _ in range(_MOST_STEPS):
            value = share(best)
            if value < noise:
                return Mass(1.0 if upper else 0.0, []), best
            costs = (-value, 1 - value) if upper else (1 - value, -value)
            point = self._minimise(*costs)
            if point.a + point.b <= resolution or share(point) >= value - noise:
                break
            best = point
        else:
            raise solver_failure("Dinkelbach's iteration did not converge")
        if self._interior:
            # share − value ≥ floor / (A + B) for every solution, so the evidence must stay off 0.
            shortfall = max(-point.floor, 0.0)
            evidence = self._minimise(1, 1).floor
            if evidence < resolution or shortfall > _TOLERANCE * evidence:
                raise Imprecise
            value = max(value - shortfall / evidence - 1e-9, 0.0)
        elif value < 1:
            value = max(value - 1e-9 - 1e-16 / (best.a + best.b), 0.0)
        if upper:
            return Mass(1 - value, negated(point.terms)), best
        return Mass(value, point.terms), best

"""How L-BFGS-B is run, and when it stops."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize


class Pace(NamedTuple):
    tolerance: float  # the least fall in the loss that is worth a step
    memory: int = 10  # the steps from which it learns the curvature
    noise_step: float = 1.0  # the unit of log noise, in which the likelihood is far the steepest
    patience: int = 1  # the steps over which the fall is averaged. The first few are always short.

    def minimise(
        self,
        loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
        start: np.ndarray,
        bounds: np.ndarray,
    ) -> optimize.OptimizeResult:
        losses: list[float] = []

        def stop_if_level(intermediate_result: optimize.OptimizeResult) -> None:
            losses.append(intermediate_result.fun)
            recent = losses[-self.patience - 1 :]
            if (
                len(recent) > self.patience
                and recent[0] - recent[-1] < self.patience * self.tolerance
            ):
                raise StopIteration

        at_once = self.tolerance if self.patience == 1 else self.tolerance / 100
        options = {"ftol": at_once, "gtol": 10 * at_once, "maxcor": self.memory, "maxiter": 200}
        return optimize.minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            callback=stop_if_level,
            options=options,
        )

"""What seed sets reach on average: exactly after one step, or else in live-edge samples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.cascades.arc_hash import CERTAIN
from ..._core.cascades.moments import add_moments
from ..._run.blocks import spans
from .diffusion import Diffusion
from .one_step import OneStep
from .simulation import Simulation

_MOST_SAMPLES = 2**12  # at a time


class Stratum(NamedTuple):
    """The live-edge samples that stand for one value of p, and that value's weight."""

    draws: range
    p: float | None = None  # None leaves it to the prior
    weight: float = 1.0

    @classmethod
    def of_sample(cls, sample: np.ndarray) -> "Stratum":
        """From one row of `Diffusion.samples`."""
        number, cap = sample
        return cls(range(number, number + 1), p=cap / CERTAIN)


@dataclass(frozen=True)
class Reach:
    """Its means are over one stratum, or else over the first `n_draws` samples."""

    diffusion: Diffusion
    random_state: int
    max_steps: int | None
    n_draws: int | None  # None is exact

    def simulation(self) -> Simulation:
        return Simulation(self.diffusion.arcs, self.random_state, self.max_steps)

    def sample_blocks(self, stratum: Stratum) -> Iterator[np.ndarray]:
        for span in spans(len(stratum.draws), _MOST_SAMPLES):
            yield self.diffusion.samples(stratum.draws[span], self.random_state, stratum.p)

    def spread(
        self, rows: sparse.csr_array, stratum: Stratum | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean number of nodes that each row reaches, and its standard error."""
        groups = spans(rows.shape[0], 1024)
        if self.n_draws is None:
            exact = OneStep(self.diffusion)
            spreads = [exact.reach(rows[span]).sum(axis=1) for span in groups]
            return np.concatenate(spreads), np.zeros(rows.shape[0])
        stratum = stratum or Stratum(range(self.n_draws))
        simulation = self.simulation()
        sums, squares = np.zeros((2, rows.shape[0]))
        for samples in self.sample_blocks(stratum):
            for span in groups:
                group = rows if len(groups) == 1 else rows[span]
                add_moments(simulation.sizes(group, samples), sums[span], squares[span])
        n = len(stratum.draws)
        variance = np.maximum(squares / n - (sums / n) ** 2, 0)
        degrees_of_freedom = n - 1 if n > 1 else math.nan
        return sums / n, np.sqrt(variance / degrees_of_freedom)

    def chances(
        self, rows: sparse.csr_array, stratum: Stratum | None = None
    ) -> Iterator[np.ndarray]:
        """Each node's chance of being reached, for a few rows at a time."""
        for span in spans(rows.shape[0], int(np.clip(2**23 // rows.shape[1], 1, 1024))):
            if self.n_draws is None:
                yield OneStep(self.diffusion).reach(rows[span]).toarray()
                continue
            stratum = stratum or Stratum(range(self.n_draws))
            simulation = self.simulation()
            blocks = self.sample_blocks(stratum)
            visits = sum(simulation.visits(rows[span], samples) for samples in blocks)
            yield np.divide(visits, len(stratum.draws))

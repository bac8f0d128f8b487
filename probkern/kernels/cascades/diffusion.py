"""The probability of each arc, under a model and a prior."""

import numpy as np
from scipy import sparse

from ..._core.cascades.arc_hash import CERTAIN, PADDING, Arcs, hash_ranges
from ..._run.state import cached_property
from ...priors import Beta
from ..graph.arcs import Graph

IN_DEGREE = "1/in-degree"
_SURE = 800.0  # stands for −log(1 − p) at p = 1: its exponential is 0, and sums stay finite


class Diffusion:
    """One model on one graph: linear threshold, SIR if it has `recovery`, or independent cascade.

    The first step of SIR is that of independent cascade, so the two have the same loads.
    """

    def __init__(
        self, network: Graph, threshold: bool, prior: float | str | Beta, recovery: float | None
    ) -> None:
        self.network = network
        self.threshold = threshold
        self.prior = prior
        self.recovery = recovery
        if threshold:
            totals = np.bincount(network.targets, self._probabilities(), network.n_nodes)
            if totals.max() > 1 + 1e-6:
                raise ValueError(
                    f"The weights into node {network.nodes[totals.argmax()]!r} sum to "
                    f"{totals.max():.7g}, but linear threshold allows at most 1. Scale them down, or "
                    f"use prior={IN_DEGREE!r}."
                )

    def _probabilities(self) -> np.ndarray:
        """Of each arc; under a Beta prior, when the sample's p is 1."""
        targets = self.network.targets
        prior = self.prior
        if prior == IN_DEGREE or (self.threshold and isinstance(prior, Beta)):
            return 1 / np.bincount(targets)[targets]
        if isinstance(prior, str):
            return np.array(self.network.values)
        return np.full(targets.size, 1.0 if isinstance(prior, Beta) else float(prior))

    @cached_property
    def cached_loads(self) -> sparse.csr_array:
        """For the closed form, which reads them on every call. Sampling keeps `arcs` instead."""
        return self.loads()

    def loads(self) -> sparse.csr_array:
        """For each pair of nodes, a quantity that adds over parallel arcs and over seeds.

        Under a Beta prior it is still to be multiplied by `load_of(p)`.
        """
        p = self._probabilities()
        return self.network.matrix(p if isinstance(self.prior, Beta) else self.load_of(p))

    def load_of(self, p: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return p if self.threshold else np.minimum(-np.log1p(-p), _SURE)

    def chance_of(self, load: np.ndarray) -> np.ndarray:
        return np.minimum(load, 1) if self.threshold else -np.expm1(-load)

    @cached_property
    def arcs(self) -> Arcs:
        """The arcs as compiled code takes them."""
        network = self.network
        p = np.ones(1)
        if self.threshold or not isinstance(self.prior, Beta):  # parallel arcs can act as one
            merged = self.loads()
            network = network.with_arcs_of(merged)
            p = self.chance_of(merged.data)
        stride = 1
        if self.threshold:
            low, width = hash_ranges(network.targets, p, network.n_nodes)
        else:
            width = np.rint(p * CERTAIN).astype(np.uint32)
            if (width == width[:1]).all():
                stride = 0
                width = np.full(PADDING, width.max(initial=0))
            else:
                width = np.pad(width, (0, PADDING))
            low = width  # it is not read
        return Arcs(
            starts=network.starts,
            sources=network.sources(),
            targets=np.pad(network.targets, (0, PADDING)),
            low=low,
            width=width,
            stride=stride,
            threshold=self.threshold,
            recovery_rate=float(self.load_of(np.array(self.recovery or 0.0, float))),
        )

    def incoming_arcs(self) -> Arcs:
        """The same arcs in order of their target, for a search backward."""
        arcs = self.arcs
        targets = arcs.targets[: arcs.sources.size]
        order = np.argsort(targets, kind="stable")
        in_degrees = np.bincount(targets, minlength=self.network.n_nodes)

        def reordered(padded: np.ndarray) -> np.ndarray:
            return np.pad(padded[order], (0, PADDING))

        width = reordered(arcs.width) if arcs.stride else arcs.width
        return arcs._replace(
            starts=np.r_[0, np.cumsum(in_degrees)].astype(np.int64),
            sources=arcs.sources[order],
            targets=reordered(arcs.targets),
            low=reordered(arcs.low) if arcs.threshold else width,
            width=width,
        )

    def samples(self, draws: range, random_state: int, p: float | None = None) -> np.ndarray:
        """The live-edge samples of these draws, as `Simulation` takes them. `p` replaces a Beta's."""
        samples = np.full((len(draws), 2), CERTAIN, np.int64)
        samples[:, 0] = np.arange(draws.start, draws.stop)
        if isinstance(self.prior, Beta):
            shares = self.prior.sample(draws, random_state=random_state) if p is None else p
            samples[:, 1] = np.rint(shares * CERTAIN)
        return samples

"""The kernel of all the ways in which activity could spread on a graph."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..._run.blocks import spans, tiles_of
from ..._run.checks import check_choice, check_flag, check_integer, check_number
from ..._run.memory import require_memory
from ..._run.progress import progress
from ..._run.types import Matrix
from ...priors import Beta
from ..graph.arcs import GraphLike
from ..graph.nodes import columns_of
from .diffusion import IN_DEGREE, Diffusion
from .influence import maximise_influence
from .one_step import OneStep, beta_rule
from .reach import Reach, Stratum
from .seeds import SeedKernel, SeedsLike

_TILE = 512  # the two sides of a tile are as many sets as can be followed together

Samples: TypeAlias = np.ndarray | Stratum


class CascadeKernel(SeedKernel[sparse.csr_array, Samples]):
    """Compare seed sets by what they reach, over all the ways that a cascade could run.

    A live-edge sample is a random choice of live arcs, and R(A) is what the seeds A reach along them,
    A included. The kernel is ``E |R(A)| |R(B)|``, or ``E |R(A) ∩ R(B)|``. The graph is read once, here:
    later changes to it are not seen until ``set_params(graph=...)``, and ``clone`` shares it.

    Parameters
    ----------
    graph : networkx graph, or square matrix
        An undirected edge is two independent arcs, and parallel edges are separate chances.
        Self-loops are ignored. In a matrix, a non-zero at (u, v) is an arc from u to v.
    model : {"ic", "lt", "sir"}, default="ic"
        Independent cascade: each arc is live on its own, with its probability. Linear threshold:
        each node keeps at most one incoming arc, so their probabilities must sum to 1 or less. SIR:
        in each step an infectious node tries each of its arcs, and then may recover. It reaches
        the nodes that are ever infected.
    prior : float, str or Beta, optional
        One probability for all arcs; the name of an edge attribute ("weight" for a matrix's
        entries); "1/in-degree", the weighted cascade; or a `Beta`, from which each sample draws one
        p. Then an arc has probability p, or p / in-degree under "lt". The default is
        "1/in-degree" for "lt", and otherwise 0.1.
    recovery : float, optional
        For "sir" only: the chance of recovering in each step, by default 0.5. With 1, the model is
        independent cascade.
    output : {"count", "nodes"}, default="count"
        The first or the second of the two kernels.
    shared : {"worlds", "parameters"}, default="worlds"
        Whether A and B meet the same live-edge samples, or only the same probabilities. With
        "parameters" the count kernel is E_p σ_p(A) σ_p(B), where σ_p is the expected spread.
    max_steps : int, optional
        Stop after this many steps. By default a cascade runs to its end.
    log1p : bool, default=False
        Use log(1 + count), or log(1 + σ_p), so that a few huge cascades do not dominate.
    normalize : bool, default=False
        Divide by √(K(A, A) K(B, B)).
    n_draws : int, None or "auto", default="auto"
        The number of live-edge samples. None is exact, which needs ``max_steps=1``, and no `log1p`
        on shared samples. "auto" is exact where it can be, and 256 elsewhere.
    random_state : int, default=0
        Fixes the samples.

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> c = pk.CascadeKernel(nx.path_graph(["ann", "bo", "cy"]), prior=0.5, max_steps=1)
    >>> X = c.encode([{"ann"}, {"bo"}])
    >>> c.spread(X)
    array([1.5, 2. ])
    >>> c(X)
    array([[2.5, 3. ],
           [3. , 4.5]])
    """

    _built: Diffusion | None = None

    def __init__(
        self,
        graph: GraphLike,
        model: str = "ic",
        *,
        prior: float | str | Beta | None = None,
        recovery: float | None = None,
        output: str = "count",
        shared: str = "worlds",
        max_steps: int | None = None,
        log1p: bool = False,
        normalize: bool = False,
        n_draws: int | str | None = "auto",
        random_state: int = 0,
    ) -> None:
        self.graph = graph
        self.model = model
        self.prior = prior
        self.recovery = recovery
        self.output = output
        self.shared = shared
        self.max_steps = max_steps
        self.log1p = log1p
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def _check_parameters(self) -> None:
        check_choice(self.model, "model", ("ic", "lt", "sir"))
        if self.recovery is not None:
            if self.model != "sir":
                raise ValueError(f"recovery applies to model='sir', but model is {self.model!r}.")
            check_number(self.recovery, "recovery", "above 0 and at most 1", lambda p: 0 < p <= 1)
        check_choice(self.output, "output", ("count", "nodes"))
        check_choice(self.shared, "shared", ("worlds", "parameters"))
        if check_flag(self.log1p, "log1p") and self.output == "nodes":
            raise ValueError("log1p applies to counts, but output is 'nodes'.")
        if self.max_steps is not None:
            check_integer(self.max_steps, "max_steps", 1)
        one_beta = type(self.prior) is Beta and not self.prior.shape
        if not (one_beta or isinstance(self.prior, str | None)):
            wanted = f"from 0 to 1, an edge attribute's name, {IN_DEGREE!r} or a Beta of no shape"
            check_number(self.prior, "prior", wanted, lambda p: 0 <= p <= 1)
        super()._check_parameters()
        if self.n_draws is None and not self._has_closed_form():
            raise ValueError(
                "Only max_steps=1 has a closed form, and not with log1p and shared='worlds'. "
                "Set n_draws to sample the kernel."
            )
        self._diffusion()

    def _has_closed_form(self) -> bool:
        return self.max_steps == 1 and not (self.log1p and self.shared == "worlds")

    def _automatic_draws(self) -> int | None:
        return None if self._has_closed_form() else 256

    def _attribute(self) -> str | None:
        return self.prior if isinstance(self.prior, str) and self.prior != IN_DEGREE else None

    def _diffusion(self) -> Diffusion:
        threshold = self.model == "lt"
        network = self._network
        prior = self.prior
        if prior is None:
            prior = IN_DEGREE if threshold else 0.1
        recovery = self.recovery
        if recovery is None and self.model == "sir":
            recovery = 0.5
        built = self._built
        if (
            built is None
            or built.network is not network
            or (built.threshold, built.prior, built.recovery) != (threshold, prior, recovery)
        ):
            built = self._built = Diffusion(network, threshold, prior, recovery)
        return built

    def _reach(self) -> Reach:
        return Reach(self._diffusion(), self.random_state, self.max_steps, self._draw_count)

    def spread(self, X: SeedsLike, *, return_error: bool = False) -> Any:
        """Estimate how many nodes each seed set reaches, its seeds included.

        Parameters
        ----------
        X : encoded rows, or a list of sets
        return_error : bool, default=False
            Also return the standard error over the samples. It is 0 where the result is exact, and
            NaN for a single sample.

        Returns
        -------
        spread : ndarray of shape (n,)
        error : ndarray of shape (n,)
            Only if asked for.

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> c = pk.CascadeKernel(nx.path_graph(3), prior=0.5, n_draws=10_000)
        >>> spread, error = c.spread([{1}], return_error=True)
        >>> spread.round(1), error.round(3)
        (array([2.]), array([0.007]))
        """
        self._check_parameters()
        spread, error = self._reach().spread(self._check_rows(X, "X"))
        return (spread, error) if return_error else spread

    def reach(self, X: SeedsLike) -> np.ndarray:
        """Estimate each node's chance of being reached.

        Parameters
        ----------
        X : encoded rows, or a list of sets

        Returns
        -------
        ndarray of shape (n, n_nodes)
            Its columns follow `nodes`, and its rows sum to `spread`.

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> pk.CascadeKernel(nx.path_graph(3), prior=0.2, n_draws=100_000).reach([{0}]).round(2)
        array([[1.  , 0.2 , 0.04]])
        """
        self._check_parameters()
        rows = self._check_rows(X, "X")
        what = f"The reach of {rows.shape[0]:,} sets"
        require_memory(8 * math.prod(rows.shape), what, "Ask for fewer sets at a time.")
        chances = np.empty(rows.shape)
        start = 0
        for block in self._reach().chances(rows):
            chances[start : start + len(block)] = block
            start += len(block)
        return chances

    def best_seeds(
        self,
        k: int,
        *,
        score: Callable[[np.ndarray], ArrayLike] | None = None,
        candidates: Iterable[Hashable] | None = None,
        method: str = "greedy",
        return_ratio: bool = False,
        confidence: float = 0.99,
        n_sets: int | None = None,
    ) -> Any:
        """Maximise influence greedily: each of k seeds is the best addition to those before it.

        By default, and without `score`, the choice has at least 1 − 1/e of the greatest spread that
        k candidates have in this kernel's own live-edge samples (Kempe, Kleinberg and Tardos, 2003).
        Its `spread` in those is optimistic, so measure it with another `random_state`.

        Parameters
        ----------
        k : int
        score : callable, optional
            Takes dense encoded rows, and returns one number for each, such as a fitted
            ``GPRegressor``'s ``predict``. By default, `spread`.
        candidates : iterable of nodes, optional
            In any form that `encode` takes for one set. By default, all nodes.
        method : {"greedy", "reverse"}, default="greedy"
            "greedy" simulates each candidate in the kernel's own samples. "reverse" covers a sample
            of reverse-reachable sets instead (Tang, Tang, Xiao and Yuan, 2018), which is much faster
            on a large graph. It ignores `n_draws`, and takes no `score`.
        return_ratio : bool, default=False
            Also certify the seeds, by reverse-reachable sets. It takes no `score`.
        confidence : float, default=0.99
            The least chance, over `random_state`, that the certificate is true.
        n_sets : int, optional
            The number of reverse-reachable sets to cover, and of fresh ones for the certificate. By
            default, enough that the seeds meet about 65,000, or as many as take a few seconds.

        Returns
        -------
        seeds : list
            The nodes, in the order chosen.
        ratio : float
            Only if asked for. The seeds' expected spread is at least this share of the greatest that
            any k candidates have, under the kernel's model, prior and `max_steps`.

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> c = pk.CascadeKernel(nx.karate_club_graph(), prior=0.1, n_draws=5000)
        >>> c.best_seeds(2)
        [33, 0]
        >>> seeds, ratio = c.best_seeds(2, method="reverse", return_ratio=True)
        >>> seeds, round(ratio, 1)
        ([33, 0], 0.9)
        """
        self._check_parameters()
        if candidates is None:
            columns = np.arange(self._network.n_nodes)
        else:
            columns = np.array(columns_of(self._network, candidates, "candidates"))
        chosen, ratio = maximise_influence(
            self._reach(),
            k,
            columns,
            score=score,
            method=method,
            return_ratio=return_ratio,
            confidence=confidence,
            n_sets=n_sets,
        )
        seeds = [self.nodes[i] for i in chosen]
        return (seeds, ratio) if return_ratio else seeds

    def closed_form(self, rows: sparse.csr_array, others: sparse.csr_array | None) -> np.ndarray:
        return OneStep(self._diffusion()).kernel(
            rows,
            others,
            nodes=self.output == "nodes",
            shared_samples=self.shared == "worlds",
            log1p=self.log1p,
        )

    def closed_form_diag(self, rows: sparse.csr_array) -> np.ndarray:
        groups = spans(rows.shape[0], 1024)
        return np.concatenate([self._closed_form(rows[span], None) for span in groups])

    def _draw_ranges(  # type: ignore[override]
        self, rows: sparse.csr_array, first: int = 0
    ) -> Iterator[range | Stratum]:
        n = self._sample_size
        if self.shared == "worlds":
            return super()._draw_ranges(rows, first)
        if not isinstance(self.prior, Beta):
            return iter([Stratum(range(first, first + n))])
        # σ_p is a mean over samples, whose noise A and B share. That biases K by about points / n.
        points, weights = beta_rule(self.prior, min(64, math.ceil(math.sqrt(n) / 2)))
        ends = first + np.cumsum(np.r_[0, np.ceil(weights * n).clip(1)]).astype(int)
        ranges = map(range, ends[:-1], ends[1:])
        return map(Stratum, ranges, points, weights)

    def draw_weights(self, draws: range | Stratum, n_columns: int) -> Samples:
        if isinstance(draws, Stratum):
            return draws
        return self._diffusion().samples(draws, self.random_state)

    def _draws_per_block(self, rows: sparse.csr_array) -> int:
        return int(np.clip(2**15 // rows.shape[1], 1, 512)) if self.output == "nodes" else 512

    def _has_sparse_features(self) -> bool:
        return self.output == "nodes"

    def _rows_per_block(self) -> int:
        return 2**62  # all rows share each sample, and the threads share out the samples

    def evaluate_model(self, rows: sparse.csr_array, weights: Samples) -> Matrix:
        reach = self._reach()
        if self.output == "nodes":
            strata = [weights] if isinstance(weights, Stratum) else map(Stratum.of_sample, weights)
            blocks = [list(map(sparse.csr_array, reach.chances(rows, one))) for one in strata]
            return sparse.hstack([sparse.vstack(column) for column in blocks], "csr")
        if isinstance(weights, Stratum):
            sizes = reach.spread(rows, weights)[0][:, None]
        else:
            # One layout, so that products are summed in one order whichever method counted.
            sizes = np.asfortranarray(reach.simulation().sizes(rows, weights))
        return np.log1p(sizes, dtype=float) if self.log1p else sizes

    def _features(self, rows: sparse.csr_array, weights: Samples) -> Matrix:
        if isinstance(weights, Stratum):
            return math.sqrt(weights.weight) * self._values(rows, weights)
        return super()._features(rows, weights)

    def _feature_count(self, rows: sparse.csr_array) -> int:
        draws = self._sample_size if self.shared == "worlds" else len(list(self._draw_ranges(rows)))
        outputs = rows.shape[1] if self.output == "nodes" else 1
        return draws * outputs

    def _by_draw(self, rows: sparse.csr_array, draws: range) -> np.ndarray:
        if self.shared == "parameters":
            raise ValueError(
                "With shared='parameters' the samples are not independent terms of the kernel, so it "
                "has no standard error and cannot be doubly sampled."
            )
        return super()._by_draw(rows, draws)

    def _counts_overlaps(self) -> bool:
        """Whether the Gram matrix is counted directly, with no features."""
        return self.output == "nodes" and self.shared == "worlds"

    def _raw_diag(self, rows: sparse.csr_array) -> np.ndarray:
        return self._reach().spread(rows)[0] if self._counts_overlaps() else super()._raw_diag(rows)

    def _add_draws(
        self,
        K: np.ndarray,
        tiles: list[tuple[slice, slice]],
        rows: sparse.csr_array,
        others: sparse.csr_array,
    ) -> tuple[np.ndarray, np.ndarray]:
        if not self._counts_overlaps():
            return super()._add_draws(K, tiles, rows, others)
        reach, own_draws = self._reach(), Stratum(range(self._sample_size))
        simulation = reach.simulation()
        symmetric = others is rows
        tiles = tiles_of(K.shape, _TILE, _TILE, symmetric=symmetric)
        for down, across in progress(tiles, "Comparing seed sets"):
            left = rows[down]
            right = None if symmetric and down == across else others[across]
            blocks = reach.sample_blocks(own_draws)
            sums = sum(simulation.overlaps(left, right, samples) for samples in blocks)
            K[down, across] = sums / self._sample_size
        if not self.normalize:  # then the diagonals serve only to rule out an overflow
            return np.ones(K.shape[0]), np.ones(K.shape[1])
        diag = self._raw_diag(rows)
        return diag, diag if symmetric else self._raw_diag(others)

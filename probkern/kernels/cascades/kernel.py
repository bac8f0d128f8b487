"""The kernel of all the ways in which activity could spread on a graph."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._core.cascades.coins import CERTAIN
from ..._run.blocks import spans, tiles_of
from ..._run.checks import check_choice, check_flag, check_integer, check_number, check_output
from ..._run.memory import require_memory
from ..._run.progress import progress
from ...priors import Beta
from .diffusion import IN_DEGREE
from .greedy import choose
from .one_step import beta_rule
from .seeds import SeedKernel
from .simulator import Simulator

_TILE = 512  # two sides of a tile fill one flood
_MOST_WORLDS = 2**12  # at a time


class Stratum(NamedTuple):
    """The worlds that stand for one value of p, and that value's weight."""

    draws: range
    p: float | None
    weight: float


def _alone(world: np.ndarray) -> Stratum:
    return Stratum(range(world[0], world[0] + 1), world[1] / CERTAIN, 1.0)


class CascadeKernel(SeedKernel):
    """Compare seed sets by what they reach, over all the ways that a cascade could run.

    A world is a random choice of live arcs, and R(A) is what the seeds A reach along them, A
    included. The kernel is ``E |R(A)| |R(B)|``, or ``E |R(A) ∩ R(B)|``. The graph is read once, here:
    later changes to it are not seen, and ``clone`` shares it.

    Parameters
    ----------
    graph : networkx graph, or square matrix
        An undirected edge is two independent arcs, and parallel edges are separate chances.
        Self-loops are ignored. In a matrix, a non-zero at (u, v) is an arc from u to v.
    model : {"ic", "lt"}, default="ic"
        Independent cascade: each arc is live on its own, with its probability. Linear threshold:
        each node keeps at most one incoming arc, so their probabilities must sum to 1 or less.
    prior : float, str or Beta, optional
        One probability for all arcs; the name of an edge attribute ("weight" for a matrix's
        entries); "1/in-degree", the weighted cascade; or a `Beta`, from which each world draws one
        p. Then an arc has probability p, or p / in-degree under "lt". The default is 0.1 for "ic"
        and "1/in-degree" for "lt".
    output : {"count", "nodes"}, default="count"
        The first or the second of the two kernels.
    shared : {"worlds", "parameters"}, default="worlds"
        Whether A and B meet the same live arcs, or only the same probabilities. With "parameters"
        the count kernel is E_p σ_p(A) σ_p(B), where σ_p is the expected spread.
    max_steps : int, optional
        Stop after this many steps. By default a cascade runs to its end.
    log1p : bool, default=False
        Use log(1 + count), or log(1 + σ_p), so that a few huge cascades do not dominate.
    normalize : bool, default=False
        Divide by √(K(A, A) K(B, B)).
    n_draws : int, None or "auto", default="auto"
        The number of worlds. None is exact, which needs ``max_steps=1``, and no `log1p` on shared
        worlds. "auto" is exact where it can be, and 256 elsewhere.
    random_state : int, default=0
        Fixes the worlds.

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

    _built: Simulator | None = None

    def __init__(
        self,
        graph: Any,
        model: str = "ic",
        *,
        prior: float | str | Beta | None = None,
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
        self.output = output
        self.shared = shared
        self.max_steps = max_steps
        self.log1p = log1p
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def _check_parameters(self) -> None:
        check_choice(self.model, "model", ("ic", "lt"))
        check_choice(self.output, "output", ("count", "nodes"))
        check_choice(self.shared, "shared", ("worlds", "parameters"))
        if check_flag(self.log1p, "log1p") and self.output == "nodes":
            raise ValueError("log1p applies to counts, but output is 'nodes'.")
        if self.max_steps is not None:
            check_integer(self.max_steps, "max_steps", 1)
        if not (
            isinstance(self.prior, str | None)
            or (type(self.prior) is Beta and not self.prior.shape)
        ):
            wanted = f"from 0 to 1, an edge attribute's name, {IN_DEGREE!r} or a Beta of no shape"
            check_number(self.prior, "prior", wanted, lambda p: 0 <= p <= 1)
        super()._check_parameters()
        if self.n_draws is None and not self._has_closed_form():
            raise ValueError(
                "Only max_steps=1 has a closed form, and not with log1p on shared worlds. "
                "Set n_draws to sample the kernel."
            )
        self._simulator()

    def _has_closed_form(self) -> bool:
        return self.max_steps == 1 and not (self.log1p and self.shared == "worlds")

    def _automatic_draws(self) -> int | None:
        return None if self._has_closed_form() else 256

    def _attribute(self) -> str | None:
        return self.prior if isinstance(self.prior, str) and self.prior != IN_DEGREE else None

    def _simulator(self) -> Simulator:
        threshold, network, built = self.model == "lt", self._network, self._built
        prior = (IN_DEGREE if threshold else 0.1) if self.prior is None else self.prior
        same_graph = built is not None and built.network is network
        if built is None or not same_graph or (built.threshold, built.prior) != (threshold, prior):
            built = self._built = Simulator(network, threshold, prior)
        return built

    def _settings(self) -> tuple[int, int]:
        n = self._network.n_nodes
        return int(self.random_state), int(min(self.max_steps or n, n))

    def spread(self, X: Any, *, return_error: bool = False) -> Any:
        """Estimate how many nodes each seed set reaches, its seeds included.

        Parameters
        ----------
        X : encoded rows, or a list of sets
        return_error : bool, default=False
            Also return the standard error over the worlds. It is 0 where the result is exact, and
            NaN for a single world.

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
        spread, error = self._spread(self._check_rows(X, "X"))
        return (spread, error) if return_error else spread

    def reach(self, X: Any) -> np.ndarray:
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
        chances, start = np.empty(rows.shape), 0
        for block in self._reach(rows):
            chances[start : start + len(block)], start = block, start + len(block)
        return chances

    def best_seeds(
        self,
        k: int,
        *,
        score: Callable[[np.ndarray], Any] | None = None,
        candidates: Iterable[Hashable] | None = None,
    ) -> list:
        """Choose k seeds greedily: each is the best addition to those before it.

        Without `score`, the choice has at least 1 − 1/e of the greatest spread that k candidates
        have in this kernel's own worlds (Kempe, Kleinberg and Tardos, 2003). Its `spread` in those
        worlds is optimistic, so measure it with another `random_state`.

        Parameters
        ----------
        k : int
        score : callable, optional
            Takes dense encoded rows, and returns one number for each, such as a fitted
            ``GPRegressor``'s ``predict``. By default, `spread`.
        candidates : iterable of nodes, optional
            By default, all nodes.

        Returns
        -------
        list
            The nodes, in the order chosen.

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> pk.CascadeKernel(nx.karate_club_graph(), prior=0.1, n_draws=5000).best_seeds(2)
        [33, 0]
        """
        self._check_parameters()
        n = self._network.n_nodes
        columns = (
            np.arange(n)
            if candidates is None
            else np.array(self._columns(candidates, "candidates"))
        )
        if check_integer(k, "k", 0) > columns.size:
            raise ValueError(f"k is {k}, but there are only {columns.size:,} candidates.")
        if score is not None and not callable(score):
            raise TypeError(f"score must be a function, such as a model's predict, got {score!r}.")

        def scores(rows: sparse.csr_array) -> np.ndarray:
            if score is None:
                return self._spread(rows)[0]
            blocks = (rows[span].toarray() for span in spans(rows.shape[0], max(1, 2**23 // n)))
            return np.concatenate(
                [check_output(score(X), score, (len(X),), "(rows,)", X) for X in blocks]
            )

        return [self.nodes[i] for i in choose(scores, k, columns, n, submodular=score is None)]

    def _worlds(self, stratum: Stratum | None = None) -> Iterator[np.ndarray]:
        draws, p, _ = stratum or Stratum(range(self._sample_size), None, 1.0)
        for span in spans(len(draws), _MOST_WORLDS):
            yield self._simulator().worlds(draws[span], self.random_state, p)

    def _spread(self, rows: Any, stratum: Stratum | None = None) -> tuple[np.ndarray, np.ndarray]:
        simulator, groups = self._simulator(), spans(rows.shape[0], 1024)
        if self._draw_count is None:
            spreads = [simulator.one_step.reach(rows[span]).sum(axis=1) for span in groups]
            return np.concatenate(spreads), np.zeros(rows.shape[0])
        sums, squares, n = np.zeros(rows.shape[0]), np.zeros(rows.shape[0]), 0
        for worlds in self._worlds(stratum):
            for span in groups:
                group = rows if len(groups) == 1 else rows[span]
                sizes = simulator.sizes(group, worlds, *self._settings()).astype(float)
                sums[span] += sizes.sum(axis=1)
                squares[span] += np.einsum("ij,ij->i", sizes, sizes)
            n += len(worlds)
        variance = np.maximum(squares / n - (sums / n) ** 2, 0)
        return sums / n, np.sqrt(variance / (n - 1 or math.nan))

    def _reach(self, rows: Any, stratum: Stratum | None = None) -> Iterator[np.ndarray]:
        """The chances, for a few rows at a time."""
        simulator = self._simulator()
        for span in spans(rows.shape[0], int(np.clip(2**23 // rows.shape[1], 1, 1024))):
            if self._draw_count is None:
                yield simulator.one_step.reach(rows[span]).toarray()
                continue
            visits = (
                simulator.visits(rows[span], w, *self._settings()) for w in self._worlds(stratum)
            )
            yield np.divide(sum(visits), len(stratum.draws) if stratum else self._sample_size)

    def closed_form(self, rows: Any, others: Any) -> np.ndarray:
        nodes, shared = self.output == "nodes", self.shared == "worlds"
        exact = self._simulator().one_step
        return exact.kernel(rows, others, nodes=nodes, shared_worlds=shared, log1p=self.log1p)

    def closed_form_diag(self, rows: Any) -> np.ndarray:
        return np.concatenate(
            [self._closed_form(rows[s], None) for s in spans(rows.shape[0], 1024)]
        )

    def _draw_ranges(self, rows: Any, first: int = 0) -> Iterator[Any]:
        n = self._sample_size
        if self.shared == "worlds":
            return super()._draw_ranges(rows, first)
        if not isinstance(self.prior, Beta):
            return iter([Stratum(range(first, first + n), None, 1.0)])
        # σ_p is a mean over worlds, whose noise A and B share. That biases K by about points / worlds.
        points, weights = beta_rule(self.prior, min(64, math.ceil(math.sqrt(n) / 2)))
        ends = first + np.cumsum(np.r_[0, np.ceil(weights * n).clip(1)]).astype(int)
        return map(Stratum, map(range, ends[:-1], ends[1:]), points, weights)

    def draw_weights(self, draws: Any, n_columns: int) -> Any:
        if isinstance(draws, Stratum):
            return draws
        return self._simulator().worlds(draws, self.random_state)

    def _draws_per_block(self, rows: Any) -> int:
        return int(np.clip(2**15 // rows.shape[1], 1, 512)) if self.output == "nodes" else 512

    def _has_sparse_features(self) -> bool:
        return self.output == "nodes"

    def _rows_per_block(self) -> int:
        return 2**62  # all rows share each world, and the threads share out the worlds

    def evaluate_model(self, rows: Any, weights: Any) -> Any:
        if self.output == "nodes":
            strata = [weights] if isinstance(weights, Stratum) else map(_alone, weights)
            blocks = [list(map(sparse.csr_array, self._reach(rows, one))) for one in strata]
            return sparse.hstack([sparse.vstack(column) for column in blocks], "csr")
        if isinstance(weights, Stratum):
            sizes = self._spread(rows, weights)[0][:, None]
        else:
            sizes = self._simulator().sizes(rows, weights, *self._settings())
        return np.log1p(sizes, dtype=float) if self.log1p else sizes

    def _features(self, rows: Any, weights: Any) -> Any:
        if isinstance(weights, Stratum):
            return math.sqrt(weights.weight) * self._values(rows, weights)
        return super()._features(rows, weights)

    def _feature_count(self, rows: Any) -> int:
        draws = self._sample_size if self.shared == "worlds" else len(list(self._draw_ranges(rows)))
        return draws * (rows.shape[1] if self.output == "nodes" else 1)

    def _by_draw(self, rows: Any, draws: range) -> np.ndarray:
        if self.shared == "parameters":
            raise ValueError(
                "With shared='parameters' the worlds are not independent terms of the kernel, so it "
                "has no standard error and cannot be doubly sampled."
            )
        return super()._by_draw(rows, draws)

    def _counts_overlaps(self) -> bool:
        return (self.output, self.shared) == ("nodes", "worlds")

    def _raw_diag(self, rows: Any) -> np.ndarray:
        return self._spread(rows)[0] if self._counts_overlaps() else super()._raw_diag(rows)

    def _add_draws(self, K: np.ndarray, tiles: list, rows: Any, others: Any) -> tuple[Any, Any]:
        if not self._counts_overlaps():
            return super()._add_draws(K, tiles, rows, others)
        overlaps, same = self._simulator().overlaps, others is rows
        tiles = tiles_of(K.shape, _TILE, _TILE, symmetric=same)
        for down, across in progress(tiles, "Comparing seed sets"):
            sides = rows[down], None if same and down == across else others[across]
            sums = sum(overlaps(*sides, worlds, *self._settings()) for worlds in self._worlds())
            K[down, across] = sums / self._sample_size
        if not self.normalize:  # then the diagonals serve only to rule out an overflow
            return np.ones(K.shape[0]), np.ones(K.shape[1])
        diag = self._raw_diag(rows)
        return diag, diag if same else self._raw_diag(others)

"""A kernel on how well connected a seed set is."""

import math

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Hyperparameter

from ..._run.blocks import spans
from ..._run.checks import check_positive
from ...priors import Normal
from ..graph.arcs import GraphLike
from ..graph.kernel import graph_of
from ..parameters import check_bounds, tunable
from .seeds import SeedKernel, SeedsLike


class DegreeKernel(SeedKernel[np.ndarray, np.ndarray]):
    """An RBF kernel on the degrees of a seed set, to add to a `CascadeKernel`.

    It takes the same rows. Unlike a cascade kernel, it does not vanish on the empty set.

    Parameters
    ----------
    graph : networkx graph, or square matrix
        As for `CascadeKernel`.
    length_scale : float, default=2.0
        In the units of `log_counts`.
    length_scale_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune it: by default, a factor of 10,000 either way.
    n_draws : int or None, default=None
        None is exact. A number averages over that many random Fourier features.
    random_state : int, default=0

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> pk.DegreeKernel(nx.star_graph(5))([{1}], [{2}, {0}]).round(2)
    array([[1.  , 0.64]])
    """

    def __init__(
        self,
        graph: GraphLike,
        length_scale: float = 2.0,
        *,
        length_scale_bounds: tuple[float, float] | str | None = None,
        n_draws: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.graph = graph
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    @property
    def hyperparameter_length_scale(self) -> Hyperparameter:
        return tunable("length_scale", self.length_scale, self.length_scale_bounds)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positive(self.length_scale, "length_scale")
        check_bounds(self.length_scale_bounds, "length_scale_bounds")
        graph_of(self)  # reading the graph checks it

    def log_counts(self, X: SeedsLike) -> np.ndarray:
        """Give log(1 + ·) of five counts for each seed set.

        They are its seeds, their arcs out, the most arcs out of one seed, and the other nodes that
        have at least one arc from the set, and at least two.

        Parameters
        ----------
        X : encoded rows, or a list of sets

        Returns
        -------
        ndarray of shape (n, 5)

        Examples
        --------
        >>> import networkx as nx, numpy as np, probkern as pk
        >>> np.expm1(pk.DegreeKernel(nx.path_graph(4)).log_counts([{0, 2}]))
        array([[2., 3., 2., 2., 1.]])
        """
        return self._prepare(self._check_rows(X, "X"))[0]

    def prepare_rows(self, X: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        network = self._network
        arcs = network.matrix(np.ones(network.targets.size))
        degrees = np.diff(network.starts)

        def counts(rows: sparse.csr_array) -> np.ndarray:
            own = sparse.csr_array((degrees[rows.indices], rows.indices, rows.indptr), rows.shape)
            exposed = rows @ arcs
            exposed = exposed - exposed.multiply(rows)
            once, twice = ((exposed >= least).sum(axis=1) for least in (1, 2))
            largest = own.max(axis=1).toarray().ravel()
            return np.c_[np.diff(rows.indptr), own.sum(axis=1), largest, once, twice]

        blocks = [counts(X[span]) for span in spans(X.shape[0], 1024)]
        return np.log1p(np.concatenate(blocks), dtype=float), np.ones(X.shape[0])

    def closed_form(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.exp(cdist(rows, others, "sqeuclidean") / (-2 * float(self.length_scale) ** 2))

    def closed_form_diag(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(rows.shape[0])

    def closed_form_gradient(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        squares = cdist(rows, others, "sqeuclidean") / float(self.length_scale) ** 2
        return (squares * np.exp(-squares / 2))[:, :, None]

    def draw_weights(self, draws: range, n_columns: int) -> np.ndarray:
        prior = Normal(std=1 / self.length_scale, shape=(n_columns,))
        return prior.sample(draws, random_state=self.random_state)

    def evaluate_model(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # cos + sin has the same mean product as the usual random phase, since the prior is even.
        return math.sqrt(2) * np.cos(rows @ weights.T - math.pi / 4)

"""Kernels that are defined outside the package, on the public hooks and on the released ones."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.gaussian_process.kernels import RBF, DotProduct

import probkern as pk
from tests.kernels.outside import AffineKernel, WaveKernel

X = np.random.default_rng(0).normal(size=(120, 2))
y = X @ [1.0, -2.0]
LEARNERS = [
    pk.GPRegressor,
    pk.GPClassifier,
    pk.SVMClassifier,
    pk.NystromRegressor,
    pk.NystromClassifier,
    pk.ShrinkingGradientRegressor,
]
NEW_NAMES = [
    "as_rows",
    "check_parameters",
    "closed_form",
    "closed_form_diag",
    "closed_form_gradient",
    "draw_weights",
    "evaluate_model",
    "prepare_rows",
    "takes_missing",
    "takes_sparse",
]


class Released(pk.PriorKernel):
    def __init__(self, n_draws=None):
        self.n_draws = n_draws

    def _draw(self, draws, n_columns):
        return pk.Normal(shape=n_columns).sample(draws, random_state=self.random_state)

    def _evaluate(self, rows, weights):
        return rows @ weights.T

    def _closed_form(self, rows, others):
        return rows @ others.T


def refuse(self, *arguments):
    raise AssertionError("This is no hook.")


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "kernel", [WaveKernel(0.5), AffineKernel(n_draws=200), Released()], ids=repr
)
def test_every_learner_learns(learner, kernel):
    model = learner(kernel)
    target = y > 0 if is_classifier(model) else y
    assert model.fit(X[:90], target[:90]).score(X[90:], target[90:]) > 0.8


@pytest.mark.parametrize("kernel", [WaveKernel(), AffineKernel(), Released()], ids=repr)
def test_random_features_approach_the_closed_form(kernel):
    Z = pk.RandomFeatures(kernel, n_draws=20_000).fit_transform(X[:9])
    np.testing.assert_allclose(Z @ Z.T, kernel(X[:9]), atol=0.04 * kernel(X[:9]).max())


def test_the_gradient_is_the_authors_own():
    many = np.random.default_rng(1).normal(size=(600, 2))  # more than one tile
    # A central difference is good to only about 1e-10.
    for ours, theirs, sign in ((WaveKernel(2.0), RBF(0.5), -1), (AffineKernel(), DotProduct(), 1)):
        K, gradient = ours(many, eval_gradient=True)
        expected, expected_gradient = theirs(many, eval_gradient=True)
        np.testing.assert_allclose(K, expected, rtol=0, atol=1e-13)
        np.testing.assert_allclose(gradient, sign * expected_gradient, rtol=0, atol=1e-13)


class Squared(WaveKernel):
    def closed_form(self, rows, others):
        return super().closed_form(rows, others) ** 2


@pytest.mark.parametrize(
    "kernel", [AffineKernel(0.7, normalize=True), WaveKernel(n_draws=50), Squared()], ids=repr
)
def test_the_gradient_is_that_of_the_values(kernel):
    above, below = (kernel.clone_with_theta(kernel.theta + step)(X) for step in (1e-6, -1e-6))
    gradient = kernel(X, eval_gradient=True)[1]
    np.testing.assert_allclose(gradient[:, :, 0], (above - below) / 2e-6, atol=1e-7)


def test_a_new_closed_form_gets_its_own_diagonal():
    class Doubled(pk.DeepKernel):
        def closed_form(self, rows, others):
            return 2 * super().closed_form(rows, others)

    np.testing.assert_allclose(Doubled()(X), 2 * pk.DeepKernel()(X))
    np.testing.assert_allclose(Doubled().diag(X), 2 * pk.DeepKernel().diag(X))


def test_input_of_the_kernels_own_kind():
    class Lengths(WaveKernel):
        takes_missing = True

        def as_rows(self, X, name):
            if isinstance(X, list):
                return [[len(word) or math.nan] for word in X]
            return X

        def prepare_rows(self, X):
            return np.nan_to_num(X), np.ones(len(X))

    words = ["", "a", "an", "ant", "ants"]
    np.testing.assert_allclose(Lengths()(words), RBF()(np.arange(5)[:, None]))
    model = pk.SVMClassifier(Lengths()).fit(words, [0, 0, 0, 1, 1])
    assert model.predict(["b", "bees"]).tolist() == [0, 1]


def test_parameters_are_checked_before_each_use():
    with pytest.raises(ValueError, match="std must be positive"):
        WaveKernel().set_params(std=-1.0)(X)


@pytest.mark.parametrize(
    ("hook", "wrong", "n_draws"),
    [
        ("closed_form", lambda self, rows, others: np.ones((len(rows), 500)), None),
        ("closed_form_diag", lambda self, rows: 1.0, None),
        ("closed_form_gradient", lambda self, rows, others: rows @ others.T, None),
        ("prepare_rows", lambda self, X: (X, np.ones(1)), None),
        ("evaluate_model", lambda self, rows, weights: weights @ rows.T, 240),
    ],
)
def test_a_wrong_shape_names_the_hook(hook, wrong, n_draws):
    kernel = type("Wrong", (WaveKernel,), {hook: wrong})(n_draws=n_draws)
    with pytest.raises(ValueError, match=rf"Wrong\.{hook}\b.* must return shape"):
        kernel(X, eval_gradient=True)


def test_a_closed_form_alone_is_enough_for_a_gram_matrix():
    class Exact(pk.PriorKernel):
        def __init__(self):
            pass

        @staticmethod
        def closed_form(rows, others):
            return rows @ others.T

    np.testing.assert_allclose(Exact()(X), X @ X.T)
    with pytest.raises(NotImplementedError, match="Exact cannot be sampled"):
        pk.RandomFeatures(Exact()).fit(X)


@pytest.mark.parametrize(
    ("parent", "arguments"),
    [
        (pk.DeepKernel, {"widths": (3, 3)}),
        (pk.ConvKernel, {"shape": (4,), "layers": pk.ConvLayer((2,))}),
        (pk.ModelKernel, {"f": lambda X, W: X @ W.T, "prior": pk.Normal(shape=4)}),
        (pk.LikelihoodKernel, {"prior": pk.Beta()}),
        (pk.CascadeKernel, {"graph": nx.path_graph(4), "max_steps": 1}),
        (pk.DegreeKernel, {"graph": nx.path_graph(4)}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.parametrize("n_draws", [None, 40])
def test_released_hooks_override_a_built_in_kernel(parent, arguments, n_draws):
    class Tripled(parent):
        def _evaluate(self, rows, weights):
            return 3.0 * super()._evaluate(rows, weights)

        def _closed_form(self, rows, others):
            return 9 * super()._closed_form(rows, others)

        evaluate_model = closed_form = prepare_rows = refuse

    if n_draws is None and parent in (pk.ConvKernel, pk.ModelKernel):
        n_draws = 3
    kernel, plain = (kind(**arguments, n_draws=n_draws) for kind in (Tripled, parent))
    np.testing.assert_allclose(kernel(np.eye(4)), 9 * plain(np.eye(4)))


def test_the_other_released_hooks_are_heard():
    heard = set()

    class Listening(Released):
        _takes_missing = True

        def _as_rows(self, X, name):
            heard.add("as_rows")
            return super()._as_rows(X, name)

        def _check_parameters(self):
            heard.add("check_parameters")
            super()._check_parameters()

        def _prepare(self, X):
            return np.nan_to_num(X), np.full(len(X), 2.0)

        def _closed_diag(self, rows):
            heard.add("closed_diag")
            return super()._closed_diag(rows)

    assert Listening()([[1.0, math.nan], [3.0, 1.0]]).tolist() == [[4, 12], [12, 40]]
    assert heard == {"as_rows", "check_parameters", "closed_diag"}


def test_released_hooks_still_get_sparse_rows():
    class Sparse(Released):
        def _closed_form(self, rows, others):
            return (rows @ others.T).toarray()

    np.testing.assert_allclose(Sparse()(sparse.csr_array(X)), X @ X.T)


@pytest.mark.parametrize("value", [refuse, True, "text", property(refuse)])
def test_a_released_subclass_keeps_its_own_attributes(value):
    kernel = type("Clashing", (Released,), dict.fromkeys(NEW_NAMES, value))()
    for learner in (pk.ShrinkingGradientRegressor, pk.NystromRegressor):
        found, expected = (learner(k).fit(X, y).predict(X) for k in (kernel, Released()))
        assert np.array_equal(found, expected)
    with pytest.raises(ValueError, match="NaN"):
        kernel([[math.nan]])


@pytest.mark.parametrize("value", [lambda self, a, b, c: None, "text", property(refuse)])
def test_what_cannot_be_a_hook_is_not_taken_for_one(value):
    kernel = type("Clashing", (pk.DeepKernel,), dict.fromkeys(NEW_NAMES, value))()
    vars(kernel).update(dict.fromkeys(NEW_NAMES, 7))
    assert np.array_equal(kernel(X), pk.DeepKernel()(X))
    assert np.array_equal(kernel.set_params(n_draws=9)(X), pk.DeepKernel(n_draws=9)(X))

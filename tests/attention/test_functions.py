"""The operator in numpy, and in torch and JAX where they are installed."""

import math
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special

import probkern as pk

INF, rng = math.inf, np.random.default_rng(0)


@pytest.fixture(params=["numpy", "torch", "torch as on a GPU", "jax"])
def lib(request, monkeypatch):
    """`array` makes one, and `grad(f, x)` differentiates a scalar function, or is None."""
    if request.param == "numpy":
        yield SimpleNamespace(array=np.asarray, grad=None, run=lambda f, x: f(x))
    elif request.param != "jax":
        torch = pytest.importorskip("torch")
        if request.param != "torch":
            monkeypatch.setattr("probkern.attention.torch_cpu.readable", lambda *_: False)

        def grad(f, x):
            x = torch.tensor(x, requires_grad=True)
            return torch.autograd.grad(f(x), x)[0].numpy()

        yield SimpleNamespace(
            array=lambda x: torch.tensor(np.array(x)), grad=grad, run=lambda f, x: f(x)
        )
    else:
        jax = pytest.importorskip("jax")
        jax.config.update("jax_enable_x64", True)
        yield SimpleNamespace(
            array=jax.numpy.asarray,
            grad=lambda f, x: np.asarray(jax.jit(jax.grad(f))(x)),
            run=lambda f, x: jax.jit(f)(x),
        )


def both(lib, scores, k, **options):
    def f(u):
        return pk.multifocal_attention(u, k, **options), pk.soft_top_k(u, k, **options)

    return [np.asarray(result) for result in lib.run(f, lib.array(scores))]


def by_bisection(u, k, beta):
    """The weights min(1, e^(β(u − τ))) that sum to k, and the objective at them."""
    live, z = u > -INF, (u > -INF) * 1.0

    def weights(tau):
        return np.exp(np.minimum(beta * (u - tau), 0))

    if k < live.sum():
        ends = u[live].min() - 1, u.max() + 30 / beta
        z = weights(optimize.brentq(lambda tau: weights(tau).sum() - k, *ends, xtol=1e-14))
    return z, z[live] @ u[live] + special.entr(z).sum() / beta


def test_reference_values(lib, reference):
    cases = reference("attention")
    for case in cases if lib.array.__module__.split(".")[0] != "jax" else cases[::5]:
        z, value = both(lib, np.array(case["scores"], float), case["k"], beta=case["beta"])
        np.testing.assert_allclose(z, case["weights"], atol=1e-8, rtol=0)
        assert value == pytest.approx(case["value"], abs=1e-8, rel=0)


@pytest.mark.parametrize(("n", "most", "spread"), [(7, 9, 3), (200, 16, 4), (200, 210, 30)])
def test_rows_with_their_own_k_ties_and_gaps(lib, n, most, spread):
    u, k = (spread * rng.normal(size=(60, n))).round(), rng.uniform(0.1, most, 60)
    k[::2], mask = np.ceil(k[::2]), rng.random(u.shape) < rng.random((60, 1)) + 0.3
    mask[0] = False
    z, value = both(lib, np.where(mask, u, np.nan).T, k, beta=0.7, axis=0, mask=mask.T)
    expected = [
        by_bisection(row, own, 0.7) for row, own in zip(np.where(mask, u, -INF), k, strict=True)
    ]
    np.testing.assert_allclose(z.T, [e[0] for e in expected], atol=1e-9)
    np.testing.assert_allclose(value, [e[1] for e in expected], atol=1e-8)


def test_one_focus_is_soft_max_on_any_axis(lib):
    u = (5 * rng.normal(size=(3, 70, 4))).astype(np.float32)
    z, value = both(lib, u, 1, beta=2.0, axis=1)
    assert z.dtype == value.dtype == np.float32
    np.testing.assert_allclose(z, special.softmax(2 * u, axis=1), atol=1e-6)
    np.testing.assert_allclose(value, special.logsumexp(2 * u, axis=1) / 2, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("beta", [1.0, 1e30, INF])
def test_extremes(lib, dtype, beta):
    u = [
        [1e30, -1e30, 1e30, 1e30],
        [1e30, -1e30, -1e30, -INF],
        [-INF] * 4,
        [3e38, 0, 0, -3e38],
        [-INF, 2, -INF, -INF],
    ]
    expected = [[2 / 3, 0, 2 / 3, 2 / 3], [1, 0.5, 0.5, 0], [0] * 4, [1, 0.5, 0.5, 0], [0, 1, 0, 0]]
    z, value = both(lib, u := np.array(u, dtype), 2, beta=beta)
    np.testing.assert_allclose(z, expected, atol=1e-6)
    np.testing.assert_allclose(value[[0, 2, 3, 4]], [2e30, 0, 3e38, 2], rtol=1e-6)
    if lib.grad:
        slope = lib.grad(lambda x: pk.soft_top_k(x, 2, beta=beta).sum(), u)
        np.testing.assert_allclose(slope, expected, atol=1e-6)
        assert np.isfinite(
            lib.grad(lambda x: pk.multifocal_attention(x, 2, beta=beta)[:, 1].sum(), u)
        ).all()


def differences(f, x):
    steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + h) - f(x - h)) / 2e-6 for h in steps], x.shape)


def test_gradients_match_finite_differences(lib):
    u, g, k = 3 * rng.normal(size=(6, 4)), rng.normal(size=(6, 4)), np.array([0.5, 2, 3.5, 7])
    options = {"beta": 1.5, "axis": 0, "mask": np.arange(6)[:, None] != 2}
    weights, value = (partial(f, k=k, **options) for f in (pk.multifocal_attention, pk.soft_top_k))
    expected = differences(lambda x: (weights(x) * g).sum(), u)
    np.testing.assert_allclose(differences(lambda x: value(x).sum(), u), weights(u), atol=1e-7)
    if not lib.grad:
        found = pk.multifocal_attention_vjp(weights(u), g, beta=1.5, axis=0)
        np.testing.assert_allclose(found, expected, atol=1e-7)
        return
    np.testing.assert_allclose(
        lib.grad(lambda x: (weights(x) * lib.array(g)).sum(), u), expected, atol=1e-7
    )
    np.testing.assert_allclose(lib.grad(lambda x: value(x).sum(), u), weights(u), atol=1e-12)

    def of_settings(array, x):
        return (pk.multifocal_attention(array(u), x[0], beta=x[1]) * array(g)).sum()

    settings = np.array([2.5, 1.5])
    expected = differences(partial(of_settings, np.asarray), settings)
    np.testing.assert_allclose(
        lib.grad(partial(of_settings, lib.array), settings), expected, atol=1e-7
    )


@given(
    st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=80),
    st.floats(1e-3, 90),
    st.floats(1e-6, 1e6),
)
def test_weights_sum_to_k_and_follow_the_scores(scores, k, beta):
    z = pk.multifocal_attention(np.sort(scores), k, beta=beta)
    assert z.sum() == pytest.approx(min(k, len(scores)))
    assert (np.diff(z, prepend=0, append=1) >= -1e-15).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_small_weights_are_right_to_the_last_digits(dtype):
    limits = np.finfo(dtype)
    u = np.linspace(math.log(limits.tiny) + 9, 0, 5003).astype(dtype)
    expected = special.softmax(u.astype(float))
    np.testing.assert_allclose(pk.multifocal_attention(u), expected, rtol=4 * limits.eps)


@pytest.mark.parametrize("n", [1, 15, 16, 17, 129])
def test_the_hard_top_k_of_scores_of_every_size(n):
    u = rng.choice([-1, 1], (40, n)) * np.exp(rng.uniform(-600, 600, (40, n)))
    k = rng.integers(1, n + 1, 40)
    ranks = np.argsort(np.argsort(-u))
    assert np.array_equal(pk.multifocal_attention(u, k, beta=INF), ranks < k[:, None])


def test_threads_and_other_kinds_of_array():
    u = rng.random((1100, 4000), np.float32) * 99
    assert np.array_equal(pk.multifocal_attention(u, 8)[::99], pk.multifocal_attention(u[::99], 8))
    assert pk.multifocal_attention(np.ma.array([1, 1, 9], mask=[0, 0, 1])).tolist() == [0.5, 0.5, 0]
    assert pk.multifocal_attention(np.ones(3, np.float16), INF).dtype == np.float16
    assert pk.soft_top_k(np.empty((2, 0))).tolist() == [0, 0]
    assert pk.soft_top_k(np.eye(2), [[1], [2]], beta=INF).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([[0, 1], [np.nan, 2]], {}, r"NaN at \(1, 0\)"),
        ([0, INF], {}, r"\+inf at \(1,\)"),
        ([0, 1], {"k": 0}, "k must be positive"),
        ([[0, 1]] * 2, {"k": [1, np.nan]}, "k must be positive"),
        ([[0, 1]] * 3, {"k": [1, 2]}, r"k has shape \(2,\)"),
        ([0, 1], {"beta": 0}, "beta must be"),
        ([0, 1], {"beta": np.ones(2)}, "beta must be one number"),
        ([0, 1], {"axis": 1}, "axis is 1"),
        ([0, 1], {"mask": [1.0, 0.0]}, "mask must be boolean"),
        ([0, 1], {"mask": [[True], [True]]}, "mask has shape"),
    ],
)
def test_bad_input(lib, scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.multifocal_attention(lib.array(np.array(scores, float)), **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("scores", "k", "expected"),
    [([50, 0, 0], 1, [1, -1, 0]), ([60, 0, 50], 2, [0, -1, 1]), ([50, 0, 50], 2, [0.5, -1, 0.5])],
)
def test_a_row_that_is_sure_and_wrong_still_learns(lib, dtype, scores, k, expected):
    u = np.array(scores, dtype)
    if lib.grad is None:
        z = pk.multifocal_attention(u, k)
        found = pk.multifocal_attention_vjp(z, [0, -1 / z[1], 0])
    else:  # the slope of z itself, scaled as a log loss would scale it
        found = lib.grad(lambda x: pk.multifocal_attention(x, k)[1] * -(math.e**50), u)
        found = found / -found[1]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_torch_gradients_ignore_an_offset_and_a_reused_k():
    torch = pytest.importorskip("torch")
    u, g = torch.tensor([3.0, 2, 1, 0, -1]), torch.tensor([0.3, -1, 2, 0.7, 0.1])
    for f in (pk.multifocal_attention, pk.soft_top_k):
        beta = torch.tensor(0.7, requires_grad=True)
        near, far = (
            torch.autograd.grad((f(x, 2, beta=beta) * g).sum(), beta) for x in (u, u - 1e6)
        )
        assert torch.allclose(*near, *far)
    k, u = np.array(1.0), u.requires_grad_()
    value = pk.soft_top_k(u, k)
    k[()] = 3
    assert torch.autograd.grad(value, u)[0].sum() == pytest.approx(1)


def test_it_trains_in_a_torch_layer():
    torch = pytest.importorskip("torch")
    # The target is the sum of the three values with the largest keys, which one focus cannot give.
    keys, values = torch.tensor(rng.normal(size=(2, 64, 9)), dtype=torch.float32)
    target, query = (
        values.gather(1, keys.topk(3).indices).sum(1),
        torch.zeros(1, requires_grad=True),
    )
    optimiser = torch.optim.Adam([query], 0.5)
    for _ in range(60):
        loss = ((pk.multifocal_attention(query * keys, 3) * values).sum(1) - target).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert loss < 0.1 * target.var()
    assert pk.multifocal_attention(keys.bfloat16(), 3).dtype == torch.bfloat16


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*trace")
@pytest.mark.parametrize("function", [pk.multifocal_attention, pk.soft_top_k])
def test_torch_finds_every_kind_of_derivative_and_can_trace(function):
    torch = pytest.importorskip("torch")
    u, f = torch.tensor(2 * rng.normal(size=(3, 5)), requires_grad=True), partial(function, k=2.5)
    assert torch.autograd.gradcheck(f, u, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(f, u)
    beta = torch.tensor(1.5, dtype=u.dtype, requires_grad=True)
    masked = partial(f, mask=[True, False, True, True, True])
    learnt = (lambda x, b: masked(x, beta=b)), (u, beta)
    assert torch.autograd.gradcheck(*learnt, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(*learnt, check_fwd_over_rev=True)
    with torch.autograd.forward_ad.dual_level():  # a Hessian's product, with no graph kept
        v = torch.tensor(rng.normal(size=(3, 5)))
        x = torch.autograd.forward_ad.make_dual(u, v)
        (g,) = torch.autograd.grad(f(x).square().sum(), x)
        found = torch.autograd.forward_ad.unpack_dual(g).tangent
    assert torch.allclose(
        found, torch.autograd.functional.hvp(lambda x: f(x).square().sum(), u, v)[1]
    )
    expected = torch.autograd.functional.jacobian(f, u)
    assert torch.allclose(torch.func.jacrev(f)(u), expected)
    assert torch.allclose(torch.vmap(lambda x: x * f(u))(torch.ones(2))[1], f(u))
    assert torch.allclose(torch.jit.trace(lambda x: f(x), u)(-u), f(-u))
    assert torch.allclose(torch.compile(f, backend="eager")(u), f(u))


def test_the_manuals_torch_sample():
    pytest.importorskip("torch")
    page, names = (Path(__file__).parents[2] / "docs/reference/attention.md").read_text("utf-8"), {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["layer"].log_beta.grad.abs() > 0
    assert names["key"].grad.isfinite().all()


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_a_bad_row_gets_nan_while_traced(name):
    library = pytest.importorskip(name)
    array = library.tensor if name == "torch" else library.numpy.array
    whole = library.jit if name == "jax" else lambda f: f  # one compilation, not many
    u, k = array([[1, np.nan, 3, 2], [0.0, 0, 0, 0], [0, 1, 2, 3]]), array([2.0, 2, -1])
    for f in (pk.multifocal_attention, pk.soft_top_k):
        found = np.asarray(whole(library.vmap(partial(f, beta=INF)))(u, k))
        assert np.isnan(found[[0, 2]]).all()
        assert np.isfinite(found[1]).all()
    if name == "jax":
        assert whole(library.grad(lambda beta: pk.soft_top_k(u[1], 2, beta=beta)))(1.0) < 0


def test_frames_and_masked_arrays_of_scores():
    frame = pd.DataFrame({"a": [3, 0], "b": [1, 2]}, index=["x", "y"])
    top = partial(pk.soft_top_k, beta=INF)
    for scores in (
        frame,
        frame.astype("Int64"),
        frame.astype(object),
        pl.DataFrame(frame.to_dict("list")),
    ):
        assert top(scores).tolist() == [3, 2]
    assert top(frame, frame["a"] // 3 + 1, mask=frame < 3).tolist() == [1, 2]
    rows = np.ma.array(frame, mask=[[1, 0], [0, 1]])
    assert top(list(rows)).tolist() == top(frame.to_numpy(), mask=rows >= 0).tolist() == [1, 0]
    cotangent = np.ma.array([1.0, 99.0], mask=[0, 1])
    found = pk.multifocal_attention_vjp([0.5, 0.5], cotangent, beta=np.array(2.0))
    assert found.tolist() == [0.5, -0.5]
    assert top([np.iinfo(int).min, 4]) == 4


FRAME = pd.DataFrame({"a": [3.0, 0], "b": [1.0, 2]})


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (FRAME, {"mask": (FRAME > 0)[["b", "a"]]}, "mask has the same labels in another order"),
        (FRAME, {"k": FRAME["b"][::-1]}, "k has the same labels in another order"),
        (FRAME, {"k": np.ma.array([1, 2], mask=[0, 1])}, "k must be positive"),
        ([2**60, 2**60 + 1], {}, "would be tied"),
        ([[1, 2], [3]], {}, "rows of different lengths"),
        ([1, None], {}, r"NaN at \(1,\)"),
        ({"a": 1}, {}, "got a dict"),
        (sparse.eye_array(2).tocsr(), {}, "got a csr_array"),
        ([1j], {}, "real numbers"),
    ],
)
def test_what_could_be_misread_is_refused(scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.multifocal_attention(scores, **options)


def test_torch_beside_other_kinds_of_array():
    torch = pytest.importorskip("torch")
    u, beta = torch.tensor([5.0, 1.0]), torch.tensor(2.0, requires_grad=True)
    assert pk.soft_top_k(u, mask=np.array([True, False])[::-1]) == 1
    assert pk.soft_top_k([5.0], beta=beta.detach()) == 5
    with pytest.raises(TypeError, match="beta needs a gradient"):
        pk.soft_top_k([5.0], beta=beta)
    with pytest.raises(TypeError, match="dense tensor"):
        pk.soft_top_k(u.to_sparse())

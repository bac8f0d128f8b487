"""The torch function and module, and all of the attention under torch's compilers and transforms."""

import copy
import io
import math
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import probkern as pk

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "error:.*trace to be incorrect"
)
INF = math.inf


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    return torch


def inputs(torch, queries=5, keys=7, batch=2, dtype=None):
    shapes = (batch, 4, queries, 6), (batch, 4, keys, 6), (batch, 4, keys, 3)
    return tuple(torch.randn(shape, dtype=dtype).requires_grad_() for shape in shapes)


def with_gradients(torch, f, arguments, parameters=()):
    result = f(*arguments)
    leaves = [x for x in (*arguments, *parameters) if x.requires_grad]
    return result, torch.autograd.grad(result.sin().sum(), leaves)


def options_of(torch, case):
    keep = torch.rand(2, 1, 5, 7) > 0.4
    keep[:, :, 2] = False
    bias = torch.randn(keep.shape, dtype=torch.float64)
    return {
        "plain": {},
        "causal": {"is_causal": True, "scale": 0.9},
        "boolean": {"attn_mask": keep},
        "bias": {"attn_mask": bias.masked_fill(~keep, -INF)},
        "-1e9": {"attn_mask": ~keep * -1e9},
        "least": {"attn_mask": (~keep).double() * torch.finfo(torch.float64).min},
        "dropout": {"dropout_p": 0.3},
        "groups": {"enable_gqa": True},
        "broadcast": {"attn_mask": keep[0, 0, :1]},
    }[case]


@pytest.mark.parametrize(
    "case",
    ["plain", "causal", "boolean", "bias", "-1e9", "least", "dropout", "groups", "broadcast"],
)
def test_one_focus_is_torchs_own_attention(torch, case):
    query, key, value = inputs(torch, dtype=torch.float64)
    heads = {"groups": 2, "broadcast": 1}.get(case, 4)
    arguments, options = (query, key[:, :heads], value[:, :heads]), options_of(torch, case)
    found = []
    for f in (pk.scaled_dot_product_attention, torch.nn.functional.scaled_dot_product_attention):
        torch.manual_seed(1)
        found.append(with_gradients(torch, partial(f, **options), arguments))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_very_low_entry_of_a_mask_gets_none_of_k(torch, dtype):
    dtype = getattr(torch, dtype)
    query, key, _ = inputs(torch, 7, dtype=dtype)
    weights = partial(pk.scaled_dot_product_attention, query, key, torch.eye(7, dtype=dtype), k=3)
    expected, later = weights(is_causal=True), torch.ones(7, 7, dtype=dtype).triu(1)
    assert expected.dtype == dtype
    assert not (expected * later).any()
    assert np.allclose(expected.detach().float().sum(-1), [1, 2, 3, 3, 3, 3, 3], atol=0.02)
    for low in (-1e4, max(-1e9, torch.finfo(dtype).min), torch.finfo(dtype).min):
        assert torch.equal(weights(later * low), expected)
    assert torch.equal(weights(torch.zeros(7), is_causal=True), expected)


def test_a_large_bias_is_not_taken_for_a_mask(torch):
    points, value = 100 * torch.randn(7, 8, dtype=torch.float64), torch.eye(7, dtype=torch.float64)
    # With this bias the scores are minus half the squared distances, so each point picks itself.
    bias = -0.5 * points.square().sum(-1)
    assert bias.max() - bias.min() > 9000
    found = pk.scaled_dot_product_attention(points, points, value, bias, scale=1.0)
    torch.testing.assert_close(found, value)

    forced = torch.tensor([1e5, 0, 0, 0, 0, -1e4, -INF])
    found = pk.scaled_dot_product_attention(0 * points, points, value, forced, k=3)
    assert np.allclose(found, [1, 0.5, 0.5, 0.5, 0.5, 0, 0])


def test_torchs_causal_bias_and_no_keys(torch):
    from torch.nn.attention.bias import causal_lower_right

    attend, (query, key, value) = partial(pk.scaled_dot_product_attention, k=2), inputs(torch)
    expected = attend(query, key, value, torch.ones(5, 7).tril(2) > 0)
    assert torch.equal(attend(query, key, value, causal_lower_right(5, 7)), expected)
    nothing = attend(*inputs(torch, keys=0), torch.zeros(5, 0))
    assert torch.equal(nothing, torch.zeros(2, 4, 5, 3))


def test_each_head_may_have_its_own_k(torch):
    query, key, value = inputs(torch, dtype=torch.float64)
    k = torch.tensor([[0.5], [1.5], [2.5], [9]], dtype=torch.float64, requires_grad=True)
    beta = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)
    bias = torch.randn(7, dtype=torch.float64, requires_grad=True)

    def attend(query, key, value, bias, k, beta):
        return pk.scaled_dot_product_attention(query, key, value, bias, k=k, beta=beta)

    arguments = query, key, value, bias, k, beta
    scores = (query @ key.mT / 6**0.5 + bias).detach().numpy()
    weights = pk.multifocal_attention(scores, k.detach().numpy(), beta=2.0)
    torch.testing.assert_close(attend(*arguments), torch.tensor(weights) @ value)
    assert torch.autograd.gradcheck(attend, arguments, fast_mode=True, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(attend, arguments, fast_mode=True)


def model_of(torch, learnt):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = pk.MultifocalAttention(2.5, beta=1.5, learn_k=learnt, learn_beta=learnt)

        def forward(self, query, key, value, mask):
            attended = self.layer(query, key, value, mask, is_causal=True, enable_gqa=True)
            top = pk.soft_top_k(key, self.layer.k, beta=self.layer.beta, axis=-2, mask=key < 1)
            return attended + top.mean()

    return Model()


def masked_inputs(torch, queries, keys, batch):
    return *inputs(torch, queries, keys, batch), (torch.rand(batch, 1, 1, keys) > 0.8) * -1e9


def exported(torch, model, example):
    batch, queries, keys = (torch.export.Dim(name) for name in ("batch", "queries", "keys"))
    shapes = [{0: batch, 2: queries}, {0: batch, 2: keys}, {0: batch, 2: keys}, {0: batch, 3: keys}]
    program = torch.export.export(model, example, dynamic_shapes=shapes)
    assert "torch.ops.probkern" not in program.graph_module.code
    return program.module()


def traced(torch, model, example):
    torch.jit.save(torch.jit.trace(model, example, check_trace=False), file := io.BytesIO())
    return torch.jit.load(io.BytesIO(file.getvalue()))


def compiled(torch, model, _):
    return torch.compile(model, fullgraph=True, dynamic=True, backend="eager")


@pytest.mark.parametrize(
    ("make", "learnt"),
    [(compiled, True), (exported, False), (exported, True), (traced, False), (traced, True)],
)
def test_a_graph_serves_other_shapes_with_the_same_gradients(torch, make, learnt):
    model = model_of(torch, learnt)
    made = make(torch, model, masked_inputs(torch, 5, 3, 2))
    for sizes in ((8, 20, 5), (9, 2, 3)):
        arguments = masked_inputs(torch, *sizes)
        found, expected = (
            with_gradients(torch, f, arguments, f.parameters()) for f in (made, model)
        )
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_a_schedule_for_beta_is_not_compiled_at_each_step(torch):
    layer, arguments = pk.MultifocalAttention(2), [x.detach() for x in inputs(torch)]
    torch.compiler.reset()
    made = torch.compile(layer, fullgraph=True, backend="aot_eager")
    with torch._dynamo.config.patch(recompile_limit=2):
        for beta in (1.5, 2.5, 3.5):
            layer.beta = beta
            torch.testing.assert_close(made(*arguments), layer(*arguments))


def test_a_checkpoint_gives_the_same_gradients(torch):
    from torch.utils.checkpoint import checkpoint

    model, arguments = model_of(torch, False), masked_inputs(torch, 5, 7, 2)
    found = with_gradients(torch, partial(checkpoint, model, use_reentrant=False), arguments)
    torch.testing.assert_close(found, with_gradients(torch, model, arguments))


def test_gradients_for_each_sample(torch):
    layer = pk.MultifocalAttention(2.5, learn_k=True, learn_beta=True)

    def loss(parameters, *arguments):
        return torch.func.functional_call(layer, parameters, arguments).sin().sum()

    arguments, parameters = masked_inputs(torch, 5, 7, 2), dict(layer.named_parameters())
    each = torch.vmap(torch.func.grad(loss), (None, 0, 0, 0, 0))
    found = [gradients[1] for gradients in each(parameters, *arguments).values()]
    alone = loss(parameters, *(x[1] for x in arguments))
    torch.testing.assert_close(found, list(torch.autograd.grad(alone, layer.parameters())))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_autocast_rounds_only_the_result(torch, dtype):
    dtype, layer = getattr(torch, dtype), pk.MultifocalAttention(3, learn_beta=True)
    query, key, value = inputs(torch)
    arguments = 300 * query, 300 * key, value  # these scores overflow float16
    with torch.autocast("cpu", dtype):
        found = layer(*arguments)
        assert layer(query, key.to(dtype), value).dtype == dtype
    assert torch.equal(found, layer(*arguments).to(dtype))


def test_another_device_is_never_read(torch):
    from torch.utils._python_dispatch import TorchDispatchMode

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, _, arguments=(), keywords=None):
            assert operation is not torch.ops.aten._local_scalar_dense.default
            result = operation(*arguments, **keywords or {})
            assert not isinstance(result, torch.Tensor) or result.is_meta, operation
            return result

    for learnt in (False, True):
        model = model_of(torch, learnt).to("meta")
        arguments = [x.to("meta") for x in masked_inputs(torch, 5, 7, 2)]
        with Watch():
            result, _ = with_gradients(torch, model, arguments, model.parameters())
        assert result.shape == (2, 4, 5, 3)


def test_a_bad_row_gets_nan_once_compiled(torch):
    u, k = torch.tensor([[1, np.nan, 3], [0, 0, 0], [0, 1, 2]]), torch.tensor([2.0, 1.5, -1])
    found = torch.compile(pk.multifocal_attention, fullgraph=True, backend="aot_eager")(u, k)
    assert found[[0, 2]].isnan().all()
    assert found[1].tolist() == [0.5] * 3


def test_the_module_learns_k_and_keeps_it(torch):
    arguments = [x.detach() for x in inputs(torch, 20, 20)]
    target = pk.scaled_dot_product_attention(*arguments, k=4, beta=2.0)
    make = partial(pk.MultifocalAttention, learn_k=True, learn_beta=True)
    layer = make()
    for _ in range(300):
        gradients = torch.autograd.grad(
            (layer(*arguments) - target).square().mean(), layer.parameters()
        )
        for parameter, gradient in zip(layer.parameters(), gradients, strict=True):
            parameter.data -= 0.2 * gradient
    assert (layer.k.item(), layer.beta.item()) == pytest.approx((4, 2), rel=0.01)
    (restored := make()).load_state_dict(layer.state_dict())
    for other in (restored, copy.deepcopy(layer)):
        assert torch.equal(other(*arguments), layer(*arguments))
    layer.reset_parameters()
    assert layer.k == 1
    with pytest.raises(AttributeError, match="k is learnt"):
        layer.k = 2


def test_a_fixed_module_drops_weights_only_in_training(torch):
    layer, arguments = pk.MultifocalAttention(2, dropout_p=1.0), inputs(torch)
    assert not layer.state_dict()
    assert not layer(*arguments).any()
    layer.k, layer.beta = 3, INF
    expected = pk.scaled_dot_product_attention(*arguments, k=3, beta=INF)
    assert torch.equal(layer.eval()(*arguments), expected)
    assert "k=3, beta=inf" in repr(layer)


def test_bad_input(torch):
    attend, (query, key, value) = pk.scaled_dot_product_attention, inputs(torch)
    for call, message in [
        (lambda: attend(np.ones((2, 2)), key, value), "query must be a torch tensor"),
        (lambda: attend(query, key.long(), value), "key must be a dense tensor of floating"),
        (lambda: attend(query, key.double(), value), "one type"),
        (lambda: attend(query, value, key), "must have shapes"),
        (lambda: attend(query[0, 0, 0], key, value), "query must have shape"),
        (lambda: attend(query, key[:, :3], value, enable_gqa=True), "multiple of the 3"),
        (lambda: attend(query, key[:, :0], value, enable_gqa=True), "multiple of the 0"),
        (lambda: attend(query, key, value, torch.ones(7).long()), "attn_mask must be a boolean"),
        (lambda: attend(query, key, value, torch.ones(7, 5)), r"attn_mask has shape \(7, 5\)"),
        (lambda: attend(query, key, value, dropout_p=2), "dropout_p must be"),
        (lambda: attend(query, key, value, k=0), "k must be positive"),
        (lambda: pk.MultifocalAttention(-1), "k must be one positive number"),
        (lambda: pk.MultifocalAttention(beta=INF, learn_beta=True), "beta must be finite"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_without_torch_the_names_are_there_and_say_what_they_need():
    code = (
        "import sys; sys.modules['torch'] = None\n"
        "from probkern import MultifocalAttention, scaled_dot_product_attention\n"
        "for call in (MultifocalAttention, lambda: scaled_dot_product_attention(0, 0, 0)):\n"
        "    try: call()\n"
        "    except ImportError as error: print(error)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.count("pip install torch") == 2, result.stderr

"""The compiled soft top K as a torch operation, for tensors whose memory numpy can read."""

import math
from functools import cache
from typing import Any

import numpy as np

from . import compiled


def readable(torch: Any, *values: Any) -> bool:
    """Whether the tensors among them are ordinary ones on the CPU, which nothing is tracing."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    try:
        for tensor in filter(torch.is_tensor, values):
            tensor.detach().numpy()
    except (TypeError, RuntimeError):  # another device or type, or inside torch.func
        return False
    return not torch.overrides.has_torch_function(values)


def attend(torch: Any, u: Any, k: np.ndarray, beta: Any, value: bool) -> tuple[Any, bool]:
    """As `compiled.attend`, with gradients in the scores and in β."""
    now = beta.item() if torch.is_tensor(beta) else float(beta)
    if not torch.is_tensor(beta) or now == math.inf:
        result, valid = _operation(torch)(u, k, now, value)
        return result, bool(valid)
    # Scaling β is scaling the scores. The ratio is 1, and serves only to carry the gradient.
    ratio = (beta / beta.detach()).reshape(()).to(u.dtype)
    result, valid = _operation(torch)(u + u.nan_to_num(neginf=0) * (ratio - 1), k, now, value)
    return result / ratio if value else result, bool(valid)


@cache
def _operation(torch: Any) -> Any:
    """Called as (scores, k, beta, value), it gives what `compiled.attend` does."""

    def pulled(z: Any, g: Any, beta: float) -> Any:
        """The product with the Jacobian, which is symmetric."""
        if not torch.is_grad_enabled() and readable(torch, g):
            return torch.from_numpy(
                compiled.vector_jacobian(z.detach().numpy(), g.detach().numpy(), beta)
            )
        free = z * (z < 1) * (beta < math.inf)  # in torch, so that it has gradients in turn
        mass = free.sum(-1, keepdim=True).clamp(min=torch.finfo(z.dtype).tiny)
        rate = min(beta, torch.finfo(z.dtype).max)
        return rate * (free * (g - (free * g).sum(-1, keepdim=True) / mass))

    class Attend(torch.autograd.Function):
        generate_vmap_rule = True

        @staticmethod
        def forward(u: Any, k: np.ndarray, beta: float, value: bool) -> tuple[Any, Any]:
            result, valid = compiled.attend(u.detach().numpy(), k, beta, value)
            return torch.from_numpy(result), torch.tensor(valid)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple, outputs: tuple) -> None:
            u, ctx.k, ctx.beta, ctx.value = inputs
            ctx.save_for_backward(u if ctx.value else outputs[0])
            ctx.save_for_forward(u if ctx.value else outputs[0])

        @staticmethod
        def backward(ctx: Any, g: Any, _: Any) -> tuple:
            z = weights(ctx)
            return z * g[..., None] if ctx.value else pulled(z, g, ctx.beta), None, None, None

        @staticmethod
        def jvp(ctx: Any, tangent: Any, *_: Any) -> tuple:
            z = weights(ctx)
            return (z * tangent).sum(-1) if ctx.value else pulled(z, tangent, ctx.beta), None

    def weights(ctx: Any) -> Any:
        (saved,) = ctx.saved_tensors
        return Attend.apply(saved, ctx.k, ctx.beta, False)[0] if ctx.value else saved

    return Attend.apply

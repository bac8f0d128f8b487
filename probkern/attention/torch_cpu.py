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
        beta = torch.tensor(now, dtype=torch.float64)
    beta = beta.reshape(()).double().clamp(max=torch.finfo(u.dtype).max).to(u.dtype)
    result, valid = _operation(torch)(u, beta, k.copy(), now, value)
    return result, bool(valid)


@cache
def _operation(torch: Any) -> Any:
    """Called as (scores, β as a tensor, k, β, value), it gives what `compiled.attend` does."""

    def plain(*tensors: Any) -> bool:
        """Whether no derivative is being taken through them."""
        return (
            not torch.is_grad_enabled()
            and readable(torch, *tensors)
            and all(torch.autograd.forward_ad.unpack_dual(t).tangent is None for t in tensors)
        )

    def pulled(ctx: Any, z: Any, beta: Any, g: Any) -> Any:
        """The product with the Jacobian, which is symmetric."""
        if plain(z, g):
            return torch.from_numpy(
                compiled.vector_jacobian(z.detach().numpy(), g.detach().numpy(), ctx.beta)
            )
        free = z * (z < 1) * (ctx.beta < math.inf)  # in torch, so that it has gradients in turn
        mass = free.sum(-1, keepdim=True).clamp(min=torch.finfo(z.dtype).tiny)
        return beta * (free * (g - (free * g).sum(-1, keepdim=True) / mass))

    def logs(z: Any) -> Any:
        """Raising β acts as raising the scores by log z / β². Unlike u / β, that ignores their offset."""
        return z.clamp(min=torch.finfo(z.dtype).tiny).log()

    class Attend(torch.autograd.Function):
        generate_vmap_rule = True

        @staticmethod
        def forward(u: Any, _: Any, k: np.ndarray, beta: float, value: bool) -> tuple[Any, Any]:
            result, valid = compiled.attend(u.detach().numpy(), k, beta, value)
            return torch.from_numpy(result), torch.tensor(valid)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple, outputs: tuple) -> None:
            u, beta, ctx.k, ctx.beta, ctx.value = inputs
            ctx.save_for_backward(u if ctx.value else outputs[0], beta)
            ctx.save_for_forward(u if ctx.value else outputs[0], beta)

        @staticmethod
        def backward(ctx: Any, g: Any, _: Any) -> tuple:
            z, beta = saved(ctx)
            in_u = z * g[..., None] if ctx.value else pulled(ctx, z, beta, g)
            in_beta = (in_u * logs(z)).sum() / beta / beta if ctx.needs_input_grad[1] else None
            return in_u, in_beta, None, None, None

        @staticmethod
        def jvp(ctx: Any, of_u: Any, of_beta: Any, *_: Any) -> tuple:
            z, beta = saved(ctx)
            tangent = of_u + logs(z) * (of_beta / beta / beta)
            return (z * tangent).sum(-1) if ctx.value else pulled(ctx, z, beta, tangent), None

    def saved(ctx: Any) -> tuple[Any, Any]:
        """The weights, and β."""
        kept, beta = ctx.saved_tensors
        return Attend.apply(kept, beta, ctx.k, ctx.beta, False)[0] if ctx.value else kept, beta

    return Attend.apply

"""The compiled soft top K as a torch operation, for tensors whose memory numpy can read."""

import math
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Protocol

import numpy as np

from . import compiled
from .tensors import TorchTensor


class _Context(Protocol):
    """What torch keeps from the forward pass."""

    k: np.ndarray
    beta: float
    value: bool
    saved_tensors: tuple[TorchTensor, TorchTensor]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: TorchTensor) -> None: ...
    def save_for_forward(self, *tensors: TorchTensor) -> None: ...


def readable(torch: ModuleType, *values: object) -> bool:
    """Whether the tensors among them are ordinary ones on the CPU, which nothing is tracing."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    try:
        for tensor in filter(torch.is_tensor, values):
            torch.Tensor.detach(tensor).numpy()
    except (TypeError, RuntimeError):  # another device or type, or inside torch.func
        return False
    return not torch.overrides.has_torch_function(values)


def attend(
    torch: ModuleType, u: TorchTensor, k: np.ndarray, beta: TorchTensor | float, *, value: bool
) -> tuple[TorchTensor, bool]:
    """As `compiled.attend`, with gradients in the scores and in β."""
    number = beta if isinstance(beta, float) else beta.item()
    if isinstance(beta, float) or number == math.inf:
        tensor = torch.tensor(number, dtype=torch.float64)
    else:
        tensor = beta.reshape(()).to(torch.float64)
    tensor = tensor.clamp(max=torch.finfo(u.dtype).max).to(u.dtype)
    result, valid = _operation(torch)(u, tensor, k.copy(), number, value)
    return result, bool(valid)


@cache
def _operation(torch: ModuleType) -> Callable[..., tuple[TorchTensor, TorchTensor]]:
    """Called as (scores, β as a tensor, k, β, value), it gives what `compiled.attend` does."""

    def plain(*tensors: TorchTensor) -> bool:
        """Whether no derivative is being taken through them."""
        return (
            not torch.is_grad_enabled()
            and readable(torch, *tensors)
            and all(torch.autograd.forward_ad.unpack_dual(t).tangent is None for t in tensors)
        )

    def pulled(ctx: _Context, z: TorchTensor, beta: TorchTensor, g: TorchTensor) -> TorchTensor:
        """The product with the Jacobian, which is symmetric."""
        if plain(z, g):
            return torch.from_numpy(
                compiled.vector_jacobian(z.detach().numpy(), g.detach().numpy(), ctx.beta)
            )
        # The same in torch, so that it has gradients in turn.
        free = z * (z < 1)
        if ctx.beta == math.inf:
            free = free * 0
        mass = free.sum(-1, keepdim=True).clamp(min=torch.finfo(z.dtype).tiny)
        return beta * (free * (g - (free * g).sum(-1, keepdim=True) / mass))

    def logs(z: TorchTensor) -> TorchTensor:
        """Raising β acts as raising the scores by log z / β². Unlike u / β, that ignores their offset."""
        return z.clamp(min=torch.finfo(z.dtype).tiny).log()

    class Attend(torch.autograd.Function):  # type: ignore[name-defined]
        generate_vmap_rule = True

        @staticmethod
        def forward(
            u: TorchTensor, _: object, k: np.ndarray, beta: float, value: bool
        ) -> tuple[TorchTensor, TorchTensor]:
            result, valid = compiled.attend(u.detach().numpy(), k, beta, value=value)
            return torch.from_numpy(result), torch.tensor(valid)

        @staticmethod
        def setup_context(ctx: _Context, inputs: tuple, outputs: tuple) -> None:
            u, beta, ctx.k, ctx.beta, ctx.value = inputs
            kept = u if ctx.value else outputs[0]
            ctx.save_for_backward(kept, beta)
            ctx.save_for_forward(kept, beta)

        @staticmethod
        def backward(ctx: _Context, g: TorchTensor, _: object) -> tuple:
            z, beta = saved(ctx)
            in_u = z * g[..., None] if ctx.value else pulled(ctx, z, beta, g)
            in_beta = (in_u * logs(z)).sum() / beta / beta if ctx.needs_input_grad[1] else None
            return in_u, in_beta, None, None, None

        @staticmethod
        def jvp(ctx: _Context, of_u: TorchTensor, of_beta: TorchTensor, *_: object) -> tuple:
            z, beta = saved(ctx)
            tangent = of_u + logs(z) * (of_beta / beta / beta)
            of_result = (z * tangent).sum(-1) if ctx.value else pulled(ctx, z, beta, tangent)
            return of_result, None

    def saved(ctx: _Context) -> tuple[TorchTensor, TorchTensor]:
        """The weights, and β."""
        kept, beta = ctx.saved_tensors
        if not ctx.value:
            return kept, beta
        weights, _ = Attend.apply(kept, beta, ctx.k, ctx.beta, False)
        return weights, beta

    return Attend.apply

"""The compiled soft top K as a torch operation, for tensors whose memory numpy can read.

K and β are float64 tensors here. K broadcasts to the rows, and β has no dimensions.
"""

import inspect
import math
from collections.abc import Callable
from typing import Protocol

from . import compiled
from .optional_torch import Function, Tensor, torch
from .threads import Team

_Gradients = tuple[Tensor, Tensor, Tensor]  # in the scores, in each row's K, and in β


class Context(Protocol):
    """What torch keeps from the forward pass."""

    value: bool
    saved_tensors: tuple[Tensor, Tensor, Tensor]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: Tensor) -> None: ...
    def save_for_forward(self, *tensors: Tensor) -> None: ...


def readable(*values: object) -> bool:
    """Whether the tensors among them are ordinary ones on the CPU, which nothing is tracing."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    tensors = [value for value in values if isinstance(value, Tensor)]
    if torch.overrides.has_torch_function(tensors) or not all(t.is_cpu for t in tensors):
        return False
    try:
        for tensor in tensors:
            tensor.detach().numpy()
    except (TypeError, RuntimeError):  # another type, or inside torch.func
        return False
    return True


def _team() -> Team:
    return Team(torch.get_num_threads(), torch._C.__file__)


def forward(u: Tensor, k: Tensor, beta: Tensor, *, value: bool) -> tuple[Tensor, bool]:
    scores, counts = u.detach().numpy(), k.detach().numpy()
    result, valid = compiled.attend(scores, counts, beta.item(), value=value, team=_team())
    return torch.from_numpy(result), valid


def pull_back(z: Tensor, g: Tensor, beta: Tensor, learns_beta: bool) -> _Gradients:
    in_u, in_k, in_beta = compiled.pull_back(
        z.detach().numpy(),
        g.detach().numpy(),
        beta.item(),
        learns_beta=learns_beta,
        team=_team(),
    )
    return torch.from_numpy(in_u), torch.from_numpy(in_k), torch.from_numpy(in_beta)


def _free_shares(z: Tensor, beta: Tensor) -> tuple[Tensor, Tensor]:
    """The weights that can move, and the share of each in their sum."""
    free = z * ((z < 1) & (beta < math.inf))
    mass = free.sum(-1, keepdim=True)
    return free, free / torch.where(mass > 0, mass, 1)


def _rate(z: Tensor, beta: Tensor) -> Tensor:
    return beta.clamp(max=torch.finfo(z.dtype).max).to(z.dtype)


def _as_scores(z: Tensor, beta: Tensor) -> Tensor:
    """Raising β acts as raising the scores by log z / β². Unlike u / β, that ignores their offset."""
    rate = _rate(z, beta)
    return z.clamp(min=torch.finfo(z.dtype).tiny).log() / rate / rate


def _pull_back_in_torch(z: Tensor, g: Tensor, beta: Tensor, learns_beta: bool) -> _Gradients:
    """As `pull_back`, but with gradients in turn."""
    free, shares = _free_shares(z, beta)
    mean = (shares * g).sum(-1)
    in_u = _rate(z, beta) * (free * (g - mean[..., None]))
    return in_u, mean, (in_u * _as_scores(z, beta)).sum() if learns_beta else torch.zeros(())


def backward(
    ctx: Context, saved: tuple, g: Tensor, fast: Callable[..., _Gradients] | None
) -> tuple:
    """The gradients in the scores, K and β. `fast` serves unless they are to have gradients too."""
    z, k, beta = saved
    learns_k, learns_beta = ctx.needs_input_grad[1:3]
    method = _pull_back_in_torch if fast is None or torch.is_grad_enabled() else fast
    in_u, in_k, in_beta = method(z, g, beta, learns_beta)
    return in_u, in_k.sum_to_size(k.shape) if learns_k else None, in_beta if learns_beta else None


class Attend(Function):
    """`forward` with derivatives of every order. Those of the value in K are not among them."""

    generate_vmap_rule = True

    @staticmethod
    def forward(u: Tensor, k: Tensor, beta: Tensor, value: bool) -> tuple[Tensor, Tensor]:
        result, valid = forward(u, k, beta, value=value)
        return result, torch.tensor(valid)

    @staticmethod
    def setup_context(ctx: Context, inputs: tuple, outputs: tuple) -> None:
        u, k, beta, ctx.value = inputs
        kept = u if ctx.value else outputs[0]
        ctx.save_for_backward(kept, k, beta)
        ctx.save_for_forward(kept, k, beta)

    @staticmethod
    def backward(ctx: Context, g: Tensor, _: object) -> tuple:
        kept, k, beta = saved = ctx.saved_tensors  # a checkpoint gives them only once
        if ctx.value:
            z, _ = Attend.apply(kept, k, beta, False)
            in_u = z * g[..., None]
            in_beta = (in_u * _as_scores(z, beta)).sum() if ctx.needs_input_grad[2] else None
            return in_u, None, in_beta, None
        unpack = torch.autograd.forward_ad.unpack_dual
        is_plain = readable(kept, g) and all(unpack(t).tangent is None for t in (kept, g, beta))
        return *backward(ctx, saved, g, pull_back if is_plain else None), None

    @staticmethod
    def jvp(ctx: Context, of_u: Tensor, of_k: Tensor, of_beta: Tensor, _: object) -> tuple:
        kept, k, beta = ctx.saved_tensors
        z = Attend.apply(kept, k, beta, False)[0] if ctx.value else kept
        tangent = of_u + _as_scores(z, beta) * of_beta
        if ctx.value:
            return (z * tangent).sum(-1), None
        # The Jacobian is symmetric.
        through_scores = _pull_back_in_torch(z, tangent, beta, False)[0]
        return through_scores + _free_shares(z, beta)[1] * of_k.to(z.dtype)[..., None], None


# torch works this out on every call, which takes longer than a small attention does.
vars(Attend.forward)["__signature__"] = inspect.signature(Attend.forward)

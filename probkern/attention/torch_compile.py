"""The compiled weights as an operator that `torch.compile` keeps whole, since its own top K is slow.

Importing this module registers the operator. Exported programs never hold it, so that they run
without probkern.
"""

from . import torch_cpu
from .optional_torch import Tensor, torch


def can_serve(*tensors: object) -> bool:
    """Whether they are on the CPU and outside `torch.func`, whose gradients the operator lacks."""
    return (
        not torch.compiler.is_exporting()
        and not torch._C._are_functorch_transforms_active()
        and all(t.device.type == "cpu" for t in tensors if isinstance(t, Tensor))
    )


def weights(u: Tensor, k: Tensor, beta: Tensor) -> Tensor:
    return torch.ops.probkern.weights(u, k, beta)


def _weights(u: Tensor, k: Tensor, beta: Tensor) -> Tensor:
    return torch_cpu.forward(u, k, beta, value=False)[0]


def _shape_of_weights(u: Tensor, k: Tensor, beta: Tensor) -> Tensor:
    return u.new_empty(u.shape)


def _shapes_of_gradients(z: Tensor, g: Tensor, beta: Tensor, learns_beta: bool) -> tuple:
    return z.new_empty(z.shape), beta.new_empty(z.shape[:-1]), beta.new_empty(())


def _keep(ctx: torch_cpu.Context, inputs: tuple, output: Tensor) -> None:
    ctx.save_for_backward(output, *inputs[1:])


def _backward(ctx: torch_cpu.Context, g: Tensor) -> tuple:
    return torch_cpu.backward(ctx, ctx.saved_tensors, g, torch.ops.probkern.pull_back)


if torch is not None:
    _forward = torch.library.custom_op("probkern::weights", _weights, mutates_args=())
    _forward.register_fake(_shape_of_weights)
    _forward.register_autograd(_backward, setup_context=_keep)
    _pull_back = torch.library.custom_op(
        "probkern::pull_back", torch_cpu.pull_back, mutates_args=()
    )
    _pull_back.register_fake(_shapes_of_gradients)

"""torch, or stand-ins that let the modules which need it be imported, listed and documented."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch
    from torch import Tensor
    from torch.autograd import Function
    from torch.nn import Module
else:
    try:
        import torch
        from torch import Tensor
        from torch.autograd import Function
        from torch.nn import Module
    except ImportError:
        torch, Tensor, Function, Module = None, object, object, object

__all__ = ["Function", "Module", "Tensor", "require_torch", "torch"]


def require_torch(name: str) -> None:
    if torch is None:
        raise ImportError(
            f"{name} needs torch, which could not be imported: pip install torch. "
            "For numpy or JAX arrays, use multifocal_attention."
        )

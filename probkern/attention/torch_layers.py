"""Multi-focal attention over queries, keys and values, as a torch function and a torch module."""

import math
from contextlib import AbstractContextManager, nullcontext
from numbers import Real

from .functions import check_shape, multifocal_attention
from .optional_torch import Module, Tensor, require_torch, torch

# Models write "masked" as −10,000 or less, and bfloat16 rounds that to −9,984.
_MASKING_ENTRY = -9000.0
_MASKED_GAP = 4500.0  # half as far, which leaves room for the scores to differ


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: "Tensor | None" = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
    k: "float | Tensor" = 1,
    beta: "float | Tensor" = 1.0,
) -> Tensor:
    """Attend to K keys for each query: torch's function of this name, with the soft top K for soft-max.

    With K = 1 and β = 1 it gives torch's result. The weights sum to K, so the result is a sum of
    about K values, and not their mean.

    Parameters
    ----------
    query, key, value : torch.Tensor
        Of shapes (..., L, E), (..., S, E) and (..., S, V). Their leading dimensions broadcast.
    attn_mask : torch.Tensor, optional
        Broadcasts to (..., L, S). A boolean one is True where a key takes part. A floating one is added
        to the scores. An entry of −9,000 or less leaves its key out, if it puts that key's score more
        than 4,500 below the query's best. A query with no key gets zeros.
    dropout_p : float, default=0.0
        The chance of dropping each weight. It applies on every call, so pass 0 outside training.
    is_causal : bool, default=False
        Whether query i sees only keys 0 to i. `attn_mask` applies as well.
    scale : float, optional
        The factor on the dot products, by default 1 / √E.
    enable_gqa : bool, default=False
        Whether groups of query heads, in dimension −3, share a head of keys and values.
    k : float or torch.Tensor, default=1
        The total weight of each query. A tensor broadcasts to (..., L), so (heads, 1) gives each
        head its own.
    beta : float or torch.Tensor, default=1.0
        One positive number, which multiplies the scores. ``math.inf`` is the hard top K.

    Returns
    -------
    torch.Tensor
        Of shape (..., L, V), in the type of `query` or of autocast.

    Examples
    --------
    >>> import torch, probkern as pk  # doctest: +SKIP
    >>> query, key, value = torch.randn(3, 2, 4, 10, 16)  # doctest: +SKIP
    >>> pk.scaled_dot_product_attention(query, key, value, is_causal=True, k=3).shape  # doctest: +SKIP
    torch.Size([2, 4, 10, 16])
    """
    require_torch("scaled_dot_product_attention")
    _check_tensors(query, key, value, enable_gqa)
    _check_dropout(dropout_p)
    device = query.device.type
    is_autocast = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    dtype = query.dtype
    if is_autocast and dtype != torch.float64:
        dtype = torch.get_autocast_dtype(device)
    elif not query.dtype == key.dtype == value.dtype:
        raise TypeError(
            f"query, key and value must have one type, got {dtype}, {key.dtype} and {value.dtype}."
        )
    # Scores in half precision would overflow, and tie where they should not.
    working = torch.float64 if dtype == torch.float64 else torch.float32
    query, key, value = query.to(working), key.to(working), value.to(working)
    if enable_gqa:
        key, value = _share_heads(key, query), _share_heads(value, query)
    if scale is None:
        features = query.shape[-1]
        scale = features**-0.5 if torch.jit.is_tracing() or features > 0 else 1.0
    full_precision: AbstractContextManager = (
        torch.autocast(device, enabled=False) if is_autocast else nullcontext()
    )
    with full_precision:
        scores = _masked((query * scale) @ key.transpose(-2, -1), attn_mask, is_causal)
        weights = multifocal_attention(scores, k, beta=beta)
        if dropout_p > 0:
            weights = torch.nn.functional.dropout(weights, dropout_p)
        return (weights @ value).to(dtype)


def _check_tensors(query: Tensor, key: Tensor, value: Tensor, enable_gqa: bool) -> None:
    for name, tensor in (("query", query), ("key", key), ("value", value)):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a torch tensor, got a {type(tensor).__name__}.")
        if tensor.is_nested or tensor.layout != torch.strided or not tensor.is_floating_point():
            raise TypeError(f"{name} must be a dense tensor of floating-point numbers.")
        if tensor.ndim < (3 if enable_gqa else 2):
            wanted = "heads, positions, features" if enable_gqa else "positions, features"
            raise ValueError(f"{name} must have shape (..., {wanted}), got {tuple(tensor.shape)}.")
    if torch.jit.is_tracing():  # it would warn of each comparison of sizes
        return
    if query.shape[-1] != key.shape[-1] or key.shape[-2] != value.shape[-2]:
        raise ValueError(
            "query, key and value must have shapes (..., L, E), (..., S, E) and (..., S, V), got "
            f"{tuple(query.shape)}, {tuple(key.shape)} and {tuple(value.shape)}."
        )
    if enable_gqa and not (_heads_divide(key, query) and _heads_divide(value, query)):
        raise ValueError(
            f"With enable_gqa, the {query.shape[-3]} heads of query must be a multiple of the "
            f"{key.shape[-3]} of key and the {value.shape[-3]} of value."
        )


def _check_dropout(dropout_p: float) -> None:
    if not 0 <= dropout_p <= 1:
        raise ValueError(f"dropout_p must be from 0 to 1, got {dropout_p!r}.")


def _heads_divide(tensor: Tensor, query: Tensor) -> bool:
    return tensor.shape[-3] > 0 and query.shape[-3] % tensor.shape[-3] == 0


def _share_heads(tensor: Tensor, query: Tensor) -> Tensor:
    return tensor.repeat_interleave(query.shape[-3] // tensor.shape[-3], -3)


def _causal(scores: Tensor, diagonal: int) -> Tensor:
    return scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril(diagonal)


def _masked(scores: Tensor, mask: "Tensor | None", is_causal: bool) -> Tensor:
    """The scores plus any bias, with −inf where a key is left out."""
    if type(mask).__name__ == "CausalBias":  # torch.nn.attention.bias: a rule that holds no values
        is_lower_right = mask.variant.name == "LOWER_RIGHT"  # type: ignore[union-attr]
        mask = _causal(scores, scores.shape[-1] - scores.shape[-2] if is_lower_right else 0)
    if mask is None:
        return torch.where(_causal(scores, 0), scores, -math.inf) if is_causal else scores
    if not isinstance(mask, Tensor) or not (mask.dtype == torch.bool or mask.is_floating_point()):
        found = mask.dtype if isinstance(mask, Tensor) else f"a {type(mask).__name__}"
        raise TypeError(f"attn_mask must be a boolean or floating-point tensor, got {found}.")
    if not torch.jit.is_tracing():
        check_shape(mask.shape, "attn_mask", tuple(scores.shape))
    if mask.dtype == torch.bool:
        return torch.where(mask & _causal(scores, 0) if is_causal else mask, scores, -math.inf)
    bias = torch.where(_causal(scores, 0), mask, -math.inf) if is_causal else mask
    return _biased(scores, bias.to(scores.dtype))


def _biased(scores: Tensor, bias: Tensor) -> Tensor:
    """The sum, with −inf where the bias stands for a mask, or that key would get what is left of K.

    A low entry is no mask if its whole row is as low, or if the scores make up for it.
    """
    biased = scores + bias
    if not torch.jit.is_tracing() and biased.numel() == 0:
        return biased
    is_far = biased < biased.detach().amax(-1, keepdim=True) - _MASKED_GAP
    return torch.where(is_far & (bias <= _MASKING_ENTRY), -math.inf, biased)


class MultifocalAttention(Module):
    """A torch module that attends to K keys for each query, with a fixed or learnt K and β.

    It is called as ``layer(query, key, value, attn_mask=None, *, is_causal=False, scale=None,
    enable_gqa=False)``, with the meanings of `scaled_dot_product_attention`. It has no projections.

    Parameters
    ----------
    k : float, default=1
        The total weight of each query, or its first value if it is learnt. K = 1 is soft-max.
    beta : float, default=1.0
        The factor on the scores, or its first value. A fixed one may be ``math.inf``.
    learn_k, learn_beta : bool, default=False
        Whether each is trained. Its logarithm is the parameter, so that it stays positive.
    dropout_p : float, default=0.0
        The chance of dropping each weight, in training mode alone.

    Attributes
    ----------
    k, beta : float or torch.Tensor
        Their present values: a tensor for one that is learnt. A fixed one can be set.
    log_k, log_beta : torch.nn.Parameter or None
        The entries of the ``state_dict``. One that is fixed is None, and has no entry.

    Examples
    --------
    >>> import torch, probkern as pk  # doctest: +SKIP
    >>> layer = pk.MultifocalAttention(k=3, learn_beta=True)  # doctest: +SKIP
    >>> x = torch.randn(2, 10, 16)  # doctest: +SKIP
    >>> layer(x, x, x, is_causal=True).shape  # doctest: +SKIP
    torch.Size([2, 10, 16])
    """

    def __init__(
        self,
        k: float = 1,
        *,
        beta: float = 1.0,
        learn_k: bool = False,
        learn_beta: bool = False,
        dropout_p: float = 0.0,
    ) -> None:
        require_torch("MultifocalAttention")
        super().__init__()
        _check_dropout(dropout_p)
        self._k, self._beta = _setting("k", k, learn_k), _setting("beta", beta, learn_beta)
        self.dropout_p = dropout_p
        for name, is_learnt in (("log_k", learn_k), ("log_beta", learn_beta)):
            self.register_parameter(
                name, torch.nn.Parameter(torch.empty(())) if is_learnt else None
            )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Give a learnt K and β their first values again."""
        for parameter, first in ((self.log_k, self._k), (self.log_beta, self._beta)):
            if parameter is not None:
                torch.nn.init.constant_(parameter, math.log(first))

    @property
    def k(self) -> "float | Tensor":
        return self._k if self.log_k is None else _exp(self.log_k)

    @k.setter
    def k(self, k: float) -> None:
        _check_fixed("k", self.log_k)
        self._k = _setting("k", k, False)

    @property
    def beta(self) -> "float | Tensor":
        return self._beta if self.log_beta is None else _exp(self.log_beta)

    @beta.setter
    def beta(self, beta: float) -> None:
        _check_fixed("beta", self.log_beta)
        self._beta = _setting("beta", beta, False)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: "Tensor | None" = None,
        *,
        is_causal: bool = False,
        scale: float | None = None,
        enable_gqa: bool = False,
    ) -> Tensor:
        """Give `scaled_dot_product_attention` with this module's K, β and dropout."""
        return scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask,
            self.dropout_p if self.training else 0.0,
            is_causal,
            scale=scale,
            enable_gqa=enable_gqa,
            k=self.k,
            beta=self.beta,
        )

    def extra_repr(self) -> str:
        """Give the arguments that the module was built with."""
        return (
            f"k={self._k:g}, beta={self._beta:g}, learn_k={self.log_k is not None}, "
            f"learn_beta={self.log_beta is not None}, dropout_p={self.dropout_p:g}"
        )


def _setting(name: str, number: object, is_learnt: bool) -> float:
    if isinstance(number, bool) or not isinstance(number, Real) or not float(number) > 0:
        raise ValueError(f"{name} must be one positive number, got {number!r}.")
    if is_learnt and number == math.inf:
        raise ValueError(f"{name} must be finite to be learnt.")
    return float(number)


def _check_fixed(name: str, parameter: "Tensor | None") -> None:
    if parameter is not None:
        raise AttributeError(f"{name} is learnt, so it cannot be set. Change log_{name} instead.")


def _exp(logarithm: Tensor) -> Tensor:
    return logarithm.to(torch.promote_types(logarithm.dtype, torch.float32)).exp()

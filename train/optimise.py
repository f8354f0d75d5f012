"""The optimiser for training from scratch, and the running average of weights."""

import torch
from torch import Tensor, nn

from train.precision import has_bfloat16

_MOMENTUM = 0.95
# The polynomial of Jordan and others, which draws a matrix's singular values towards one.
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 4


class Optimiser:
    """Muon for the matrices inside a network, AdamW for the rest.

    torch's own Muon always computes in bfloat16, which many processors lack.
    """

    def __init__(self, model: nn.Module, inner: nn.Module, weight_decay: float = 0.05) -> None:
        self._model, self._weight_decay = model, weight_decay
        self._momenta = {
            layer.weight: torch.zeros_like(layer.weight)
            for name, layer in inner.named_modules()
            if isinstance(layer, nn.Linear | nn.Conv2d)
            and "head" not in name
            and layer.weight.shape[1] > 1
        }
        rest = [p for p in model.parameters() if p not in self._momenta]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def backward(self, loss: Tensor) -> None:
        self._model.zero_grad()
        torch.autograd.backward(loss)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self._model.parameters(), 3.0)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for weight, momentum in self._momenta.items():
            if weight.grad is not None:
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
                update = _orthogonal(ahead.flatten(1))
                # This makes a step about as large as AdamW's, so that both take one rate.
                size = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - rate * self._weight_decay)
                weight.sub_(update.reshape(weight.shape), alpha=rate * size)


def blend(averaged: nn.Module, model: nn.Module, share: float) -> None:
    """Move a running average of the weights towards `model`."""
    for mean, new in zip(averaged.state_dict().values(), model.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(new, share)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / (matrix.square().sum().sqrt() + 1e-7)
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x

"""The optimiser for training from scratch, and the running average of weights."""

import torch
from torch import nn


class Optimiser:
    """Muon for the matrices inside a network, AdamW for the rest."""

    def __init__(self, model: nn.Module, inner: nn.Module, weight_decay: float = 0.05) -> None:
        self._model = model
        self._matrices = [
            layer.weight
            for name, layer in inner.named_modules()
            if isinstance(layer, nn.Linear | nn.Conv2d)
            and "head" not in name
            and layer.weight.shape[1] > 1
        ]
        # Muon takes only two dimensions, so it gets flat views of the same memory.
        self._views = [_flat(matrix.data) for matrix in self._matrices]
        rest = [p for p in model.parameters() if all(p is not m for m in self._matrices)]
        self.parts: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(
                self._views, weight_decay=weight_decay, ns_steps=4, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        )

    def backward(self, loss: torch.Tensor) -> None:
        self._model.zero_grad()
        torch.autograd.backward(loss)

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self._model.parameters(), 3.0)
        for matrix, view in zip(self._matrices, self._views, strict=True):
            view.grad = None if matrix.grad is None else _flat(matrix.grad)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()


def blend(averaged: nn.Module, model: nn.Module, share: float) -> None:
    """Move a running average of the weights towards `model`."""
    for mean, new in zip(averaged.state_dict().values(), model.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(new, share)


def _flat(weight: torch.Tensor) -> torch.Tensor:
    """A convolution's weight must be channels-last."""
    return weight.movedim(1, -1).view(len(weight), -1)

"""One step of detector training, and the running average of the weights."""

import copy
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from train.mean_teacher import ramp
from train.optimise import Optimiser, blend
from train.precision import device
from train.recipe import Recipe
from train.shards import Batch
from train.student import Student

_WARM_UP_STEPS = 100
_RAMP_STEPS = 400
_AVERAGE_EVERY_STEPS = 8
_AVERAGE_DECAY = 0.98


class Trainer:
    def __init__(self, student: Student, recipe: Recipe) -> None:
        torch.set_flush_denormal(True)
        self._device = device()
        self.student, self._recipe = student.to(self._device), recipe
        self.averaged = copy.deepcopy(student).eval()
        self._optimiser = Optimiser(student, student.net)
        self._steps = 0

    def losses(self, arrays: Batch) -> dict[str, Tensor]:
        batch = {name: torch.from_numpy(x).to(self._device) for name, x in arrays.items()}
        return self.student.losses(batch, self._recipe, self.averaged)

    def find_gradients(self, arrays: Batch) -> dict[str, float]:
        """Returns each loss."""
        losses = self.losses(arrays)
        if self._recipe.mean_teacher:
            losses["consistency"] *= ramp(self._steps, _RAMP_STEPS)
        self._optimiser.backward(torch.stack(list(losses.values())).sum())
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def move_halfway_to(self, other: Student, scenes: Iterable[Batch]) -> None:
        """The mean of two networks' statistics is not that of their mean: `scenes` renew them."""
        blend(self.student, other.to(self._device), 0.5)
        for norm in (x for x in self.student.modules() if isinstance(x, nn.BatchNorm2d)):
            norm.reset_running_stats()
            norm.momentum = None
        for arrays in scenes:
            self.losses(arrays)

    def step(self, rate: float) -> None:
        self._steps += 1
        self._optimiser.step(rate * min(self._steps / _WARM_UP_STEPS, 1))
        if self._steps % _AVERAGE_EVERY_STEPS == 0:
            share = max(1 - _AVERAGE_DECAY, _AVERAGE_EVERY_STEPS / self._steps)
            blend(self.averaged, self.student, share)

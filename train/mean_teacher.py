"""The multi-scale paper's mean teacher: the network must agree with its own running average."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


def ramp(step: int, length: int) -> float:
    """The weight of the consistency losses. The paper misprints this formula."""
    return math.exp(-5 * (1 - min(step / length, 1)) ** 2)


def consistency(student: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
    """Each gives its scores for frames, and for whole clips. This needs no labels."""
    return torch.stack([F.mse_loss(a, b) for a, b in zip(student, teacher, strict=True)]).sum()

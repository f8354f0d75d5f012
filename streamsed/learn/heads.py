"""Fits one lesson's head: a logistic unit on signatures."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from streamsed.arrays import Floats, Ints
from streamsed.detect.signature import unit
from streamsed.learn.lwf import divergence

_STEPS = 80
_SEARCH_STEPS = 10
_NEAREST = 600  # negatives further away than these add nothing
_SLOPE = 14.0
_RIDGE = 3e-3


def fit_head(
    positives: Floats,
    negatives: Sequence[tuple[Floats, float]],
    teacher: Floats | None,
    kept: Floats,
    distil: float,
    device: str,
) -> Floats:
    """`[width + 1]`. Each set of `negatives` comes with the cost of firing on one of its hops.

    A head that exists already is the `teacher`: the new one starts from it, and is held to its
    answers on the signatures `kept`.
    """
    centre = unit(positives.sum(axis=0))
    rows = np.concatenate([signatures for signatures, _ in negatives])
    costs = np.concatenate([np.full(len(signatures), cost, "f4") for signatures, cost in negatives])
    start = teacher if teacher is not None else np.append(centre, -0.5).astype("f4") * _SLOPE

    def tensor(signatures: Floats) -> Tensor:
        return F.pad(torch.from_numpy(signatures), (0, 1), value=1).to(device)

    yes, old = tensor(positives), tensor(kept[_highest(kept @ centre)])
    hardest = _highest(rows @ centre * _SLOPE + np.log(costs))
    head = torch.tensor(start, device=device, requires_grad=True)
    taught = _two_classes(old @ head.detach())
    optimiser = torch.optim.Adam([head], 0.25)
    for step in range(_STEPS):
        if step % _SEARCH_STEPS == 0:
            # As the head turns, it comes to face negatives that were far from where it began.
            facing = rows @ head.detach().cpu().numpy()[:-1] + np.log(costs)
            hardest = np.union1d(hardest, _highest(facing))
            no, cost = tensor(rows[hardest]), torch.from_numpy(costs[hardest]).to(device)
        loss = F.softplus(-(yes @ head)).sum() / max(len(yes), 1) + F.softplus(no @ head) @ cost
        loss = loss + _RIDGE * head[:-1].square().sum() / 2
        if teacher is not None:
            loss = (1 - distil) * loss + distil * divergence(
                _two_classes(old @ head), taught
            ).mean()
        optimiser.param_groups[0]["lr"] = 0.25 * (1 - step / _STEPS)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return head.detach().cpu().numpy()


def _highest(values: Floats) -> Ints:
    return np.argpartition(values, -min(_NEAREST, len(values)))[-_NEAREST:]


def _two_classes(logits: Tensor) -> Tensor:
    return F.pad(logits[:, None], (1, 0))

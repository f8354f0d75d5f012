"""The LwF paper's experiment: learn one domain, then see each caption of another once."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from streamsed.learn.lwf import Recipe, caption_loss
from train.metrics.cider import cider_d
from train.papers.caption_sets import Described, Domain
from train.papers.captioner import Captioner, samples
from train.papers.loop import Curve, Plan, Task, train

WEIGHTS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)
BATCHES = (4, 8, 12)

_CHECK_SAMPLES = 600
_PRETRAINING_BATCH = 12
_ANCHORS = 256


@dataclass(frozen=True, slots=True)
class Size:
    """The defaults are the paper's."""

    epochs: int = 300  # at most
    rate: float = 1e-4  # in pre-training
    pool: int = 1
    seed: int = 0


def score(captioner: Captioner, clips: list[Described]) -> float:
    return cider_d(captioner.describe(clips), [clip.captions for clip in clips])


class Pretraining(Task):
    def __init__(self, domain: Domain, size: Size) -> None:
        super().__init__()
        torch.manual_seed(size.seed)
        self.captioner, self._domain = Captioner(domain.train, size.pool), domain
        self._samples = samples(domain.train)
        epoch = math.ceil(len(self._samples) / _PRETRAINING_BATCH)
        self.plan = Plan(size.epochs * epoch, epoch, size.rate, size.seed, patience=10)

    def forward(self, step: int, rng: Generator, share: slice) -> Tensor:
        drawn = rng.integers(len(self._samples), size=_PRETRAINING_BATCH)[share]
        logits, targets = self.captioner([self._samples[i] for i in drawn])
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def check(self) -> dict[str, float]:
        return {"CIDEr-D": score(self.captioner, self._domain.val)}


class Stream(Task):
    """With the product's additions, the encoder is frozen, earlier captions are replayed, and the
    teacher is the last version, asked about anchors from the old domain.
    """

    def __init__(
        self, base: Captioner, domains: Mapping[str, Domain], recipe: Recipe, batch: int, seed: int
    ) -> None:
        super().__init__()
        self.student, self.teacher = copy.deepcopy(base), copy.deepcopy(base).requires_grad_(False)
        self.student.net.encoder.requires_grad_(not recipe.additions)
        self._domains, self._recipe, self._batch = domains, recipe, batch
        rng = np.random.default_rng(seed)
        old, new = (samples(domains[name].train) for name in ("old", "new"))
        self._stream = [new[i] for i in rng.permutation(len(new))]
        self._anchors = [old[i] for i in rng.permutation(len(old))[:_ANCHORS]]
        self.plan = Plan(len(new) // batch, _CHECK_SAMPLES // batch, 1e-4, seed)

    def forward(self, step: int, rng: Generator, share: slice) -> Tensor:
        self.teacher.eval()
        end = (step + 1) * self._batch
        new = kept = self._stream[end - self._batch : end][share]
        if self._recipe.additions:
            self.student.net.encoder.eval()
            new = new + [self._stream[i] for i in rng.integers(end, size=self._batch)[share]]
            kept = [
                self._anchors[i] for i in rng.integers(len(self._anchors), size=self._batch)[share]
            ]
        learned = self.student(new)
        answered, targets = learned if kept is new else self.student(kept)
        taught = self.teacher(kept)[0] if self._recipe.distil else answered
        return caption_loss(learned[0], learned[1], answered, taught, targets, self._recipe.distil)

    def stepped(self, step: int) -> None:
        if self._recipe.additions and (step + 1) % self.plan.check_steps == 0:
            self.teacher.load_state_dict(self.student.state_dict())

    def check(self) -> dict[str, float]:
        return {name: score(self.student, domain.test) for name, domain in self._domains.items()}


def pretrained(domain: Domain, size: Size, folder: Path) -> Captioner:
    task = Pretraining(domain, size)
    train(task, task.plan, folder)
    return task.captioner


def streamed(task: Stream, batch: int, folder: Path) -> Curve:
    """The scores on both domains, by the number of samples seen."""
    return [x | {"samples": x["step"] * batch} for x in train(task, task.plan, folder)]

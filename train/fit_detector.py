"""The detector's training loop.

On the CPU, several processes train one set of weights in shared memory without waiting for each
other (Hogwild). Threads that split one batch stall whenever anything else wants a core.
"""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from streamsed.errors import StreamsedError
from streamsed.nets.weights import with_arrays
from streamsed.packing import unpack
from train.recipe import Recipe
from train.shards import batches, last_shard
from train.student import Student
from train.trainer import Trainer

log = logging.getLogger(__name__)

_BATCH_SCENES = 24
_CHECKPOINT_S = 120
_HEAD_STEPS, _HEAD_RATE = 600, 6e-3


@dataclass(frozen=True)
class Settings:
    recipe: Recipe
    minutes: float
    rate: float
    settle: bool  # lower the learning rate to zero
    seed: int


@dataclass(frozen=True)
class Run:
    """What the workers share."""

    student: Student
    step: Tensor
    shards: Path
    checkpoint: Path
    settings: Settings
    workers: int


def load_student(checkpoint: Path, weights: str = "averaged") -> tuple[Student, int]:
    """And its step. A new one if there is no checkpoint."""
    student = Student().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if not checkpoint.exists():
        return student, 0
    saved = torch.load(checkpoint, "cpu")
    student.load_state_dict(saved[weights])
    return student, saved["step"]


def start_from(model: Path, shards: Path, checkpoint: Path) -> None:
    """Write a first checkpoint that holds a shipped model's detector.

    The heads that only training needs are not shipped. They are fitted to the detector as it is,
    because their first gradients would undo it.
    """
    student, _ = load_student(checkpoint)
    with_arrays(student.net, unpack((model / "detector.npz").read_bytes())[1])
    student.net.requires_grad_(False).frame_head.requires_grad_(True)
    trainer = Trainer(student, Recipe())
    arrays = batches(shards, _BATCH_SCENES // 3, np.random.default_rng(0))
    for step in trange(_HEAD_STEPS, desc="heads", disable=None):
        trainer.find_gradients(next(arrays))
        trainer.step(_HEAD_RATE * (1 - step / _HEAD_STEPS))
    _save(student, student, 0, checkpoint)


def average(checkpoint: Path, earlier: Path, shards: Path) -> None:
    """Move `checkpoint` halfway back to one that it was trained on from."""
    if not checkpoint.exists() or not last_shard(shards):
        raise StreamsedError("There is no run to average. Run `detector` on all sources first.")
    student, step = load_student(checkpoint)
    scenes = islice(batches(shards, 2 * _BATCH_SCENES, np.random.default_rng(0)), 14)
    Trainer(student, Recipe()).move_halfway_to(load_student(earlier)[0], scenes)
    _save(student, student, step, checkpoint)


def fit(run: Run, worker: int) -> None:
    """Worker 0 also writes the checkpoints."""
    settings = run.settings
    torch.manual_seed(settings.seed + worker)
    trainer = Trainer(run.student, settings.recipe)
    totals: defaultdict[str, list[float]] = defaultdict(list)
    started = saved_at = time.monotonic()
    rng = np.random.default_rng([settings.seed, worker, int(run.step)])
    for arrays in batches(run.shards, _BATCH_SCENES, rng):
        done = (time.monotonic() - started) / (60 * settings.minutes)
        began_at = int(run.step)
        for name, loss in trainer.find_gradients(arrays).items():
            totals[name].append(loss)
        # A worker that was starved of time has a gradient for weights that are long gone.
        if int(run.step) - began_at <= 2 * run.workers:
            trainer.step(settings.rate * (max(1 - done, 0.01) if settings.settle else 1))
            run.step.add_(1)
        if worker == 0 and (done >= 1 or time.monotonic() - saved_at > _CHECKPOINT_S):
            means = "  ".join(f"{name} {np.mean(losses):.3f}" for name, losses in totals.items())
            log.info("step %d  %s", run.step, means)
            _save(trainer.student, trainer.averaged, int(run.step), run.checkpoint)
            totals, saved_at = defaultdict(list), time.monotonic()
        if done >= 1:
            return


def _save(student: Student, averaged: Student, step: int, checkpoint: Path) -> None:
    state = {"student": student.state_dict(), "averaged": averaged.state_dict(), "step": step}
    torch.save(state, checkpoint.with_suffix(".next"))
    checkpoint.with_suffix(".next").replace(checkpoint)

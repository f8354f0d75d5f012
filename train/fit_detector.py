"""The detector's training loop.

On the CPU, several processes train one set of weights in shared memory without waiting for each
other (Hogwild). Threads that split one batch stall whenever anything else wants a core.
"""

import copy
import logging
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from streamsed.nets.weights import with_arrays
from streamsed.packing import unpack
from train.optimise import Optimiser, blend
from train.shards import batches
from train.student import Student

log = logging.getLogger(__name__)

_BATCH_SCENES = 24
_PEAK_RATE = 2.5e-3
_WARM_UP_STEPS = 100
_CHECKPOINT_S = 120
_AVERAGE_STEPS = 8
_AVERAGE_DECAY = 0.98


@dataclass(frozen=True)
class Run:
    """What the workers share."""

    student: Student
    step: Tensor
    shards: Path
    checkpoint: Path
    minutes: float
    settle: bool  # lower the learning rate to zero
    seed: int
    workers: int


def load_student(checkpoint: Path, weights: str = "averaged") -> tuple[Student, int]:
    """And its step. A new one if there is no checkpoint."""
    student = Student().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if not checkpoint.exists():
        return student, 0
    saved = torch.load(checkpoint, "cpu")
    student.load_state_dict(saved[weights])
    return student, saved["step"]


def start_from(model: Path, checkpoint: Path) -> None:
    """Write a first checkpoint that holds a shipped model's detector."""
    student, _ = load_student(checkpoint)
    with_arrays(student.net, unpack((model / "detector.npz").read_bytes())[1])
    _save(student, student, 0, checkpoint)


def fit(run: Run, worker: int) -> None:
    """Worker 0 also keeps the running average of the weights, and writes the checkpoints."""
    torch.manual_seed(run.seed + worker)
    torch.set_flush_denormal(True)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    student = run.student.to(device)
    optimiser, averaged = Optimiser(student, student.net), copy.deepcopy(student)
    totals: Counter[str] = Counter()
    started = saved_at = time.monotonic()
    rng = np.random.default_rng([run.seed, worker, int(run.step)])
    for own_step, arrays in enumerate(batches(run.shards, _BATCH_SCENES, rng), 1):
        done = (time.monotonic() - started) / (60 * run.minutes)
        rate = _PEAK_RATE * min(own_step / _WARM_UP_STEPS, 1)
        began_at = int(run.step)
        losses = student.losses({k: torch.from_numpy(v).to(device) for k, v in arrays.items()})
        optimiser.backward(torch.stack(list(losses.values())).sum())
        # A worker that was starved of time has a gradient for weights that are long gone.
        if int(run.step) - began_at <= 2 * run.workers:
            optimiser.step(rate * (max(1 - done, 0.01) if run.settle else 1))
            run.step.add_(1)
        totals.update({name: loss.item() for name, loss in losses.items()}, steps=1)
        if worker == 0 and own_step % _AVERAGE_STEPS == 0:
            blend(averaged, student, max(1 - _AVERAGE_DECAY, _AVERAGE_STEPS / own_step))
        if worker == 0 and (done >= 1 or time.monotonic() - saved_at > _CHECKPOINT_S):
            steps = totals.pop("steps")
            means = "  ".join(f"{name} {total / steps:.3f}" for name, total in totals.items())
            log.info("step %d  %s", run.step, means)
            _save(student, averaged, int(run.step), run.checkpoint)
            totals, saved_at = Counter(), time.monotonic()
        if done >= 1:
            return


def _save(student: Student, averaged: Student, step: int, checkpoint: Path) -> None:
    state = {"student": student.state_dict(), "averaged": averaged.state_dict(), "step": step}
    torch.save(state, checkpoint.with_suffix(".next"))
    checkpoint.with_suffix(".next").replace(checkpoint)

"""The training loop of both experiments: seeded, resumable, and the same under torchrun."""

import copy
import csv
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, distributed, nn
from tqdm import tqdm

from streamsed.errors import UsageError
from train.precision import device

T = TypeVar("T")
Curve = list[dict[str, float]]


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    check_steps: int  # between two checks, each of which also writes a checkpoint
    rate: float
    seed: int
    betas: tuple[float, float] = (0.9, 0.999)
    decay_steps: int | None = None  # the rate falls to a tenth after each this many
    patience: int | None = None  # checks without a better figure; the best weights are kept


class Task(nn.Module):
    def forward(self, step: int, rng: Generator, share: slice) -> Tensor:
        """The loss. Every process draws the same batch from `rng`, and takes its `share`."""
        raise NotImplementedError

    def stepped(self, step: int) -> None:
        """The weights have just changed."""

    def check(self) -> dict[str, float]:
        """The first figure decides early stopping, and higher is better."""
        raise NotImplementedError


@contextmanager
def processes() -> Iterator[None]:
    """Join the other processes, if torchrun started this one."""
    if "RANK" not in os.environ:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def in_first_process(work: Callable[[], T]) -> T:
    """Only one process does `work`, and all get its result."""
    if not distributed.is_initialized():
        return work()
    box = [work() if distributed.get_rank() == 0 else None]
    distributed.broadcast_object_list(box)
    return box[0]  # type: ignore[return-value]


def train(task: Task, plan: Plan, folder: Path) -> Curve:
    """Goes on from the checkpoint in `folder`, where it also writes curve.csv."""
    shared = distributed.is_initialized()
    rank, count = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
    task.to(device())
    learning = [x for x in task.parameters() if x.requires_grad]
    optimiser = torch.optim.Adam(learning, plan.rate, plan.betas, fused=True)
    saved = in_first_process(lambda: _read(folder, plan))
    if saved["curve"]:
        task.load_state_dict(saved["task"])
        optimiser.load_state_dict(saved["optimiser"])
    loss_of = nn.parallel.DistributedDataParallel(task) if shared else task
    curve: Curve = saved["curve"]
    done, losses = int(curve[-1]["step"]) if curve else 0, []
    steps = range(done, plan.steps)
    for step in tqdm(steps, folder.name, plan.steps, initial=done, disable=bool(rank) or None):
        if plan.patience and _checks_since_best(curve) >= plan.patience:
            break
        torch.manual_seed(hash((plan.seed, step, rank)) % 2**32)
        optimiser.param_groups[0]["lr"] = plan.rate / 10 ** (
            step // (plan.decay_steps or plan.steps)
        )
        loss = loss_of.train()(
            step, np.random.default_rng([plan.seed, step]), slice(rank, None, count)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        task.stepped(step)
        losses.append(loss.item())
        if (step + 1) % plan.check_steps == 0 or step + 1 == plan.steps:
            figures = in_first_process(task.eval().check)
            curve.append(figures | {"step": step + 1, "loss": float(np.mean(losses))})
            losses.clear()
            if not plan.patience or not _checks_since_best(curve):
                saved["best"] = copy.deepcopy(task.state_dict())
            saved |= {"task": task.state_dict(), "optimiser": optimiser.state_dict()}
            in_first_process(partial(_write, saved, folder))
    task.eval().load_state_dict(saved["best"])
    return curve


def _checks_since_best(curve: Curve) -> int:
    """A later check wins a tie, so that a run that still scores 0 goes on."""
    return int(np.argmax([next(iter(x.values())) for x in reversed(curve)])) if curve else 0


def _read(folder: Path, plan: Plan) -> dict[str, Any]:
    if not (folder / "checkpoint.pt").exists():
        return {"plan": asdict(plan), "curve": []}
    saved: dict[str, Any] = torch.load(folder / "checkpoint.pt", "cpu")
    if saved["plan"] != asdict(plan):
        raise UsageError(f"{folder} holds a run with other settings. Give another --out folder.")
    return saved


def _write(saved: dict[str, Any], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(saved, folder / "next.pt")
    (folder / "next.pt").replace(folder / "checkpoint.pt")
    with (folder / "curve.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, saved["curve"][0])
        writer.writeheader()
        writer.writerows(saved["curve"])

"""Fits a line, so that the loop can be run under torchrun: `line_task.py FOLDER`."""

import sys
from pathlib import Path

import torch

from train.papers.loop import Plan, Task, processes, train

PLAN = Plan(steps=20, check_steps=5, rate=0.05, seed=1, decay_steps=15)


class Line(Task):
    def __init__(self, stop_at=None):
        super().__init__()
        self.slope, self.stop_at = torch.nn.Parameter(torch.zeros(1)), stop_at

    def forward(self, step, rng, share):
        if step == self.stop_at:
            raise KeyboardInterrupt
        x = torch.tensor(rng.normal(size=8)[share], device=self.slope.device)
        return (self.slope * x - 3 * x).square().mean()

    def check(self):
        return {"slope": self.slope.item()}


if __name__ == "__main__":
    with processes():
        train(Line(), PLAN, Path(sys.argv[1]))

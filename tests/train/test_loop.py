import csv
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from benchmarks import rig
from streamsed.errors import UsageError
from tests.train import line_task
from tests.train.line_task import PLAN, Line
from train.papers.loop import train


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(Line(stop_at=12), PLAN, tmp_path / "broken")
    assert train(Line(stop_at=3), PLAN, tmp_path / "broken") == train(
        Line(), PLAN, tmp_path / "whole"
    )
    with pytest.raises(UsageError, match="other settings"):
        train(Line(), replace(PLAN, rate=1), tmp_path / "whole")


def test_early_stopping_keeps_the_best_weights(tmp_path):
    task = Line()
    task.check = lambda: {"closeness": -abs(task.slope.item() - 0.25)}
    assert len(train(task, replace(PLAN, patience=2), tmp_path)) == 3
    assert task.slope.item() == pytest.approx(0.25, abs=0.05)


def test_two_processes_learn_what_one_does(tmp_path, root):
    where = ("--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={rig.free_port()}")
    command = [sys.executable, "-m", "torch.distributed.run", *where, line_task.__file__, "two"]
    env = {"PYTHONPATH": str(root), "CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(command, env=os.environ | env, check=True)
    with (tmp_path / "two" / "curve.csv").open() as file:
        two = [float(row["slope"]) for row in csv.DictReader(file)]
    assert two == pytest.approx(
        [x["slope"] for x in train(Line(), PLAN, tmp_path / "one")], abs=1e-6
    )

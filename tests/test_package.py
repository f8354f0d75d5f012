"""The wheel, installed away from the checkout, does the main job."""

import os
import shutil
import subprocess
import sys

from benchmarks import rig
from tests import made


def test_the_wheel_listens_detects_and_learns(root, tmp_path, wav, started):
    for name in ("streamsed", "models"):
        shutil.copytree(root / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "./source"], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", "site", wheel], check=True)
    site, env = tmp_path / "site", {"PYTHONPATH": str(tmp_path / "site")}

    def output(*command):
        return subprocess.check_output(command, env=os.environ | env, text=True)

    script = "import streamsed as a, streamsed_models as b; print(a.__file__, b.__file__)"
    assert output(sys.executable, "-c", script).count(str(site)) == 2
    for kind in ("*.py", "*.tcss", "py.typed"):
        assert len([*(site / "streamsed").rglob(kind)]) == len([*(root / "streamsed").rglob(kind)])
    assert sum(x.stat().st_size for x in (site / "streamsed_models").glob("*.*")) < 25e6

    program, bell = site / "bin" / "streamsed", wav(made.room(made.doorbell()))
    lines = [line.split() for line in output(program, "run", "--input", bell).splitlines()]
    output(program, "correct", next(x[4] for x in lines if x[3] == "caption"), "visitors")
    assert "visitors" in output(program, "detect", bell)
    demo = started(rig.Process([str(program), "demo"], env))
    assert rig.wait_for(lambda: "visitors" in demo.output)


def test_a_headless_node_with_a_microphone_loads_nothing_heavy():
    script = """
import sys, streamsed.cli.run, streamsed.serve
from streamsed.config import SourceConfig
from streamsed.sources import open_source
open_source(SourceConfig(device=0))
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "onnxruntime" in loaded
    assert not {"av", "torch", "textual", "matplotlib", "scipy"} & {*loaded}

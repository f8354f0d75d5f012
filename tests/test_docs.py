"""The manual's examples work as they are written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from streamsed.cli import main
from streamsed.commands import REMOTE, checked
from streamsed.config import load_config
from tests import made

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "models" / "README.md"]
# These need a microphone or never end, so here they are only parsed. tests/system runs them.
LIVE = ("run", "demo", "watch", "doctor")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page, program):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").replace(" && ", "\n").splitlines()
    found = (x.removeprefix(program) for x in lines if x.startswith(f"{program} "))
    return [shlex.split(x, comments=True) for x in found]


def each_page_with(examples):
    return pytest.mark.parametrize("page", [x for x in PAGES if examples(x)], ids=lambda x: x.name)


def parse(command, words):
    context = command.make_context("", list(words))
    if isinstance(command, click.Group):
        parse(command.commands[words[0]], words[1:])
    return context


@pytest.fixture
def recordings(wav):
    for name in ("kitchen.wav", "recordings/a.wav", "recordings/b.wav"):
        wav(made.room(made.doorbell()), name)
    for seed, name in enumerate(("one.wav", "two.wav", "three.wav")):
        wav(made.room(made.kettle(), seed=seed), name)


@each_page_with(lambda page: commands(page, "streamsed"))
def test_the_commands_run(page, cli, recordings):
    for words in commands(page, "streamsed"):
        if words[0] in LIVE:
            assert parse(main, words)
        else:
            done = cli(*words)
            assert done.exit_code == 0, (words, done.output)


@each_page_with(lambda page: commands(page, "python -m train"))
def test_the_training_commands_exist_with_those_options(page, tmp_path):
    pytest.importorskip("librosa", reason="needs the train extra")
    from train.__main__ import main as train

    for words in commands(page, "python -m train"):
        for path in (tmp_path / word for word in words[1:]):
            is_file = path.suffix == ".pt"
            (path.parent if is_file else path).mkdir(parents=True, exist_ok=True)
            if is_file:
                path.touch()
        assert parse(train, words)


@each_page_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, recordings):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "doorbell" in done.stdout


@each_page_with(lambda page: blocks(page, "toml"))
def test_the_settings_are_valid(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "example.toml").write_text(block)
        assert load_config(tmp_path / "example.toml") != load_config()


def test_every_mqtt_command_has_a_valid_example():
    examples = re.findall(
        r"^\| `(\w+)` \| `(\{.*\})`", (ROOT / "docs/mqtt.md").read_text("utf-8"), re.M
    )
    assert {type(checked(REMOTE[name], **json.loads(x))) for name, x in examples} == {
        *REMOTE.values()
    }


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, heading in re.findall(r"\]\(([^)#:]*)#?([^)/]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if heading:
                assert f"# {heading.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_systemd_accepts_the_unit(needs, tmp_path):
    needs("systemd-analyze")
    unit = (ROOT / "examples" / "streamsed.service").read_text()
    assert parse(main, re.search("ExecStart=(.*)", unit)[1].split()[1:])
    (tmp_path / "s.service").write_text(
        unit.replace("/opt/streamsed/bin/streamsed", sys.executable)
    )
    done = subprocess.run(
        ["systemd-analyze", "verify", "./s.service"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")

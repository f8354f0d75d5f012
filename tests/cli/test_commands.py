import csv
import io
import json
import pickle
import subprocess
import zipfile

import click
import numpy as np
import pytest

import streamsed
from benchmarks.rig import STREAMSED
from streamsed.cli import main
from tests import made


def test_a_taught_sound_is_detected_listed_moved_rolled_back_and_forgotten(cli, wav, tmp_path):
    takes = [wav(made.room(made.kettle(), seed=i), f"{i}.wav") for i in range(4)]

    def detected(*options):
        return "kettle (" in cli("detect", takes[3], *options).stdout

    taught = cli("teach", "kettle", *takes[:3], "--caption", "the kettle sings")
    assert taught.stdout.startswith("Version 1 is live. It knows")
    assert detected()
    assert "the kettle sings" in [
        x.text for x in streamsed.analyze(takes[3], data_dir="data").captions
    ]
    assert "kettle" not in streamsed.analyze(takes[3]).labels
    assert "taught" in cli("sounds").stdout.splitlines()[-1]
    assert cli("model", "list").stdout.splitlines()[-1].startswith("*  1")

    assert cli("model", "export", "home.zip").stdout == "Saved 3 corrections in home.zip.\n"
    for _ in range(2):
        assert cli("--data-dir", "other", "model", "import", "home.zip").stdout.startswith(
            "Version 1 is live."
        )
    assert detected("--data-dir", "other")

    assert cli("model", "reset").stdout == "The base model is live.\n"
    assert not detected()
    cli("model", "rollback", "1")
    assert detected()
    assert cli("teach", "Kettle", "--forget").exit_code == 0
    assert not detected()


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (["correct", "c1", " "], 2, "The caption is empty"),
        (["correct", "c1", "x" * 501], 2, "the limit is 500"),
        (["correct", "c1"], 2, "Give a better caption"),
        (["correct", "nope", "words"], 1, "There is no caption with the id 'nope'"),
        (["correct", "c1", "words"], 1, "has expired"),
        (["correct", "c1", "--withdraw"], 1, "no correction to withdraw"),
        (["teach", "kettle"], 2, "Give recordings"),
        (["teach", "kettle", "missing.wav"], 1, "Cannot read missing.wav"),
        (["teach", "kettle", "long.wav"], 1, "longer than 60 s"),
        (["teach", "kettle", "silent.wav"], 1, "silent.wav: The recording is silent"),
        (["teach", "dog", "--forget"], 1, "dog is built in"),
        (["model", "rollback"], 1, "nothing to roll back"),
        (["model", "rollback", "7"], 1, "no such version"),
        (["model", "import", "silent.wav"], 1, "Nothing was imported"),
        (["history", "--since", "soon"], 2, "is not a time"),
        (["history", "--sound", "dorbell"], 2, "Did you mean 'doorbell'?"),
        (["history", "--data-dir", "silent.wav"], 1, "Cannot use the data folder"),
        (["watch"], 2, "needs MQTT"),
    ],
)
def test_bad_input_gets_a_reason_and_the_right_status(command, status, said, cli, wav, store):
    store.history.add(made.caption("c1"))
    wav(np.zeros(16000), "silent.wav")
    wav(np.zeros(16000 * 62), "long.wav")
    result = cli(*command)
    assert (result.exit_code, result.stdout) == (status, "")
    assert said in result.stderr
    assert store.versions.live_number() == 0


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_an_import_runs_no_code_from_the_file(cli, tmp_path):
    arrays = io.BytesIO()
    np.savez(arrays, samples=np.array([Trap()], object))
    for payload in (arrays.getvalue(), pickle.dumps(Trap())):
        with zipfile.ZipFile("trap.zip", "w") as archive:
            index = {"format": 1, "corrections": [{"id": 1, "sound": "x"}]}
            archive.writestr("corrections.json", json.dumps(index))
            archive.writestr("1.evidence", b"")
            archive.writestr("1.recording", payload)
        assert "Nothing was imported" in cli("model", "import", "trap.zip").stderr
    assert not (tmp_path / "sprung").exists()


def test_history_exports_text_as_text(cli, store):
    text = '=SUM(A1), "水" [red]'
    store.history.add(made.caption("c1", text))
    store.history.add(made.event("e1", "end", at_s=3, duration=2.0))
    caption, event = csv.DictReader(io.StringIO(cli("history", "--format", "csv").stdout))
    assert (caption["text"], event["labels"], event["score"]) == (f"'{text}", "doorbell", "0.9")
    as_json = cli("history", "--format", "jsonl", "--text", "sum(", "--sound", "Door Bell").stdout
    assert json.loads(as_json)["text"] == text
    assert f"c1          “{text}”" in cli("history").stdout


def test_doctor_tests_an_alarm_and_offers_to_teach_one_that_it_missed(cli, wav):
    own = wav(made.room((0.2, made.buzzer())))
    missed = cli("doctor", "--input", own, "--test", "Smoke Alarm", input="y\n")
    assert "smoke_alarm was NOT heard" in missed.stdout
    assert "Version 1 is live" in missed.stdout
    heard = cli("doctor", "--input", own, "--test", "smoke_alarm", input="\n")
    assert (heard.exit_code, heard.stdout[:21]) == (0, "smoke_alarm was heard")


def all_commands(command=main, path=()):
    yield path
    for name, sub in command.commands.items() if isinstance(command, click.Group) else ():
        yield from all_commands(sub, (*path, name))


@pytest.mark.parametrize("path", all_commands(), ids=" ".join)
def test_each_commands_help_has_an_example(path, cli):
    assert f"streamsed {' '.join(path)}" in cli(*path, "--help").stdout.partition("Example")[2]


def test_help_loads_nothing_heavy():
    command = [STREAMSED[0], "-X", "importtime", *STREAMSED[1:], "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not [
        name for name in ("numpy", "pydantic", "rich", "asyncio") if f" {name}\n" in imported
    ]


def test_version_and_shell_completion(cli):
    assert cli("--version").stdout == f"streamsed, version {streamsed.__version__}\n"
    asked = {
        "_STREAMSED_COMPLETE": "bash_complete",
        "COMP_WORDS": "streamsed model ro",
        "COMP_CWORD": "2",
    }
    assert cli(prog_name="streamsed", env=asked).stdout.strip() == "plain,rollback"

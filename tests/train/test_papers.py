import json
import math

import pytest
import torch
from click.testing import CliRunner

from streamsed.analysis import analyze
from tests import made
from train.__main__ import main
from train.mean_teacher import ramp
from train.papers import desed
from train.papers.sed import Variant
from train.papers.sed_net import PaperNet


def run(*words):
    done = CliRunner().invoke(main, [str(x) for x in words], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def own_data(tmp_path, wav):
    """A kettle at a different time in each clip, and one row whose audio is missing."""
    for part in ("strong", "validation"):
        table, audio = desed.LAYOUT[part]
        lines = ["filename\tonset\toffset\tevent_label", "gone.wav\t1\t2\tKettle"]
        for start in range(1, 9):
            wav(
                made.room((start, made.kettle()), seed=start, length_s=9)[:160_000],
                f"d/audio/{audio}/{start}.wav",
            )
            lines.append(f"{start}.wav\t{start}\t{start + 2}\tKettle")
        (tmp_path / "d/metadata" / table).parent.mkdir(parents=True)
        (tmp_path / "d/metadata" / table).write_text("\n".join(lines))
    return tmp_path / "d"


@pytest.mark.parametrize("levels", [1, 3])
def test_the_preset_has_the_papers_shapes(levels):
    net, mel = PaperNet(10, levels, blocks=2), torch.randn(2, 496, 64)
    frames, clip = net(mel)
    assert net.cnn(mel[:, None]).shape == (2, 128, 62, 1)
    assert (frames.shape, clip.shape) == ((2, 62, 10), (2, 10))
    assert ((frames.amin(1) <= clip) & (clip <= frames.amax(1))).all()


def test_the_ramp_rises_to_one_and_stays():
    wanted = [math.exp(-5), math.exp(-1.25), 1, 1]
    assert [ramp(x, 100) for x in (0, 50, 100, 300)] == pytest.approx(wanted)


def test_the_rate_is_the_papers_and_falls_with_the_root_of_a_smaller_batch():
    rates = [Variant(multi_scale=True, mean_teacher=False, batch=x).rate for x in (32, 128, 512)]
    assert rates == pytest.approx([5e-4, 1e-3, 1e-3])


def test_a_long_recording_is_cut_into_clips_with_its_events(own_data, wav):
    wav(made.room(made.kettle(), length_s=24), "d/audio/train/synthetic/gone.wav")
    with (own_data / "metadata/train/synthetic.tsv").open("a") as table:
        table.write("\ngone.wav\t19\t21\tkettle")
    first, second, third = desed.load(own_data).parts["strong"][:3]
    times = [x[1:] for clip in (first, second, third) for x in clip.events]
    assert sum(times, ()) == pytest.approx((1, 2, 9, 10, 0, 1), abs=0.03)


def test_a_model_trained_on_own_tables_runs_through_one_config_line(own_data, cli, wav, tmp_path):
    said = run("own-sounds", own_data, "--out", "run", "--steps", 90, "--batch", 4, "--blocks", 1)
    (tmp_path / "own.toml").write_text(said.splitlines()[-1].partition("config.toml: ")[2])
    audio = made.room((11, made.kettle()), (16, made.doorbell()), seed=20)
    heard = cli("detect", wav(audio), "--config", "own.toml", "--format", "jsonl").stdout
    events = [x for x in map(json.loads, heard.splitlines()) if x["kind"] == "event"]
    assert any(x["label"] == "kettle" and abs(x["onset"] - 11) < 0.6 for x in events)
    assert {x.label for x in analyze(audio, 16000).events} <= {x["label"] for x in events}


def test_the_detection_table_has_four_means_and_each_seed(own_data, tmp_path):
    small = ("--steps", 1, "--batch", 4, "--blocks", 1, "--seeds", 1)
    header, _, *rows = run("paper-detection", own_data, "--out", "run", *small).splitlines()
    assert "PSDS1" in header
    assert [row.split("|")[1].strip() for row in rows] == [
        f"{scale}-scale-{how}{seed}"
        for seed in ("", ", seed 0")
        for how in ("supervised", "mean-teacher")
        for scale in ("single", "multi")
    ]
    assert (tmp_path / "run/curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_captioning_table_shows_what_each_baseline_knows(tmp_path, wav):
    sounds = {"kettle": made.kettle(), "buzzer": made.buzzer()}
    for split in ("development", "validation", "evaluation"):
        lines = ["file_name," + ",".join(f"caption_{i}" for i in range(1, 6))]
        for name, sound in sounds.items():
            wav(sound, f"old/{split}/{name}.wav")
            lines.append(",".join([f"{name}.wav", *[f"a {name} is heard"] * 5]))
        (tmp_path / f"old/clotho_captions_{split}.csv").write_text("\n".join(lines))
    for split in ("train", "val", "test"):
        lines = ["youtube_id,caption"]
        for name, sound in sounds.items():
            wav(sound, f"new/{split}/Y{name}12345.wav")
            lines += [f"{name}12345,listen to that {name}"] * 6
        (tmp_path / f"new/{split}.csv").write_text("\n".join(lines))
    small = ("--epochs", 30, "--rate", 1e-3, "--pool", 16, "--cell", "0.8/12")
    table = run("paper-captioning", "old", "new", "--out", "run", *small).splitlines()[2:]
    rows = {x[1].strip(): [float(y) for y in x[2:4]] for x in (row.split("|") for row in table)}
    assert list(rows)[2:] == ["fine-tuning", "λ 0.8, batch 12", "the product's additions"]
    assert rows["old data only"][0] > 5 > rows["old data only"][1]
    assert rows["new data only"][1] > 5 > rows["new data only"][0]
    assert (tmp_path / "run/streams.png").read_bytes().startswith(b"\x89PNG")

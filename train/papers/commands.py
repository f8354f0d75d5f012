"""The commands that run the papers' experiments, and train on a user's own tables."""

from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np

from streamsed.learn.lwf import RECIPES, Recipe
from streamsed.model.base import base_model
from train.metrics.cider import spider
from train.model_folder import ModelFolder
from train.papers import caption_sets, continual, desed, own_model, results, sed, stand_ins
from train.papers.captioner import Captioner
from train.papers.loop import in_first_process, processes
from train.workspace import Workspace

_DATA = click.Path(exists=True, file_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_COUNT = click.IntRange(1)
_CELLS = {f"{x:g}/{n}": (x, n) for x, n in product(continual.WEIGHTS, continual.BATCHES)}

_out = click.option("--out", type=_FOLDER, required=True, help="For checkpoints and results.")
_blocks = click.option("--blocks", type=click.IntRange(1, 3), default=3, show_default=True)
_batch = click.option("--batch", type=click.IntRange(4), default=128, show_default=True)
_steps = click.option("--steps", type=_COUNT, help="[default: 3100; 30000 with the mean teacher]")


@click.command("stand-ins")
@click.option("--size", default=1.0, help="Scales the number of clips.")
@click.pass_obj
def make_stand_ins(work: Workspace, size: float) -> None:
    """Make data sets in the layouts of DESED, Clotho and AudioCaps, from the corpus."""
    rng = np.random.default_rng(0)
    stand_ins.make(work.corpus, work.shared / "text", work.runs / "stand-ins", size, rng)


@click.command("paper-detection")
@click.argument("data", type=_DATA)
@_out
@_blocks
@_batch
@_steps
@click.option("--seeds", type=_COUNT, default=2, show_default=True)
@processes()
def paper_detection(data: Path, out: Path, seeds: int, steps: int | None, **settings: Any) -> None:
    """The multi-scale paper's four-way table, on DATA in DESED's layout.

    The mean teacher takes twice --steps, because half of each batch has no labels.
    """
    loaded, means, each, curves = desed.load(data), {}, {}, {}
    part = "evaluation" if loaded.parts["evaluation"] else "validation"
    for mean_teacher, multi_scale in product((False, True), repeat=2):
        length, figures = steps and steps * (1 + mean_teacher), []
        for seed in range(seeds):
            variant = sed.Variant(multi_scale, mean_teacher, steps=length, seed=seed, **settings)
            task, curve = sed.trained(loaded, variant, out)
            figures.append(task.figures(part))
            name = f"{variant.name}, seed {seed}"
            each[name] = figures[-1]
            curves[name] = [x | {"share": x["step"] / task.plan.steps} for x in curve]
        means[variant.name] = {name: fmean(x[name] for x in figures) for name in figures[0]}
    in_first_process(lambda: results.write_table(out / f"{part}.md", means | each))
    in_first_process(lambda: results.plot_detection(out / "curves.png", curves, seeds))


@click.command("own-sounds")
@click.argument("data", type=_DATA)
@_out
@_blocks
@_batch
@_steps
@processes()
def own_sounds(data: Path, out: Path, **settings: Any) -> None:
    """Train the multi-scale detector on DATA, and write a model that `streamsed run` can use."""
    loaded = desed.load(data)
    variant = sed.Variant(True, bool(loaded.parts["unlabelled"]), **settings)
    task, _ = sed.trained(loaded, variant, out)

    def write() -> None:
        results.write_table(out / "validation.md", {"validation": task.figures("validation")})
        own_model.write(task.net, task.sounds, base_model(), ModelFolder(out / "model"))
        click.echo(f"To use it, put this in config.toml: model = '{(out / 'model').resolve()}'")

    in_first_process(write)


@click.command("paper-captioning")
@click.argument("clotho", type=_DATA)
@click.argument("audiocaps", type=_DATA)
@_out
@click.option(
    "--cell",
    "cells",
    type=click.Choice(list(_CELLS)),
    multiple=True,
    metavar="λ/BATCH",
    help="Such as 0.8/12.  [default: all 21]",
)
@click.option("--epochs", type=_COUNT, default=300, show_default=True, help="At most.")
@click.option("--rate", default=1e-4, show_default=True, help="In pre-training.")
@click.option("--pool", type=_COUNT, default=1, show_default=True, help="Mel steps to average.")
@click.option("--seed", default=0)
@click.option("--spice", is_flag=True, help="Add SPIDEr. Needs pycocoevalcap and Java.")
@processes()
def paper_captioning(
    clotho: Path, audiocaps: Path, out: Path, cells: tuple[str, ...], spice: bool, **settings: Any
) -> None:
    """The LwF paper's baselines and grid, with CLOTHO as the old domain and AUDIOCAPS the new."""
    size = continual.Size(**settings)
    domains = {"old": caption_sets.clotho(clotho), "new": caption_sets.audiocaps(audiocaps)}

    def scored(captioner: Captioner) -> dict[str, float]:
        figures = {}
        for name, domain in domains.items():
            figures[f"CIDEr-D, {name}"] = continual.score(captioner, domain.test)
            if spice:
                references = [clip.captions for clip in domain.test]
                figures[f"SPIDEr, {name}"] = spider(captioner.describe(domain.test), references)
        return figures

    bases = {
        name: continual.pretrained(x, size, out / f"{name}-only") for name, x in domains.items()
    }
    rows, curves = {f"{name} data only": scored(base) for name, base in bases.items()}, {}
    start = {"samples": 0} | {name: rows["old data only"][f"CIDEr-D, {name}"] for name in domains}
    streams = {"fine-tuning": (RECIPES["fine-tuning"], 12)}
    for weight, batch in map(_CELLS.__getitem__, cells or _CELLS):
        streams[f"λ {weight:g}, batch {batch}"] = (Recipe(weight, additions=False), batch)
    streams["the product's additions"] = (RECIPES["product"], 12)
    for name, (recipe, batch) in streams.items():
        task = continual.Stream(bases["old"], domains, recipe, batch, size.seed)
        folder = out / f"stream-{recipe.distil:g}-{batch}{'-product' * recipe.additions}"
        curves[name] = [start, *continual.streamed(task, batch, folder)]
        rows[name] = scored(task.student)
    in_first_process(lambda: results.write_table(out / "test.md", rows))
    in_first_process(lambda: results.plot_streams(out / "streams.png", curves))


COMMANDS = (make_stand_ins, paper_detection, paper_captioning, own_sounds)

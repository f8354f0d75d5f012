"""`python -m train`: builds and measures the shipped model."""

from pathlib import Path

import click
import numpy as np

from streamsed.cli import Commands
from train import corpus, debian, detector_run, outside
from train.ablate import ABLATIONS, ablate
from train.fit_detector import Settings, average
from train.measure.report import PARTS, Report
from train.model_folder import ModelFolder
from train.papers.commands import COMMANDS
from train.recipe import RATE, Recipe
from train.ship import ship
from train.workspace import Workspace, show_progress

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group(cls=Commands, commands=COMMANDS)
@click.option("--shared", type=_FOLDER, default="../shared", help="Holds audio/ and peer/.")
@click.option("--runs", type=_FOLDER, default="runs", help="For the corpus and checkpoints.")
@click.pass_context
def main(context: click.Context, shared: Path, runs: Path) -> None:
    """Build and measure the model (docs/training.md), or run the papers (docs/papers.md)."""
    show_progress()
    context.obj = Workspace(shared, runs)


@main.command()
@click.pass_obj
def prepare(work: Workspace) -> None:
    """Fetch Debian's audio, decode every recording and let the teacher check the labels."""
    debian.fetch([*debian.PACKAGES, *debian.KEPT_BACK, *outside.packages()], work.packages)
    corpus.prepare(work.shared / "audio", work.packages, work.teacher, work.corpus_folder)


@main.command()
@click.option("--minutes", default=60.0, show_default=True)
@click.option("--all-sources/--leave-out-unseen", default=True, show_default=True)
@click.option("--settle/--no-settle", default=True, help="Lower the learning rate to zero.")
@click.option("--start-from", type=_FOLDER, help="A model to go on from, with no checkpoint yet.")
@click.option("--rate", default=RATE, show_default=True, help="The highest learning rate.")
@click.option("--mean-teacher", is_flag=True, help="Add the paper's consistency losses.")
@click.option("--seed", default=0)
@click.pass_obj
def detector(
    work: Workspace,
    minutes: float,
    all_sources: bool,
    settle: bool,
    start_from: Path | None,
    rate: float,
    mean_teacher: bool,
    seed: int,
) -> None:
    """Train the detector, going on from the last checkpoint."""
    settings = Settings(Recipe(mean_teacher=mean_teacher), minutes, rate, settle, seed)
    detector_run.run(work, settings, all_sources=all_sources, model=start_from)


@main.command("average")
@click.argument("earlier", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def average_command(work: Workspace, earlier: Path) -> None:
    """Replace the last checkpoint with the mean of it and an EARLIER one."""
    average(work.checkpoint, earlier, work.shards(all_sources=True))


@main.command("ablate")
@click.argument("names", nargs=-1, type=click.Choice(list(ABLATIONS)))
@click.option("--steps", default=1200, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=0)
@click.pass_obj
def ablate_command(work: Workspace, names: tuple[str, ...], steps: int, seed: int) -> None:
    """Train small detectors that each differ in one thing, and score them on unseen sources."""
    for name in names or ABLATIONS:
        _show(name, ablate(work, ABLATIONS[name], steps, seed))


@main.command("ship")
@click.option("--to", type=_FOLDER, default="models", show_default=True)
@click.option("--effort", default=1.0, help="Scales the number of scenes and steps.")
@click.option("--seed", default=0)
@click.pass_obj
def ship_command(work: Workspace, to: Path, effort: float, seed: int) -> None:
    """Export the last checkpoint, and build the captioner and the anchors on it."""
    ship(work, ModelFolder(to), effort, seed)


@main.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--model", type=_FOLDER, default="models", show_default=True)
@click.option("--split", type=click.Choice(("test", "val")), default="test", show_default=True)
@click.pass_obj
def evaluate(work: Workspace, parts: tuple[str, ...], model: Path, split: str) -> None:
    """Measure a model beside YAMNet. With no PARTS, all but `unseen`. Tune on `val` only."""
    report = Report(work, ModelFolder(model), split)
    for part in parts or [name for name in PARTS if name != "unseen"]:
        _show(part, PARTS[part](report, np.random.default_rng(0)))


def _show(title: str, figures: dict[str, float]) -> None:
    click.echo(f"{title}:")
    for name, figure in figures.items():
        click.echo(f"  {name:<62} {figure:8.3f}")


if __name__ == "__main__":
    main()

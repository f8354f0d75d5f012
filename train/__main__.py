"""`python -m train`: builds and measures the shipped model."""

from pathlib import Path

import click
import numpy as np

from streamsed.cli import Commands
from train import corpus, debian, detector_run, fit_detector
from train.measure.report import PARTS, Report
from train.model_folder import ModelFolder
from train.papers.commands import COMMANDS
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
    debian.fetch(work.packages)
    corpus.prepare(work.shared / "audio", work.packages, work.teacher, work.corpus_folder)


@main.command()
@click.option("--minutes", default=60.0, show_default=True)
@click.option("--all-sources/--leave-out-unseen", default=True, show_default=True)
@click.option("--settle/--no-settle", default=True, help="Lower the learning rate to zero.")
@click.option("--start-from", type=_FOLDER, help="A model to go on from, with no checkpoint yet.")
@click.option("--seed", default=0)
@click.pass_obj
def detector(
    work: Workspace,
    minutes: float,
    all_sources: bool,
    settle: bool,
    start_from: Path | None,
    seed: int,
) -> None:
    """Train the detector, going on from the last checkpoint."""
    if start_from and not work.checkpoint.exists():
        fit_detector.start_from(start_from, work.checkpoint)
    detector_run.run(work, minutes, all_sources=all_sources, settle=settle, seed=seed)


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
        click.echo(f"{part}:")
        for name, figure in PARTS[part](report, np.random.default_rng(0)).items():
            click.echo(f"  {name:<62} {figure:8.3f}")


if __name__ == "__main__":
    main()

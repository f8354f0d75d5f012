"""`python -m benchmarks [NAME...]`. Run it on a machine that is doing nothing else."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from collections.abc import Callable

import click

from benchmarks import dashboard, faults, learning, live, soak, speed
from benchmarks.peer import SHARED, Figures

_QUICK: list[Callable[[], Figures]] = [
    *(speed.hop, speed.recordings, speed.command_line),
    *(live.idle, live.delay, live.sources),
    *(dashboard.dashboard, dashboard.history),
]
_ALL = {x.__name__: x for x in (*_QUICK, learning.learning, faults.faults, soak.soak)}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_ALL)))
def main(names: tuple[str, ...]) -> None:
    """Run these benchmarks; with no NAMES, all but `learning`, `faults` and `soak`."""
    if not (SHARED / "peer").is_dir():
        raise click.ClickException(f"The benchmarks need the recordings and YAMNet in {SHARED}.")
    for name in names or [x.__name__ for x in _QUICK]:
        click.echo(f"{name}:")
        for what, figure in _ALL[name]().items():
            click.echo(f"  {what:<64} {figure:{'.0f' if figure >= 100 else '.3g'}}")


if __name__ == "__main__":
    main()

"""`model`: the learned versions."""

from pathlib import Path

import click

from streamsed.cli.options import common_options, current_config
from streamsed.cli.output import print_table
from streamsed.cli.teach import change_model

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


@click.group()
@common_options
def model() -> None:
    """List, roll back, reset, export and import what was learned.

    \b
    Example:
      streamsed model list
    """


@model.command("list")
@common_options
def list_versions() -> None:
    """Show the kept versions; * marks the live one.

    \b
    Example:
      streamsed model list
    """
    config = current_config()
    from streamsed.messages import local_time
    from streamsed.store import Store

    with Store(config.data_path) as store:
        entries = store.versions.entries()
        waiting = store.corrections.in_state("queued", "learning", "stale")
    rows = [("" if any(x.live for x in entries) else "*", 0, "", "the base model")]
    for x in entries:
        made = f"{local_time(x.created):%F %H:%M}"
        rows.append(("*" * x.live, x.number, made, "; ".join(x.report.learned)))
    print_table(("", "version", "made", "learned"), rows)
    for correction in waiting:
        click.echo(f"{correction.summary}: {correction.reason or 'waits to be learned.'}", err=True)


@model.command()
@click.argument("version", type=click.IntRange(0, 2**31 - 1), required=False)
@common_options
def rollback(version: int | None) -> None:
    """Make VERSION live, or the one before the live one. Rolling forward again undoes it.

    \b
    Example:
      streamsed model rollback 3
    """
    from streamsed.commands import Rollback

    change_model(lambda control: control.do(Rollback(version=version)))


@model.command()
@common_options
def reset() -> None:
    """Go back to the base model. `model rollback VERSION` undoes it.

    \b
    Example:
      streamsed model reset
    """
    from streamsed.commands import Rollback

    change_model(lambda control: control.do(Rollback(version=0)))


@model.command()
@click.argument("file", type=_FILE)
@common_options
def export(file: Path) -> None:
    """Save the corrections behind the live version, with their audio.

    \b
    Example:
      streamsed model export home.zip
    """
    config = current_config()
    from streamsed.store import Store
    from streamsed.transfer import export_corrections

    with Store(config.data_path) as store:
        count = export_corrections(store, file)
    click.echo(f"Saved {count} correction{'s' * (count != 1)} in {file}.")


@model.command("import")
@click.argument("file", type=_FILE)
@common_options
def import_file(file: Path) -> None:
    """Add the corrections of an exported file to those here, and learn them.

    \b
    Example:
      streamsed model import home.zip
    """
    change_model(lambda control: control.import_file(file))

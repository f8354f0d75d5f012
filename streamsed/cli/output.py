"""Tables and signs of progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import click


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that never wrap, so that they can be piped."""
    from rich.cells import cell_len

    table = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        click.echo("  ".join(cells).rstrip())


def working(text: str) -> AbstractContextManager[object]:
    from rich.console import Console

    return Console(stderr=True, quiet=not sys.stderr.isatty()).status(text)


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[float], None]]:
    """Only on a terminal. Yields a function to call with the amount done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Listening", total=total)
        yield lambda done: bar.update(task, completed=done)

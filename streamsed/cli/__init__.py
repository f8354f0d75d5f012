"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import io
import logging
import os
import sys
from typing import Any

import click

from streamsed import __version__
from streamsed.cli import detect, history, model, run, setup, teach
from streamsed.cli.options import common_options
from streamsed.errors import StreamsedError, UsageError


class Commands(click.Group):
    """Shows our errors as one message, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except StreamsedError as error:
            click.echo(error, err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="streamsed")
@common_options
def main() -> None:
    """Listens to a room, says what it hears, and learns that home's own sounds.

    \b
    Examples:
      streamsed run --device 0     listen to a microphone
      streamsed demo               the same without one
      streamsed detect talk.wav    events and captions of a recording
    """
    # Our matrices are too small to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


for _command in (
    run.run,
    run.demo,
    run.watch,
    detect.detect,
    teach.correct,
    teach.teach,
    history.history,
    model.model,
    setup.devices,
    setup.sounds,
    setup.doctor,
):
    main.add_command(_command)

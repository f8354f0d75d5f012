"""`correct` and `teach`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from streamsed.cli.options import common_options, current_config
from streamsed.cli.output import working
from streamsed.errors import StreamsedError, UsageError

if TYPE_CHECKING:
    from streamsed.control import Control


@click.command()
@click.argument("caption_id")
@click.argument("text", required=False)
@click.option("--sound", metavar="NAME", help="Also teach it as a sound with its own events.")
@click.option("--not", "absent", metavar="SOUND", help="Say that this sound was not there.")
@click.option("--withdraw", is_flag=True, help="Take back the caption's correction.")
@common_options
def correct(
    caption_id: str, text: str | None, sound: str | None, absent: str | None, withdraw: bool
) -> None:
    """Correct a caption. `streamsed history` shows the ids.

    \b
    Examples:
      streamsed correct 3f9a1c07b2e4 "the washer has finished" --sound washer_done
      streamsed correct 3f9a1c07b2e4 --not doorbell
      streamsed correct 3f9a1c07b2e4 --withdraw
    """
    from streamsed.commands import Correct, Withdraw, checked

    if withdraw and (text or sound or absent):
        raise UsageError("--withdraw takes only the caption's id.")
    fields = {} if withdraw else {"text": text, "sound": sound, "absent": absent}
    command = checked(Withdraw if withdraw else Correct, id=caption_id, **fields)
    change_model(lambda control: control.do(command))


@click.command()
@click.argument("name")
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option("--caption", metavar="TEXT", help="What captions say for it.  [default: its name]")
@click.option("--forget", is_flag=True, help="Remove the sound and all its examples.")
@common_options
def teach(name: str, files: tuple[str, ...], caption: str | None, forget: bool) -> None:
    """Teach a sound from recordings of it. Three short ones are enough.

    \b
    Examples:
      streamsed teach kettle one.wav two.wav three.wav --caption "the kettle whistles"
      streamsed teach kettle --forget
    """
    from streamsed.audio.decode import read_short
    from streamsed.commands import Forget, Teach, checked
    from streamsed.control import LONGEST_RECORDING_S

    if forget == bool(files):
        raise UsageError("Give recordings of the sound, or --forget without any.")
    if forget:
        return change_model(lambda control: control.do(checked(Forget, sound=name)))
    command = checked(Teach, sound=name, text=caption)
    recordings = [read_short(file, LONGEST_RECORDING_S) for file in files]
    return change_model(lambda control: control.teach(command, recordings), files)


def change_model(change: Callable[["Control"], list[int]], names: Sequence[str] = ()) -> None:
    """Make a change, wait until it is live, and say how it went. `names` name its corrections."""
    config = current_config()
    from streamsed.control import Control
    from streamsed.learn.waiting import wait_until_learned
    from streamsed.model.base import base_model
    from streamsed.store import Store

    base = base_model(config.model)
    with Store(config.data_path) as store:
        added = change(Control(store, base))
        with working("Learning"):
            wait_until_learned(store, base, config)
        outcomes = [store.corrections.get(number) for number in added]
        refusals = [
            f"{names[i] if names else x.summary}: {x.reason}"
            for i, x in enumerate(outcomes)
            if x.state in ("rejected", "stale")
        ]
        if not refusals or len(refusals) < len(outcomes):
            live = store.versions.live_number()
            verdict = f" {store.versions.report(live).verdict}" if added else ""
            click.echo(f"Version {live} is live.{verdict}" if live else "The base model is live.")
    if refusals:
        raise StreamsedError("\n".join(f"Not learned: {refusal}" for refusal in refusals))

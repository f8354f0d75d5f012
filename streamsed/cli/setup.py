"""`devices`, `sounds` and `doctor`."""

import sys
from typing import TYPE_CHECKING

import click

from streamsed.cli.options import common_options, current_config
from streamsed.cli.output import print_table, working
from streamsed.cli.teach import change_model
from streamsed.errors import StreamsedError

if TYPE_CHECKING:
    from streamsed.config import Config, SourceConfig

_TEST_S = 10


@click.command()
@common_options
def devices() -> None:
    """List the microphones.

    \b
    Example:
      streamsed devices
    """
    from streamsed.audio.microphone import microphones

    if not (found := microphones()):
        raise StreamsedError(
            "No microphone was found. Plug one in, or try `streamsed demo`, which needs none."
        )
    rows = ((x.index, x.name + " (default)" * x.default, x.channels, x.sample_rate) for x in found)
    print_table(("device", "name", "channels", "Hz"), rows)


@click.command()
@common_options
def sounds() -> None:
    """List the sounds that it knows, with their measured quality.

    Quality is average precision on the test clips, beside YAMNet's on the same clips.

    \b
    Example:
      streamsed sounds
    """
    config = current_config()
    from streamsed.model.base import base_model
    from streamsed.store import Store
    from streamsed.tuning import Tuner

    base = base_model(config.model)
    with Store(config.data_path) as store:
        tuner = Tuner(base, config, store)
    tuner.check_config()
    rows = []
    for sound in tuner.tuning().sounds:
        state = "on" if sound.enabled else "off"
        note = base.remark(sound, alert=sound.name in tuner.alerts)
        rows.append((sound.name, state, f"{sound.threshold:.2f}", *base.figures(sound.name), note))
    print_table(("sound", "state", "threshold", "quality", "YAMNet", "clips", "note"), rows)


@click.command()
@click.option("--device", "devices", multiple=True, metavar="INDEX|NAME", help="A microphone.")
@click.option("--input", "inputs", multiple=True, metavar="FILE|URL", help="A file or a stream.")
@click.option(
    "--test", "sound", metavar="SOUND", help="Check that your own alarm or bell is heard."
)
@common_options
def doctor(devices: tuple[str, ...], inputs: tuple[str, ...], sound: str | None) -> None:
    """Check the microphone, model, accelerator, broker and disk.

    \b
    Examples:
      streamsed doctor --device 0
      streamsed doctor --test smoke_alarm
    """
    config = current_config()
    from streamsed.doctor import examine
    from streamsed.sources import wanted_sources

    sources = wanted_sources(config, devices, inputs)
    if sound:
        return _test(config, *next(iter(sources.items())), sound)
    well = True
    for finding in examine(config, sources):
        click.echo(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part:<12} {finding.detail}")
        well &= finding.ok
    sys.exit(0 if well else 1)


def _test(config: "Config", name: str, source: "SourceConfig", sound: str) -> None:
    from streamsed.analysis import hear
    from streamsed.commands import Teach
    from streamsed.doctor import record
    from streamsed.loaded import load
    from streamsed.model.base import base_model
    from streamsed.sounds import find_sound
    from streamsed.sources import open_source
    from streamsed.text import spoken
    from streamsed.tuning import saved_tuning

    model = load(base_model(config.model), config.accelerator)
    tuning = saved_tuning(model.base, config, config.data_path)
    sound = find_sound(sound, [x.name for x in tuning.sounds])
    action = "Press and hold its test button" if sound.endswith("_alarm") else "Make the sound"
    click.echo(
        f"Listening on {name} for your {spoken(sound)} for {_TEST_S} s. {action} now.", err=True
    )
    with working("Listening"):
        samples = record(open_source(source), _TEST_S)
    result = hear(model, tuning, [samples], captions=False)
    heard = any(event.label == sound for event in result.events)
    others = sorted({event.label for event in result.events} - {sound})
    best = result.scores[:, result.labels.index(sound)].max()
    also = f" It heard: {', '.join(others)}." if others and not heard else ""
    click.echo(
        f"{sound} was {'heard' if heard else 'NOT heard'}; its best score was {best:.2f}.{also}"
    )
    try:
        teach = click.confirm(f"Teach this recording as your {spoken(sound)}?", not heard, err=True)
    except click.Abort:
        teach = False
    if teach:
        change_model(lambda control: control.teach(Teach(sound=sound), [samples]))
    sys.exit(0 if heard or teach else 1)

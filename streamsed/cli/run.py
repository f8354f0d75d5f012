"""`run`, `demo` and `watch`."""

import errno
import signal
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import click

from streamsed.cli.options import common_options, current_config

if TYPE_CHECKING:
    from streamsed.audio.source import Source
    from streamsed.config import Config
    from streamsed.messages import Message

_headless = click.option(
    "--headless", is_flag=True, help="One line for each event and caption, and no dashboard."
)


@click.command()
@click.option("--device", "devices", multiple=True, metavar="INDEX|NAME", help="A microphone.")
@click.option("--input", "inputs", multiple=True, metavar="FILE|URL", help="A file or a stream.")
@_headless
@common_options
def run(devices: tuple[str, ...], inputs: tuple[str, ...], headless: bool) -> None:
    """Listen, show the dashboard, serve MQTT and learn.

    --device and --input repeat and mix. With neither, it listens to the sources in the config, or
    else to the default microphone.

    \b
    Examples:
      streamsed run --device 0
      streamsed run --input rtsp://camera.local/door --mqtt mqtt://hub.local --headless
    """
    config = current_config()
    from streamsed.sources import open_source, wanted_sources

    wanted = wanted_sources(config, devices, inputs)
    _serve(config, {name: open_source(source) for name, source in wanted.items()}, headless)


@click.command()
@_headless
@common_options
def demo(headless: bool) -> None:
    """Run on a made-up scene, for a machine with no microphone.

    The scene repeats, so you can correct a caption and see your words come back.

    \b
    Example:
      streamsed demo
    """
    config = current_config()
    from streamsed.audio.demo import Demo

    _serve(config, {"demo": Demo()}, headless)


@click.command()
@common_options
def watch() -> None:
    """Show the dashboard of nodes that run elsewhere, over MQTT.

    It shows every node on the broker, or only the one that --node names.

    \b
    Example:
      streamsed watch --mqtt mqtt://hub.local
    """
    config = current_config()
    from streamsed.errors import UsageError
    from streamsed.ui.launch import show_remote

    if config.mqtt.url == "off":
        raise UsageError("`watch` needs MQTT. Name the broker with --mqtt.")
    if not _on_a_terminal():
        raise UsageError(
            "`watch` needs a terminal. For text, use: mosquitto_sub -t 'streamsed/#' -v"
        )
    show_remote(config, _on_stop_signals)


def _serve(config: "Config", sources: Mapping[str, "Source"], headless: bool) -> None:
    if not headless and _on_a_terminal():
        from streamsed.ui.launch import show_local

        return show_local(config, sources, _on_stop_signals)

    from streamsed.messages import Caption, Event, Learning, PartStatus, SourceStatus
    from streamsed.serve import serving

    kinds = (Event, Caption, SourceStatus, PartStatus, Learning)
    with serving(config, sources, kinds, linger=False) as service:
        _on_stop_signals(service.thread.stop)
        closed = False
        while not closed:
            closed = service.feed.closed
            for message in service.feed.take(0 if closed else 1):
                # With one source, its failure ends the command, which then says it.
                failures = [str(x.failure) for x in service.node.pipelines.values()]
                if not (isinstance(message, SourceStatus) and failures == [message.detail]):
                    _say(_line(message), err=not isinstance(message, Event | Caption))
    return None


def _say(line: str, *, err: bool) -> None:
    """A log on a full disk must not stop listening. A pipe that was closed ends the command."""
    try:
        click.echo(line, err=err)
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise


def _line(message: "Message") -> str:
    from streamsed.messages import Caption, Event, Learning, PartStatus, SourceStatus

    match message:
        case Event(duration=duration):
            detail = f"score {message.score:.2f}" if duration is None else f"{duration:.2f} s"
            what = f"{message.type:<7}  {message.label}"
            return f"{message.time:%F %T}  {message.source}  {what}  {detail}"
        case Caption():
            return f"{message.start:%F %T}  {message.source}  caption  {message.id}  {message.text}"
        case SourceStatus():
            lost = f" {message.lost_s:.1f} s of audio were lost so far." if message.lost_s else ""
            return f"{message.source}: {'Listening.' if message.online else message.detail}{lost}"
        case Learning():
            version = f" as version {message.version}" if message.state == "live" else ""
            reason = f" {message.reason}" if message.reason else ""
            return f"Correction {message.correction} is {message.state}{version}.{reason}"
        case PartStatus(part="accelerator"):
            return f"The model runs on the {'GPU' if message.detail == 'cuda' else 'CPU'}."
        case _:
            return getattr(message, "detail", "")


def _on_a_terminal() -> bool:
    return sys.stdout.isatty() and sys.stdin.isatty()


def _on_stop_signals(stop: Callable[[], None]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Under nohup, a hang-up is meant to be ignored.
        if hasattr(signal, name) and not (
            name == "SIGHUP" and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
        ):
            signal.signal(getattr(signal, name), lambda *_: stop())

"""The options that every command takes, before its name or after it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from streamsed.config import Config

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    ("--config", "FILE", "The settings.  [default: config.toml, here or in your config folder]"),
    ("--data-dir", "DIR", "Holds history and what was taught."),
    ("--mqtt", "URL", "mqtt[s]://[user:password@]host[:port], or off.  [default: embedded]"),
    ("--node", "NAME", "This machine's name in MQTT topics.  [default: the host name]"),
    ("--accelerator", "auto|cpu|cuda[:N]", "What runs the model.  [default: auto]"),
)


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta.setdefault(__name__, {})[option.name] = value


def common_options(command: F) -> F:
    for flag, metavar, text in reversed(_OPTIONS):
        kind = click.Path() if metavar in ("FILE", "DIR") else None
        add = click.option(
            flag, metavar=metavar, help=text, type=kind, expose_value=False, callback=_remember
        )
        command = add(command)
    return command


def current_config() -> "Config":
    from streamsed.config import load_config

    flags = dict(click.get_current_context().meta.get(__name__, {}))
    path = flags.pop("config", None)
    return load_config(Path(path) if path else None, **flags)

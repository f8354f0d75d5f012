"""Listens to a room, says what it hears, and learns that home's own sounds.

`analyze` hears a recording or an array, and `listen` a microphone or a stream.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from streamsed.analysis import Result, TimedCaption, TimedEvent, analyze
    from streamsed.errors import StreamsedError, UsageError
    from streamsed.live import listen
    from streamsed.messages import Caption, Event, SourceStatus

__all__ = [
    "Caption",
    "Event",
    "Result",
    "SourceStatus",
    "StreamsedError",
    "TimedCaption",
    "TimedEvent",
    "UsageError",
    "analyze",
    "listen",
]


def __getattr__(name: str) -> object:
    """Loads a name at its first use, so that `--help` and the capture process start at once."""
    if name in __all__:
        for module in ("errors", "messages", "analysis", "live"):
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

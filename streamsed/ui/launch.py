"""Opens the dashboard, and keeps everything else off the terminal while it is open."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from streamsed.audio.source import Source
from streamsed.config import Config
from streamsed.errors import StreamsedError
from streamsed.feed import Feed
from streamsed.messages import PartStatus
from streamsed.mqtt.watcher import Watcher
from streamsed.serve import serving
from streamsed.tasks import LoopThread
from streamsed.ui.app import SHOWN, Dashboard
from streamsed.ui.home import Home

OnSignals = Callable[[Callable[[], None]], None]


def show_local(config: Config, sources: Mapping[str, Source], on_signals: OnSignals) -> None:
    with serving(config, sources, SHOWN, linger=True) as service:
        node = service.node
        _show(Home(service.feed, service.thread, node.do, node), config, on_signals)


def show_remote(config: Config, on_signals: OnSignals) -> None:
    feed = Feed()
    watcher = Watcher(config, feed.put)
    with LoopThread(watcher.run, feed.close) as thread:
        _show(Home(feed, thread, watcher.do), config, on_signals)


def _show(home: Home, config: Config, on_signals: OnSignals) -> None:
    # Stopping the thread closes the feed, and the dashboard leaves when it sees that.
    on_signals(home.thread.stop)
    app = Dashboard(home, config.dashboard)
    with _logs_shown_in(home.feed):
        app.run()
    if app.return_code:
        raise StreamsedError("The dashboard failed. `--headless` listens without it.")


class _ToFeed(logging.Handler):
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed

    def emit(self, record: logging.LogRecord) -> None:
        self._feed.put(PartStatus("log", False, record.getMessage()))


@contextmanager
def _logs_shown_in(feed: Feed) -> Iterator[None]:
    """Textual holds `sys.stdout` and `sys.stderr`, but log handlers have the real ones."""
    root = logging.getLogger()
    handlers, root.handlers = root.handlers, [_ToFeed(feed)]
    try:
        yield
    finally:
        root.handlers = handlers

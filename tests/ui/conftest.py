import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from streamsed.audio.source import Piece, in_hops
from streamsed.config import Config
from streamsed.serve import serving
from streamsed.ui.app import SHOWN, Dashboard
from streamsed.ui.home import Home


class Room:
    """A source that hears what the test plays, at once."""

    def __init__(self):
        self._waiting = []

    def play(self, samples):
        self._waiting += in_hops([Piece(samples[: len(samples) // 5120 * 5120], 0)])

    async def hops(self):
        heard_at = time.time()
        while True:
            while self._waiting:
                heard_at += 0.32
                yield Piece(self._waiting.pop(0).samples, heard_at)
            await asyncio.sleep(0.01)


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.fixture
def driving():
    """Runs a dashboard under Textual's pilot, and adds `see`, which waits for text on screen."""

    @asynccontextmanager
    async def drive(app):
        async with app.run_test(size=(120, 40), notifications=True) as pilot:

            async def see(text, shown=True):
                deadline = time.monotonic() + 30
                while (text in screen_text(app)) != shown:
                    assert time.monotonic() < deadline, screen_text(app)
                    await pilot.pause(0.05)

            pilot.see = see
            yield pilot

    return drive


@pytest.fixture
def dashboard(driving, tmp_path):
    """The dashboard of a real node with the real models, and the room that it hears."""

    @asynccontextmanager
    async def start(**settings):
        config = Config(data_dir=str(tmp_path / "data"), mqtt={"url": "off"}, **settings)
        room = Room()
        with serving(config, {"hall": room}, SHOWN, linger=True) as service:
            home = Home(service.feed, service.thread, service.node.do, service.node)
            async with driving(Dashboard(home, config.dashboard)) as pilot:
                yield pilot, room

    return start

"""Every screen, from fixed messages, so that new weights do not change the pictures.

After a change on purpose: pytest tests/ui --snapshot-update, and look at them.
"""

import time
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from streamsed.config import Config
from streamsed.feed import Feed
from streamsed.loaded import LoadedModel
from streamsed.messages import (
    Learning,
    Level,
    PartStatus,
    Score,
    SourceSounds,
    SourceStatus,
    Spectrum,
)
from streamsed.model.base import BaseModel
from streamsed.model.version import Version
from streamsed.node import Node
from streamsed.sounds import Sound
from streamsed.store.versions import Report
from streamsed.ui import history
from streamsed.ui.app import Dashboard
from streamsed.ui.home import Home
from tests import made

SCREENS = {
    "alert": [],
    "live": ["space"],
    "light": ["space", "d"],
    "offline": ["space", "s"],
    "correct": ["space", "up", "c"],
    "teach": ["space", "t"],
    "help": ["space", "?"],
    "history": ["space", "2"],
    "sounds": ["space", "3"],
    "learner": ["space", "4"],
    "status": ["space", "5"],
}


def messages():
    sounds = (Sound("doorbell"), Sound("dog", 0.35), Sound("rain", enabled=False), Sound("水壶"))
    yield SourceSounds("hall", 2, sounds, ("doorbell",), None)
    yield SourceStatus("hall", True, lost_s=1.5)
    yield SourceStatus(
        "porch", False, "Cannot read rtsp://ann:***@camera/porch: No answer in time."
    )
    yield PartStatus("broker", True, "Serving MQTT on 127.0.0.1:1883.")
    for hop in range(32):
        ringing, at = 12 <= hop < 20, made.NOON + timedelta(seconds=0.32 * hop)
        mel = np.full((4, 8, 64), -12, np.float32)
        mel[:, :, [14, 34]] += ringing * (26 - hop)
        top = (Score("doorbell", 0.9 * ringing, 0.5), Score("dog", 0.3 * (hop > 26), 0.35))
        yield from (Spectrum("hall", at, mel), Level("hall", at, -42, False, False, top))
    yield made.event(source="hall", at_s=3.4)
    yield made.event(source="hall", type="end", at_s=6, duration=2.6)
    yield made.caption("c1", "something [red]whistles\x1b[2J\nloudly", source="hall")
    yield made.caption("c2", source="hall", at_s=3.4)
    yield Learning(1, "c1", "live", 2)


@pytest.fixture
def app(model, store, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(history, "today", made.NOON.date)
    monkeypatch.setattr(Home, "expect_teaching", lambda _: None)
    time.tzset()
    for hour in (-5, -4.9, 0, 3, 3.01, 3.02):
        store.history.add(made.event(str(hour), "end", "dog", 3600 * hour, "hall", 1.5))
    store.history.add(made.caption("c1", "a dog barks twice", 9, "hall", ("dog",)))
    for report in (Report(["水壶"], 0, 1, 0.999), Report(["“a visitor”"], 0.4, 0.93, 0.997)):
        store.versions.add_live(Version(), report)
    store.query("UPDATE versions SET created = ?", (made.NOON.timestamp(),))
    quality = {"dog": {"ours": 0.9, "peer": 0.8, "clips": 6}}
    base = BaseModel(model.base.folder, model.base.manifest | {"quality": quality})
    node, feed = Node(Config(), LoadedModel(base, "cpu"), store, {}), Feed()
    for message in messages():
        feed.put(message)
    yield Dashboard(Home(feed, None, node.do, node), Config().dashboard)
    monkeypatch.undo()
    time.tzset()


def pressing(keys):
    async def run(pilot):
        pilot.app.take_messages()
        for key in keys:
            await pilot.pause()
            await pilot.press(key)
        await pilot.pause()
        await pilot.app.workers.wait_for_complete()
        for box in pilot.app.screen.query("Input"):
            box.cursor_blink = False

    return run


@pytest.mark.parametrize("screen", SCREENS)
def test_each_screen_at_80_by_24(screen, app, snap_compare):
    assert snap_compare(app, terminal_size=(80, 24), run_before=pressing(SCREENS[screen]))


@pytest.mark.parametrize("screen", ["alert", "history"])
def test_at_200_by_60(screen, app, snap_compare):
    assert snap_compare(app, terminal_size=(200, 60), run_before=pressing(SCREENS[screen]))


def test_watch_has_no_spectrogram(app, snap_compare):
    remote = Dashboard(replace(app.home, node=None), Config().dashboard)
    assert snap_compare(remote, terminal_size=(80, 24), run_before=pressing(["space"]))

import asyncio

import numpy as np
from textual.events import Key

from streamsed.config import Config
from streamsed.feed import Feed
from streamsed.mqtt.watcher import Watcher
from streamsed.tasks import LoopThread
from streamsed.ui import teach
from streamsed.ui.app import Dashboard
from streamsed.ui.home import Home
from tests import made


async def test_an_alert_raises_a_banner_and_a_bell_and_stays_until_dismissed(dashboard):
    async with dashboard(dashboard={"bell": True}) as (pilot, room):
        bells = []
        pilot.app.bell = lambda: bells.append(1)
        room.play(made.room(made.doorbell(), (16, made.oven_timer())))
        await pilot.see("something beeps three times")
        await pilot.see("⚠ DOORBELL · hall")
        assert bells == [1]
        await pilot.press("space")
        await pilot.see("⚠ DOORBELL", shown=False)


async def test_the_meter_says_no_signal_and_clipping_in_words(dashboard):
    async with dashboard() as (pilot, room):
        room.play(np.zeros(16000, np.float32))
        await pilot.see("NO SIGNAL")
        room.play(np.sign(made.kettle()))
        await pilot.see("CLIPPING")


async def test_the_selected_caption_is_corrected_in_place_and_undone(dashboard):
    async with dashboard() as (pilot, room):
        room.play(made.room(made.doorbell()))
        await pilot.see("the doorbell is ringing")
        await pilot.press("space", "up")
        room.play(made.room((3, made.oven_timer())))
        await pilot.see("something beeps three times")

        await pilot.press("c", "enter")
        await pilot.see("✗ Give a better caption")
        await pilot.press("ctrl+shift+a", *"[red]Ann", "enter")
        await pilot.see("↳ “[red]Ann”  ✓ live in version 1")
        room.play(made.room(made.doorbell(), seed=1))
        await pilot.see("  [red]Ann  ")
        assert pilot.app.home.node.store.versions.live().lessons[0].covers == ("doorbell",)

        await pilot.press("u")
        await pilot.see("↶ withdrawn")
        await pilot.press("space", "4")
        await pilot.see("2 ◀ live")
        await pilot.press("down", "down", "r")
        await pilot.see("0 ◀ live")


async def test_keys_that_come_in_one_burst_act_in_their_order(dashboard):
    async with dashboard() as (pilot, room):
        room.play(made.room(made.doorbell()))
        await pilot.see("the doorbell is ringing")
        await pilot.press("space", "up", "c")
        for key in ["end", "ctrl+u", *"Anx", "backspace", *"na", "enter"]:
            pilot.app.post_message(Key(key, key if len(key) == 1 else None))
        await pilot.see("↳ “Anna”")


async def test_a_refused_correction_says_why_in_place(dashboard):
    async with dashboard() as (pilot, room):
        room.play(made.room(made.smoke_alarm()))
        await pilot.see("a smoke alarm")
        await pilot.press("n")
        await pilot.see("✗ rejected: It is too much like a real smoke alarm")


async def test_three_takes_teach_a_sound_which_can_then_be_forgotten(dashboard, monkeypatch):
    monkeypatch.setattr(teach, "TAKE_S", 1.5)
    async with dashboard() as (pilot, room):
        room.play(np.zeros(16000, np.float32))
        await pilot.see("NO SIGNAL")
        await pilot.press("t", *"kettle")
        for take in range(3):
            await pilot.press("enter")
            await pilot.see("Make the sound now")
            room.play(made.room(made.kettle(), seed=take))
            await pilot.see(f"✓ take {take + 1}")
        await pilot.see("✓ kettle is live, from 3 of 3 takes. It knows")
        await pilot.press("enter", "space", "3", "ctrl+home")
        await pilot.see("taught")
        await pilot.press("f")
        await pilot.see("Forget kettle")
        await pilot.press("enter")
        await pilot.see("kettle", shown=False)


async def test_a_sound_is_tuned_and_disabled_at_once_and_for_good(dashboard):
    async with dashboard() as (pilot, room):
        await pilot.press("3")
        await pilot.see("alarm clock")
        await pilot.press(*["down"] * 6, "minus", "minus", "e")
        await pilot.see("beep             ✗ off")
        room.play(made.room(made.oven_timer(), (4, made.doorbell())))
        await pilot.see("⚠ DOORBELL")
        await pilot.press("space", "2")
        await pilot.see("the doorbell")
        await pilot.see("beep", shown=False)
        await pilot.press("1", "m")
        await pilot.see("MUTED until")
    async with dashboard() as (pilot, _):
        node = pilot.app.home.node
        default = next(x for x in node.model.base.sounds if x.name == "beep")
        beep = next(x for x in node.tuner.tuning("hall").sounds if x.name == "beep")
        assert (beep.enabled, beep.threshold) == (False, round(default.threshold - 0.1, 2))


async def test_history_is_searched_as_you_type(dashboard, store):
    store.history.add(made.caption("c1", "the [b]postman"))
    store.history.add(made.caption("c2", "a kettle"))
    async with dashboard() as (pilot, _):
        await pilot.press("2")
        await pilot.see("a kettle")
        await pilot.press("slash", *"POST")
        await pilot.see("a kettle", shown=False)
        await pilot.see("the [b]postman")
        await pilot.press(*"zz")
        await pilot.see("Nothing matches")


async def test_watch_shows_a_headless_node_and_corrects_it(broker, bus, node, driving):
    config, feed = Config(mqtt={"url": broker.url}), Feed()
    watcher = Watcher(config, feed.put)
    with LoopThread(watcher.run, feed.close) as thread:
        async with driving(Dashboard(Home(feed, thread, watcher.do), config.dashboard)) as pilot:
            await pilot.see("No node is on this broker yet")
            bus.publish("streamsed/junk/x/caption", "[not a caption")
            demo = node("demo", "--mqtt", broker.url)
            await pilot.see("⚠ DOORBELL · home/demo")
            await pilot.see("the doorbell is ringing")
            await pilot.press("space", "up", "c", *"Ann", "enter")
            await pilot.see("✓ live in version 1")
            await asyncio.to_thread(demo.stop)
            await pilot.see("The node home is offline")

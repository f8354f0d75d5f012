"""What the shipped weights make of the situations that break sound monitors."""

import csv

import numpy as np
import pytest

import streamsed
from streamsed.audio.decode import read_short
from streamsed.audio.effects import at_level, gain, noise
from streamsed.audio.synth import repeat, seconds, tone
from tests import made
from train import gadgets


def heard(samples):
    return streamsed.analyze(samples.astype(np.float32), 16000)


def labels(samples):
    return [event.label for event in heard(samples).events]


@pytest.mark.parametrize("start_s", [1.0, 1.11, 1.27, 9.9, 10.2])
def test_a_sound_across_a_hop_or_the_edge_of_the_window_is_one_event(start_s):
    (event,) = heard(made.room((start_s, made.doorbell()))).events
    assert event.label == "doorbell"
    assert event.onset == pytest.approx(start_s, abs=0.2)


@pytest.mark.parametrize("sound", ["doorbell", "smoke_alarm"])
@pytest.mark.parametrize("change_db", [-30, 30])
def test_an_alert_is_heard_when_it_is_quiet_or_clipped(sound, change_db):
    assert sound in labels((made.room(getattr(made, sound)()) * gain(change_db)).clip(-1, 1))


NOTHING = {
    "silence": lambda: np.zeros(480_000),
    "offset": lambda: np.full(480_000, 0.3),
    "dither": lambda: np.random.default_rng(0).integers(-1, 2, 480_000) / 32768,
    "50 Hz hum": lambda: 0.05 * np.sin(2 * np.pi * 50 * seconds(30)),
    "60 Hz buzz": lambda: 0.02 * tone(60, 30, [(n, 1 / n) for n in range(1, 9)]),
    "white hiss": lambda: at_level(noise(np.random.default_rng(0), 480_000, 0), -45),
    "room tone after digital silence": lambda: np.pad(
        at_level(noise(np.random.default_rng(0), 48_000, 1), -60), 160_000
    ),
    "pink hiss": lambda: at_level(noise(np.random.default_rng(0), 480_000, 1), -45),
}


@pytest.mark.parametrize("name", NOTHING)
def test_silence_hum_and_hiss_give_no_event_and_no_caption(name):
    result = heard(NOTHING[name]())
    assert (result.events, result.captions) == ([], [])


@pytest.mark.parametrize("hz", [2700, 3100, 3500, 3900])
def test_a_loud_steady_whine_at_an_alarms_pitch_is_no_smoke_alarm(hz):
    assert "smoke_alarm" not in labels(at_level(tone(hz, 14), -24))


def test_a_faint_unknown_sound_still_gets_a_caption():
    rustle = noise(np.random.default_rng(0), 16000, 1) * np.sin(9 * seconds(1)) ** 4
    assert heard(made.room(rustle, db=-60)).captions


def test_an_oven_timer_is_not_a_smoke_alarm_and_is_counted():
    result = heard(made.room(made.oven_timer()))
    assert [event.label for event in result.events] == ["beep"]
    assert result.captions[-1].text == "something beeps three times"


def test_appliances_beeps_seldom_pass_for_smoke():
    rng = np.random.default_rng(0)
    beeps = [made.room(gadgets.beep(rng), seed=seed) for seed in range(100)]
    assert sum("smoke_alarm" in labels(x) for x in beeps) <= 4


def test_a_co_alarm_is_one_event_and_is_known_by_its_first_four_pulses():
    pulses = repeat(tone(3200, 0.1), 4, 0.2)
    assert labels(made.room(pulses)) == ["co_alarm"]
    assert labels(made.room(repeat(pulses, 3, 5.8))) == ["co_alarm"]


def test_birds_raise_no_alarm(shared):
    birds = listed(shared, sounds="bird", split="val")
    found = {x.label for path in birds for x in streamsed.analyze(path).events}
    assert "bird" in found
    assert not found & {"smoke_alarm", "co_alarm"}


def test_kitchen_work_is_not_breaking_glass(shared):
    kitchen = listed(shared, source="kitchen20", split="val")
    found = {x.label for path in kitchen for x in streamsed.analyze(path).events}
    assert "dishes" in found
    assert "glass_break" not in found


def test_a_caption_gives_the_order():
    result = heard(made.room((1, made.oven_timer()), (3, made.doorbell())))
    assert result.captions[-1].text.endswith(", then the doorbell rings")


def test_an_alarm_that_goes_on_for_minutes_is_one_event_and_is_captioned_once():
    alarm = np.tile(np.pad(made.smoke_alarm(), (0, 24000)), 15)
    result = heard(made.room(alarm))
    assert [event.label for event in result.events] == ["smoke_alarm"]
    assert result.events[0].offset > 115
    assert len(result.captions) <= 2


def listed(shared, **wanted):
    with (shared / "audio" / "manifest.csv").open(encoding="utf-8-sig") as file:
        rows = [x for x in csv.DictReader(file) if wanted.items() <= x.items()]
    return [shared / "audio" / row["path"] for row in rows]


def recording(shared, label):
    return [read_short(path, 60) for path in listed(shared, label=label, split="train")[:8]]


def test_a_vacuum_that_runs_for_ten_minutes_is_one_event(shared):
    seconds_of_it = np.concatenate(recording(shared, "vacuum_cleaner")[:1])[4000:-4000]
    result = heard(made.room(np.pad(seconds_of_it, (0, 9_600_000), "reflect")))
    (event,) = [event for event in result.events if event.label == "vacuum_cleaner"]
    assert event.offset - event.onset > 595
    assert len(result.captions) <= 3


def test_one_knock_of_a_tenth_of_a_second_is_an_event(shared):
    found = 0
    for knocking in recording(shared, "knock"):
        start = max(int(np.abs(knocking).argmax()) - 160, 0)
        found += "knock" in labels(made.room(knocking[start : start + 1600]))
    assert found >= 6

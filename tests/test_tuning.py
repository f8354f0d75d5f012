"""Settings, mute, and the rules for alerts."""

import time

import pytest

from streamsed.analysis import hear
from streamsed.commands import Mute, SetSound
from streamsed.config import Config
from streamsed.control import Control
from streamsed.sounds import DEFAULT_ALERTS
from streamsed.tuning import Tuner
from tests import made


@pytest.fixture
def control(store, model):
    return Control(store, model.base, sources=["hall", "den"])


@pytest.fixture
def tuning(store, model):
    return lambda source="hall", **config: Tuner(model.base, Config(**config), store).tuning(source)


def enabled(tuning):
    return {name for name, setting in tuning.settings.items() if setting.enabled}


def test_no_alert_is_off_by_default_even_in_a_source_that_lists_its_sounds(tuning):
    assert enabled(tuning()) >= set(DEFAULT_ALERTS)
    only = tuning(sources={"hall": {"device": 0, "only": ["Car Horn"]}})
    assert enabled(only) == {"car_horn", *DEFAULT_ALERTS}


def test_mute_spares_alerts_and_other_sources(control, tuning, model):
    control.do(Mute(source="hall"))
    audio = [made.room((1, made.oven_timer()), (6, made.doorbell()))]
    muted, other = (hear(model, tuning(source), audio) for source in ("hall", "den"))
    assert [x.label for x in muted.events] == ["doorbell"]
    assert all("doorbell" in x.text and "beep" not in x.text for x in muted.captions)
    assert [x.label for x in other.events] == ["beep", "doorbell"]


def test_mute_takes_alerts_only_when_told_and_runs_out(control, tuning, monkeypatch):
    control.do(Mute(alerts=True))
    assert enabled(tuning()) == set()
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert "knock" in enabled(tuning())
    assert tuning().muted_until is None


def test_one_source_can_be_unmuted_while_all_are_muted(control, tuning):
    control.do(Mute())
    control.do(Mute(source="hall", minutes=0))
    assert (tuning("hall").muted_until is None, tuning("den").muted_until is None) == (True, False)


def test_the_latest_choice_beats_the_config(control, tuning):
    config = {
        "sounds": {"Dog": {"threshold": 0.6}},
        "sources": {"hall": {"device": 0, "sounds": {"dog": {"threshold": 0.7}}}},
    }

    def thresholds():
        return [tuning(source, **config).settings["dog"].threshold for source in ("hall", "den")]

    assert thresholds() == [0.7, 0.6]
    control.do(SetSound(sound="dog", threshold=0.2, source="den"))
    assert thresholds() == [0.7, 0.2]
    control.do(SetSound(sound="DOG", threshold=0.3))
    assert thresholds() == [0.3, 0.3]

import numpy as np
import pytest

from streamsed.audio.clock import SampleClock
from streamsed.audio.level import measure
from streamsed.messages import FLOOR_DBFS, local_time
from streamsed.timing import HOP_S, HOP_SAMPLES


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_times_stay_right_through_a_day_of_drift_and_late_arrivals(drift):
    clock, lateness = SampleClock(0), np.random.default_rng(0).exponential(0.03, 270_000).tolist()
    for hop, late_s in enumerate(lateness, 1):
        true_time = hop * HOP_S * (1 + drift)
        clock.note(hop * HOP_SAMPLES, true_time + late_s)
    assert clock.time(hop * HOP_SAMPLES) == pytest.approx(true_time, abs=0.1)


def test_a_suspend_or_a_clock_that_is_set_is_a_jump_but_a_stall_is_not():
    clock = SampleClock(1000)
    assert [clock.jumped(16000, arrival) for arrival in (1004, 4600, 900)] == [False, True, True]


def test_a_time_has_the_offset_that_held_at_that_moment(monkeypatch):
    import time

    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    change = 1806195600  # 2027-03-28 01:00 UTC
    times = [local_time(change + seconds).isoformat() for seconds in (-1, 0)]
    monkeypatch.undo()
    time.tzset()
    assert times == ["2027-03-28T01:59:59+01:00", "2027-03-28T03:00:00+02:00"]


@pytest.mark.parametrize("offset", [0, 0.3, 1])
def test_a_flat_input_is_no_signal_at_the_floor(offset):
    assert measure(np.full(5120, offset, np.float32)) == (FLOOR_DBFS, False, True)


def test_the_level_ignores_an_offset_and_shows_clipping():
    wave = np.sin(np.arange(5120, dtype=np.float32))
    assert measure(0.1 * wave + 0.2) == (-23.0, False, False)
    assert measure((2 * wave).clip(-1, 1)).clipping

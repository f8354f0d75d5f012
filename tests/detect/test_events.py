import numpy as np
import pytest

from streamsed.detect.events import EventTracker
from streamsed.sounds import Sound

KNOCK = Sound("knock", threshold=0.5, min_frames=1, hold=0.6, gap_frames=2)


def track(scores, sound=KNOCK, piece=4):
    tracker = EventTracker()
    tracker.follow([sound])
    column = np.array(scores, np.float32)[:, None]
    edges = [
        e for i in range(0, len(column), piece) for e in tracker.step(column[i : i + piece], i)
    ]
    edges += tracker.flush()
    assert [edge.start for edge in edges] == [True, False] * (len(edges) // 2)
    return [(edge.occurrence.onset, edge.occurrence.offset) for edge in edges if not edge.start]


def test_a_sound_across_two_hops_is_one_event():
    assert track([0, 0, 0.9, 0.9, 0.9, 0.9, 0, 0, 0, 0]) == [(2, 6)]


def test_one_frame_is_enough_for_a_knock():
    assert track([0, 0.6, 0, 0, 0, 0]) == [(1, 2)]


def test_weak_scores_hold_an_event_but_do_not_start_one():
    assert track([0.4] * 8) == []
    assert track([0, 0.4, 0.6, 0.4, 0.4, 0.1, 0, 0]) == [(1, 5)]


def test_only_a_pause_longer_than_the_gap_splits_an_event():
    assert track([0.9, 0, 0, 0.9, 0, 0, 0, 0.9]) == [(0, 4), (7, 8)]


def test_a_sound_shorter_than_its_minimum_is_no_event():
    steady = Sound("vacuum_cleaner", min_frames=3, gap_frames=1)
    assert track([0.9, 0.9, 0, 0, 0.9, 0.9, 0.9], steady) == [(4, 7)]


def test_a_long_weak_stretch_does_not_drag_the_onset_back():
    ((onset, offset),) = track([0.35] * 1000 + [0.9])
    assert offset - onset <= 42


@pytest.mark.parametrize("seed", range(10))
def test_events_do_not_depend_on_how_the_scores_are_cut_up(seed):
    scores = np.random.default_rng(seed).random(200) ** 3
    assert track(scores, piece=1) == track(scores, piece=4) == track(scores, piece=200) != []


def test_a_new_version_keeps_an_event_open_and_disabling_its_sound_ends_it():
    tracker = EventTracker()
    tracker.follow([KNOCK])
    (start,) = tracker.step(np.float32([[0.9]]), 0)
    assert tracker.follow([Sound("kettle"), KNOCK]) == []
    assert tracker.step(np.float32([[0, 0.9]]), 1) == []
    (end,) = tracker.follow([Sound("knock", enabled=False)])
    assert (end.occurrence, end.start, end.occurrence.offset) == (start.occurrence, False, 2)


def test_weak_scores_cannot_keep_an_event_on_for_ever():
    assert track([0.9] + [0.35] * 2000) == [(0, 251)]

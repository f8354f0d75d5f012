from dataclasses import replace

import numpy as np
import pytest

from streamsed.detect.events import EventTracker
from streamsed.sounds import ANYTHING, Sound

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


def track_beside_anything(anything, piece=4, **columns):
    """Each sound's events, where the detector's last output is `anything`."""
    sounds = [replace(KNOCK, name=name, crisp=name == "knock") for name in columns]
    tracker = EventTracker()
    tracker.follow([*sounds, Sound(ANYTHING, 0.85)])
    scores = np.array([*columns.values(), anything], np.float32).T
    steps = range(0, len(scores), piece)
    edges = [e for i in steps for e in tracker.step(scores[i : i + piece], i)] + tracker.flush()
    ended = (e.occurrence for e in edges if not e.start and not e.occurrence.sound.hidden)
    return sorted((x.sound.name, x.onset, x.offset) for x in ended)


@pytest.mark.parametrize("piece", [1, 4, 100])
def test_a_sound_that_is_named_late_starts_where_something_began_to_stand_out(piece):
    anything, kettle = [0, 0] + [1] * 10, [0] * 8 + [0.9] * 4
    assert track_beside_anything(anything, piece, kettle=kettle) == [("kettle", 2, 12)]


def test_a_stir_long_ago_or_one_that_another_sound_made_moves_no_onset():
    assert track_beside_anything([1] * 24, kettle=[0] * 20 + [0.9] * 4) == [("kettle", 20, 24)]
    both = track_beside_anything([1] * 8, dog=[0.9] * 4 + [0] * 4, kettle=[0] * 5 + [0.9] * 3)
    assert both == [("dog", 0, 4), ("kettle", 5, 8)]


def test_weak_scores_do_not_join_crisp_sounds_across_a_quiet_pause():
    scores, anything = [0.9, 0.4, 0.4, 0.4, 0.4, 0.9], [1, 0, 0, 0, 0, 0]
    events = track_beside_anything(anything, knock=scores, rain=scores)
    assert events == [("knock", 0, 1), ("knock", 5, 6), ("rain", 0, 6)]


@pytest.mark.parametrize(("beep", "heard"), [([0.8] * 4, False), ([0.8, 0.8, 0.1, 0.1], True)])
def test_a_sound_starts_only_where_it_beats_its_rival(beep, heard):
    tracker = EventTracker()
    tracker.follow([Sound("smoke_alarm", 0.1, min_frames=2, rival="beep"), Sound("beep")])
    edges = tracker.step(np.array([[0.4] * 4, beep], np.float32).T, 0)
    assert ("smoke_alarm" in {x.occurrence.sound.name for x in edges}) == heard

from dataclasses import replace

import numpy as np

from streamsed.caption.mentions import Mention, count_bursts
from streamsed.caption.schedule import CaptionSchedule
from streamsed.caption.subject import subject_of
from streamsed.detect.events import EventTracker
from streamsed.sounds import ANYTHING, Sound

SOUNDS = [
    Sound("knock", countable=True),
    Sound("dog"),
    Sound("speech", lull_frames=250),
    Sound("rex"),
    Sound(ANYTHING),
]


def captions(spans, sounds=SOUNDS, covers=None):
    """`spans` gives each sound's (onset, offset) frames. Gives each caption's frame and sounds."""
    scores = np.zeros((1000, len(sounds)), np.float32)
    for column, sound in enumerate(sounds):
        for onset, offset in spans.get(sound.name, ()):
            scores[onset:offset, [column, -1]] = 0.9
    tracker, schedule = EventTracker(), CaptionSchedule()
    tracker.follow(sounds)
    schedule.follow(sounds, covers or {})
    return [
        (now, [x.sound.name for x in due.occurrences])
        for now in range(4, 1001, 4)
        for due in schedule.step(tracker.step(scores[now - 4 : now], now - 4), now)
    ]


def test_a_long_sound_is_captioned_once_within_a_second():
    assert captions({"dog": [(10, 900)]}) == [(16, ["dog"])]


def test_a_sound_soon_after_another_is_captioned_with_it_in_order():
    said = captions({"knock": [(10, 11)], "dog": [(25, 40), (200, 210)]})
    assert [sounds for _, sounds in said][-2:] == [["knock", "dog"], ["dog"]]


def test_talk_with_pauses_is_not_captioned_again():
    assert len(captions({"speech": [(10, 60), (100, 160), (300, 400)]})) == 1


def test_an_unknown_sound_gets_a_caption_and_a_known_one_gets_no_vague_twin():
    said = captions({ANYTHING: [(10, 40)], "dog": [(200, 240)]})
    assert [sounds for _, sounds in said] == [[ANYTHING], ["dog"]]


def test_a_taught_sound_takes_the_place_of_the_one_that_it_covers():
    said = captions({"dog": [(10, 40), (200, 240)], "rex": [(12, 40)]}, covers={"rex": ["dog"]})
    assert [sounds for _, sounds in said] == [["rex"], ["dog"]]


def test_a_sound_that_the_user_turned_off_is_passed_over_but_an_unreliable_one_is_vague():
    def with_dog(**changes):
        return [replace(x, **changes) if x.name == "dog" else x for x in SOUNDS]

    assert captions({"dog": [(10, 40)]}, with_dog(enabled=False)) == []
    ((_, sounds),) = captions({"dog": [(10, 40)]}, with_dog(enabled=False, trusted=False))
    assert sounds == [ANYTHING]


def test_bursts_are_counted_only_when_they_are_plain():
    assert count_bursts(np.float32([-9, 0, -5, 0, -5, -1, -9, -6, -9])) == 3
    assert count_bursts(np.float32([-9, 0, -1.8, 0, -9])) == 0


def mentions(*loudness_by_label):
    return [Mention(label, 0, 9, False, 0.9, loudness, 1) for label, loudness in loudness_by_label]


def test_editing_half_a_caption_corrects_that_half():
    both, clauses = mentions(("knock", 5), ("dog", 1)), ["someone knocks", "a dog barks"]
    assert subject_of(both, clauses, "Someone knocks, then Rex barks", None) == (1, "Rex barks")
    assert subject_of(both, clauses, "the postman and a dog barks", None) == (0, "the postman")


def test_otherwise_a_correction_goes_to_the_most_prominent_sound():
    three = mentions(("speech", 9), ("knock", 1), ("dog", 3))
    clauses = ["someone speaks", "someone knocks", "a dog barks"]
    assert subject_of(three, clauses, "Rex", None) == (2, "Rex")
    assert subject_of(three, clauses, None, "knock") == (1, None)

"""Synthesised sounds, so that the tests need no recordings."""

from datetime import UTC, datetime, timedelta

import numpy as np

from streamsed.audio import demo
from streamsed.audio.effects import at_level, convolve, noise, room_response
from streamsed.audio.synth import SQUARE, arrange, glide, repeat, seconds, tone
from streamsed.messages import Caption, Event

NOON = datetime(2027, 1, 15, 12, tzinfo=UTC)

doorbell, smoke_alarm, oven_timer, washer_tune = (
    demo.doorbell,
    demo.smoke_alarm,
    demo.oven_timer,
    demo.washer_tune,
)


def kettle():
    time = seconds(2)
    return glide(1700 + 500 * np.tanh(3 * time) + 25 * np.sin(40 * time))


def buzzer():
    return repeat(tone(233, 0.35, SQUARE), 3, 0.5)


def room(*parts, seed=0, length_s=0, db=-24):
    """Each part is a sound, which comes after a second, or `(start in seconds, sound)`."""
    rng = np.random.default_rng(seed)
    placed = [part if isinstance(part, tuple) else (1, part) for part in parts]
    sounds = arrange(((start_s, at_level(sound, db)) for start_s, sound in placed), length_s)
    sounds = np.pad(sounds, (0, 16000))
    return convolve(sounds, room_response(rng)) + at_level(noise(rng, len(sounds), 1), db - 36)


def event(id="e1", type="start", label="doorbell", at_s=0.0, source="mic", duration=None):
    return Event(id, type, label, source, NOON + timedelta(seconds=at_s), 0.9, duration, 0)


def caption(id="c1", text="the doorbell rings", at_s=0.0, source="mic", labels=("doorbell",)):
    start = NOON + timedelta(seconds=at_s)
    return Caption(id, text, source, start, start + timedelta(seconds=1), labels, 0)

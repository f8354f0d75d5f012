"""A made-up room for a machine with no microphone. The models hear it like any other source."""

from collections.abc import AsyncGenerator, Iterator

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level, convolve, noise, room_response
from streamsed.audio.playback import at_real_speed
from streamsed.audio.source import Piece
from streamsed.audio.synth import CHIME_BAR, SQUARE, arrange, repeat, tone
from streamsed.audio.threaded import from_thread


def doorbell(hz: float = 659.0) -> Floats:
    return arrange(
        [(0, tone(hz, 2, CHIME_BAR, 0.6)), (0.55, tone(hz * 0.794, 2.2, CHIME_BAR, 0.6))]
    )


def smoke_alarm() -> Floats:
    return repeat(repeat(tone(3150, 0.5, ((1, 1), (2, 0.05))), 3, 1), 2, 4)


def oven_timer() -> Floats:
    return repeat(tone(2000, 0.15, SQUARE), 3, 0.4)


def washer_tune() -> Floats:
    semitones = (0, 4, 7, 12, 7, 9, 12)
    return arrange(
        (0.22 * i, tone(1047 * 2 ** (n / 12), 0.19, SQUARE)) for i, n in enumerate(semitones)
    )


def scene(rng: np.random.Generator) -> Floats:
    """34 s: a doorbell, a timer, a smoke alarm, and an appliance's tune that is worth teaching."""
    parts = ((1, doorbell()), (8, oven_timer()), (13, smoke_alarm()), (26, washer_tune()))
    sounds = arrange(((start_s, at_level(part, -22)) for start_s, part in parts), 34)
    return convolve(sounds, room_response(rng)) + at_level(noise(rng, len(sounds), 1), -58)


class Demo:
    """Plays its scene again and again, so that what was corrected comes back."""

    def hops(self) -> AsyncGenerator[Piece]:
        return from_thread(at_real_speed(self._scenes()))

    def _scenes(self) -> Iterator[Floats]:
        rng = np.random.default_rng(0)
        while True:
            yield scene(rng)

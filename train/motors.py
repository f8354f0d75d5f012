"""Made-up appliances with a motor. The recordings hold just one hair dryer and one shaver."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, lfilter

from streamsed.arrays import Floats
from streamsed.audio.effects import gain, noise
from streamsed.audio.synth import seconds
from streamsed.timing import SAMPLE_RATE
from train.distort import resonate
from train.gadgets import log_uniform

Range = tuple[float, float]

_TURN_POINTS = 2048


@dataclass(frozen=True, slots=True)
class Motor:
    """Tones at multiples of its speed, over a rush of air."""

    speed_hz: Range
    slope: Range  # how fast the multiples weaken
    blades: Range  # the multiple at which a fan whines
    tones_db: Range  # against the air
    wobble: Range  # of the speed, under a changing load
    spin_up_s: Range
    air_from_hz: Range
    air_to_hz: Range
    rasp: Range  # how much the air is chopped at each turn

    def __call__(self, rng: Generator) -> Floats:
        time = seconds(rng.uniform(2.5, 9))
        already_on_s = rng.choice([0, 5])
        running = 1 - np.exp(-(time + already_on_s) / log_uniform(rng, *self.spin_up_s))
        speed_hz = log_uniform(rng, *self.speed_hz)
        drift = _drift(rng, time) * log_uniform(rng, *self.wobble)
        turns = np.cumsum(speed_hz * running * (1 + drift), dtype=np.float64) / SAMPLE_RATE
        place = (turns * _TURN_POINTS).astype(int) % _TURN_POINTS
        tones = self._one_turn(rng, speed_hz)[place] * gain(rng.uniform(*self.tones_db))
        band = log_uniform(rng, *self.air_from_hz), log_uniform(rng, *self.air_to_hz)
        air = lfilter(*butter(1, band, "bandpass", fs=SAMPLE_RATE), noise(rng, len(time), 0.3))
        air = resonate(rng, air * np.exp(-rng.uniform(*self.rasp) * place / _TURN_POINTS))
        moved = np.exp(_drift(rng, time) * rng.uniform(0, 0.3))
        stopping = np.minimum(time[::-1] / 0.2, 1)
        return np.asarray((air / air.std() * moved + tones) * running * stopping, np.float32)

    def _one_turn(self, rng: Generator, speed_hz: float) -> Floats:
        multiples = np.arange(1, int(7400 / speed_hz))
        heights = multiples ** -rng.uniform(*self.slope) * rng.lognormal(0, 0.8, len(multiples))
        heights[multiples % round(rng.uniform(*self.blades)) == 0] *= log_uniform(rng, 1.5, 10)
        phases = np.exp(2j * np.pi * rng.random(len(multiples)))
        turn = np.fft.irfft(np.append(0, heights * phases), _TURN_POINTS)
        return np.asarray(turn / turn.std(), np.float32)


def _drift(rng: Generator, time: Floats) -> Floats:
    knots = np.arange(0, time[-1] + 1, log_uniform(rng, 0.2, 1))
    return np.interp(time, knots, rng.normal(0, 1, len(knots))).astype(np.float32)


HAIR_DRYER = Motor(
    speed_hz=(150, 400),
    slope=(0.4, 1.3),
    blades=(5, 13),
    tones_db=(-14, -4),
    wobble=(0.0005, 0.004),
    spin_up_s=(0.04, 0.2),
    air_from_hz=(250, 1000),
    air_to_hz=(2500, 7500),
    rasp=(0, 0.2),
)
VACUUM_CLEANER = Motor(
    speed_hz=(330, 720),
    slope=(0.5, 1.5),
    blades=(6, 11),
    tones_db=(-11, 1),
    wobble=(0.001, 0.015),
    spin_up_s=(0.12, 0.5),
    air_from_hz=(80, 400),
    air_to_hz=(1200, 6000),
    rasp=(0, 0.2),
)
BLENDER = Motor(
    speed_hz=(110, 380),
    slope=(0.1, 0.8),
    blades=(2, 12),
    tones_db=(-5, 5),
    wobble=(0.006, 0.05),
    spin_up_s=(0.03, 0.2),
    air_from_hz=(150, 900),
    air_to_hz=(2000, 7500),
    rasp=(0.3, 2),
)
SHAVER = Motor(
    speed_hz=(85, 240),
    slope=(-0.2, 0.7),
    blades=(2, 3),
    tones_db=(-4, 9),
    wobble=(0.0003, 0.008),
    spin_up_s=(0.01, 0.06),
    air_from_hz=(900, 3000),
    air_to_hz=(4000, 7800),
    rasp=(1, 6),
)

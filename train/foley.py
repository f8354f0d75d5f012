"""Made-up things that are struck or broken. The few real ones can be learned by heart.

Dishes and glass are built from the same rings, so that only what tells them apart differs: a dish
is struck again at its own pitches, and glass scatters into many that are each heard once or twice.
"""

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, fftconvolve, lfilter

from streamsed.arrays import Floats
from streamsed.audio.effects import noise
from streamsed.audio.synth import arrange, seconds, tone
from streamsed.timing import SAMPLE_RATE
from train.gadgets import log_uniform

_TOP_HZ = 7900


def _ring(rng: Generator, lowest_hz: float, modes: int, decay_s: float) -> Floats:
    """One strike of a hard thing: its modes, of which the higher die sooner."""
    hz = np.append(lowest_hz, rng.uniform(lowest_hz, _TOP_HZ, modes - 1))
    decays_s = decay_s * (lowest_hz / hz) ** 0.4 * np.exp(rng.normal(0, 0.4, modes))
    rates = (2j * np.pi * hz - 1 / decays_s).astype(np.complex64)
    waves = np.exp(rates[:, None] * seconds(min(5 * decay_s, 1.5))).imag
    ring: Floats = np.exp(rng.normal(0, 0.7, modes)).astype(np.float32) @ waves
    return ring / float(np.abs(ring).max())


def _burst(rng: Generator, decay_s: float, low_hz: float, high_hz: float = _TOP_HZ) -> Floats:
    time = seconds(6 * decay_s)
    band = butter(1, (low_hz, high_hz), "bandpass", fs=SAMPLE_RATE)
    return np.asarray(
        lfilter(*band, noise(rng, len(time), 0)) * np.exp(-time / decay_s), np.float32
    )


def _bounces(rng: Generator, most: int, first_s: float) -> Floats:
    """The contacts of something that comes to rest."""
    order = np.arange(rng.integers(1, most + 1))
    gaps_s = first_s * rng.uniform(0.6, 1) ** order * np.exp(rng.normal(0, 0.3, len(order)))
    forces = rng.uniform(0.55, 0.95) ** order * np.exp(rng.normal(0, 0.5, len(order)))
    contact = _burst(rng, log_uniform(rng, 0.0001, 0.001), 300)
    return arrange(zip(np.cumsum(gaps_s) - gaps_s[0], np.outer(forces, contact), strict=True))


def clatter(rng: Generator) -> Floats:
    things = []
    for _ in range(rng.integers(1, 5)):
        ring = _ring(
            rng,
            log_uniform(rng, 500, 3500),
            int(rng.integers(4, 40)),
            log_uniform(rng, 0.006, 0.12),
        )
        body = _burst(rng, log_uniform(rng, 0.003, 0.025), log_uniform(rng, 100, 1500))
        things.append(arrange([(0, ring), (0, body * log_uniform(rng, 0.1, 1))]))
    gaps_s = rng.exponential(log_uniform(rng, 0.12, 0.7), rng.integers(1, 12))
    knocks = []
    for start_s in np.cumsum(gaps_s) - gaps_s[0]:
        contacts = _bounces(rng, rng.choice([1, 3, 6, 14]), log_uniform(rng, 0.015, 0.12))
        contacts *= log_uniform(rng, 0.15, 1)
        touched = rng.choice(len(things), rng.integers(1, 3))
        knocks += [(start_s, fftconvolve(contacts, things[i])) for i in touched]
    return arrange(knocks)


def shatter(rng: Generator) -> Floats:
    spread_s, decay_s = log_uniform(rng, 0.06, 0.45), log_uniform(rng, 0.008, 0.05)
    lowest_hz = log_uniform(rng, 1200, 3800)
    shards = []
    for _ in range(round(log_uniform(rng, 14, 70))):
        start_s = min(rng.exponential(spread_s), 3 * spread_s) * (rng.random() < 0.85)
        ring = _ring(
            rng,
            rng.uniform(lowest_hz, 7000),
            int(rng.integers(1, 5)),
            decay_s * log_uniform(rng, 0.4, 2),
        )
        ring[:40] += noise(rng, 40, 0) * rng.uniform(0, 1.5)
        force = np.exp(rng.normal(-start_s / spread_s * rng.uniform(0.2, 1), 0.5))
        shards.append(
            (start_s, fftconvolve(_bounces(rng, 3, rng.uniform(0.03, 0.2)), ring) * force)
        )
    scatter = arrange(shards)
    crack = _burst(rng, log_uniform(rng, 0.015, 0.15), log_uniform(rng, 400, 3500))
    thud = _burst(rng, log_uniform(rng, 0.01, 0.06), 60, log_uniform(rng, 300, 1500))
    return arrange(
        [
            (0, scatter / np.abs(scatter).max()),
            (0, crack * log_uniform(rng, 0.08, 0.5)),
            (0, thud * log_uniform(rng, 0.03, 1)),
        ]
    )


def knock(rng: Generator) -> Floats:
    time = seconds(0.2)
    modes = [(log_uniform(rng, 80, 1500), log_uniform(rng, 0.006, 0.03)) for _ in range(14)]
    raps = []
    period_s = rng.uniform(0.13, 0.35)
    for i in range(rng.integers(1, 7)):
        rap = noise(rng, len(time), 1.2) * np.exp(-time / 0.006)
        for hz, decay_s in modes:
            rap += tone(hz, 0.2, decay_s=decay_s * (300 / hz) ** 0.3) * rng.uniform(0.3, 1)
        raps.append(((i + rng.uniform(0, 0.15)) * period_s, rap * np.float32(rng.uniform(0.6, 1))))
    return arrange(raps)

"""Tones, chimes and knocks, from which the demo and the trainer build their sounds."""

from collections.abc import Iterable, Sequence

import numpy as np

from streamsed.arrays import Floats
from streamsed.timing import SAMPLE_RATE

Partials = Sequence[tuple[float, float]]  # (multiple of the fundamental, amplitude)

SINE: Partials = ((1, 1),)
SQUARE: Partials = tuple((n, 1 / n) for n in range(1, 16, 2))
CHIME_BAR: Partials = ((1, 1), (2.76, 0.25), (5.4, 0.1))


def seconds(length_s: float) -> Floats:
    return np.arange(max(round(length_s * SAMPLE_RATE), 1), dtype=np.float32) / np.float32(
        SAMPLE_RATE
    )


def glide(hz: Floats, partials: Partials = SINE, decay_s: float = np.inf) -> Floats:
    """A tone with a pitch for each sample. Higher partials die away sooner."""
    phase = (np.cumsum(hz, dtype=np.float64) * (2 * np.pi / SAMPLE_RATE)).astype(np.float32)
    time = seconds(len(hz) / SAMPLE_RATE)
    samples = np.zeros(len(hz), np.float32)
    highest_hz = float(hz.max())
    for multiple, amplitude in partials:
        if multiple * highest_hz < SAMPLE_RATE / 2:
            envelope = np.exp(time * -float(multiple**0.5 / decay_s))
            samples += float(amplitude) * envelope * np.sin(float(multiple) * phase)
    samples *= np.minimum(np.minimum(time, time[::-1]) / 0.003, 1)
    return samples


def tone(hz: float, length_s: float, partials: Partials = SINE, decay_s: float = np.inf) -> Floats:
    return glide(np.full_like(seconds(length_s), hz), partials, decay_s)


def arrange(parts: Iterable[tuple[float, Floats]], length_s: float = 0) -> Floats:
    """Mix `(start in seconds, samples)` pairs into at least `length_s` of audio."""
    placed = [(round(start_s * SAMPLE_RATE), samples) for start_s, samples in parts]
    ends = (start + len(samples) for start, samples in placed)
    mix = np.zeros(max(round(length_s * SAMPLE_RATE), *ends), np.float32)
    for start, samples in placed:
        mix[start : start + len(samples)] += samples
    return mix


def repeat(samples: Floats, times: int, period_s: float) -> Floats:
    return arrange((i * period_s, samples) for i in range(times))

"""What a home does to a sound: rooms, noise and level."""

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE


def gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


def frame_levels_db(samples: Floats) -> Floats:
    """The level of each frame; a last, short frame is padded with silence."""
    frames = np.pad(samples, (0, -len(samples) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    levels: Floats = 10 * np.log10(frames.var(axis=1) + 1e-12)
    return levels


def at_level(samples: Floats, db: float) -> Floats:
    """Scale `samples` so that the louder part of them, pauses aside, is at `db`."""
    levels = frame_levels_db(samples)
    loud = levels[levels > levels.max() - 15]
    return samples * gain(db - float(loud.mean()))


def noise(rng: Generator, length: int, slope: float | None = None) -> Floats:
    """Noise of unit power that falls as 1/f^`slope`: 0 is white, 1 pink and 2 brown."""
    slope = rng.uniform(0, 2) if slope is None else slope
    size = 1 << length.bit_length()
    spectrum = rng.standard_normal(size + 2, np.float32).view(np.complex64)
    hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32)
    samples = np.fft.irfft(spectrum * np.maximum(hz, 60) ** (-slope / 2))[:length]
    return np.asarray(samples / samples.std(), np.float32)


def room_response(rng: Generator) -> Floats:
    """The impulse response of a made-up room, from a bedroom to a tiled hall."""
    decay_s = np.exp(rng.uniform(np.log(0.12), np.log(0.9)))
    time = np.arange(int(decay_s * SAMPLE_RATE)) / SAMPLE_RATE
    # Low frequencies ring for longer.
    tail = noise(rng, len(time), 0) * 1000 ** (-time / (decay_s * rng.uniform(0.5, 1)))
    tail += noise(rng, len(time), 1.5) * 1000 ** (-time / decay_s) * rng.uniform(0, 1)
    tail[: rng.integers(20, 200)] = 0
    tail[rng.integers(30, 700, 6)] += rng.normal(0, 6, 6)
    tail *= gain(rng.uniform(-14, 8)) / np.linalg.norm(tail)
    tail[0] = 1
    response: Floats = (tail / np.linalg.norm(tail)).astype(np.float32)
    return response


def convolve(samples: Floats, response: Floats) -> Floats:
    """`samples` through `response`, cut to their own length."""
    size = -(-(len(samples) + len(response)) // 16384) * 16384
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response, size)
    return np.fft.irfft(spectrum, size)[: len(samples)].astype(np.float32, copy=False)

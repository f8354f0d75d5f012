"""Random changes that stand in for other objects, microphones and codecs."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy.signal import lfilter

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level, noise
from streamsed.audio.synth import arrange
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE
from train.gadgets import log_uniform


def faster(samples: Floats, speed: float) -> Floats:
    """Change speed and pitch together."""
    changed: Floats = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE, "LQ")
    return changed


def resonate(rng: Generator, samples: Floats) -> Floats:
    """Up to three peaks or dips in the spectrum."""
    for _ in range(rng.integers(4)):
        angle = 2 * np.pi * log_uniform(rng, 120, 7000) / SAMPLE_RATE
        width = np.sin(angle) / (2 * log_uniform(rng, 0.4, 4))
        height = 10 ** (rng.uniform(-12, 12) / 40)
        middle = -2 * np.cos(angle)
        zeros = np.array([1 + width * height, middle, 1 - width * height])
        poles = np.array([1 + width / height, middle, 1 - width / height])
        # The offset keeps a decay into digital silence out of the slow denormal range.
        samples = lfilter(zeros, poles, samples + 1e-10).astype(np.float32)
    return samples


def degrade(rng: Generator, samples: Floats) -> Floats:
    """Now and then, a flaw that marks some source in the corpus, so that it marks none."""
    flaw = rng.random()
    if flaw < 0.08:
        narrow = rng.uniform(1.3, 2)
        return faster(faster(samples, narrow), 1 / narrow)
    if flaw < 0.16:
        level = np.float32(samples.std() * log_uniform(rng, 0.02, 0.3))
        return samples + noise(rng, len(samples)) * level
    if flaw < 0.24:
        return saturate(rng, samples)
    return samples


def saturate(rng: Generator, samples: Floats) -> Floats:
    driven = at_level(samples, rng.uniform(-14, 4))
    clipped: Floats = np.tanh(driven) if rng.random() < 0.5 else driven.clip(-1, 1)
    return clipped


def one_hit(samples: Floats, length_s: float) -> Floats:
    start = max(int(np.abs(samples).argmax()) - 240, 0)
    hit = samples[start : start + int(length_s * SAMPLE_RATE)]
    faded = hit * np.minimum(np.linspace(4, 0, len(hit), dtype=np.float32), 1)
    return np.pad(faded, (start % FRAME_SAMPLES, FRAME_SAMPLES))


def walk(rng: Generator, step: Floats) -> Floats:
    """Several footsteps, from a recording of one."""
    pace_s = rng.uniform(0.35, 0.8)
    steps = (resonate(rng, faster(step, rng.uniform(0.9, 1.1))) for _ in range(rng.integers(2, 9)))
    return arrange(
        ((i + rng.uniform(0, 0.12)) * pace_s, at_level(x, rng.normal(-26, 3)))
        for i, x in enumerate(steps)
    )

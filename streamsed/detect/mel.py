"""Log-mel frames, computed a piece at a time."""

from functools import cache

import numpy as np

from streamsed.arrays import Floats
from streamsed.timing import MEL_STEP_SAMPLES, SAMPLE_RATE

# About the power that 16-bit rounding leaves in one band, so quieter detail counts as silence.
POWER_FLOOR = 1e-8


@cache
def _window(length: int) -> Floats:
    """A periodic Hann window keeps a DC offset inside the two lowest bins, which no filter reads.

    It is scaled to undo the `forward` norm, without which NumPy would transform in float64.
    """
    return (np.hanning(length + 1)[:-1] * length).astype(np.float32)


def band_centres_hz(filters: Floats) -> Floats:
    centres: Floats = np.linspace(0, SAMPLE_RATE / 2, len(filters), dtype="f4") @ filters
    return centres


class LogMel:
    """Turns consecutive pieces of one recording into log-mel frames."""

    def __init__(self, filters: Floats, step_samples: int = MEL_STEP_SAMPLES) -> None:
        """`filters` is `[fft bins, mels]`, which also sets the length of the window."""
        self._filters, self._step = filters, step_samples
        self._window = _window(2 * (len(filters) - 1))
        self._tail = np.zeros(len(self._window) - step_samples, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """`[steps * step_samples]` to `[steps, mels]`; a row ends where its step ends."""
        audio = np.concatenate((self._tail, samples), dtype=np.float32)
        self._tail = audio[len(samples) :]
        shape = (len(samples) // self._step, len(self._window))
        frames = np.ndarray(shape, np.float32, audio, strides=(4 * self._step, 4))
        power = np.abs(np.fft.rfft(frames * self._window, norm="forward"))
        power *= power
        mel: Floats = power @ self._filters
        mel += POWER_FLOOR
        return np.log(mel, out=mel)


def loudness(mel: Floats) -> Floats:
    """The log of the total power of each pair of steps in `[..., mels]`."""
    total: Floats = np.log(np.exp(mel).reshape(-1, 2 * mel.shape[-1]).sum(axis=1))
    return total

"""Log-mel frames, computed a piece at a time."""

import numpy as np

from streamsed.arrays import Floats
from streamsed.timing import MEL_STEP_SAMPLES, MEL_WINDOW_SAMPLES, SAMPLE_RATE

# About the power that 16-bit rounding leaves in one band, so quieter detail counts as silence.
POWER_FLOOR = 1e-8

_OVERLAP = MEL_WINDOW_SAMPLES - MEL_STEP_SAMPLES
# A periodic Hann window keeps a DC offset inside the two lowest bins, which no filter reads.
# It is scaled to undo the `forward` norm, without which NumPy would transform in float64.
_WINDOW = (np.hanning(MEL_WINDOW_SAMPLES + 1)[:-1] * MEL_WINDOW_SAMPLES).astype(np.float32)


def band_centres_hz(filters: Floats) -> Floats:
    centres: Floats = np.fft.rfftfreq(MEL_WINDOW_SAMPLES, 1 / SAMPLE_RATE).astype("f4") @ filters
    return centres


class LogMel:
    """Turns consecutive pieces of one recording into log-mel frames."""

    def __init__(self, filters: Floats) -> None:
        """`filters` is `[fft bins, mels]`."""
        self._filters = filters
        self._tail = np.zeros(_OVERLAP, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """`[steps * MEL_STEP_SAMPLES]` to `[steps, mels]`; a row ends where its step ends."""
        audio = np.concatenate((self._tail, samples), dtype=np.float32)
        self._tail = audio[-_OVERLAP:]
        shape = (len(samples) // MEL_STEP_SAMPLES, MEL_WINDOW_SAMPLES)
        frames = np.ndarray(shape, np.float32, audio, strides=(4 * MEL_STEP_SAMPLES, 4))
        power = np.abs(np.fft.rfft(frames * _WINDOW, norm="forward"))
        power *= power
        mel: Floats = power @ self._filters
        mel += POWER_FLOOR
        return np.log(mel, out=mel)

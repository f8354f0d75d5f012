"""Any rate and channel count to 16 kHz mono."""

import numpy as np
import soxr

from streamsed.arrays import Floats
from streamsed.errors import StreamsedError
from streamsed.timing import SAMPLE_RATE


class Resampler:
    """Converts consecutive pieces of one recording."""

    def __init__(self, sample_rate: float, name: str = "The audio") -> None:
        self._name = name
        self._stream = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, quality="MQ")

    def __call__(self, samples: Floats) -> Floats:
        """`[samples, channels]` to `[samples at 16 kHz]`."""
        channels = samples.shape[1]
        mono = samples @ np.full(channels, 1 / channels, np.float32)
        if not np.isfinite(mono).all():
            raise StreamsedError(f"{self._name} holds samples that are NaN or infinite.")
        converted: Floats = self._stream.resample_chunk(mono)
        return converted

    def flush(self) -> Floats:
        rest: Floats = self._stream.resample_chunk(np.zeros(0, np.float32), last=True)
        return rest

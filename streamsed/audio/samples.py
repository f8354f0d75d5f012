"""Audio that a program hands over as an array."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.resample import Resampler
from streamsed.errors import UsageError

_MOST_CHANNELS = 64
_RATES = (1000, 768_000)
_PIECE_SAMPLES = 1 << 18


def from_array(audio: Any, sample_rate: float | None) -> Iterator[Floats]:
    """16 kHz mono, a piece at a time. The shorter of two axes holds the channels."""
    array = np.asarray(audio)
    if array.dtype.kind not in "iuf":
        raise UsageError(
            f"The audio must be a path, or an array of integers or floats, not of {array.dtype}."
        )
    if array.ndim not in (1, 2):
        raise UsageError(f"The array must have one or two dimensions, not the shape {array.shape}.")
    if not array.size:
        raise UsageError("The array is empty.")
    if sample_rate is None:
        raise UsageError("An array needs its sample rate: analyze(array, sample_rate=48000).")
    if not _RATES[0] <= sample_rate <= _RATES[1]:
        raise UsageError(
            f"sample_rate must be from {_RATES[0]} to {_RATES[1]} Hz, not {sample_rate}."
        )
    array = array.reshape(len(array), -1)
    array = array.T if array.shape[0] < array.shape[1] else array
    if array.shape[1] > _MOST_CHANNELS:
        raise UsageError(f"The array has {array.shape[1]} channels; the limit is {_MOST_CHANNELS}.")
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise UsageError("The array holds samples that are NaN or infinite.")
    middle, full_scale = _scale(array.dtype, max(high, -low))
    resample = Resampler(sample_rate)
    for start in range(0, len(array), _PIECE_SAMPLES):
        piece = array[start : start + _PIECE_SAMPLES].astype(np.float32, copy=False)
        yield resample(piece if full_scale == 1 else (piece - middle) / full_scale)
    yield resample.flush()


def _scale(dtype: np.dtype[Any], peak: float) -> tuple[float, float]:
    """Silence and full scale. 16- or 24-bit samples often come in a wider type, even in floats."""
    if dtype.kind == "f" and peak < 64:
        return 0, 1
    if dtype.kind == "u" or dtype.itemsize <= 2:
        half = 2.0 ** (8 * dtype.itemsize - 1)
        return half * (dtype.kind == "u"), half
    return 0, next((2.0**bits for bits in (15, 23, 31) if peak <= 2**bits), peak)

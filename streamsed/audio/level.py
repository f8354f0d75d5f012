"""How loud a piece of audio is."""

import math
from typing import NamedTuple

from streamsed.arrays import Floats
from streamsed.messages import FLOOR_DBFS


class Loudness(NamedTuple):
    dbfs: float
    clipping: bool
    no_signal: bool


def measure(samples: Floats) -> Loudness:
    """A constant offset is not a signal, and does not count towards the level."""
    centred = samples - samples.mean()
    dbfs = 10 * math.log10(float(centred @ centred) / len(samples) + 1e-20)
    no_signal = dbfs < -130
    clipping = not no_signal and float(abs(samples).max()) >= 0.99
    return Loudness(round(max(dbfs, FLOOR_DBFS), 1), clipping, no_signal)

"""Tells a room's own tone from a faint sound.

After digital silence, as when a noise gate opens, even that tone stands out to the detector.
"""

import numpy as np

from streamsed.arrays import Floats
from streamsed.detect.mel import POWER_FLOOR, loudness
from streamsed.timing import MELS

_FAINT = -1.5  # the log of the total mel power of noise at about -54 dBFS
_STEADY = 1.2  # the most by which hiss rises above its median
_SILENT = np.log(2 * MELS * POWER_FLOOR) + 1


def only_hiss(mel: Floats) -> bool:
    """Whether a hop is faint and even, leaving aside any digital silence in it."""
    if mel.max() >= _FAINT:
        return False
    levels = np.sort(loudness(mel))
    heard = levels[levels > _SILENT]
    return bool(len(heard) and heard[-1] < min(_FAINT, heard[len(heard) // 2] + _STEADY))

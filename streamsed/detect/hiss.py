"""Tells a room's own tone from a faint sound.

After digital silence, as when a noise gate opens, even that tone stands out to the detector.
"""

import numpy as np

from streamsed.arrays import Floats
from streamsed.detect.frames import Frames
from streamsed.detect.mel import POWER_FLOOR, loudness
from streamsed.detect.signature import ACTIVE
from streamsed.timing import MELS

_FAINT = -1.5  # the log of the total mel power of noise at about -54 dBFS
_STEADY = 1.2  # the most by which hiss rises above its median
_SILENT = np.log(2 * MELS * POWER_FLOOR) + 1


def without_hiss(scores: Floats, hop: Frames) -> Floats:
    """`scores`, which begin with the hop's own columns, with nothing standing out in mere hiss."""
    anything = hop.scores.shape[1] - 1
    if hop.scores[:, anything].max() >= ACTIVE and _only_hiss(hop.mel):
        scores = scores.copy()
        scores[:, anything] = 0
    return scores


def _only_hiss(mel: Floats) -> bool:
    """Whether a hop is faint and even, leaving aside any digital silence in it."""
    if mel.max() >= _FAINT:
        return False
    levels = np.sort(loudness(mel))
    heard = levels[levels > _SILENT]
    return bool(len(heard) and heard[-1] < min(_FAINT, heard[len(heard) // 2] + _STEADY))

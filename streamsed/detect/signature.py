"""Signatures: a unit vector for each hop, by which a taught sound is known again."""

import numpy as np

from streamsed.arrays import Flags, Floats
from streamsed.detect.frames import Frames
from streamsed.timing import HOP_FRAMES, MELS

SIGNATURE_HOPS = 3
# Below this score of the detector's last output, a frame is background.
ACTIVE = 0.3

_distance = np.abs(np.arange(MELS)[:, None] - np.arange(MELS))
_neighbours = (_distance <= 5) / (_distance <= 5).sum(axis=0)
_ABOVE_NEIGHBOURS = (np.eye(MELS) - _neighbours).astype(np.float32)


def traits(frames: Frames) -> Floats:
    """`[frames, features + mels]`: the detector's features, and which bands hold a tone.

    The detector is trained to ignore pitch, which is just what tells two doorbells apart.
    """
    tones = np.maximum(frames.mel.mean(axis=1) @ _ABOVE_NEIGHBOURS - 0.5, 0)
    return np.concatenate((unit(np.sqrt(frames.features)), unit(tones, soften=2)), axis=1)


def hop_sums(frames: Frames) -> Floats:
    """`[hops, traits + 1]`: each hop's traits, weighted by how much is going on, and the weight."""
    weights = frames.scores[:, -1:] ** 2 + 1e-3
    weighted = np.concatenate((traits(frames) * weights, weights), axis=1)
    sums: Floats = weighted.reshape(-1, HOP_FRAMES, weighted.shape[1]).sum(axis=1)
    return sums


def recent_sums(sums: Floats) -> Floats:
    """Add to each row the rows before it that its signature spans."""
    total = sums.copy()
    for back in range(1, SIGNATURE_HOPS):
        total[back:] += sums[:-back]
    return total


def signatures(frames: Frames, projection: Floats) -> Floats:
    """`[hops, width]`. `projection` centres traits and shrinks what varies between takes."""
    return unit(recent_sums(hop_sums(frames) @ projection))


def telling_hops(frames: Frames, onset: int, offset: int) -> Flags:
    """The hops whose signatures show the sound in `frames[onset:offset]`, not its faint tail."""
    power = np.zeros(len(frames), np.float32)
    inside = frames[max(onset, 0) : offset]
    power[max(onset, 0) : offset] = np.exp(inside.mel).sum(axis=(1, 2)) * inside.scores[:, -1]
    own = power.reshape(-1, HOP_FRAMES).sum(axis=1)
    spanned = recent_sums(own)
    active = frames.hop_scores()[:, -1] >= ACTIVE
    telling: Flags = (spanned > spanned.max() / 30) & (own > 0) & active
    return telling


def unit(rows: Floats, soften: float = 1e-6) -> Floats:
    scaled: Floats = rows / (np.sqrt((rows * rows).sum(axis=-1, keepdims=True)) + soften)
    return scaled

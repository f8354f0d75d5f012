"""Cheap changes to a batch, by which a stored scene differs each time it is used."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from streamsed.detect.mel import POWER_FLOOR
from streamsed.timing import MELS, STEPS_PER_FRAME
from train.shards import PATCH_STEP_FRAMES

BED_SHARE = 0.4

_WHOLE_SHARE = 0.27
_SHORTEST_REMNANT_FRAMES = 8


@dataclass(frozen=True, slots=True)
class Beds:
    """For each scene of a batch, the row of the bed that lies under it, or else its own row.

    The teacher heard the two apart, so it still names a sound that their mix would hide from it.
    """

    rows: Tensor

    @staticmethod
    def chosen(is_bed: Tensor, share: float) -> "Beds":
        own = torch.arange(len(is_bed), device=is_bed.device)
        beds = torch.multinomial(is_bed + 1e-9, len(own), replacement=True)
        laid = is_bed[beds] & ~is_bed & (torch.rand(len(own), device=own.device) < share)
        return Beds(torch.where(laid, beds, own))

    def mixed(self, mel: Tensor) -> Tensor:
        db = torch.empty(len(mel), 1, 1, device=mel.device).uniform_(-5, 6)
        return torch.log(mel.exp() + self.under(_power(mel, db)))

    def under(self, values: Tensor) -> Tensor:
        """Each scene's bed's values in `[batch, time, n]`; zeros where it has no bed."""
        laid = self.rows != torch.arange(len(values), device=values.device)
        return values[self.rows] * laid[:, None, None]

    def highest(self, values: Tensor) -> Tensor:
        return torch.maximum(values, values[self.rows])

    def lowest(self, values: Tensor) -> Tensor:
        return torch.minimum(values, values[self.rows])


def started_late(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Mostly, cut up to half off the start of every scene.

    Otherwise only backgrounds are heard without their onset, and a sound that is already going
    passes for one. Where too little of a sound is left to name it, its label becomes unknown.
    """
    if torch.rand(()) < _WHOLE_SHARE:
        return batch
    patches = 1 + int(torch.randint((batch["logits"].shape[1] + 1) // 2, ()))
    frames = patches * PATCH_STEP_FRAMES
    present, known = batch["present"][:, frames:], batch["known"][:, frames:]
    going = present.cumprod(1)
    remnant = (going > 0) & (going.sum(1, keepdim=True) < _SHORTEST_REMNANT_FRAMES)
    return {
        "is_bed": batch["is_bed"],
        "mel": batch["mel"][:, frames * STEPS_PER_FRAME :],
        "present": present & ~remnant,
        "known": known & ~remnant,
        **{name: batch[name][:, patches:] for name in ("embedding", "logits", "sound_logits")},
    }


def other_microphones(mel: Tensor) -> Tensor:
    """Give each scene of `[batch, steps, mels]` its own gain, colour, band limits and dropouts."""

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(len(mel), 1, 1, device=mel.device).uniform_(low, high)

    def sometimes(share: float) -> Tensor:
        return uniform(0, 1) < share

    bands = torch.arange(MELS, device=mel.device)
    db = uniform(-18, 16) - sometimes(0.3) * uniform(0, 28)
    for knots, spread in ((4, 3.0), (16, 1.5)):
        curve = torch.randn(len(mel), 1, knots, device=mel.device) * spread
        db = db + F.interpolate(curve, MELS, mode="linear", align_corners=True)
    db = db - sometimes(0.3) * F.relu(uniform(0, 9) - bands) * uniform(2, 7)
    db = db - sometimes(0.2) * F.relu(bands - uniform(46, 63)) * uniform(2, 15)
    db = db - sometimes(0.3) * ((bands - uniform(0, MELS)).abs() < uniform(0, 3)) * 15
    return torch.log(_power(mel, db) + POWER_FLOOR * (1 + sometimes(0.5) * uniform(0, 4)))


def _power(mel: Tensor, gain_db: Tensor) -> Tensor:
    return (mel.exp() - POWER_FLOOR).clamp_min(0) * torch.exp(gain_db * (math.log(10) / 10))

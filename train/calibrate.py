"""Scales each sound's score so that a threshold means the same for all."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.metrics import precision_score
from torch import Tensor
from torch.nn import functional as F

from streamsed.arrays import Floats
from streamsed.detect.mel import LogMel
from streamsed.nets.detector import DetectorNet
from streamsed.sounds import ANYTHING, DEFAULT_ALERTS, Sound
from streamsed.timing import LOOKAHEAD_FRAMES
from train.phrases import COUNTED
from train.scenes import Scene
from train.shards import mel_filters
from train.sounds import KINDS, SOUNDS, Kind

log = logging.getLogger(__name__)

# Chosen on scenes made from `val`. A causal detector grows sure only as a sound goes on, so a low
# `hold` is what finds the onset.
_RULES = {
    Kind.HIT: Sound("", 0.35, min_frames=1, hold=0.18, crisp=True, gap_frames=4),
    Kind.CALL: Sound("", 0.3, min_frames=2, hold=0.18, crisp=True, gap_frames=7),
    Kind.STEADY: Sound("", 0.3, min_frames=5, hold=0.12, gap_frames=16, lull_frames=250),
    Kind.PATTERN: Sound("", 0.3, min_frames=5, hold=0.2, gap_frames=28, lull_frames=100),
}
_EXCEPTIONS: dict[str, dict[str, Any]] = {
    # Each alert is as keen as its false alarms allow. Beeps and birds must not pass for smoke.
    "smoke_alarm": {"threshold": 0.05, "min_frames": 9, "rival": "beep", "hold": 1},
    "doorbell": {"threshold": 0.12, "hold": 0.4},
    "baby_cry": {"threshold": 0.15, "min_frames": 6, "hold": 0.3, "lull_frames": 100},
    "scream": {"threshold": 0.4, "min_frames": 3, "hold": 0.14},
    # A clash of dishes can score as high as breaking glass, but not for as long.
    "glass_break": {"threshold": 0.42, "min_frames": 4, "hold": 0.25},
    # Four pulses every six seconds are one alarm. A bird can pass for a part of them.
    "co_alarm": {"min_frames": 6, "gap_frames": 80},
    "running_water": {"threshold": 0.4, "hold": 0.1},
    "speech": {"threshold": 0.45, "hold": 0.14, "lull_frames": 250},
    "snore": {"lull_frames": 250},
    "typing": {"lull_frames": 250},
    "bird": {"lull_frames": 250},
}
# A sound that is right less often than this when it is reported is off by default.
_LEAST_TRUSTED_PRECISION = 1 / 3


@torch.no_grad()
def peak_logits(net: DetectorNet, samples: Floats) -> Floats:
    """Each output's highest logit over a whole number of hops."""
    logits, _ = net(torch.from_numpy(LogMel(mel_filters())(samples))[None])
    peaks: Floats = logits[0, LOOKAHEAD_FRAMES:].amax(0).numpy()
    return peaks


def scene_peaks(net: DetectorNet, scenes: Iterable[Scene]) -> tuple[Tensor, Tensor, Tensor]:
    """Each sound's highest logit in each scene, whether it was there, and whether that is known."""
    rows = []
    for scene in scenes:
        present = scene.present.any(axis=0)
        peaks = peak_logits(net, scene.heard)
        rows.append((peaks, present, present | scene.known.all(axis=0)))
    table = torch.from_numpy(np.array(rows, np.float32)[:, :, :-1])
    return table[:, 0], table[:, 1], table[:, 2]


def calibrate(net: DetectorNet, peaks: Tensor, present: Tensor, known: Tensor) -> list[Sound]:
    """Fit one slope for all sounds, and for each an offset that is pulled towards the others'.

    Returns each sound's rules.
    """
    slope, shared = torch.ones(1, requires_grad=True), torch.zeros(1, requires_grad=True)
    offsets = torch.zeros(len(SOUNDS), requires_grad=True)
    # As if every sound were in one scene in twenty, whatever its share of these.
    positives = present.sum(0)
    weights = known * torch.where(present > 0, len(peaks) / 20 / positives.clamp(min=1), 1)
    weights *= positives > 0
    optimiser = torch.optim.Adam([slope, shared, offsets], 0.05)
    for _ in range(400):
        logits = slope * peaks + shared + offsets
        loss = F.binary_cross_entropy_with_logits(logits, present, weights, reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward(loss / len(peaks) + 0.01 * offsets.square().sum())
        optimiser.step()
    with torch.no_grad():
        net.frame_head.weight[:-1] *= slope
        net.frame_head.bias[:-1] = net.frame_head.bias[:-1] * slope + shared + offsets
    columns = zip(SOUNDS, logits.detach().sigmoid().T, present.T, weights.T, strict=True)
    anything = Sound(ANYTHING, threshold=0.85, min_frames=2, gap_frames=8, lull_frames=38)
    return [*(_sound(*column) for column in columns), anything]


def rules(name: str) -> Sound:
    exceptions = _EXCEPTIONS.get(name, {})
    return replace(_RULES[KINDS[name]], name=name, countable=name in COUNTED, **exceptions)


def _sound(name: str, scores: Tensor, present: Tensor, weights: Tensor) -> Sound:
    sound = rules(name)
    if name in DEFAULT_ALERTS or not present.any():
        return sound
    precision = precision_score(present > 0, scores >= sound.threshold, sample_weight=weights)
    log.info("%s: precision %.2f", name, precision)
    return replace(sound, trusted=bool(precision >= _LEAST_TRUSTED_PRECISION))

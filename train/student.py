"""The detector with the extra heads and losses that only training needs."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.detect.mel import POWER_FLOOR
from streamsed.nets.detector import DetectorNet, DetectorShape
from streamsed.timing import LOOKAHEAD_FRAMES, MELS
from train.precision import mixed_precision
from train.shards import PATCH_FRAMES, PATCH_STEP_FRAMES
from train.sounds import OUTPUTS

_TEMPERATURE = 2.0
_bce = F.binary_cross_entropy_with_logits


class Student(nn.Module):
    """Three heads score each sound.

    The detector's own learns our labels. One copies the teacher's score for the sound. One copies a
    probe that learns our labels from the teacher's embedding. The copies carry over better to
    other microphones, and the shipped head is a weighted sum of all three.
    """

    embedding_mean: Tensor

    def __init__(self, embedding_width: int = 1024, teacher_classes: int = 521) -> None:
        super().__init__()
        self.net = DetectorNet(DetectorShape(OUTPUTS))
        features = self.net.shape.features
        self.teacher_head = nn.Linear(features, OUTPUTS)
        self.probe_head = nn.Linear(features, OUTPUTS)
        self.embedding_head = nn.Linear(features, embedding_width)
        self.classes_head = nn.Linear(features, teacher_classes)
        self.probe = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(embedding_width, 256),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(256, OUTPUTS),
        )
        self.register_buffer("embedding_mean", torch.zeros(embedding_width))
        for head in (self.net.frame_head, self.teacher_head, self.probe_head, self.classes_head):
            nn.init.constant_(head.bias, -3.0)

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        with mixed_precision(batch["mel"].device.type):
            logits, features = self.net(_other_microphones(batch["mel"].float()))
            logits, features = logits[:, LOOKAHEAD_FRAMES:].float(), features[:, LOOKAHEAD_FRAMES:]
            pooled = self.net.pool(logits, features)
            patch_features = _patches(features).mean(3)
            embedding = self.embedding_head(patch_features).float()
            classes = self.classes_head(patch_features).float()
            copies = self.teacher_head(features).float(), self.probe_head(features).float()
            taught = batch["embedding"].float()
            self.embedding_mean.lerp_(taught.mean((0, 1)), 0.02)
            centred = taught - self.embedding_mean
            probed = F.normalize(centred, dim=2) * 16
            probe = self.probe(probed).float()
            with torch.no_grad():
                steady_probe = self.probe.eval()(probed).float()
            self.probe.train()

        present = batch["present"][:, :-LOOKAHEAD_FRAMES].float()
        known = batch["known"][:, :-LOOKAHEAD_FRAMES].float()
        in_scene = present.amax(1)
        scene_known = torch.maximum(in_scene, known.amin(1))
        # A short sound has few frames, and counts for more in each.
        weights = known * (1 + present * (24 / present.sum(1, keepdim=True).clamp(8, 48)))
        peaks = logits.masked_fill((known == 0) | (present < in_scene[:, None]), -20).amax(1)
        in_patch = (_patches(present).sum(3) / 2).clamp(max=1)
        patch_known = torch.maximum(in_patch, _patches(known).amin(3)) * (1 + 2 * in_patch)
        return {
            "frames": 10 * _bce(logits, present, weights),
            "peaks": 2 * _bce(peaks, in_scene),
            "pooled": F.binary_cross_entropy(pooled.clamp(1e-6, 1 - 1e-6), in_scene, scene_known),
            "embedding": 2 * (1 - F.cosine_similarity(embedding, centred, dim=2)).mean(),
            "classes": 20 * _distance(classes, batch["logits"].float()),
            "teacher": 8
            * _distance(_patch_logits(copies[0][..., :-1]), batch["sound_logits"].float()),
            "probe": 5 * _bce(probe, in_patch, patch_known),
            "probe_copy": 8 * _distance(_patch_logits(copies[1]), steady_probe),
        }

    def detector(self, head_weights: Tensor) -> DetectorNet:
        """The detector alone. `head_weights` `[3, outputs]` mixes own, teacher and probe heads."""
        net = copy.deepcopy(self.net).eval()
        heads = (self.net.frame_head, self.teacher_head, self.probe_head)
        net.frame_head.weight.data = (
            torch.stack([head.weight.data for head in heads]) * head_weights[:, :, None]
        ).sum(0)
        net.frame_head.bias.data = (
            torch.stack([head.bias.data for head in heads]) * head_weights
        ).sum(0)
        return net


def _patches(frames: Tensor) -> Tensor:
    """`[batch, frames, n]` to `[batch, patches, n, frames of a patch]`."""
    return frames.unfold(1, PATCH_FRAMES, PATCH_STEP_FRAMES)


def _patch_logits(logits: Tensor) -> Tensor:
    """Pool frames by their own scores, so that a short sound stays in the frames where it is."""
    scores = _patches(logits.sigmoid()) + 1e-6
    return torch.logit(scores.square().sum(3) / scores.sum(3), 1e-6)


def _distance(tempered_logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """The KL divergence from the teacher's scores at the distillation temperature."""
    tempered = teacher_logits / _TEMPERATURE
    return _bce(tempered_logits, tempered.sigmoid()) - _bce(tempered, tempered.sigmoid())


def _other_microphones(mel: Tensor) -> Tensor:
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
    power = (mel.exp() - POWER_FLOOR).clamp_min(0) * torch.exp(db * (math.log(10) / 10))
    return torch.log(power + POWER_FLOOR * (1 + sometimes(0.5) * uniform(0, 4)))

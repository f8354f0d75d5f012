"""The detector with the extra heads and losses that only training needs."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.nets.detector import DetectorNet, DetectorShape
from streamsed.timing import LOOKAHEAD_FRAMES
from train.augment import BED_SHARE, Beds, other_microphones, started_late
from train.mean_teacher import consistency
from train.precision import mixed_precision
from train.recipe import Recipe
from train.shards import PATCH_FRAMES, PATCH_STEP_FRAMES
from train.sounds import ALERTS, COLUMN, OUTPUTS

SHAPE = DetectorShape(OUTPUTS)

_TEMPERATURE = 2.0
_ALERT_IMPORTANCE = 2.5
_RULED_OUT_LOGIT = -6.0
_bce = F.binary_cross_entropy_with_logits


class Student(nn.Module):
    """Three heads score each sound.

    The detector's own learns our labels. One copies the teacher's score for the sound. One copies a
    probe that learns our labels from the teacher's embedding. The copies carry over better to
    other microphones, and the shipped head is a weighted sum of all three.
    """

    embedding_mean: Tensor
    is_alert: Tensor

    def __init__(
        self, shape: DetectorShape = SHAPE, embedding_width: int = 1024, teacher_classes: int = 521
    ) -> None:
        super().__init__()
        self.net = DetectorNet(shape)
        features = shape.features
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
        self.register_buffer("is_alert", torch.zeros(OUTPUTS, dtype=torch.bool), persistent=False)
        self.is_alert[[COLUMN[sound] for sound in ALERTS]] = True
        for head in (self.net.frame_head, self.teacher_head, self.probe_head, self.classes_head):
            nn.init.constant_(head.bias, -3.0)

    def losses(
        self, batch: dict[str, Tensor], recipe: Recipe, averaged: "Student"
    ) -> dict[str, Tensor]:
        """`averaged` is the mean teacher, if the recipe has one."""
        if recipe.start_late:
            batch = started_late(batch)
        beds = Beds.chosen(batch["is_bed"], BED_SHARE * recipe.lay_beds)
        mel = batch["mel"].float()
        present, known = (batch[x][:, :-LOOKAHEAD_FRAMES].float() for x in ("present", "known"))
        logits, features, pooled = self._heard(other_microphones(beds.mixed(mel)))
        mixed_known = torch.maximum(beds.lowest(known), beds.highest(known * present))
        losses = self._label_losses(logits, pooled, beds.highest(present), mixed_known)
        if recipe.distil:
            losses |= self._teacher_losses(features, batch, beds, present, known)
        if recipe.mean_teacher:
            with torch.no_grad():
                frames, _, clips = averaged._heard(other_microphones(mel))
            taught = beds.highest(frames).sigmoid(), beds.highest(clips)
            losses["consistency"] = 10 * consistency((logits.sigmoid(), pooled), taught)
        return losses

    def _heard(self, mel: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each frame's logits and features, and each scene's scores."""
        with mixed_precision(mel.device.type):
            logits, features = (x[:, LOOKAHEAD_FRAMES:] for x in self.net(mel))
            return logits.float(), features, self.net.pool(logits, features)

    def _label_losses(
        self, logits: Tensor, pooled: Tensor, present: Tensor, known: Tensor
    ) -> dict[str, Tensor]:
        importance = torch.where(self.is_alert, _ALERT_IMPORTANCE, 1)
        in_scene = present.amax(1)
        scene_known = torch.maximum(in_scene, known.amin(1))
        # A short sound has few frames, and counts for more in each.
        weights = known * (1 + present * (24 / present.sum(1, keepdim=True).clamp(8, 48)))
        telling = torch.where(in_scene[:, None] > 0, present, known)
        peaks = logits.masked_fill(telling == 0, -20).amax(1)
        return {
            "frames": 10 * _bce(logits, present, weights * importance),
            "peaks": 3 * _bce(peaks, in_scene, importance),
            "pooled": F.binary_cross_entropy(pooled.clamp(1e-6, 1 - 1e-6), in_scene, scene_known),
        }

    def _teacher_losses(
        self, features: Tensor, batch: dict[str, Tensor], beds: Beds, present: Tensor, known: Tensor
    ) -> dict[str, Tensor]:
        """`present` and `known` are those of the scenes without their beds."""
        taught = batch["embedding"].float()
        self.embedding_mean.lerp_(taught.mean((0, 1)), 0.02)
        direction = F.normalize(taught - self.embedding_mean, dim=2)
        with mixed_precision(features.device.type):
            patch_features = _patches(features).mean(3)
            embedding = self.embedding_head(patch_features).float()
            classes = self.classes_head(patch_features).float()
            copies = self.teacher_head(features).float(), self.probe_head(features).float()
            probe = self.probe(direction * 16).float()
            with torch.no_grad():
                steady_probe = self.probe.eval()(direction * 16).float()
            self.probe.train()

        in_patch = (_patches(present).sum(3) / 2).clamp(max=1)
        patch_known = torch.maximum(in_patch, _patches(known).amin(3)) * (1 + 2 * in_patch)
        ruled_out = (in_patch == 0) & (patch_known > 0) & self.is_alert
        mixed = direction * (0.2 + in_patch[..., -1:]) + 0.6 * beds.under(direction)
        sounds = beds.highest(_corrected(batch["sound_logits"].float(), ruled_out[..., :-1]))
        probed = beds.highest(_corrected(steady_probe, ruled_out))
        return {
            "embedding": 2 * (1 - F.cosine_similarity(embedding, mixed, dim=2)).mean(),
            "classes": 20 * _distance(classes, beds.highest(batch["logits"].float())),
            "teacher": 8 * _distance(_patch_logits(copies[0][..., :-1]), sounds),
            "probe": 5 * _bce(probe, in_patch, patch_known),
            "probe_copy": 8 * _distance(_patch_logits(copies[1]), probed),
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


def _corrected(logits: Tensor, ruled_out: Tensor) -> Tensor:
    """The teacher hears one second, in which a whine is a smoke alarm and a cup is glass."""
    return torch.where(ruled_out, logits.clamp(max=_RULED_OUT_LOGIT), logits)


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

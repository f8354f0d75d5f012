"""Trains and scores the multi-scale paper's detector, with or without its mean teacher."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import median_filter
from torch import Tensor
from torch.nn import functional as F

from streamsed.arrays import Flags, Floats
from train.mean_teacher import consistency, ramp
from train.metrics.events import Labelled, error_rate, event_f1, macro, runs, segment_f1
from train.metrics.psds import SCENARIOS, psds
from train.optimise import blend
from train.papers.desed import CLIP_S, CLIP_STEPS, Clip, DataSet
from train.papers.loop import Curve, Plan, Task, train
from train.papers.sed_net import FRAME_STEPS, PaperNet
from train.precision import device, mixed_precision

_FRAMES = CLIP_STEPS // FRAME_STEPS
_FRAME_S = CLIP_S / _FRAMES
_SUPERVISED_STEPS, _MEAN_TEACHER_STEPS = 3100, 30_000
_BATCH, _RATE = 128, 1e-3
_MIX = {"weak": 1, "strong": 1, "unlabelled": 2}
# The paper gives neither of these. They are in the range of the DCASE baseline that it follows.
_TEACHER_DECAY, _TEACHER_NOISE = 0.999, 0.5


@dataclass(frozen=True, slots=True)
class Variant:
    """The defaults are the paper's."""

    multi_scale: bool
    mean_teacher: bool
    blocks: int = 3
    batch: int = _BATCH
    steps: int | None = None
    seed: int = 0

    @property
    def name(self) -> str:
        scale = "multi-scale" if self.multi_scale else "single-scale"
        return f"{scale}-{'mean-teacher' if self.mean_teacher else 'supervised'}"

    @property
    def rate(self) -> float:
        """Lower for a smaller batch, where the paper's can stall the multi-scale network."""
        return _RATE * math.sqrt(min(self.batch / _BATCH, 1))


class Detection(Task):
    def __init__(self, data: DataSet, variant: Variant) -> None:
        super().__init__()
        torch.manual_seed(variant.seed)
        self.data, self.sounds = data, data.sounds
        self.student = PaperNet(len(self.sounds), 3 if variant.multi_scale else 1, variant.blocks)
        self.teacher = (
            copy.deepcopy(self.student).requires_grad_(False) if variant.mean_teacher else None
        )
        used = [x for x in _MIX if data.parts[x] and (self.teacher or x != "unlabelled")]
        self._counts = {
            x: max(variant.batch * _MIX[x] // sum(map(_MIX.__getitem__, used)), 1) for x in used
        }
        steps = variant.steps or (_MEAN_TEACHER_STEPS if self.teacher else _SUPERVISED_STEPS)
        epoch = max(math.ceil(len(data.parts[x]) / count) for x, count in self._counts.items())
        self._third = max(steps // 3, 1)
        self.plan = Plan(
            steps, epoch, variant.rate, variant.seed, (0.9, 0.98), self._third, patience=10
        )

    @property
    def net(self) -> PaperNet:
        """The one that predicts."""
        return self.teacher or self.student

    def forward(self, step: int, rng: Generator, share: slice) -> Tensor:
        drawn = {
            part: [
                self.data.parts[part][i]
                for i in rng.integers(len(self.data.parts[part]), size=n)[share]
            ]
            for part, n in self._counts.items()
        }
        mel = _mel([clip for clips in drawn.values() for clip in clips])
        frames, pooled = _heard(self.student, mel)
        # Without weak labels, this still gives every weight a gradient, as torchrun needs.
        loss, start = 0 * pooled.sum(), 0
        for part, clips in drawn.items():
            rows, start = slice(start, start + len(clips)), start + len(clips)
            if clips and part != "unlabelled":
                present = torch.from_numpy(np.array([self._present(x) for x in clips], "f4")).to(
                    mel.device
                )
                given, wanted = (pooled, present.amax(1)) if part == "weak" else (frames, present)
                loss = loss + F.binary_cross_entropy(given[rows].clamp(0, 1), wanted)
        if self.teacher:
            taught = _heard(self.teacher, mel + _TEACHER_NOISE * torch.randn_like(mel))
            loss = loss + ramp(step, self._third) * consistency((frames, pooled), taught)
        return loss

    def stepped(self, step: int) -> None:
        if self.teacher:
            # A shorter run needs a teacher that follows faster, in proportion.
            share = (1 - _TEACHER_DECAY) * _MEAN_TEACHER_STEPS / self.plan.steps
            blend(self.teacher, self.student, min(max(share, 1 / (step + 1)), 1))

    def check(self) -> dict[str, float]:
        clips = self.data.parts["validation"]
        found = self._events(self._scores(clips), 0.5, smooth=True)
        return {"event F1": macro(event_f1(zip((x.events for x in clips), found, strict=True)))}

    def figures(self, part: str) -> dict[str, float]:
        clips = self.data.parts[part]
        scores, references, figures = self._scores(clips), [x.events for x in clips], {}
        for smooth, suffix in ((False, ""), (True, ", filtered")):
            compared = list(zip(references, self._events(scores, 0.5, smooth=smooth), strict=True))
            figures[f"event F1{suffix}"] = macro(event_f1(compared))
            figures[f"error rate{suffix}"] = error_rate(compared)
        figures["segment F1, filtered"] = macro(segment_f1(compared))
        by_threshold = [self._events(scores, x / 100, smooth=True) for x in range(1, 100, 2)]
        hours = len(clips) * CLIP_S / 3600
        return figures | {k: psds(references, by_threshold, hours, x) for k, x in SCENARIOS.items()}

    @torch.no_grad()
    def _scores(self, clips: Sequence[Clip]) -> Floats:
        batches = (_mel(clips[i : i + 32]) for i in range(0, len(clips), 32))
        return np.concatenate([_heard(self.net, mel)[0].cpu().numpy() for mel in batches])

    def _events(self, scores: Floats, threshold: float, *, smooth: bool) -> list[list[Labelled]]:
        present = scores > threshold
        for column, sound in enumerate(self.sounds if smooth else ()):
            size = (1, self._filter_frames(sound))
            present[..., column] = median_filter(present[..., column], size, mode="nearest")
        return [runs(clip, self.sounds, _FRAME_S) for clip in present]

    def _filter_frames(self, sound: str) -> int:
        """A third of the sound's usual length in the training set. The paper gives no lengths."""
        events = (x for clip in self.data.parts["strong"] for x in clip.events if x[0] == sound)
        return int(np.median([off - on for _, on, off in events] or [1]) / 3 / _FRAME_S) | 1

    def _present(self, clip: Clip) -> Flags:
        present = np.zeros((_FRAMES, len(self.sounds)), bool)
        for sound, onset, offset in clip.events:
            first = min(round(onset / _FRAME_S), _FRAMES - 1)
            present[first : max(round(offset / _FRAME_S), first + 1), self.sounds.index(sound)] = (
                True
            )
        return present


def trained(data: DataSet, variant: Variant, out: Path) -> tuple[Detection, Curve]:
    task = Detection(data, variant)
    folder = out / f"{variant.name}-{variant.blocks}-blocks-seed-{variant.seed}"
    return task, train(task, task.plan, folder)


def _mel(clips: Sequence[Clip]) -> Tensor:
    return torch.from_numpy(np.array([clip.mel for clip in clips], np.float32)).to(device())


def _heard(net: PaperNet, mel: Tensor) -> tuple[Tensor, Tensor]:
    with mixed_precision(mel.device.type):
        frames, pooled = net(mel)
    return frames, pooled

"""What each part of the recipe is worth: short runs from scratch, scored on unseen sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from tqdm import trange

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level
from streamsed.nets.detector import DetectorNet
from streamsed.timing import HOP_SAMPLES
from train.calibrate import peak_logits
from train.corpus import Clip
from train.heads import head_weights
from train.measure import alerts, ranking
from train.metrics.events import macro
from train.recipe import RATE, Recipe
from train.scenes import LEVEL_DB, SceneMaker
from train.shards import BY_SOUND, STYLES, Style, batches, last_shard, write_shard
from train.student import SHAPE, Student
from train.trainer import Trainer
from train.workspace import Workspace

_BATCH_SCENES = 12
_SHARDS = 16
_SCENES: dict[str, Sequence[Style]] = {
    "all": STYLES,
    "mixed": BY_SOUND,
    "rooms": (SceneMaker.bed, *[SceneMaker.scene] * 6),
    "plain": (SceneMaker.one_by_one,),  # as they were recorded, and with no gadgets
}
_HALF_AS_WIDE = replace(
    SHAPE,
    convolutions=tuple((channels // 2, *strides) for channels, *strides in SHAPE.convolutions),  # type: ignore[misc]
    width=SHAPE.width // 2,
    head_width=SHAPE.head_width // 2,
    feed_forward=SHAPE.feed_forward // 2,
    features=SHAPE.features // 2,
)
# Late starts slow a short run down, so the other parts are compared without them.
_BASE = Recipe(start_late=False)


@dataclass(frozen=True, slots=True)
class Ablation:
    recipe: Recipe = _BASE
    scenes: str = "mixed"


ABLATIONS = {
    "base": Ablation(),
    "late-starts": Ablation(Recipe()),
    "shipped": Ablation(Recipe(), scenes="all"),
    "mean-teacher": Ablation(replace(_BASE, mean_teacher=True)),
    "no-beds": Ablation(replace(_BASE, lay_beds=False)),
    "no-distillation": Ablation(replace(_BASE, distil=False)),
    "only-rooms": Ablation(scenes="rooms"),
    "no-scenes": Ablation(scenes="plain"),
}


def ablate(work: Workspace, ablation: Ablation, steps: int, seed: int) -> dict[str, float]:
    """Clip mAP of the last checkpoint, and of the running average of the weights."""
    torch.manual_seed(seed)
    student = Student(_HALF_AS_WIDE).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    trainer = Trainer(student, ablation.recipe)
    arrays = batches(_shards(work, ablation), _BATCH_SCENES, np.random.default_rng(seed))
    for step in trange(steps, disable=None):
        trainer.find_gradients(next(arrays))
        trainer.step(2 * RATE * (1 - step / steps))

    weights = head_weights(work.teacher, {})
    weights[1:] *= ablation.recipe.distil
    last, averaged = (x.cpu().detector(weights) for x in (student, trainer.averaged))
    clips = ranking.judged(work.corpus.unseen_clips())
    audio = [work.corpus.audio(clip) for clip in clips]
    return {
        "clip mAP": _mean_precision(last, audio, clips),
        "with averaged weights": _mean_precision(averaged, audio, clips),
        "under music": _mean_precision(last, list(_under_music(work, audio)), clips),
    }


def _shards(work: Workspace, ablation: Ablation) -> Path:
    folder = work.runs / f"ablation-{ablation.scenes}"
    rng = np.random.default_rng(last_shard(folder))
    maker = SceneMaker(
        work.corpus, work.corpus.seen_clips(), rng, distort=ablation.scenes != "plain"
    )
    while last_shard(folder) < _SHARDS:
        write_shard(maker, work.teacher, folder, _SCENES[ablation.scenes])
    return folder


def _under_music(work: Workspace, audio: Sequence[Floats]) -> Iterator[Floats]:
    rng, music = np.random.default_rng(0), alerts.kept_back(work.corpus, "val", "music")
    for samples in audio:
        bed = alerts.stretch(work.corpus, music, len(samples), rng)
        yield at_level(samples, LEVEL_DB) + at_level(bed, LEVEL_DB)


def _mean_precision(net: DetectorNet, audio: Sequence[Floats], clips: Sequence[Clip]) -> float:
    peaks = [peak_logits(net, np.pad(x, (0, -len(x) % HOP_SAMPLES + HOP_SAMPLES))) for x in audio]
    return macro(ranking.average_precisions(np.array(peaks), clips))

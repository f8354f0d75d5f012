"""Scenes on disk, ready to train on: one process keeps writing them while another reads."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import librosa
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level
from streamsed.detect.mel import LogMel
from streamsed.timing import FRAME_SAMPLES, MEL_WINDOW_SAMPLES, MELS, SAMPLE_RATE
from train.scenes import Scene, SceneMaker
from train.teacher import Teacher, sound_logits

PATCH_FRAMES = 12
PATCH_STEP_FRAMES = 8

_SCENES_PER_SHARD = 256
_KEPT_SHARDS = 300  # about 15 GB
_SHARDS_AT_ONCE = 6

Batch = dict[str, NDArray[np.generic]]
Style = Callable[[SceneMaker], Scene]

# A sound is learned fastest where it is heard alone, and a home is seldom like that.
BY_SOUND: Sequence[Style] = (SceneMaker.bed, *(SceneMaker.scene, SceneMaker.one_by_one) * 3)
STYLES: Sequence[Style] = (*BY_SOUND, *[SceneMaker.any_recordings] * 2)


@cache
def mel_filters(window_samples: int = MEL_WINDOW_SAMPLES) -> Floats:
    """`[fft bins, mels]`. The Slaney scale keeps more bands than HTK's where alarms sound."""
    filters = librosa.filters.mel(
        sr=SAMPLE_RATE, n_fft=window_samples, n_mels=MELS, fmin=63, fmax=7600
    )
    return np.ascontiguousarray(filters.T / filters.sum(axis=1), np.float32)


def write_shard(
    maker: SceneMaker, teacher: Teacher, folder: Path, styles: Sequence[Style] = STYLES
) -> None:
    """Add one to `folder`. Its scenes take `styles` in turn."""
    rows = [
        _row(style(maker), teacher) | {"is_bed": np.array(style is SceneMaker.bed)}
        for style in islice(cycle(styles), _SCENES_PER_SHARD)
    ]
    layout = [(name, array.dtype, array.shape) for name, array in rows[0].items()]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "next").open("wb") as file:
        np.save(file, np.array([tuple(row.values()) for row in rows], layout))
    os.replace(folder / "next", folder / f"{last_shard(folder) + 1:07}.npy")
    for old in _shards(folder)[:-_KEPT_SHARDS]:
        old.unlink()


def batches(folder: Path, size: int, rng: Generator) -> Iterator[Batch]:
    """Shuffled batches without end, from the shards that were read least."""
    reads: Counter[Path] = Counter()
    while True:
        # The oldest may be deleted at any moment.
        paths = _shards(folder)[-(_KEPT_SHARDS - 5) :]
        if len(paths) < _SHARDS_AT_ONCE:
            time.sleep(1)
            continue
        odds = np.array([0.5 ** reads[path] for path in paths])
        chosen = rng.choice(len(paths), _SHARDS_AT_ONCE, replace=False, p=odds / odds.sum())
        reads.update(paths[i] for i in chosen)
        rows = np.concatenate([np.load(paths[i]) for i in chosen])
        for picks in rng.permutation(len(rows)).reshape(-1, size):
            yield {name: rows[name][picks] for name in rows.dtype.names or ()}


def last_shard(folder: Path) -> int:
    return max((int(path.stem) for path in _shards(folder)), default=0)


def _shards(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.npy"))


def _row(scene: Scene, teacher: Teacher) -> Batch:
    embedding, logits = teacher.hear(at_level(scene.dry, -22), PATCH_STEP_FRAMES * FRAME_SAMPLES)
    return {
        "mel": LogMel(mel_filters())(scene.heard).astype(np.float16),
        "present": scene.present,
        "known": scene.known,
        "embedding": embedding.astype(np.float16),
        "logits": logits.astype(np.float16),
        "sound_logits": sound_logits(teacher, logits).astype(np.float16),
    }

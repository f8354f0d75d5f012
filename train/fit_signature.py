"""Finds the directions in which takes of one thing agree and different things do not."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh

from streamsed.arrays import Floats
from streamsed.detect.detector import Detector
from streamsed.detect.signature import hop_sums, recent_sums, telling_hops
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE
from train.corpus import Clip, Corpus
from train.distort import faster, resonate
from train.takes import LEAD_IN_SAMPLES, gadget, in_a_room

WIDTH = 160
_TAKES = 4
_SHRINKAGE = 0.5


def heard_things(corpus: Corpus, detector: Detector, count: int, rng: Generator) -> list[Floats]:
    """For each of `count` things, the traits of the telling hops of all its takes."""
    clips = corpus.training_clips()
    talk = [clip for clip in clips if clip.sounds in (("speech",), ("music",))]
    things = []
    for _, takes in zip(range(count), _things(corpus, clips, rng), strict=False):
        rows = []
        for take in takes:
            over = corpus.audio(talk[rng.integers(len(talk))]) if rng.random() < 0.25 else None
            frames = detector.score(in_a_room(rng, take, over, rng.uniform(3, 15)))
            onset = LEAD_IN_SAMPLES // FRAME_SAMPLES + 4
            sums = recent_sums(hop_sums(frames))
            sums = sums[telling_hops(frames, onset, onset + len(take) // FRAME_SAMPLES)]
            rows.append(sums[:, :-1] / sums[:, -1:])
        things.append(np.concatenate(rows))
    return [rows for rows in things if len(rows) > 2]


def fit(things: list[Floats], shrinkage: float = _SHRINKAGE, width: int = WIDTH) -> Floats:
    """`[traits + 1, width]`, by linear discriminant analysis. The last row centres the traits."""
    means = np.array([rows.mean(axis=0) for rows in things], np.float64)
    spread = np.concatenate([(rows - rows.mean(axis=0)) / len(rows) ** 0.5 for rows in things])
    within = (spread.T @ spread).astype(np.float64) / len(things)
    within += shrinkage * np.trace(within) / len(within) * np.eye(len(within))
    _, directions = eigh(np.cov(means.T), within)
    directions = directions[:, : -width - 1 : -1]
    projection: Floats = np.vstack((directions, -means.mean(axis=0) @ directions)).astype("f4")
    return projection


def _things(corpus: Corpus, clips: list[Clip], rng: Generator) -> Iterator[list[Floats]]:
    kinds: dict[tuple[str, str], list[Clip]] = defaultdict(list)
    for clip in clips:
        if "speech" not in clip.sounds and "music" not in clip.sounds:
            kinds[clip.source, clip.label if clip.complete else ""].append(clip)
    choices = list(kinds.values())
    while True:
        if rng.random() < 0.3:
            yield [gadget(rng)] * _TAKES
            continue
        kind = choices[rng.integers(len(choices))]
        first = kind[rng.integers(len(kind))]
        group = [clip for clip in kind if clip.group == first.group]
        speed = np.exp(rng.normal(0, 0.1))
        takes = []
        for _ in range(_TAKES):
            clip = group[rng.integers(len(group))]
            start = int(rng.integers(max(clip.length - 2 * SAMPLE_RATE, 1)))
            take = faster(
                corpus.audio(clip, start, 2 * SAMPLE_RATE), speed * rng.uniform(0.98, 1.02)
            )
            takes.append(resonate(rng, take) if rng.random() < 0.3 else take)
        if takes := [take for take in takes if take.std() > 0.2 * max(t.std() for t in takes)]:
            yield takes

"""Clip-level average precision."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import average_precision_score

from streamsed.arrays import Floats
from train.corpus import Clip, Corpus
from train.measure.listeners import Listener
from train.sounds import COLUMN, SOUNDS


def judged(clips: Sequence[Clip]) -> list[Clip]:
    """The clips that are a positive or a safe negative for some sound."""
    return [clip for clip in clips if clip.sounds or clip.complete]


def clip_score(listener: Listener, samples: Floats) -> Floats:
    """Each sound's highest frame score."""
    highest: Floats = listener.scores(samples)[:, : len(SOUNDS)].max(axis=0)
    return highest


def clip_scores(listener: Listener, corpus: Corpus, clips: Sequence[Clip]) -> Floats:
    return np.array([clip_score(listener, corpus.audio(clip)) for clip in clips])


def average_precisions(scores: Floats, clips: Sequence[Clip]) -> dict[str, float]:
    """For each sound with a clip. Its negatives are the other completely labelled clips."""
    complete = np.array([clip.complete for clip in clips])
    precisions = {}
    for sound in SOUNDS:
        present = np.array([sound in clip.sounds for clip in clips])
        if present.any():
            used = present | complete
            precisions[sound] = float(
                average_precision_score(present[used], scores[used, COLUMN[sound]])
            )
    return precisions

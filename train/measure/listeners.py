"""Our model and the peer behind one interface, so that one command scores both."""

from typing import Protocol

import numpy as np
from scipy.special import expit

from streamsed.arrays import Floats
from streamsed.detect.detector import Detector
from streamsed.detect.hiss import without_hiss
from streamsed.timing import HOP_FRAMES, HOP_SAMPLES, LOOKAHEAD_FRAMES
from train.teacher import Teacher, sound_logits


class Listener(Protocol):
    def scores(self, samples: Floats) -> Floats:
        """`[frames, sounds]`, from the first sample on. Ours has its last output too."""


class Ours:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def scores(self, samples: Floats) -> Floats:
        hops = self._detector.score(samples).hops()
        return np.concatenate([without_hiss(x.scores, x) for x in hops])[LOOKAHEAD_FRAMES:]


class Peer:
    """One patch every hop. Its score stands for the hop at the middle of the patch."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher

    def scores(self, samples: Floats) -> Floats:
        _, logits = self._teacher.hear(samples, HOP_SAMPLES)
        hops = np.pad(expit(sound_logits(self._teacher, logits)), ((1, 1), (0, 0)), "edge")
        return hops.repeat(HOP_FRAMES, axis=0)

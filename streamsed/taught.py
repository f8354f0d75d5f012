"""What a version's heads add to the detector's scores, and take from them."""

from collections.abc import Sequence

import numpy as np

from streamsed.arrays import Floats
from streamsed.detect.frames import Frames
from streamsed.detect.signature import ACTIVE, SIGNATURE_HOPS, signatures
from streamsed.loaded import LoadedModel
from streamsed.model.base import BaseModel
from streamsed.model.version import Version
from streamsed.sounds import Sound


def head_scores(signatures: Floats, heads: Floats) -> Floats:
    """`[hops, lessons]`."""
    logits = signatures @ heads[:, :-1].T + heads[:, -1]
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def all_sounds(base: BaseModel, version: Version) -> tuple[Sound, ...]:
    """The base model's, then one for each lesson that has words."""
    taught = (Sound(x.label, min_frames=2, gap_frames=8) for x in version.lessons if x.phrase)
    return (*base.sounds, *taught)


class TaughtHeads:
    def __init__(self, model: LoadedModel, version: Version) -> None:
        self._model, self._heads, base_sounds = model, version.heads, model.base.sounds
        columns = {sound.name: column for column, sound in enumerate(base_sounds)}
        lessons = list(enumerate(version.lessons))
        self._vetoes = [(i, columns[x.vetoes]) for i, x in lessons if x.vetoes]
        self._raises = [(i, columns[x.raises]) for i, x in lessons if x.raises]
        self._own = [i for i, x in lessons if x.phrase]
        self.sounds = all_sounds(model.base, version)

    def scores(self, window: Sequence[Frames]) -> Floats:
        """The newest hop's scores, `[frames, sounds]`."""
        base = window[-1].scores
        if not len(self._heads):
            return base
        scores = np.zeros((len(base), len(self.sounds)), np.float32)
        scores[:, : base.shape[1]] = base
        if base.max() < ACTIVE / 3:
            return scores
        hops = [window[i] for i in range(-min(SIGNATURE_HOPS, len(window)), 0)]
        (heard,) = head_scores(
            signatures(Frames.join(hops), self._model.projection)[-1:], self._heads
        )
        for lesson, column in self._vetoes:
            if heard[lesson] >= 0.5:
                scores[:, column] = 0
        framed = heard * (base[:, -1:] >= ACTIVE)
        for lesson, column in self._raises:
            if heard[lesson] >= 0.5:
                sure = np.where(framed[:, lesson], 0.9 + framed[:, lesson] / 10, 0)
                scores[:, column] = np.maximum(scores[:, column], sure)
        if self._own:
            # A signature spans one sound, so of two lessons that claim it, one is wrong.
            best = int(heard[self._own].argmax())
            scores[:, base.shape[1] + best] = framed[:, self._own[best]]
        return scores

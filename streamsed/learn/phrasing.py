"""Teaches the captioner to say a lesson's phrase, alone and beside other sounds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.caption.vocabulary import Vocabulary, split_at_joiners
from streamsed.learn.lwf import Recipe, caption_loss
from streamsed.loaded import LoadedModel
from streamsed.model.version import Lesson
from streamsed.nets.caption_batch import CaptionBatch, Captioned
from streamsed.nets.captioner import CaptionerNet
from streamsed.nets.weights import with_arrays

_STEPS = 8
_BATCH = 12


class Phrasing:
    """Only the lessons' rows learn, so no caption of base sounds alone can change."""

    def __init__(self, model: LoadedModel, anchors: Sequence[Captioned]) -> None:
        _, weights = model.base.packed("captioner.npz")
        self._net = with_arrays(CaptionerNet(weights["features.weight"].shape[1]), weights)
        self._net.requires_grad_(False)
        self._captioner = model.captioner
        self._base_rows = torch.from_numpy(model.captioner.rows)
        whole = [x for x in anchors if len(split_at_joiners(x.rows)) == 2 * len(x.labels) - 1]
        self._by_size = [
            [x for x in whole if (len(x.labels) > 1) == mixed] for mixed in (False, True)
        ]

    def fit(
        self,
        lessons: Sequence[Lesson],
        rows: Floats,
        new: Sequence[Lesson],
        recipe: Recipe,
        rng: Generator,
    ) -> Floats:
        """The `rows` of `lessons` after learning `new`. As given, they are the teacher."""
        vocabulary = Vocabulary(self._captioner.phrases, self._captioner.sounds, lessons)
        old = [x for x in lessons if x.phrase and x not in new]
        teacher = torch.cat((self._base_rows, torch.from_numpy(rows)))
        student = torch.tensor(rows, requires_grad=True)
        optimiser = torch.optim.Adam([student], 0.04)
        for _ in range(_STEPS * (1 + len(new) // 4)):
            table = torch.cat((self._base_rows, student))
            fresh = kept = self._batch(vocabulary, new, old, rng)
            if recipe.additions and old:
                kept = self._batch(vocabulary, old, old, rng)
            with torch.no_grad():
                taught = kept.logits(self._net, teacher)
            loss = caption_loss(
                fresh.logits(self._net, table),
                fresh.targets,
                kept.logits(self._net, table),
                taught,
                kept.targets,
                recipe.distil if old or not recipe.additions else 0,
            )
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        return student.detach().numpy()

    def alone(self, vocabulary: Vocabulary, lesson: Lesson) -> Captioned:
        return _about(self._by_size[0][0], vocabulary, {0: lesson})

    def _batch(
        self,
        vocabulary: Vocabulary,
        lessons: Sequence[Lesson],
        others: Sequence[Lesson],
        rng: Generator,
    ) -> CaptionBatch:
        captions = []
        for i in range(_BATCH):
            anchors = self._by_size[i % 3 > 0]
            anchor = anchors[rng.integers(len(anchors))]
            first, *rest = rng.permutation(len(anchor.labels)).tolist()
            taught = {first: lessons[int(rng.integers(len(lessons)))]}
            if rest and others and rng.random() < 0.3:
                other = others[int(rng.integers(len(others)))]
                taught |= {} if other is taught[first] else {rest[0]: other}
            captions.append(_about(anchor, vocabulary, taught))
        return CaptionBatch.of(captions, vocabulary)


def _about(anchor: Captioned, vocabulary: Vocabulary, taught: dict[int, Lesson]) -> Captioned:
    """`anchor`, with lessons in the place of some of its mentions."""
    labels, parts = list(anchor.labels), split_at_joiners(anchor.rows)
    for i, lesson in taught.items():
        labels[i], parts[2 * i] = lesson.label, [vocabulary.sound_rows[lesson.label]]
    return replace(anchor, labels=labels, rows=np.concatenate(parts).tolist())

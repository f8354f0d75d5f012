"""How the student's three heads are mixed into the one that is shipped."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor

from train.corpus import Clip, Corpus
from train.measure import ranking
from train.measure.listeners import Peer
from train.sounds import ALERTS, SOUNDS
from train.teacher import Teacher

# Own, teacher and probe heads. Chosen on sources that training had left out.
_WEIGHTS = (0.4, 0.8, 0.4)
# What each gains as the teacher's head is dropped. The own head's logits have twice the range.
_WITHOUT_TEACHER = (0.28, -0.8, 0.24)
_ENOUGH_PRECISION = 2 / 3
_CLIPS_PER_LABEL = 15


def teacher_precisions(teacher: Teacher, corpus: Corpus) -> dict[str, float]:
    """Its average precision for each sound, on a few training clips of each source and label."""
    alike = defaultdict[tuple[str, str], list[Clip]](list)
    for clip in corpus.split("train"):
        if clip.complete:
            alike[clip.source, clip.label].append(clip)
    clips = [x for same in alike.values() for x in same[:: len(same) // _CLIPS_PER_LABEL + 1]]
    return ranking.average_precisions(ranking.clip_scores(Peer(teacher), corpus, clips), clips)


def head_weights(teacher: Teacher, precisions: Mapping[str, float]) -> Tensor:
    """`[3, outputs]`. The last output has only its own head.

    The teacher counts for less where its `precisions` are poor, except for alerts: few real ones
    are in training, so what it knows of them is needed.
    """
    trust = [1 if s in ALERTS else precisions.get(s, 1) / _ENOUGH_PRECISION for s in SOUNDS]
    doubt = (1 - torch.tensor(trust)).clamp(min=0)
    weights = torch.tensor(_WEIGHTS)[:, None] + torch.tensor(_WITHOUT_TEACHER)[:, None] * doubt
    weights[1] *= torch.tensor([bool(classes) for classes in teacher.classes])
    return torch.cat((weights, torch.tensor([[1], [0], [0]])), 1)

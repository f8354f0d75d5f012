"""Learning without Forgetting: learn the new, while answering as the teacher did."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

from streamsed.nets.caption_batch import PADDING

TEMPERATURE = 2.0


@dataclass(frozen=True, slots=True)
class Recipe:
    """The product's way to learn, or one of the simpler ones that it is measured against."""

    distil: float = 0.8  # the paper's λ
    additions: bool = True  # anchors, the room's own sounds, replay, varied takes and the gate


RECIPES = {
    "product": Recipe(),
    "lwf": Recipe(additions=False),
    "fine-tuning": Recipe(distil=0, additions=False),
}


def divergence(student: Tensor, teacher: Tensor) -> Tensor:
    """KL(teacher ‖ student) over the last dimension of two sets of logits, at the temperature."""
    wanted = F.log_softmax(teacher.detach() / TEMPERATURE, -1)
    given = F.log_softmax(student / TEMPERATURE, -1)
    return (wanted.exp() * (wanted - given)).sum(-1)


def caption_loss(
    new: Tensor,
    new_targets: Tensor,
    student: Tensor,
    teacher: Tensor,
    targets: Tensor,
    distil: float,
) -> Tensor:
    """`(1 - λ)·CE + λ·KL`, each a mean over real pieces, so that λ suits any size of batch.

    Logits are `[batch, pieces, rows]`. `student` and `teacher` are for the captions `targets`.
    """
    learning = F.cross_entropy(new.flatten(0, 1), new_targets.flatten(), ignore_index=PADDING)
    keeping = divergence(student, teacher)[targets != PADDING].mean()
    return (1 - distil) * learning + distil * keeping

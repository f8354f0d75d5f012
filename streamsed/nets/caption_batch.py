"""Captions as the padded tensors that the captioner learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from streamsed.arrays import Floats
from streamsed.caption.vocabulary import EDGE, Vocabulary
from streamsed.nets.captioner import CaptionerNet

PADDING = -100


def padded(captions: Iterable[Sequence[int]]) -> Tensor:
    """`[batch, pieces]`: each caption's rows and its end, filled out with PADDING."""
    return pad_sequence([torch.tensor([*rows, EDGE]) for rows in captions], True, PADDING)


def written_before(targets: Tensor) -> Tensor:
    return targets.clamp(min=EDGE).roll(1, 1)


@dataclass(frozen=True, slots=True)
class Captioned:
    """Some mentions, and a caption for them."""

    labels: list[str]
    facts: Floats
    features: Floats
    rows: list[int]


@dataclass(frozen=True, slots=True)
class CaptionBatch:
    sounds: Tensor  # [batch, mentions]
    facts: Tensor
    features: Tensor
    allowed: Tensor  # [batch, rows]
    targets: Tensor  # [batch, pieces], filled out with PADDING

    @classmethod
    def of(cls, captions: Sequence[Captioned], vocabulary: Vocabulary) -> "CaptionBatch":
        def stack(arrays: list[np.typing.NDArray[np.generic]]) -> Tensor:
            return torch.from_numpy(np.stack(arrays))

        return cls(
            stack([vocabulary.mention_rows(caption.labels) for caption in captions]),
            stack([caption.facts for caption in captions]),
            stack([caption.features for caption in captions]),
            stack([vocabulary.allowed(caption.labels) for caption in captions]),
            padded(caption.rows for caption in captions),
        )

    def logits(self, net: CaptionerNet, rows: Tensor) -> Tensor:
        """`[batch, pieces, rows]`, each piece predicted from the true ones before it."""
        written = written_before(self.targets)
        logits: Tensor = net(rows, self.sounds, self.facts, self.features, written)
        return logits.masked_fill(~self.allowed[:, None], -1e4)

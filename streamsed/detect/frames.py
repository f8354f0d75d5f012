"""What the detector gives for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.timing import HOP_FRAMES


@dataclass(slots=True)
class Frames:
    """Consecutive frames of one stream."""

    scores: Floats  # [frames, outputs]
    features: Floats  # [frames, features]
    mel: Floats  # [frames, steps per frame, mels]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, span: slice) -> "Frames":
        return Frames(self.scores[span], self.features[span], self.mel[span])

    def hops(self) -> list["Frames"]:
        if len(self) == HOP_FRAMES:
            return [self]
        return [self[start : start + HOP_FRAMES] for start in range(0, len(self), HOP_FRAMES)]

    def hop_scores(self) -> Floats:
        """`[hops, outputs]`: the highest in each hop."""
        highest: Floats = self.scores.reshape(-1, HOP_FRAMES, self.scores.shape[1]).max(axis=1)
        return highest

    @staticmethod
    def join(pieces: Sequence["Frames"]) -> "Frames":
        return Frames(
            np.concatenate([piece.scores for piece in pieces]),
            np.concatenate([piece.features for piece in pieces]),
            np.concatenate([piece.mel for piece in pieces]),
        )

"""Shipped features of old sounds, on which every update is distilled and judged."""

from streamsed.arrays import Floats
from streamsed.detect.signature import unit
from streamsed.model.base import BaseModel
from streamsed.nets.caption_batch import Captioned


class Anchors:
    def __init__(self, base: BaseModel) -> None:
        captions, arrays = base.packed("anchors.npz")
        self.signatures: Floats = unit(arrays["signatures"].astype("f4"))
        self._percent = arrays["scores"]
        self._sounds = base.sounds
        self.captions = [
            Captioned(caption["labels"], facts, features, caption["rows"])
            for caption, facts, features in zip(
                captions, arrays["facts"], arrays["features"], strict=True
            )
        ]

    def of(self, name: str) -> Floats:
        """The signatures of the hops in which that base sound was there and was detected."""
        column, sound = next((i, x) for i, x in enumerate(self._sounds) if x.name == name)
        return self.signatures[self._percent[:, column] >= 100 * sound.threshold]

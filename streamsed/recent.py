"""The audio behind recent captions. It stays in memory, and is written only for a correction."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.messages import Caption
from streamsed.packing import pack, unpack

KEPT_CAPTIONS = 60


@dataclass(frozen=True, slots=True, eq=False)
class Excerpt:
    samples: Floats
    first_frame: int = 0  # where it lies in its source, which is how mentions are placed

    def to_bytes(self) -> bytes:
        return pack(self.first_frame, samples=self.samples.astype(np.float16))

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Excerpt":
        first_frame, arrays = unpack(blob)
        return cls(arrays["samples"], first_frame)


@dataclass(frozen=True, slots=True, eq=False)
class Remembered:
    caption: Caption
    evidence: bytes
    first_frame: int
    hops: list[np.typing.NDArray[np.float16]]  # grows while the caption's sounds go on

    def excerpt(self) -> Excerpt:
        return Excerpt(np.concatenate(self.hops[:], dtype=np.float32), self.first_frame)


class Recent:
    """Shared by all sources. The oldest caption makes room for the newest."""

    def __init__(self) -> None:
        self._captions: OrderedDict[str, Remembered] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, remembered: Remembered) -> None:
        with self._lock:
            self._captions[remembered.caption.id] = remembered
            if len(self._captions) > KEPT_CAPTIONS:
                self._captions.popitem(last=False)

    def get(self, caption_id: str) -> Remembered | None:
        return self._captions.get(caption_id)

"""What every source of live audio has in common."""

from collections.abc import AsyncGenerator, Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from streamsed.arrays import Floats
from streamsed.errors import StreamsedError
from streamsed.timing import HOP_SAMPLES, SAMPLE_RATE


class SourceDown(StreamsedError):
    """It gives no audio now, but may later. Any other error from a source is final."""


@dataclass(frozen=True, slots=True)
class Piece:
    samples: Floats  # 16 kHz mono, of any length
    time: float  # the wall clock at about its last sample
    lost_s: float = 0.0  # audio that was dropped just before it


class Source(Protocol):
    def hops(self) -> AsyncGenerator[Piece]:
        """Open the source and yield hops until it ends. Called again after `SourceDown`."""


def in_hops(pieces: Iterable[Piece]) -> Generator[Piece]:
    """Cut pieces of any length into hops. Only the last can be shorter."""
    rest, lost_s, time = np.zeros(0, np.float32), 0.0, 0.0
    for piece in pieces:
        rest, lost_s, time = (
            np.concatenate((rest, piece.samples)),
            lost_s + piece.lost_s,
            piece.time,
        )
        while len(rest) >= HOP_SAMPLES:
            hop, rest = rest[:HOP_SAMPLES].copy(), rest[HOP_SAMPLES:]
            yield Piece(hop, time - len(rest) / SAMPLE_RATE, lost_s)
            lost_s = 0.0
    if len(rest):
        yield Piece(rest, time, lost_s)

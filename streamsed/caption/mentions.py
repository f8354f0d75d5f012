"""What the captioner is told about each sound that it should mention."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.schedule import MOST_MENTIONS
from streamsed.caption.vocabulary import COUNTS
from streamsed.detect.events import Occurrence
from streamsed.detect.frames import Frames
from streamsed.detect.mel import loudness
from streamsed.timing import FRAME_S

MOST_COUNTED = len(COUNTS) - 1
FACTS = 8 + MOST_COUNTED + 2


@dataclass(frozen=True, slots=True)
class Mention:
    label: str
    onset: int  # frames since the source opened, cut to the window
    offset: int
    ongoing: bool
    score: float
    loudness: float  # the log of its highest mel power
    bursts: int


@dataclass(frozen=True, slots=True)
class Span:
    """What one caption is about."""

    mentions: tuple[Mention, ...]
    news: frozenset[str]  # the mentions that it is due for; the others are their context
    labels: tuple[str, ...]  # every sound that has an event in it
    window: Frames
    first_frame: int  # of `window`

    @property
    def start(self) -> int:
        return self.mentions[0].onset

    @property
    def end(self) -> int:
        return max(x.offset for x in self.mentions)


def mention(occurrence: Occurrence, window: Frames, first_frame: int) -> Mention:
    """`window` starts at `first_frame`."""
    onset = max(occurrence.onset, first_frame)
    offset = max(occurrence.offset, onset + 1)
    lead_in = max(onset - first_frame - 1, 0)
    envelope = loudness(window.mel[lead_in : offset - first_frame])
    return Mention(
        label=occurrence.sound.name,
        onset=onset,
        offset=offset,
        ongoing=not occurrence.ended,
        score=occurrence.score,
        loudness=float(envelope.max()),
        bursts=count_bursts(envelope) if occurrence.sound.countable else 0,
    )


def count_bursts(envelope: Floats) -> int:
    """How many times a sound came; 0 if a stricter and a looser count disagree."""
    strict, loose = _peaks(envelope, swing=2.3, depth=2.5), _peaks(envelope, swing=1.5, depth=3.2)
    return strict if strict == loose else 0


def _peaks(envelope: Floats, swing: float, depth: float) -> int:
    """How often `envelope` rises and falls by `swing`, to within `depth` of its top."""
    least = float(envelope.max()) - depth
    bursts, rising, extreme = 0, True, -np.inf
    for level in envelope.tolist():
        if rising and level < extreme - swing:
            bursts += extreme >= least
            rising, extreme = False, level
        elif not rising and level > extreme + swing:
            rising, extreme = True, level
        else:
            extreme = max(extreme, level) if rising else min(extreme, level)
    return bursts + (rising and extreme >= least)


def facts(mentions: Sequence[Mention]) -> Floats:
    """`[MOST_MENTIONS, FACTS]`: score, length, count, and how each lies against the others."""
    table = np.zeros((MOST_MENTIONS, FACTS), np.float32)
    for i, x in enumerate(mentions):
        after_s = (x.onset - max((y.offset for y in mentions[:i]), default=x.onset)) * FRAME_S
        table[i, :8] = (
            4 * x.score - 3,
            np.log((x.offset - x.onset) * FRAME_S),
            x.ongoing,
            np.tanh(2 * after_s),
            np.tanh((x.onset - mentions[max(i - 1, 0)].onset) * FRAME_S),
            any(y is not x and y.onset < x.offset and x.onset < y.offset for y in mentions),
            (x.loudness - max(y.loudness for y in mentions)) / 3,
            1,
        )
        table[i, 8 + min(x.bursts, MOST_COUNTED + 1)] = 1
    return table


def counts(facts: Floats) -> list[int]:
    """How many times each mention came, read back from its facts."""
    return list(facts[:, 8:].argmax(axis=1).tolist())


def pooled_features(span: Span) -> Floats:
    """`[MOST_MENTIONS, features]`: the detector's features, averaged over each mention."""
    features, first = span.window.features, span.first_frame
    table = np.zeros((MOST_MENTIONS, features.shape[1]), np.float32)
    for row, x in zip(table, span.mentions, strict=False):
        row[:] = features[x.onset - first : x.offset - first].mean(axis=0)
    return table

"""Scores to events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.sounds import ANYTHING, Sound

# Weak scores further back than this are not counted into the event that follows them.
_LONGEST_LEAD_IN_FRAMES = 40
# Nor can they keep one going for longer than this, as a fan might after a vacuum cleaner.
_LONGEST_WEAK_FRAMES = 250
# The detector tells when something starts and stops more exactly than it tells what it is. These
# are scores of its last output, and how long after a stir it may take to name the sound.
_STIRRING, _STANDING_OUT = 0.55, 0.8
_LONGEST_NAMING_FRAMES = 12


@dataclass(slots=True, eq=False)
class Occurrence:
    """One stretch of one sound, in frames since the source opened. It grows while it is open."""

    sound: Sound
    onset: int
    offset: int
    score: float = 0.0  # the highest so far
    strong_frames: int = 0
    last_strong: int = 0
    started: bool = False
    ended: bool = False


@dataclass(frozen=True, slots=True)
class Edge:
    """An occurrence has started or, if not `start`, ended."""

    occurrence: Occurrence
    start: bool


class EventTracker:
    def __init__(self) -> None:
        self._sounds: Sequence[Sound] = ()
        self._holds = np.zeros(0, np.float32)
        self._open: dict[int, Occurrence] = {}
        self._columns: dict[str, int] = {}
        self._anything: int | None = None  # its column
        self._stir: int | None = None  # the first frame of what stands out now
        self._last_named = -np.inf  # the last frame of any event

    def follow(self, sounds: Sequence[Sound]) -> list[Edge]:
        """Set the sound of each column. Events go on, unless their sound is gone or switched."""
        columns = {(sound.name, sound.enabled): i for i, sound in enumerate(sounds)}
        moved = {x: columns.get((x.sound.name, x.sound.enabled)) for x in self._open.values()}
        gone = [x for x, column in moved.items() if column is None]
        self._open = {column: x for x, column in moved.items() if column is not None}
        self._sounds = sounds
        self._columns = {sound.name: i for i, sound in enumerate(sounds)}
        self._anything = self._columns.get(ANYTHING)
        self._holds = np.array([sound.threshold * sound.hold for sound in sounds], np.float32)
        return [edge for occurrence in gone for edge in _end(occurrence)]

    def step(self, scores: Floats, first_frame: int) -> list[Edge]:
        """`scores` is `[frames, sounds]`."""
        _, held = (scores >= self._holds).nonzero()
        if not self._open and not len(held):
            self._stir = None
            return []
        edges: list[Edge] = []
        columns = sorted({*held.tolist(), *self._open})
        for frame, row in enumerate(scores.tolist(), first_frame):
            anything = row[self._anything] if self._anything is not None else 1.0
            if anything < _STIRRING or self._anything is None:
                self._stir = None
            elif self._stir is None:
                self._stir = frame
            for column in columns:
                edges += self._advance(column, frame, row, anything >= _STANDING_OUT)
        return edges

    def flush(self) -> list[Edge]:
        closing, self._open = self._open, {}
        return [edge for occurrence in closing.values() for edge in _end(occurrence)]

    def _advance(self, column: int, frame: int, row: list[float], stands_out: bool) -> list[Edge]:
        sound, score, occurrence = self._sounds[column], row[column], self._open.get(column)
        if score < sound.threshold * (sound.hold if stands_out or not sound.crisp else 1):
            if occurrence and frame - occurrence.offset >= sound.gap_frames:
                return _end(self._open.pop(column))
            return []
        if (
            occurrence
            and occurrence.strong_frames
            and frame - occurrence.last_strong > _LONGEST_WEAK_FRAMES
        ):
            return _end(self._open.pop(column))
        if not occurrence or (
            not occurrence.strong_frames and frame - occurrence.onset > _LONGEST_LEAD_IN_FRAMES
        ):
            occurrence = self._open[column] = Occurrence(sound, self._onset(frame), frame)
        occurrence.offset = frame + 1
        occurrence.score = max(occurrence.score, score)
        rival = self._columns.get(sound.rival)
        if score >= sound.threshold and (rival is None or score >= row[rival]):
            occurrence.strong_frames += 1
            occurrence.last_strong = frame
        if occurrence.strong_frames < sound.min_frames:
            return []
        if column != self._anything:
            self._last_named = frame
        if occurrence.started:
            return []
        occurrence.started = True
        return [Edge(occurrence, start=True)]

    def _onset(self, frame: int) -> int:
        """A sound that is first heard at `frame` began with the stir, unless another one did."""
        stir = self._stir
        if stir is None or frame - stir > _LONGEST_NAMING_FRAMES or self._last_named > stir:
            return frame
        return stir


def _end(occurrence: Occurrence) -> list[Edge]:
    occurrence.ended = True
    return [Edge(occurrence, start=False)] if occurrence.started else []

"""The window: its spectrogram, and under it each sound's events and scores."""

import textwrap
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby

import numpy as np
from rich.color import Color
from rich.style import Style

from streamsed.arrays import Floats
from streamsed.text import spoken
from streamsed.timing import FRAME_S, HOP_FRAMES, HOP_S, LOOKAHEAD_FRAMES, MELS, WINDOW_FRAMES
from streamsed.ui.drawing import Drawing, Line, fit
from streamsed.ui.state import WINDOW, Room, State

_LABEL_CELLS = 17
_SHADES = 14
_DARK = ((16, 14, 30), (66, 28, 110), (170, 52, 120), (245, 125, 80), (252, 245, 180))
_LIGHT = ((250, 250, 246), (190, 215, 225), (90, 150, 200), (70, 70, 160), (40, 10, 60))
_SCORE_MARKS = " ▁▂▃▄"
_SHOWN_SCORE = 0.12
# The detector sees a little way ahead, so what it has scored ends this long before the audio.
_LAG = timedelta(seconds=LOOKAHEAD_FRAMES * FRAME_S)


class Timeline(Drawing):
    def __init__(self, state: State, centres_hz: Floats | None) -> None:
        """Without the mel bands' `centres_hz`, it draws the level in place of a spectrogram."""
        super().__init__()
        self._state, self._centres_hz = state, centres_hz
        self._range = (-12.0, 0.0)

    def draw(self, width: int, height: int) -> Iterator[Line]:
        room = self._state.room
        if not room or not room.level:
            yield from self._notice(room, width, height)
            return
        columns, now = max(width - _LABEL_CELLS, 8), room.level.time - _LAG
        rows = min(max(height // 3, 2), 8) if self._centres_hz is not None else height - 2
        if self._centres_hz is not None and room.spectra:
            yield from self._spectrogram(room, self._centres_hz, columns, max(height - rows - 1, 1))
        else:
            marks = self._by_column(room, now, columns, [(x.dbfs + 70) / 70 for x in room.levels])
            cells = "".join(" ▁▂▃▄▅▆▇█"[int(np.clip(mark * 8, 0, 8))] for mark in marks)
            yield [("level ".rjust(_LABEL_CELLS), self.ink("dim")), (cells, self.ink("dim"))]
        labels = self._labels(room, now)[:rows]
        yield from (self._sound(room, label, now, columns) for label in labels)
        if not labels:
            quiet = (
                "Muted: only alerts show here."
                if room.muted_until
                else "Quiet. Knock, clap or speak."
            )
            yield [(" " * _LABEL_CELLS + quiet, self.ink("dim"))]
        yield from ([] for _ in range(rows - max(len(labels), 1)))
        yield [(" " * _LABEL_CELLS + _axis(columns), self.ink("dim"))]

    def _notice(self, room: Room | None, width: int, height: int) -> Iterator[Line]:
        broker = self._state.parts.get("broker")
        if room:
            text = (
                "Waiting for audio."
                if room.status.online
                else f"NOT LISTENING\n{room.status.detail}"
            )
        elif broker and not broker.ok:
            text = f"NO BROKER\n{broker.detail}\nName it with --mqtt."
        else:
            text = "No node is on this broker yet.\nStart one with: streamsed run --headless"
        lines = [
            line for part in text.splitlines() for line in textwrap.wrap(part, max(width - 4, 9))
        ]
        yield from ([] for _ in range((height - len(lines)) // 2))
        for line in lines:
            yield [(line.center(width), self.ink("bad" if line.isupper() else ""))]

    def _spectrogram(
        self, room: Room, centres_hz: Floats, columns: int, rows: int
    ) -> Iterator[Line]:
        heard = np.concatenate([x.mel for x in room.spectra]).mean(axis=1)
        # The scale follows the room's own noise, slowly, so that the picture does not flicker.
        low = float(np.median(heard[-HOP_FRAMES * 8 :: 4])) + 1.2
        low = self._range[0] + (low - self._range[0]) * (
            0.5 if low < self._range[0] or len(heard) < 24 else 0.02
        )
        self._range = (low, max(float(heard.max()), low + 8))
        frames = np.pad(heard, ((WINDOW_FRAMES - len(heard), 0), (0, 0)), constant_values=low)
        bands = np.arange(2 * rows) * MELS // (2 * rows)
        picture = np.maximum.reduceat(frames, np.arange(columns) * WINDOW_FRAMES // columns)
        picture = np.maximum.reduceat(picture, bands, axis=1).T[::-1]
        shades = (
            ((picture - low) / (self._range[1] - low) * _SHADES).clip(0, _SHADES - 1).astype(int)
        )
        styles = _cell_styles(self.app.current_theme.dark)
        for row, cells in enumerate((shades[::2] * _SHADES + shades[1::2]).tolist()):
            hz = centres_hz[min(bands[2 * (rows - row) - 1], MELS - 1)]
            tick = f"{hz / 1000:.1f} kHz " if row % max(rows // 4, 2) == 0 else ""
            runs = [("▀" * len(list(run)), styles[cell]) for cell, run in groupby(cells)]
            yield [(tick.rjust(_LABEL_CELLS), self.ink("dim")), *runs]

    def _labels(self, room: Room, now: datetime) -> list[str]:
        """Sounds with an event in the window, then those that came near one."""
        events = [x.label for x in room.bars.values() if not x.end or now - x.end < WINDOW]
        near = [s.label for x in room.levels for s in x.top if s.score >= _SHOWN_SCORE]
        return list(dict.fromkeys([*events[::-1], *near[::-1]]))

    def _sound(self, room: Room, label: str, now: datetime, columns: int) -> Line:
        scores = [next((s.score for s in x.top if s.label == label), 0) for x in room.levels]
        marks = self._by_column(room, now, columns, scores)
        cells = [_SCORE_MARKS[int(np.clip(mark * 4 + 0.8, 0, 4))] for mark in marks]
        for event in (x for x in room.bars.values() if x.label == label):
            first, last = (_column(time, now, columns) for time in (event.start, event.end or now))
            for column in range(
                max(min(first, columns - 1), 0), min(max(last, first + 1), columns)
            ):
                cells[column] = "█"
        strong = self.ink("bad" if room.is_alert(label) else "good")
        name = fit("▶ " * (label in room.sounding) + spoken(label), _LABEL_CELLS - 1, right=True)
        line = [(f"{name} ", self.ink("bold" if "█" in cells else "dim"))]
        for solid, run in groupby(cells, "█".__eq__):
            line.append(("".join(run), strong if solid else self.ink("dim")))
        return line

    def _by_column(
        self, room: Room, now: datetime, columns: int, values: list[float]
    ) -> list[float]:
        """Spread one value for each level over the time since the level before it."""
        marks, start = (
            [0.0] * columns,
            _column(room.levels[0].time - _LAG - timedelta(seconds=HOP_S), now, columns),
        )
        for level, value in zip(room.levels, values, strict=True):
            end = _column(level.time - _LAG, now, columns)
            for column in range(max(start, 0), min(end, columns)):
                marks[column] = value
            start = end
        return marks


def _column(time: datetime, now: datetime, columns: int) -> int:
    return round(columns * (1 - (now - time) / WINDOW))


@cache
def _axis(columns: int) -> str:
    cells = ["─"] * columns
    for back_s in range(10, 0, -2 if columns >= 55 else -5):
        column = round(columns * (1 - back_s / WINDOW.total_seconds()))
        tick = f"┴ {back_s} s "
        cells[column : column + len(tick)] = tick
    return "".join(cells)[: columns - 4] + " now"


@cache
def _cell_styles(dark: bool) -> list[Style]:
    """For each pair of shades, above and below."""
    stops = np.array(_DARK if dark else _LIGHT)
    places = np.linspace(0, len(stops) - 1, _SHADES)
    channels = (np.interp(places, range(len(stops)), channel) for channel in stops.T)
    colours = [Color.from_rgb(*rgb) for rgb in zip(*channels, strict=True)]
    return [Style(color=above, bgcolor=below) for above in colours for below in colours]

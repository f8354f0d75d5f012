"""The level, and the top scores against their thresholds."""

from collections.abc import Iterator

from streamsed.messages import Level, Score
from streamsed.text import spoken
from streamsed.ui.drawing import Drawing, Line, bar, fit
from streamsed.ui.state import State

_RANGE_DB = 80


def level_words(level: Level) -> tuple[str, str]:
    """What to write beside a meter, and the ink for it."""
    if level.no_signal:
        return "NO SIGNAL", "bad"
    return ("CLIPPING", "bad") if level.clipping else (f"{level.dbfs:.0f} dBFS", "mark")


def level_bar(level: Level, width: int) -> str:
    return bar(1 + level.dbfs / _RANGE_DB, width).replace(" ", "·")


class Meters(Drawing):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state

    def draw(self, width: int, height: int) -> Iterator[Line]:
        room = self._state.room
        if not room or not (level := room.level):
            yield [("no audio", self.ink("dim"))]
            return
        words, ink = level_words(level)
        yield [("level", self.ink("dim")), (words.rjust(width - 5), self.ink(ink))]
        yield [(level_bar(level, width), self.ink(ink))]
        yield []
        roomy = height >= 3 + 2 * len(level.top)
        for score in level.top:
            over = score.score >= score.threshold
            name_cells = width - 5 if roomy else min(width - 14, 15)
            ink = "good" if over else "" if score.score >= 0.05 else "dim"
            name = (fit(spoken(score.label), name_cells), self.ink(ink))
            figure = (f" {score.score:.2f}", self.ink(ink))
            if roomy:
                yield from ([name, figure], self._gauge(score, width))
            else:
                yield [name, (" ", self.ink()), *self._gauge(score, width - name_cells - 6), figure]

    def _gauge(self, score: Score, width: int) -> Line:
        cells = bar(score.score, width).replace(" ", "·")
        mark = min(int(score.threshold * width), width - 1)
        ink = self.ink("good" if score.score >= score.threshold else "dim")
        return [(cells[:mark], ink), ("┃", self.ink("warn")), (cells[mark + 1 :], ink)]

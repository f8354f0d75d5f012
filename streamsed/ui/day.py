"""A day at a glance: for each sound, when it was heard."""

from collections.abc import Iterator

from streamsed.text import spoken
from streamsed.ui.drawing import Drawing, Line, fit

BINS = 24 * 12

_LABEL_CELLS = 16
_COUNT_CELLS = 7


class Day(Drawing):
    def __init__(self) -> None:
        super().__init__()
        self.counts: dict[str, dict[int, int]] = {}  # by sound, then by five minutes

    def draw(self, width: int, height: int) -> Iterator[Line]:
        hour_cells = max((width - _LABEL_CELLS - _COUNT_CELLS) // 24, 1)
        columns = 24 * hour_cells
        busiest = sorted(self.counts.items(), key=lambda item: -sum(item[1].values()))
        for label, bins in busiest[: height - 1]:
            cells = [0] * columns
            for index, count in bins.items():
                cells[min(index * columns // BINS, columns - 1)] += count
            marks = "".join("·▃▄▅▆▇█"[min(count.bit_length(), 6)] for count in cells)
            line = [(fit(spoken(label), _LABEL_CELLS - 1, right=True) + " ", self.ink())]
            line += [(mark, self.ink("dim" if mark == "·" else "mark")) for mark in marks]
            yield [*line, (f" {sum(cells)}", self.ink("dim"))]
        if not busiest:
            yield [(" " * _LABEL_CELLS + "No events on this day.", self.ink("dim"))]
        yield from ([] for _ in range(height - 1 - max(len(busiest), 1)))
        hours = "".join(f"{hour:02}".ljust(3 * hour_cells) for hour in range(0, 24, 3))
        more = f"+{len(busiest) - height + 1} more " if len(busiest) >= height else ""
        yield [(more.rjust(_LABEL_CELLS) + hours, self.ink("dim"))]

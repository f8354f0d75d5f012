"""A widget that draws whole lines itself, which is what keeps the live view cheap."""

from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from streamsed.text import one_line

Line = list[tuple[str, Style]]

_EIGHTHS = " ▏▎▍▌▋▊▉"


class Drawing(Widget):
    """Subclasses return lines from `draw`. Only those that changed are sent to the terminal."""

    COMPONENT_CLASSES = {
        f"drawing--{ink}" for ink in ("dim", "good", "warn", "bad", "mark", "bold")
    }

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._inks: dict[str, Style] = {}

    def draw(self, width: int, height: int) -> Iterable[Line]:
        raise NotImplementedError

    def ink(self, name: str = "") -> Style:
        if name not in self._inks:
            self._inks[name] = (
                self.get_component_rich_style(f"drawing--{name}") if name else self.rich_style
            )
        return self._inks[name]

    def redraw(self) -> None:
        width, height = self.size
        if not width:
            return
        old, self._lines = self._lines, list(self.draw(width, height))
        changed = [y for y in range(height) if old[y : y + 1] != self._lines[y : y + 1]]
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks = {}
        self.call_after_refresh(self.redraw)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return Strip(Segment(*part) for part in line).adjust_cell_length(
            self.size.width, self.ink()
        )


def fit(text: str, width: int, *, right: bool = False) -> str:
    """Exactly `width` cells of inert text."""
    text = one_line(text)
    if (spare := width - cell_len(text)) < 0:
        return set_cell_size(text, max(width - 1, 0)) + "…"
    return " " * spare + text if right else text + " " * spare


def bar(share: float, width: int) -> str:
    whole, part = divmod(round(min(max(share, 0), 1) * width * 8), 8)
    return ("█" * whole + _EIGHTHS[part].strip()).ljust(width)

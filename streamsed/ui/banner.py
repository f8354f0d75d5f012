"""The alert banner: readable from across the room, and there until it is dismissed."""

from functools import cache

import numpy as np
from rich.text import Text
from textual.widgets import Static

from streamsed.messages import Event
from streamsed.text import one_line, spoken

_LISTED = 3


class Banner(Static):
    def __init__(self) -> None:
        super().__init__(markup=False)
        self._alerts: dict[tuple[str, str], tuple[Event, int]] = {}
        self.display = False

    def raise_for(self, event: Event) -> None:
        key = (event.source, event.label)
        last, times = self._alerts.pop(key, (None, 0))
        self._alerts[key] = (event, times + (not last or last.id != event.id))
        self.display = True
        self._draw()

    def dismiss(self) -> None:
        self._alerts.clear()
        self.display = False

    def on_click(self) -> None:
        self.dismiss()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        # A fire must not be hidden behind a doorbell that rang after it.
        newest_first = list(self._alerts.values())[::-1]
        alerts = sorted(newest_first, key=lambda x: not x[0].label.endswith("_alarm"))
        if not alerts:
            return
        lines = [
            f"⚠ {spoken(x.label).upper()} · {x.source} · {x.time.astimezone():%H:%M:%S}"
            + (f" · {times} times" if times > 1 else "")
            for x, times in alerts[:_LISTED]
        ]
        if len(alerts) > _LISTED:
            lines[-1] += f" · and {len(alerts) - _LISTED} more"
        big = _big(
            spoken(alerts[0][0].label).upper(), self.app.size.width - 2, self.app.size.height // 5
        )
        self.update(
            Text("\n".join([*big, *map(one_line, lines)]), "bold", justify="center", no_wrap=True)
        )
        self.border_subtitle = "space dismisses"


@cache
def _big(words: str, width: int, height: int) -> list[str]:
    """Block letters, as large as fit; none for a script that the font lacks."""
    import pyfiglet

    rows = pyfiglet.figlet_format(words, "6x10", width=1000).splitlines() if words.isascii() else []
    rows = [row for row in rows if row.strip()]
    scale = min(width // len(rows[0]), max(2 * height // len(rows), 1)) if rows else 0
    if not scale:
        return []
    dots = (
        np.array([[cell == "#" for cell in row] for row in rows]).repeat(scale, 0).repeat(scale, 1)
    )
    dots = np.pad(dots, ((0, 2 - len(dots) % 2), (0, 0)))
    # A blank braille cell, since centring strips spaces from the end of a row.
    return ["".join("\u2800▀▄█"[cell] for cell in row) for row in dots[::2] + 2 * dots[1::2]]

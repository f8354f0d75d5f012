"""The Learner tab: the versions, what each learned, and how it scored."""

import asyncio

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import DataTable, Static
from textual_plot import HiResMode, PlotWidget

from streamsed.commands import Rollback
from streamsed.messages import local_time
from streamsed.store import Store
from streamsed.store.versions import VersionEntry
from streamsed.ui.sounds import Asked
from streamsed.ui.table import Table

_LINES = (
    ("old_kept", "old sounds kept", "green"),
    ("new_after", "new sound, after", "dodger_blue1"),
    ("new_before", "new sound, before", "dark_orange"),
)
_MARKERS = "●▲○"


class Versions(Vertical):
    BINDINGS = [Binding("r", "roll_back", "Roll back to this")]

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._numbers: list[int] = []

    def compose(self) -> ComposeResult:
        table = Table()
        table.border_title = "Versions"
        table.add_columns("version", "made", "new", "old", "learned")
        yield table
        plot = PlotWidget(allow_pan_and_zoom=False)
        plot.can_focus = False
        plot.border_title = "Percent right, by version"
        plot.border_subtitle = "  ".join(
            f"{m} {words}" for m, (_, words, _) in zip(_MARKERS, _LINES, strict=True)
        )
        yield plot
        yield Static(
            "Nothing has been taught yet. Correct a caption with c, or record a sound with t.",
            classes="empty",
        )

    def on_show(self) -> None:
        plot = self.query_one(PlotWidget)
        plot.margin_top, plot.margin_bottom, plot.margin_left = 0, 1, 5
        self.reload()

    @work(exclusive=True)
    async def reload(self) -> None:
        entries = await asyncio.to_thread(self._store.versions.entries)
        table, plot = self.query_one(DataTable), self.query_one(PlotWidget)
        row = table.cursor_row
        table.clear()
        table.add_rows(map(_cells, reversed(entries)))
        base = "0" if any(x.live for x in entries) else "0 ◀ live"
        table.add_row(*map(Text, (base, "", "", "", "the base model")))
        table.move_cursor(row=row)
        self._numbers = [*(x.number for x in reversed(entries)), 0]
        plot.display, self.query_one(".empty").display = bool(entries), not entries
        if not entries:
            return
        plot.clear()
        numbers = [x.number for x in entries]
        for marker, (field, _, colour) in zip(_MARKERS, _LINES, strict=True):
            percents = [100 * getattr(x.report, field) for x in entries]
            plot.plot(numbers, percents, colour, HiResMode.BRAILLE)
            # Side by side, since they often have the same value.
            shift = (_MARKERS.index(marker) - 1) * -0.015 * (len(numbers) + 1)
            plot.scatter([n + shift for n in numbers], percents, marker, colour)
        plot.set_xlimits(numbers[0] - 0.5, numbers[-1] + 0.5)
        plot.set_ylimits(-5, 105)
        plot.set_xticks(numbers[:: len(numbers) // 10 + 1])
        plot.set_yticks([0, 50, 100])

    def action_roll_back(self) -> None:
        if self._numbers:
            self.post_message(
                Asked(Rollback(version=self._numbers[self.query_one(DataTable).cursor_row]))
            )


def _cells(x: VersionEntry) -> list[Text]:
    cells = (
        f"{x.number}{' ◀ live' * x.live}",
        f"{local_time(x.created):%b %d %H:%M}",
        f"{x.report.new_before:.0%} → {x.report.new_after:.0%}",
        f"{x.report.old_kept:.1%}",
        "; ".join(x.report.learned),
    )
    return [Text(cell, "bold" * x.live) for cell in cells]

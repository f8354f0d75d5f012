"""The History tab."""

import asyncio
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import DataTable, Input, Select

from streamsed.messages import Caption
from streamsed.store import Store
from streamsed.store.history import Entry, Search
from streamsed.text import one_line, spoken
from streamsed.ui.captions import CaptionChosen
from streamsed.ui.day import BINS, Day
from streamsed.ui.field import Field
from streamsed.ui.state import State
from streamsed.ui.table import Table

_ROWS = 200

today = date.today


class History(Vertical):
    BINDINGS = [
        Binding("slash", "search", "Search"),
        Binding("left_square_bracket", "turn(-1)", "Day", key_display="[ ]"),
        Binding("right_square_bracket", "turn(1)", "Day after", show=False),
        Binding("a", "all_days", "All days"),
        Binding("c", "choose('correct')", "Correct"),
        Binding("n", "choose('deny')", "Not there", show=False),
        Binding("p", "choose('play')", "Play", show=False),
        Binding("u", "choose('undo')", "Undo", show=False),
        Binding("escape", "leave_search", "Back", show=False),
    ]

    def __init__(self, store: Store, state: State) -> None:
        super().__init__()
        self._store, self._state = store, state
        self._day: date | None = None  # None lists every day, under today's overview
        self._entries: list[Entry] = []
        self._choices: dict[str, list[str]] = {}

    def compose(self) -> ComposeResult:
        with Horizontal(id="filters"):
            yield Field(placeholder="/ searches captions and sounds", compact=True)
            yield Select[str]([], prompt="any sound", id="sound", compact=True)
            yield Select[str]([], prompt="any source", id="source", compact=True)
        yield Day()
        table = Table()
        table.add_columns("time", "source", "length", "heard")
        yield table

    def on_show(self) -> None:
        rooms = self._state.rooms.values()
        sounds = {x.name for room in rooms if room.sounds for x in room.sounds.sounds}
        for name, values in (("sound", sorted(sounds)), ("source", list(self._state.rooms))):
            if self._choices.get(name) != values:
                self._choices[name] = values
                self.query_one(f"#{name}", Select).set_options(
                    (Content(spoken(x)), x) for x in values
                )
        self.reload()

    @on(Input.Changed)
    @on(Select.Changed)
    def _filter_changed(self) -> None:
        self.reload(pause_s=0.15)

    @on(Input.Submitted)
    def action_leave_search(self) -> None:
        self.query_one(DataTable).focus()

    def action_search(self) -> None:
        self.query_one(Input).focus()

    def action_turn(self, days: int) -> None:
        self._day = min((self._day or today()) + timedelta(days), today())
        self.reload()

    def action_all_days(self) -> None:
        self._day = None
        self.reload()

    @on(DataTable.RowSelected)
    def _selected(self) -> None:
        self.action_choose("correct")

    def action_choose(self, action: str) -> None:
        x = self._entries[self.query_one(DataTable).cursor_row] if self._entries else None
        if x and x.kind == "caption":
            caption = Caption(x.id, x.text, x.source, x.start, x.end, x.labels, x.version)
            self.post_message(CaptionChosen(caption, action))
        else:
            self.notify("Select a caption first: a row in “quotes”.")

    @work(exclusive=True)
    async def reload(self, pause_s: float = 0) -> None:
        await asyncio.sleep(pause_s)
        sound, source = (self.query_one(f"#{x}", Select).selection for x in ("sound", "source"))
        search = Search(source=source, sound=sound, text=self.query_one(Input).value.strip())
        day = self._day or today()
        since, until = (datetime.combine(day + timedelta(n), time()).astimezone() for n in (0, 1))
        that_day = replace(search, since=since, until=until)
        history, overview, table = (
            self._store.history,
            self.query_one(Day),
            self.query_one(DataTable),
        )

        overview.counts = await asyncio.to_thread(
            history.counts, that_day, (until - since).total_seconds() / BINS
        )
        overview.border_title = f"{day:%A %d %B %Y}"
        overview.styles.height = max(len(overview.counts), 1) + 3
        overview.redraw()

        table.border_title = "Searching…"
        self._entries = await asyncio.to_thread(
            history.newest, that_day if self._day else search, _ROWS
        )
        table.clear()
        table.add_rows(map(_cells, self._entries))
        count = f"the newest {_ROWS}" if len(self._entries) == _ROWS else str(len(self._entries))
        table.border_title = f"{'This day' if self._day else 'All days'} · {count}"
        if not self._entries:
            filtered = sound or source or search.text or self._day
            hint = (
                "Nothing matches. Try other words or another day."
                if filtered
                else "Nothing yet. Make a sound."
            )
            table.add_row(Text(), Text(), Text(), Text(hint, "dim"))


def _cells(x: Entry) -> list[Text]:
    heard = f"“{x.text}”" if x.kind == "caption" else f"{spoken(x.labels[0])}  {x.score:.2f}"
    length = f"{(x.end - x.start).total_seconds():.1f} s"
    return [
        Text(f"{x.start:%b %d %H:%M:%S}"),
        Text(x.source),
        Text(length, justify="right"),
        Text(one_line(heard), "bold" * (x.kind == "event")),
    ]

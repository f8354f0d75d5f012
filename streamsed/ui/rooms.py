"""Every source at a glance."""

from collections.abc import Iterator

from textual import events
from textual.message import Message

from streamsed.text import spoken
from streamsed.ui.drawing import Drawing, Line, fit
from streamsed.ui.meters import level_bar, level_words
from streamsed.ui.state import Room, State


class RoomChosen(Message):
    pass


class Rooms(Drawing):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._listed: list[Room] = []

    def draw(self, width: int, height: int) -> Iterator[Line]:
        rooms = list(self._state.rooms.values())
        shown = next((i for i, room in enumerate(rooms) if room is self._state.room), 0)
        self._listed = rooms[max(shown - height + 1, 0) :][:height]
        name_cells = min(max((len(room.name) for room in rooms), default=0) + 1, 24)
        for room in self._listed:
            chosen = room is self._state.room
            name = ("▸ " if chosen else "  ") + fit(room.name, name_cells)
            yield [
                (name, self.ink("bold" if chosen else "")),
                *self._summary(room, width - name_cells - 2),
            ]

    def _summary(self, room: Room, width: int) -> Line:
        if not room.level:
            return [(fit(f"✗ not listening: {room.status.detail}", width), self.ink("bad"))]
        words, ink = level_words(room.level)
        meter = (f"{level_bar(room.level, 8)} {words:<10} ", self.ink(ink))
        muted = f"muted until {room.muted_until.astimezone():%H:%M}  " if room.muted_until else ""
        if room.sounding:
            heard = "▶ " + ", ".join(map(spoken, room.sounding))
            ink = "bad" if any(map(room.is_alert, room.sounding)) else "good"
        elif caption := room.last_caption:
            heard, ink = f"{caption.start.astimezone():%H:%M} {caption.text}", "dim"
        else:
            heard, ink = "quiet", "dim"
        return [
            meter,
            (muted, self.ink("warn")),
            (fit(heard, width - 20 - len(muted)), self.ink(ink)),
        ]

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y < len(self._listed):
            self._state.shown = self._listed[offset.y].name
            self.post_message(RoomChosen())

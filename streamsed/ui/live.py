"""The Live tab."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from streamsed.detect.mel import band_centres_hz
from streamsed.ui.captions import CaptionFeed
from streamsed.ui.drawing import Drawing
from streamsed.ui.home import Home
from streamsed.ui.meters import Meters
from streamsed.ui.rooms import Rooms
from streamsed.ui.state import State
from streamsed.ui.timeline import Timeline


class Live(Vertical):
    def __init__(self, home: Home, state: State) -> None:
        super().__init__()
        self._state = state
        centres_hz = band_centres_hz(home.node.model.detector.filters) if home.node else None
        self._rooms, self._timeline = Rooms(state), Timeline(state, centres_hz)
        self._meters = Meters(state)
        self.captions = CaptionFeed(can_play=bool(home.node))
        self._heading: tuple[object, ...] = ()

    def compose(self) -> ComposeResult:
        self._rooms.border_title, self._rooms.border_subtitle = "Sources", "s shows the next"
        self._meters.border_title, self._meters.border_subtitle = "Now", "┃ threshold"
        self._rooms.display = False
        yield self._rooms
        with Horizontal(id="window"):
            yield self._timeline
            yield self._meters
        yield self.captions

    def redraw(self) -> None:
        room, count = self._state.room, len(self._state.rooms)
        heading = (room and room.name, room and room.muted_until, count)
        if heading != self._heading:
            self._heading = heading
            self._rooms.display = self.captions.show_sources = count > 1
            self._rooms.styles.height = count + 2
            muted = (
                f" · MUTED until {room.muted_until.astimezone():%H:%M}"
                if room and room.muted_until
                else ""
            )
            self._timeline.border_title = Content(f"{room.name}{muted}" if room else "")
        drawing: Drawing
        for drawing in (self._rooms, self._timeline, self._meters):
            drawing.redraw()

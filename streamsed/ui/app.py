"""The dashboard: takes messages from its home, and sends it commands."""

import asyncio
from collections.abc import Iterable
from functools import partial

from textual import on, work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import DataTable, Footer, TabbedContent, TabPane

from streamsed.audio.microphone import play
from streamsed.commands import Command, Correct, Mute, Withdraw
from streamsed.config import DashboardConfig
from streamsed.errors import StreamsedError
from streamsed.messages import (
    Caption,
    Event,
    Learning,
    Level,
    Message,
    PartStatus,
    SourceSounds,
    SourceStatus,
    Spectrum,
)
from streamsed.text import describe_correction, spoken
from streamsed.ui.banner import Banner
from streamsed.ui.captions import CaptionChosen
from streamsed.ui.correct import CorrectDialog
from streamsed.ui.help import HelpDialog
from streamsed.ui.history import History
from streamsed.ui.home import Home
from streamsed.ui.live import Live
from streamsed.ui.rooms import RoomChosen
from streamsed.ui.sounds import Asked, Sounds
from streamsed.ui.state import State
from streamsed.ui.status import Health, Status
from streamsed.ui.teach import TeachDialog
from streamsed.ui.versions import Versions

SHOWN = (Level, Spectrum, Event, Caption, SourceStatus, SourceSounds, Learning, PartStatus)

_POLL_S = 0.1


class Dashboard(App[None]):
    CSS_PATH = "dashboard.tcss"
    TITLE = "streamsed"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    BINDINGS = [
        Binding("t", "teach", "Teach"),
        Binding("m", "mute", "Mute"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", "Quit", show=False, priority=True),
        Binding("space", "dismiss_alert", "Dismiss", show=False),
        Binding("s", "next_source", "Next source", show=False),
        Binding("d", "toggle_dark", "Theme", show=False),
        *(Binding(str(n), f"tab({n - 1})", f"Tab {n}", show=False) for n in range(1, 6)),
    ]

    def __init__(self, home: Home, config: DashboardConfig) -> None:
        super().__init__()
        self.home, self.state, self._config = home, State(), config
        node = home.node
        self._banner, self._health = Banner(), Health()
        self._live = Live(home, self.state)
        self._sounds = Sounds(node.model.base if node else None)
        self._status = Status(local=bool(node))
        self._versions = Versions(node.store) if node else None
        tabs = {
            "Live": self._live,
            "History": History(node.store, self.state) if node else None,
            "Sounds": self._sounds,
            "Learner": self._versions,
            "Status": VerticalScroll(self._status, id="status"),
        }
        self._tabs = {title: widget for title, widget in tabs.items() if widget is not None}
        self._tabbed = TabbedContent()

    def compose(self) -> ComposeResult:
        yield self._banner
        with self._tabbed:
            for number, (title, widget) in enumerate(self._tabs.items(), 1):
                yield TabPane(f"{number} {title}", widget, id=title)
        yield Footer(compact=True)

    async def on_mount(self) -> None:
        self.theme = "textual-light" if self._config.light else "textual-dark"
        self.animation_level = "none"
        await self._tabbed.mount(self._health)
        self._live.captions.focus()
        self._show_slow_parts()
        self.set_interval(_POLL_S, self.take_messages)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        yield from super().get_system_commands(screen)
        yield SystemCommand(
            "Correct",
            "Correct the selected caption",
            partial(self._live.captions.action_choose, "correct"),
        )
        yield SystemCommand("Mute", "Mute this source for an hour, or end that", self.action_mute)
        yield SystemCommand("Dismiss", "Dismiss the alert banner", self.action_dismiss_alert)
        if self.home.node:
            yield SystemCommand("Teach", "Record a new sound", self.action_teach)
        for index, title in enumerate(self._tabs):
            yield SystemCommand(title, f"Go to the {title} tab", partial(self.action_tab, index))

    def take_messages(self) -> None:
        if self.home.feed.closed:
            return self.exit()
        messages = self.home.feed.take()
        for message in messages:
            self.state.apply(message)
            self._announce(message)
        if any(isinstance(x, SourceStatus | SourceSounds | PartStatus) for x in messages):
            self._show_slow_parts()
        if messages and self._tabbed.active == "Live":
            self._live.redraw()
        return None

    def _announce(self, message: Message) -> None:
        match message:
            case Event(type="start") if self.state.rooms[message.source].is_alert(message.label):
                self._banner.raise_for(message)
                if isinstance(self.screen, ModalScreen):
                    self.notify(
                        f"⚠ {spoken(message.label)} · {message.source}",
                        severity="error",
                        markup=False,
                    )
                if self._config.bell and not message.replayed:
                    self.bell()
            case Caption():
                self._live.captions.show_sources = len(self.state.rooms) > 1
                self._live.captions.add(message)
            case Learning():
                in_view = (
                    self._live.captions.note_outcome(message) and self._tabbed.active == "Live"
                )
                if message.caption and not in_view and message.state in ("live", "rejected"):
                    self.notify(
                        f"The correction is {message.state}. {message.reason or ''}", markup=False
                    )
            case PartStatus(ok=False, part="store" | "learner" | "log"):
                self.notify(message.detail, severity="warning", markup=False)

    def _show_slow_parts(self) -> None:
        self._health.show(self.state)
        self._status.show(self.state)
        self._sounds.show(self.state.room.sounds if self.state.room else None)
        if self._versions and self._tabbed.active == "Learner":
            self._versions.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "teach" or bool(self.home.node)

    def action_tab(self, index: int) -> None:
        if index < len(self._tabs):
            self.set_focus(None)
            self._tabbed.active = list(self._tabs)[index]

    @on(TabbedContent.TabActivated)
    def _focus_tab(self) -> None:
        widget = self._tabs[self._tabbed.active]
        main = (
            self._live.captions
            if widget is self._live
            else next(iter(widget.query(DataTable)), widget)
        )
        self.call_after_refresh(main.focus)

    def action_dismiss_alert(self) -> None:
        self._banner.dismiss()

    def action_help(self) -> None:
        self.push_screen(HelpDialog())

    def action_next_source(self) -> None:
        self.state.show_next()
        self.post_message(RoomChosen())

    def on_room_chosen(self) -> None:
        self._show_slow_parts()
        self._live.redraw()

    def action_mute(self) -> None:
        if room := self.state.room:
            self._send(Mute(source=room.name, minutes=0 if room.muted_until else 60))

    def action_teach(self) -> None:
        if self.home.node and self.state.room:
            self.push_screen(TeachDialog(self.home, self.home.node, self.state.room))

    def on_asked(self, message: Asked) -> None:
        self._send(message.command)

    def on_caption_chosen(self, message: CaptionChosen) -> None:
        caption = message.caption
        if message.action == "play":
            self._play(caption)
        elif message.action == "undo":
            self._send(Withdraw(id=caption.id))
        elif message.action == "deny" and not caption.labels:
            self.notify("That caption names no sound. Press c to reword it.")
        elif message.action == "deny" and len(caption.labels) == 1:
            self._send(Correct.model_validate({"id": caption.id, "not": caption.labels[0]}))
        else:
            dialog = CorrectDialog(
                self.home, caption, partial(self._play, caption), deny=message.action == "deny"
            )
            self.push_screen(dialog, self._sent)

    @work
    async def _send(self, command: Command) -> None:
        try:
            await self.home.do(command)
        except StreamsedError as error:
            self.notify(str(error), severity="error", markup=False)
        else:
            self._sent(command)

    def _sent(self, command: Command | None) -> None:
        if isinstance(command, Correct):
            wanted = describe_correction(command.sound, command.text, command.absent)
            self._live.captions.note_wanted(command.id, wanted)

    @work(group="play")
    async def _play(self, caption: Caption) -> None:
        remembered = self.home.node and self.home.node.recent.get(caption.id)
        try:
            if not remembered:
                raise StreamsedError("Its audio is no longer in memory. It can still be corrected.")
            await asyncio.to_thread(play, remembered.excerpt().samples)
        except StreamsedError as error:
            self.notify(str(error), severity="warning", markup=False)

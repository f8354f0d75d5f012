"""The dialog that records three takes of a new sound and teaches it."""

import asyncio

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Input, Label, Static

from streamsed.arrays import Floats
from streamsed.audio.effects import frame_levels_db
from streamsed.commands import LONGEST_CAPTION, LONGEST_NAME, Teach, checked
from streamsed.errors import StreamsedError
from streamsed.node import Node
from streamsed.ui.dialog import Dialog
from streamsed.ui.drawing import bar
from streamsed.ui.field import Field
from streamsed.ui.home import Home
from streamsed.ui.meters import level_bar, level_words
from streamsed.ui.state import Room

TAKES = 3
TAKE_S = 5.0
_TICK_S = 0.25


class TeachDialog(Dialog[None]):
    def __init__(self, home: Home, node: Node, room: Room) -> None:
        super().__init__()
        self._home, self._node, self._room = home, node, room
        self._takes: list[Floats] = []
        self._busy = self._done = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as box:
            box.border_title = Content(f"Record a new sound · {self._room.name}")
            box.border_subtitle = "enter goes on · esc cancels"
            yield Label("Its name")
            yield Field(placeholder="kettle", id="sound", max_length=LONGEST_NAME, compact=True)
            yield Label("What should captions say? (optional)")
            yield Field(
                placeholder="the kettle whistles",
                id="text",
                max_length=LONGEST_CAPTION,
                compact=True,
            )
            yield Static(id="takes", markup=False)
            yield Static(classes="problem", markup=False)
            with Horizontal(classes="buttons"):
                yield Button("Record take 1", "primary", id="next", compact=True)
                yield Button("Cancel", id="cancel", action="screen.dismiss", compact=True)

    def on_mount(self) -> None:
        self._home.expect_teaching()
        self._show(f"Press enter, then make the sound once within {TAKE_S:g} s.")

    @on(Input.Submitted)
    @on(Button.Pressed, "#next")
    def _next(self) -> None:
        if self._done:
            self.dismiss()
        elif not self._busy:
            self._busy = True
            self._go_on()

    @work
    async def _go_on(self) -> None:
        button = self.query_one("#next", Button).focus()
        self.query_one(".problem").display = False
        try:
            sound, text = (self.query_one(f"#{x}", Input).value.strip() for x in ("sound", "text"))
            command = checked(Teach, sound=sound, text=text or None)
            if len(self._takes) < TAKES:
                self._takes.append(await self._record())
            if len(self._takes) == TAKES:
                self._show("… learning")
                self._show(await self._learn(command))
                self._done, self.query_one("#cancel").display = True, False
            else:
                self._show("Press enter for the next. Vary it a little, as it will be in life.")
        except StreamsedError as error:
            self._show("Press enter to try again.")
            self.complain(error)
        self._busy = False
        button.label = "Done" if self._done else f"Record take {min(len(self._takes) + 1, TAKES)}"

    async def _record(self) -> Floats:
        pipeline = self._node.pipelines[self._room.name]
        recording = asyncio.ensure_future(self._home.thread.call(pipeline.record(TAKE_S)))
        ticks = 0
        while not (await asyncio.wait([recording], timeout=_TICK_S))[0]:
            ticks += 1
            level = self._room.level
            meter = f"{level_bar(level, 12)} {level_words(level)[0]}" if level else ""
            self._show(f"● Make the sound now ▕{bar(ticks * _TICK_S / TAKE_S, 12)}▏ {meter}")
        samples = recording.result()
        if frame_levels_db(samples).max() < -85:
            raise StreamsedError("That take was silent. Is the microphone muted?")
        return samples

    async def _learn(self, command: Teach) -> str:
        store = self._node.store
        added = await asyncio.to_thread(self._node.control.teach, command, self._takes)
        self._home.thread.loop.call_soon_threadsafe(self._node.stir)
        while True:
            outcomes = await asyncio.to_thread(lambda: [store.corrections.get(n) for n in added])
            if not any(x.state in ("queued", "learning") for x in outcomes):
                break
            await asyncio.sleep(_TICK_S)
        live = [x for x in outcomes if x.state == "live"]
        if not live:
            self._takes.clear()
            raise StreamsedError(outcomes[0].reason)
        report = await asyncio.to_thread(store.versions.report, live[0].version or 0)
        return f"✓ {command.sound} is live, from {len(live)} of {TAKES} takes. {report.verdict}"

    def _show(self, line: str) -> None:
        marks = "   ".join(
            f"{'✓' if i < len(self._takes) else '○'} take {i + 1}" for i in range(TAKES)
        )
        self.query_one("#takes", Static).update(f"{marks}\n{line}")

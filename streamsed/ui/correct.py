"""The dialog that corrects one caption."""

from collections.abc import Callable

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Input, Label, Select, Static

from streamsed.commands import LONGEST_CAPTION, LONGEST_NAME, Correct, checked
from streamsed.errors import StreamsedError
from streamsed.messages import Caption
from streamsed.text import one_line, spoken
from streamsed.ui.dialog import Dialog
from streamsed.ui.field import Field
from streamsed.ui.home import Home


class CorrectDialog(Dialog[Correct]):
    BINDINGS = [Binding("ctrl+r", "play", "Play")]

    def __init__(
        self, home: Home, caption: Caption, play: Callable[[], object], *, deny: bool
    ) -> None:
        super().__init__()
        self._home, self._caption, self._play, self._deny = home, caption, play, deny

    def compose(self) -> ComposeResult:
        caption = self._caption
        with VerticalScroll(classes="dialog", can_focus=False) as box:
            box.border_title = Content(
                f"Correct · {caption.source} · {caption.start.astimezone():%H:%M:%S}"
            )
            box.border_subtitle = "enter saves · tab moves · esc cancels"
            yield Label("What should the caption say?")
            yield Field(one_line(caption.text), id="text", max_length=LONGEST_CAPTION, compact=True)
            yield Label("A name gives this sound events of its own (optional)")
            yield Field(
                placeholder="front door bell", id="sound", max_length=LONGEST_NAME, compact=True
            )
            if caption.labels:
                yield Label("Was one of these not there? (optional)")
                options = [(Content(spoken(label)), label) for label in caption.labels]
                yield Select(options, prompt="no, all were there", compact=True)
            yield Static(classes="problem", markup=False)
            with Horizontal(classes="buttons"):
                yield Button("Save", "primary", id="save", compact=True)
                if self._home.node:
                    yield Button("Play  ^r", action="screen.play", compact=True)
                yield Button("Cancel", action="screen.dismiss", compact=True)

    def on_mount(self) -> None:
        self._home.expect_teaching()
        if self._deny:
            self.query_one(Select).focus().expanded = True

    def action_play(self) -> None:
        self._play()

    @on(Select.Changed)
    def _chosen(self) -> None:
        self.query_one("#save").focus()

    @on(Input.Submitted)
    @on(Button.Pressed, "#save")
    async def _save(self) -> None:
        text, sound = (
            self.query_one(f"#{name}", Input).value.strip() for name in ("text", "sound")
        )
        absent = self.query_one(Select).selection if self._caption.labels else None
        edited = text if text != self._caption.text else None
        try:
            command = checked(
                Correct,
                id=self._caption.id,
                text=edited or None,
                sound=sound or None,
                absent=absent,
            )
            await self._home.do(command)
        except StreamsedError as error:
            self.complain(error)
        else:
            self.dismiss(command)

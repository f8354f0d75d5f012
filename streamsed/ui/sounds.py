"""The Sounds tab: what the shown source listens for."""

from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from streamsed.commands import Command, Forget, SetSound
from streamsed.messages import SourceSounds
from streamsed.model.base import BaseModel
from streamsed.sounds import Sound
from streamsed.text import one_line, spoken
from streamsed.ui.confirm import ConfirmDialog
from streamsed.ui.table import Table

_STEP = 0.05


@dataclass
class Asked(Message):
    """A command for the app to send."""

    command: Command


class Sounds(Table):
    BINDINGS = [
        Binding("e,enter", "switch", "On/off"),
        Binding("plus,equals_sign", "nudge(1)", "Stricter", key_display="+"),
        Binding("minus", "nudge(-1)", "Keener"),
        Binding("f", "forget", "Forget"),
    ]

    def __init__(self, base: BaseModel | None) -> None:
        super().__init__()
        self._base = base
        self._shown: SourceSounds | None = None
        self._listed: list[Sound] = []
        self._thresholds: dict[str, float] = {}  # asked for, and perhaps not yet confirmed

    def on_mount(self) -> None:
        self.add_columns(
            "sound", "state", "threshold", *(("quality", "YAMNet") * bool(self._base)), "note"
        )

    def show(self, sounds: SourceSounds | None) -> None:
        if not sounds or sounds == self._shown:
            return
        selected, top = self._selected(), self.scroll_y
        if not self._shown or sounds.source != self._shown.source:
            self._thresholds.clear()
        self._shown = sounds
        built_in = {x.name for x in self._base.sounds} if self._base else set()
        self._listed = sorted(
            sounds.sounds, key=lambda x: (x.name in built_in, x.name not in sounds.alerts)
        )
        self._thresholds = {
            x.name: t
            for x in self._listed
            if (t := self._thresholds.get(x.name, x.threshold)) != x.threshold
        }
        self.border_title = Content(f"Sounds · {sounds.source}")
        self.clear()
        self.add_rows(
            self._cells(sound, alert=sound.name in sounds.alerts) for sound in self._listed
        )
        names = [x.name for x in self._listed]
        self.scroll_y = top
        self.move_cursor(
            row=names.index(selected.name) if selected and selected.name in names else 0
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "forget" or bool(self._base)

    def action_switch(self) -> None:
        if not (self._shown and (sound := self._selected())):
            return
        command = SetSound(sound=sound.name, enabled=not sound.enabled, source=self._shown.source)
        if sound.enabled and sound.name in self._shown.alerts:
            self._confirm(
                f"{spoken(sound.name)} is an alert. Stop listening for it?", "Turn it off", command
            )
        else:
            self.post_message(Asked(command))

    def action_nudge(self, direction: int) -> None:
        if self._shown and (sound := self._selected()):
            now = self._thresholds.get(sound.name, sound.threshold)
            self._thresholds[sound.name] = new = round(
                min(max(now + direction * _STEP, _STEP), 1 - _STEP), 2
            )
            self.post_message(
                Asked(SetSound(sound=sound.name, threshold=new, source=self._shown.source))
            )

    def action_forget(self) -> None:
        if sound := self._selected():
            question = f"Forget {spoken(sound.name)}, and delete what it was taught from?"
            self._confirm(question, "Forget", Forget(sound=sound.name))

    def _confirm(self, question: str, yes: str, command: Command) -> None:
        def answered(sure: bool | None) -> None:
            if sure:
                self.post_message(Asked(command))

        self.app.push_screen(ConfirmDialog(question, yes), answered)

    def _selected(self) -> Sound | None:
        return self._listed[self.cursor_row] if 0 <= self.cursor_row < len(self._listed) else None

    def _cells(self, sound: Sound, *, alert: bool) -> list[Text]:
        cells = [
            one_line(spoken(sound.name)),
            "✓ on" if sound.enabled else "✗ off",
            f"{sound.threshold:.2f}",
        ]
        if self._base:
            cells += [*self._base.figures(sound.name)[:2], self._base.remark(sound, alert=alert)]
        else:
            cells.append("alert" * alert)
        return [Text(cell, "" if sound.enabled else "dim") for cell in cells]

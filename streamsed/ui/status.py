"""How each part is doing: in brief beside the tabs, and in full on the Status tab."""

from textual.content import Content
from textual.widgets import Static

from streamsed.text import one_line
from streamsed.ui.state import Room, State

_PARTS = {
    "broker": "MQTT",
    "accelerator": "Accelerator",
    "store": "Store",
    "learner": "Learner",
    "log": "Last warning",
}


def _marked(ok: bool, text: str) -> tuple[str, str]:
    return (f"✓ {text}", "$text-success") if ok else (f"✗ {text}", "bold $text-error")


class Health(Static):
    def show(self, state: State) -> None:
        rooms = state.rooms.values()
        online = sum(room.status.online for room in rooms)
        hearing = f"{online}/{len(rooms)} live" if len(rooms) != 1 else "live" if online else "deaf"
        marks = [_marked(0 < online == len(rooms), hearing)]
        for part in state.parts.values():
            if part.part == "broker" or (not part.ok and part.part != "log"):
                marks.append(_marked(part.ok, _PARTS[part.part]))
        if any(room.status.lost_s for room in rooms):
            marks.append(("! gaps", "$text-warning"))
        self.update(Content("  ").join(Content.styled(*mark) for mark in marks))


class Status(Static):
    def __init__(self, *, local: bool) -> None:
        super().__init__()
        self._local = local

    def show(self, state: State) -> None:
        rows = [(room.name, room.status.online, _about(room)) for room in state.rooms.values()]
        unsaid = {"broker": "Off.", "store": "Saving.", "learner": "Ready."} if self._local else {}
        for key, title in _PARTS.items():
            if part := state.parts.get(key):
                rows.append(
                    (title, part.ok, part.detail.upper() if key == "accelerator" else part.detail)
                )
            elif key in unsaid:
                rows.append((title, True, unsaid[key]))
        width = max((len(title) for title, _, _ in rows), default=0)
        lines = (
            Content.assemble(_marked(ok, title.ljust(width)), "  ", one_line(detail))
            for title, ok, detail in rows
        )
        self.update(Content("\n\n").join(lines))


def _about(room: Room) -> str:
    parts = ["Listening." if room.status.online else room.status.detail]
    parts.append(
        f"{room.status.lost_s:.1f} s of audio dropped."
        if room.status.lost_s
        else "No audio dropped."
    )
    if room.sounds:
        parts.append(f"Version {room.sounds.version}.")
    if room.muted_until:
        parts.append(f"Muted until {room.muted_until.astimezone():%H:%M}.")
    return " ".join(parts)

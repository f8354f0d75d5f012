"""The help screen."""

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from streamsed.ui.dialog import Dialog

_KEYS = (
    ("Anywhere", "1 to 5", "switch tab"),
    ("", "space", "dismiss the alert banner"),
    ("", "s", "show the next source"),
    ("", "m", "mute this source for an hour; alerts go on"),
    ("", "t", "record and teach a new sound"),
    ("", "d", "light or dark theme"),
    ("", "ctrl+p, q", "the command palette; quit"),
    ("Captions", "↑ ↓, esc", "select one; follow the newest again"),
    ("", "c or enter", "correct it, or name it as a new sound"),
    ("", "n", "say that its sound was not there"),
    ("", "p, u", "play it; undo its correction"),
    ("History", "/", "search"),
    ("", "[ ], a", "the day before or after; all days"),
    ("Sounds", "e, + -", "enable or disable; change the threshold"),
    ("", "f", "forget a taught sound"),
    ("Learner", "r", "roll back to the selected version"),
)


class HelpDialog(Dialog[None]):
    BINDINGS = [Binding("question_mark,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for style in ("dim", "bold", ""):
            table.add_column(style=style)
        for row in _KEYS:
            table.add_row(*row)
        with VerticalScroll(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Keys", "esc closes"
            yield Static(table)
            yield Static("\nOn the timeline, █ is an event and ▁▂▃ a score that did not make one.")

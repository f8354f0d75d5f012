"""What the dialogs share."""

from typing import TypeVar

from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import Static

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    BINDINGS = [Binding("escape", "dismiss", "Cancel")]

    def complain(self, problem: object) -> None:
        """Keeps what was typed, and says what is wrong with it."""
        line = self.query_one(".problem", Static)
        line.update(f"✗ {problem}")
        line.display = True

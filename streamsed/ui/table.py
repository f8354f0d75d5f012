"""The table that the tabs share."""

from collections.abc import Iterable

from rich.text import Text
from textual.widgets import DataTable
from textual.widgets.data_table import RowKey


class Table(DataTable[Text]):
    def __init__(self) -> None:
        super().__init__(cursor_type="row")

    def _update_dimensions(self, new_rows: Iterable[RowKey]) -> None:
        """Textual measures new rows when it is idle, and keeps cells that it drew before then."""
        super()._update_dimensions(new_rows)
        self._clear_caches()
        self.refresh()

"""What a home keeps: one SQLite file, and optional clips, in a folder that only its owner reads."""

from pathlib import Path

from streamsed.store.choices import Choices
from streamsed.store.corrections import Corrections
from streamsed.store.database import Database
from streamsed.store.history import History
from streamsed.store.outbox import SavedOutbox
from streamsed.store.versions import Versions


class Store(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.history = History(self)
        self.outbox = SavedOutbox(self)
        self.corrections = Corrections(self)
        self.versions = Versions(self)
        self.choices = Choices(self)

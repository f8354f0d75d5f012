"""The copy on disk of the events and captions that the broker has not yet acknowledged."""

from streamsed.messages import Caption, Event
from streamsed.store.database import Database
from streamsed.wire import from_json, to_json


def outbox_key(message: Event | Caption) -> str:
    return f"{message.type if isinstance(message, Event) else 'caption'} {message.id}"


class SavedOutbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, message: Event | Caption) -> None:
        row = (outbox_key(message), to_json(message))
        with self._db.transaction() as sql:
            sql.execute("INSERT OR IGNORE INTO outbox (key, json) VALUES (?, ?)", row)

    def remove(self, message: Event | Caption) -> None:
        with self._db.transaction() as sql:
            sql.execute("DELETE FROM outbox WHERE key = ?", (outbox_key(message),))

    def waiting(self) -> list[Event | Caption]:
        return [
            from_json(Caption, json) if key.startswith("caption") else from_json(Event, json)
            for key, json in self._db.query("SELECT key, json FROM outbox ORDER BY seq")
        ]

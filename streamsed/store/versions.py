"""The learned versions, of which at most one is live."""

import json
import time
from dataclasses import asdict, dataclass, field

from streamsed.model.version import Version
from streamsed.store.database import Database
from streamsed.text import spoken

KEPT_VERSIONS = 20


@dataclass(frozen=True, slots=True)
class Report:
    """What an update learned, and what the gate measured."""

    learned: list[str] = field(default_factory=list)
    new_before: float = 0.0  # the share of the new examples that the version before got right
    new_after: float = 1.0
    old_kept: float = 1.0  # the share of old sounds that are still heard as they were
    resembles: list[str] = field(default_factory=list)  # what the base model takes it for

    @property
    def verdict(self) -> str:
        like = (
            f" Untaught, it passed for {' or '.join(map(spoken, self.resembles))}."
            if self.resembles
            else ""
        )
        return (
            f"It knows {self.new_after:.0%} of varied copies of the example, and leaves "
            f"{self.old_kept:.1%} of other sounds as they were.{like}"
        )


@dataclass(frozen=True, slots=True)
class VersionEntry:
    number: int
    created: float
    live: bool
    report: Report


class Versions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def live_number(self) -> int:
        """0 when the base model is live."""
        return int(self._db.query("SELECT coalesce(max(number), 0) FROM versions WHERE live")[0][0])

    def get(self, number: int) -> Version | None:
        if number == 0:
            return Version()
        rows = self._db.query("SELECT weights FROM versions WHERE number = ?", (number,))
        return Version.from_bytes(number, rows[0][0]) if rows else None

    def report(self, number: int) -> Report:
        return next((x.report for x in self.entries() if x.number == number), Report())

    def live(self) -> Version:
        rows = self._db.query("SELECT number, weights FROM versions WHERE live")
        return Version.from_bytes(*rows[0]) if rows else Version()

    def entries(self) -> list[VersionEntry]:
        rows = self._db.query("SELECT number, created, live, report FROM versions ORDER BY number")
        return [VersionEntry(n, at, bool(live), Report(**json.loads(r))) for n, at, live, r in rows]

    def add_live(self, version: Version, report: Report) -> int:
        with self._db.change() as sql:
            number = sql.execute(
                "INSERT INTO versions (created, live, report, weights) VALUES (?, 0, ?, ?)",
                (time.time(), json.dumps(asdict(report)), version.to_bytes()),
            ).lastrowid
            assert number
            self.make_live(number)
            sql.execute("DELETE FROM versions WHERE number <= ?", (number - KEPT_VERSIONS,))
        return number

    def make_live(self, number: int) -> None:
        with self._db.change() as sql:
            sql.execute(
                "UPDATE versions SET live = (number = ?1) WHERE live OR number = ?1", (number,)
            )

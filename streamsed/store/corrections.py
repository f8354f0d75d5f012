"""Corrections: the truth from which every version is derived."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from streamsed.messages import CorrectionState, Learning
from streamsed.store.database import Database
from streamsed.text import describe_correction

# `rolled_back` is kept whole, since a rollback can itself be undone. `stale` is kept too: it has
# no audio, and its features belong to earlier base weights.
State = CorrectionState | Literal["rolled_back", "stale"]
WANTED: tuple[State, ...] = ("queued", "learning", "live")

_LOG_ROWS = 2000
_TOLD_AS = {"rolled_back": "withdrawn", "stale": "rejected"}


@dataclass(frozen=True, slots=True)
class Correction:
    id: int = 0
    created: float = 0.0
    state: State = "queued"
    ready: bool = False
    caption: str | None = None  # None for a recording that was taught
    source: str | None = None
    start: float | None = None
    end: float | None = None
    text: str | None = None
    phrase: str | None = None
    sound: str | None = None
    absent: str | None = None
    subject: int | None = None
    lesson: str | None = None
    version: int | None = None
    reason: str | None = None

    @property
    def summary(self) -> str:
        return describe_correction(self.sound, self.text, self.absent)


_COLUMNS = [field.name for field in fields(Correction)]


class Corrections:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, correction: Correction, evidence: bytes | None, recording: bytes | None) -> int:
        row = asdict(correction) | {"id": None, "created": correction.created or time.time()}
        with self._db.change() as sql:
            marks = ", ".join(f":{column}" for column in _COLUMNS)
            number = sql.execute(f"INSERT INTO corrections VALUES ({marks})", row).lastrowid
            assert number
            sql.execute(
                "INSERT INTO examples (correction, evidence, recording) VALUES (?, ?, ?)",
                (number, evidence, recording),
            )
            self.set_state([number], "queued")
        return number

    def get(self, number: int) -> Correction:
        return self._select("id = ?", number)[0]

    def in_state(self, *states: State) -> list[Correction]:
        return self._select(f"state IN ({', '.join('?' * len(states))})", *states)

    def live_ids(self) -> frozenset[int]:
        return frozenset(
            n for (n,) in self._db.query("SELECT id FROM corrections WHERE state = 'live'")
        )

    def of_caption(self, caption_id: str) -> list[Correction]:
        return self._select("caption = ? AND state NOT IN ('withdrawn', 'rejected')", caption_id)

    def names_ever_taught(self) -> list[str]:
        rows = self._db.query("SELECT DISTINCT sound FROM corrections WHERE sound IS NOT NULL")
        return [row[0] for row in rows]

    def set_state(
        self,
        numbers: Iterable[int],
        state: State,
        version: int | None = None,
        reason: str | None = None,
    ) -> None:
        """A withdrawn or rejected correction loses its audio."""
        with self._db.change() as sql:
            for number in numbers:
                sql.execute(
                    "UPDATE corrections SET state = ?, version = ?, reason = ? WHERE id = ?",
                    (state, version, reason, number),
                )
                sql.execute(
                    "INSERT INTO learning_log (correction, caption, state, version, reason) "
                    "SELECT id, caption, ?, version, reason FROM corrections WHERE id = ?",
                    (_TOLD_AS.get(state, state), number),
                )
                if state in ("withdrawn", "rejected"):
                    sql.execute("DELETE FROM examples WHERE correction = ?", (number,))
            sql.execute("DELETE FROM learning_log WHERE seq <= ?", (self.log_end() - _LOG_ROWS,))

    def make_ready(self, number: int, recording: bytes | None) -> None:
        with self._db.change() as sql:
            sql.execute("UPDATE corrections SET ready = 1 WHERE id = ?", (number,))
            sql.execute(
                "UPDATE examples SET recording = coalesce(?, recording) WHERE correction = ?",
                (recording, number),
            )

    def set_lesson(self, number: int, key: str | None) -> None:
        with self._db.transaction() as sql:
            sql.execute("UPDATE corrections SET lesson = ? WHERE id = ?", (key, number))

    def material(self, number: int) -> tuple[bytes | None, bytes | None]:
        """Its evidence and its recording."""
        sql = "SELECT evidence, recording FROM examples WHERE correction = ?"
        rows = self._db.query(sql, (number,))
        return tuple(rows[0]) if rows else (None, None)

    def heard(self, number: int, base_id: str) -> bytes | None:
        """What those base weights made of its example, if that has been saved."""
        sql = "SELECT heard FROM examples WHERE correction = ? AND base_id = ?"
        rows = self._db.query(sql, (number, base_id))
        return rows[0][0] if rows else None

    def save_heard(self, number: int, base_id: str, heard: bytes) -> None:
        with self._db.transaction() as sql:
            sql.execute(
                "UPDATE examples SET base_id = ?, heard = ? WHERE correction = ?",
                (base_id, heard, number),
            )

    def log_end(self) -> int:
        return int(self._db.query("SELECT coalesce(max(seq), 0) FROM learning_log")[0][0])

    def log_after(self, seq: int) -> list[tuple[int, Learning]]:
        rows = self._db.query("SELECT * FROM learning_log WHERE seq > ? ORDER BY seq", (seq,))
        return [(row[0], Learning(*row[1:])) for row in rows]

    def _select(self, where: str, *values: Any) -> list[Correction]:
        rows = self._db.query(f"SELECT * FROM corrections WHERE {where} ORDER BY id", values)
        return [Correction(*row) for row in rows]

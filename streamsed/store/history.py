"""What was heard, and the evidence that keeps recent captions correctable."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from streamsed.messages import Caption, CaptionEvidence, Event, local_time
from streamsed.store.database import Database
from streamsed.text import spoken

_DAY_S = 86_400
_PAGE = 2000


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Literal["event", "caption"]
    id: str
    source: str
    start: datetime
    end: datetime
    labels: tuple[str, ...]
    text: str
    score: float | None
    version: int


@dataclass(frozen=True, slots=True)
class Search:
    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None
    sound: str | None = None
    text: str | None = None
    kind: str | None = None

    def where(self) -> tuple[str, list[object]]:
        conditions = {
            "start >= ?": self.since and self.since.timestamp(),
            "start < ?": self.until and self.until.timestamp(),
            "source = ? COLLATE NOCASE": self.source,
            "instr(labels, ?)": self.sound and f"\n{self.sound}\n",
            "instr(folded, ?)": self.text and _folded(self.text),
            "kind = ?": self.kind,
        }
        given = {sql: value for sql, value in conditions.items() if value not in (None, "")}
        return " AND ".join(given) or "1", list(given.values())


class History:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, message: Event | Caption) -> None:
        if isinstance(message, Event):
            end = message.time.timestamp()
            start, labels = end - (message.duration or 0), (message.label,)
            kind, text, score, is_open = "event", "", message.score, message.type == "start"
        else:
            start, end, labels = message.start.timestamp(), message.end.timestamp(), message.labels  # type: ignore[assignment]
            kind, text, score, is_open = "caption", message.text, None, False
        folded = "\n".join(_folded(part) for part in (*labels, text))
        row = (message.id, kind, message.source, start, end, is_open, "\n".join(("", *labels, "")))
        with self._db.transaction() as sql:
            sql.execute(
                "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET end = excluded.end, open = excluded.open, score = excluded.score",
                (*row, text, folded, score, message.version),
            )

    def add_evidence(self, evidence: CaptionEvidence) -> None:
        row = (evidence.caption, time.time(), evidence.packed)
        with self._db.transaction() as sql:
            sql.execute("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", row)

    def still_open(self, now: float) -> None:
        """Note that open events go on, so that a crash leaves them an end close to the truth."""
        with self._db.transaction() as sql:
            sql.execute("UPDATE history SET end = max(end, ?) WHERE open", (now,))

    def open_events(self) -> list[Entry]:
        return [_entry(row) for row in self._db.query("SELECT * FROM history WHERE open")]

    def caption(self, caption_id: str) -> Entry | None:
        sql = "SELECT * FROM history WHERE id = ? AND kind = 'caption'"
        return next(map(_entry, self._db.query(sql, (caption_id,))), None)

    def evidence(self, caption_id: str) -> bytes | None:
        rows = self._db.query("SELECT packed FROM evidence WHERE caption = ?", (caption_id,))
        return rows[0][0] if rows else None

    def uncorrected_evidence(self, limit: int) -> list[bytes]:
        """The newest: what this home usually sounds like."""
        rows = self._db.query(
            "SELECT packed FROM evidence WHERE NOT EXISTS (SELECT 1 FROM corrections "
            "WHERE caption = evidence.caption) ORDER BY time DESC LIMIT ?",
            (limit,),
        )
        return [row[0] for row in rows]

    def newest(self, search: Search, limit: int) -> list[Entry]:
        where, values = search.where()
        sql = f"SELECT * FROM history WHERE {where} ORDER BY start DESC LIMIT ?"
        return [_entry(row) for row in self._db.query(sql, (*values, limit))]

    def oldest_first(self, search: Search) -> Iterator[Entry]:
        """Every match, a page at a time, so that a slow reader holds no lock."""
        where, values = search.where()
        sql = (
            f"SELECT rowid, * FROM history WHERE (start, rowid) > (?, ?) AND {where} "
            f"ORDER BY start, rowid LIMIT {_PAGE}"
        )
        after = (float("-inf"), 0)
        while rows := self._db.query(sql, (*after, *values)):
            yield from map(_entry, rows)
            after = rows[-1]["start"], rows[-1]["rowid"]

    def counts(self, search: Search, bin_s: float) -> dict[str, dict[int, int]]:
        """For each sound, how many events began in each bin after `search.since`."""
        assert search.since
        where, values = search.where()
        rows = self._db.query(
            "SELECT labels, CAST((start - ?) / ? AS INTEGER) AS bin, count(*) FROM history "
            f"WHERE kind = 'event' AND {where} GROUP BY labels, bin",
            (search.since.timestamp(), bin_s, *values),
        )
        counts: dict[str, dict[int, int]] = {}
        for labels, index, count in rows:
            counts.setdefault(labels.strip("\n"), {})[index] = count
        return counts

    def prune(self, now: float, keep_days: float, correctable_days: float, max_mb: float) -> None:
        with self._db.transaction() as sql:
            sql.execute(
                "DELETE FROM history WHERE end < ?1 AND start < ?1 AND NOT open",
                (now - keep_days * _DAY_S,),
            )
            expired = now - min(correctable_days, keep_days) * _DAY_S
            sql.execute("DELETE FROM evidence WHERE time < ?", (expired,))
        # Evidence is by far the larger, so it goes first.
        for table, order in (("evidence", "time"), ("history", "start")):
            while self._history_mb() > max_mb and self._delete_oldest(table, order):
                pass

    def _delete_oldest(self, table: str, order: str) -> bool:
        oldest = f"SELECT rowid FROM {table} ORDER BY {order} LIMIT 500"
        with self._db.transaction() as sql:
            return sql.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest})").rowcount > 0

    def _history_mb(self) -> float:
        """The pages in use, less what was taught and what waits for the broker."""
        (row,) = self._db.query(
            """SELECT (page_count - freelist_count) * page_size
                - (SELECT total(length(heard)) + total(length(evidence)) + total(length(recording))
                   FROM examples)
                - (SELECT total(length(weights)) FROM versions)
                - (SELECT total(length(json)) * 1.3 FROM outbox)
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        )
        return float(row[0]) / 1e6


def _folded(text: str) -> str:
    return spoken(text).casefold()


def _entry(row: Any) -> Entry:
    return Entry(
        kind=row["kind"],
        id=row["id"],
        source=row["source"],
        start=local_time(row["start"]),
        end=local_time(row["end"]),
        labels=tuple(filter(None, row["labels"].split("\n"))),
        text=row["text"],
        score=row["score"],
        version=row["version"],
    )

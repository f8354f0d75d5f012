"""The SQLite file: opening, upgrading and transactions, from any thread or process."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock, Timeout

from streamsed.errors import StreamsedError
from streamsed.store.schema import MIGRATIONS

FILE_NAME = "streamsed.db"
# How often a node looks for changes that another process has made.
POLL_S = 0.5


class StoreError(StreamsedError):
    """The data folder cannot be read or written."""


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not (folder / FILE_NAME).exists():
                folder.chmod(0o700)
                # SQLite gives its side files the mode of this one.
                (folder / FILE_NAME).touch(0o600)
            with FileLock(folder / "upgrade.lock", mode=0o600):
                self._upgrade()
        except OSError as error:
            raise StoreError(
                f"Cannot use the data folder {folder}: {error.strerror}. Name another with "
                "--data-dir."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections:
            connection.close()

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the outermost block ends."""
        with self._connection() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    @contextmanager
    def change(self) -> Iterator[sqlite3.Connection]:
        """A transaction that a running node must notice."""
        with self.transaction() as sql:
            yield sql
            sql.execute("UPDATE revision SET number = number + 1")

    def revision(self) -> int:
        return int(self.query("SELECT number FROM revision")[0][0])

    def lock(self, name: str) -> BaseFileLock:
        """Released by the system when its process dies."""
        return FileLock(self.folder / f"{name}.lock", mode=0o600, thread_local=False)

    def node_is_running(self) -> bool:
        try:
            with self.lock("node").acquire(timeout=0):
                return False
        except Timeout:
            return True

    def wait_for_node(self) -> None:
        """Give a running node the time to notice a change."""
        if self.node_is_running():
            time.sleep(POLL_S)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                connection = sqlite3.connect(
                    self.folder / FILE_NAME, 20, isolation_level=None, check_same_thread=False
                )
                self._connections.append(connection)
                connection.row_factory = sqlite3.Row
                connection.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                    "PRAGMA journal_size_limit = 4000000;"
                )
                self._local.connection = connection
            yield self._local.connection
        except sqlite3.OperationalError as error:
            raise StoreError(f"Cannot use {self.folder / FILE_NAME}: {error}.") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise StoreError(
                f"{self.folder / FILE_NAME} is damaged ({error}). Restore it from a backup, or "
                "move it away to start afresh."
            ) from error

    def _upgrade(self) -> None:
        found = self.query("PRAGMA user_version")[0][0]
        if found > len(MIGRATIONS):
            raise StoreError(
                f"{self.folder} was written by a newer streamsed (format {found}). Upgrade."
            )
        if found == 0:
            self.query("PRAGMA journal_mode = WAL")
        for number, statements in enumerate(MIGRATIONS[found:], found + 1):
            with self.transaction() as sql:
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    sql.execute(statement)

"""Optional WAV files of events, under a cap."""

from streamsed.audio.wav import write_wav
from streamsed.messages import EventClip
from streamsed.store.database import Database, StoreError
from streamsed.timing import SAMPLE_RATE


class Clips:
    """Only files that the store lists are ever counted or removed."""

    def __init__(self, database: Database, max_mb: float) -> None:
        self._db, self._max_bytes = database, max_mb * 1e6
        self.folder = database.folder / "clips"

    def add(self, clip: EventClip) -> None:
        event, start = clip.event, clip.event.time.timestamp()
        name = f"{event.time:%Y%m%d-%H%M%S}-{event.id}.wav"
        size = 44 + 2 * len(clip.samples)
        try:
            if not self._make_room(size):
                return
            # Listed first, so that a crash leaves no file that clean-up does not know.
            row = (name, event.source, start, start + len(clip.samples) / SAMPLE_RATE, size)
            with self._db.transaction() as sql:
                sql.execute("INSERT OR REPLACE INTO clips VALUES (?, ?, ?, ?, ?)", row)
            self.folder.mkdir(0o700, exist_ok=True)
            (self.folder / name).touch(0o600)
            write_wav(self.folder / name, clip.samples)
        except OSError as error:
            raise StoreError(f"Cannot save clips in {self.folder}: {error.strerror}.") from error

    def _make_room(self, size: int) -> bool:
        used = self._db.query("SELECT total(bytes) FROM clips")[0][0]
        while used + size > self._max_bytes:
            oldest = self._db.query(
                """SELECT name, bytes FROM clips WHERE NOT EXISTS (
                    SELECT 1 FROM corrections c WHERE c.source = clips.source
                    AND c.start <= clips.end AND clips.start <= c.end AND c.state != 'withdrawn')
                ORDER BY start LIMIT 1"""
            )
            if not oldest:
                return False
            (self.folder / oldest[0]["name"]).unlink(missing_ok=True)
            with self._db.transaction() as sql:
                sql.execute("DELETE FROM clips WHERE name = ?", (oldest[0]["name"],))
            used -= oldest[0]["bytes"]
        return True

"""What users set while a node ran: sounds turned on or off, thresholds and mutes."""

from dataclasses import dataclass

from streamsed.sounds import SoundSetting
from streamsed.store.database import Database

EVERY_SOURCE = ""


@dataclass(frozen=True, slots=True)
class Muting:
    until: float
    alerts: bool


class Choices:
    def __init__(self, database: Database) -> None:
        self._db = database

    def set_sound(self, source: str, sound: str, setting: SoundSetting) -> None:
        """A choice for every source replaces those made for single ones."""
        with self._db.change() as sql:
            sql.execute(
                "INSERT OR IGNORE INTO sound_settings (source, sound) VALUES (?, ?)",
                (source, sound),
            )
            sql.execute(
                "UPDATE sound_settings SET enabled = coalesce(?1, enabled), "
                "threshold = coalesce(?2, threshold) WHERE sound = ?3 AND ?4 IN ('', source)",
                (setting.enabled, setting.threshold, sound, source),
            )

    def clear_sound(self, sound: str) -> None:
        with self._db.change() as sql:
            sql.execute("DELETE FROM sound_settings WHERE sound = ?", (sound,))

    def sound_settings(self) -> dict[str, dict[str, SoundSetting]]:
        """By source, then by sound."""
        settings: dict[str, dict[str, SoundSetting]] = {}
        for source, sound, enabled, threshold in self._db.query("SELECT * FROM sound_settings"):
            setting = SoundSetting(None if enabled is None else bool(enabled), threshold)
            settings.setdefault(source, {})[sound] = setting
        return settings

    def mute(self, source: str, muting: Muting) -> None:
        with self._db.change() as sql:
            sql.execute("DELETE FROM mutes WHERE ? IN ('', source)", (source,))
            sql.execute("INSERT INTO mutes VALUES (?, ?, ?)", (source, muting.until, muting.alerts))

    def mutes(self) -> dict[str, Muting]:
        rows = self._db.query("SELECT * FROM mutes")
        return {source: Muting(until, bool(alerts)) for source, until, alerts in rows}

"""What a source listens for now, from the live version, the config, users' choices and mute."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from streamsed.config import Config, SourceConfig
from streamsed.errors import UsageError
from streamsed.learn.supervisor import LearnerProcess, needs_rebuild
from streamsed.model.base import BaseModel
from streamsed.model.version import Version
from streamsed.sounds import Sound, SoundSetting, find_sound, sound_key
from streamsed.store import Store
from streamsed.store.choices import EVERY_SOURCE
from streamsed.store.database import FILE_NAME
from streamsed.taught import all_sounds


@dataclass(frozen=True, eq=False)
class Tuning:
    version: Version
    settings: Mapping[str, SoundSetting]  # for `Hearing`, mute included
    sounds: tuple[Sound, ...]  # that users see, as they set them
    muted_until: float | None = None


class Tuner:
    """One reading of the store. With no store, it tunes the shipped model by the config alone."""

    def __init__(self, base: BaseModel, config: Config, store: Store | None) -> None:
        self._config = config
        self.version = store.versions.live() if store else Version()
        if self.version.base_id != base.id:
            # Learned on other base weights. The learner rebuilds it from the corrections.
            self.version = Version()
        self._sounds = all_sounds(base, self.version)
        self._choices = store.choices.sound_settings() if store else {}
        self._mutes = store.choices.mutes() if store else {}
        self.names = [sound.name for sound in self._sounds if not sound.hidden]
        self._once_known = self.names + (store.corrections.names_ever_taught() if store else [])
        wanted = {sound_key(name) for name in config.alerts}
        alerts = {name for name in self.names if sound_key(name) in wanted}
        self.alerts = frozenset(
            alerts | {x.label for x in self.version.lessons if x.raises in alerts}
        )

    def check_config(self) -> None:
        """A forgotten sound may stay in the config; a name that was never known is a mistake."""
        sources = self._config.sources.values()
        named = [*self._config.alerts, *self._config.sounds]
        for name in named + [name for x in sources for name in (*x.only, *x.sounds)]:
            try:
                find_sound(name, self._once_known)
            except UsageError as error:
                raise UsageError(f"In the config: {error}") from None

    def tuning(self, source: str | None = None) -> Tuning:
        own = self._config.sources.get(source or "") or SourceConfig(device=0)
        layers = [
            {sound_key(name): setting for name, setting in layer.items()}
            for layer in (
                dict.fromkeys(self.alerts, SoundSetting(enabled=True)),
                {name: sound.setting for name, sound in self._config.sounds.items()},
                self._only(own.only),
                {name: sound.setting for name, sound in own.sounds.items()},
                self._choices.get(EVERY_SOURCE, {}),
                self._choices.get(source or EVERY_SOURCE, {}),
            )
        ]
        muting = self._mutes.get(source) or self._mutes.get(EVERY_SOURCE) if source else None
        muting = muting if muting and muting.until > time.time() else None
        sounds, settings = [], {}
        for sound in self._sounds:
            for layer in layers:
                sound = layer.get(sound_key(sound.name), SoundSetting()).applied_to(sound)
            sounds.append(sound)
            muted = muting and (muting.alerts or sound.name not in self.alerts)
            settings[sound.name] = SoundSetting(sound.enabled and not muted, sound.threshold)
        shown = tuple(sound for sound in sounds if not sound.hidden)
        return Tuning(self.version, settings, shown, muting.until if muting else None)

    def _only(self, names: list[str]) -> dict[str, SoundSetting]:
        wanted = {sound_key(name) for name in names}
        return {
            sound.name: SoundSetting(enabled=sound_key(sound.name) in wanted)
            for sound in self._sounds
            if names and sound.name not in self.alerts
        }


def saved_tuning(base: BaseModel, config: Config, folder: Path | None) -> Tuning:
    """For hearing without a node. A model that new base weights have outdated is rebuilt first."""
    if not folder or not (folder / FILE_NAME).exists():
        tuner = Tuner(base, config, None)
    else:
        with Store(folder) as store:
            if needs_rebuild(store, base.id):
                with LearnerProcess(store, base, config.accelerator, config.alerts) as learner:
                    learner.catch_up()
            tuner = Tuner(base, config, store)
    tuner.check_config()
    return tuner.tuning()


def program_tuning(base: BaseModel, data_dir: str | os.PathLike[str] | None) -> Tuning:
    """For the Python interface, which reads no config, and a data folder only when given one."""
    folder = None if data_dir is None else Path(data_dir).expanduser()
    if folder and not folder.is_dir():
        raise UsageError(f"There is no data folder {folder}.")
    return saved_tuning(base, Config(), folder)

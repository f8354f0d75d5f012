"""Carries out commands. The dashboard, MQTT and the command line are thin callers of this.

A command only writes to the store, and is on disk when it returns. A running node notices the
change, whichever process made it.
"""

import time
from collections.abc import Collection, Sequence
from pathlib import Path

from streamsed.arrays import Floats
from streamsed.caption.subject import subject_of
from streamsed.commands import Command, Correct, Forget, Mute, Rollback, SetSound, Teach, Withdraw
from streamsed.errors import StreamsedError, UsageError
from streamsed.evidence import Evidence
from streamsed.messages import Caption
from streamsed.model.base import BaseModel
from streamsed.recent import Excerpt, Recent
from streamsed.sounds import SoundSetting, find_sound, sound_key
from streamsed.store import Store
from streamsed.store.choices import EVERY_SOURCE, Muting
from streamsed.store.corrections import WANTED, Correction
from streamsed.store.history import Entry
from streamsed.transfer import import_corrections

MOST_WAITING = 100
LONGEST_RECORDING_S = 60


class Control:
    def __init__(
        self,
        store: Store,
        base: BaseModel,
        recent: Recent | None = None,
        sources: Collection[str] = (),
    ) -> None:
        """A node passes its `recent` audio and its `sources`."""
        self._store, self._base, self._recent = store, base, recent
        self._sources = sources
        self._corrections = store.corrections

    def do(self, command: Command) -> list[int]:
        """The numbers of the corrections that it added."""
        added = []
        with self._store.transaction():
            match command:
                case Correct():
                    added = [self._correct(command)]
                case Withdraw():
                    self._withdraw(command)
                case Forget():
                    self._forget(command)
                case Mute():
                    muting = Muting(time.time() + 60 * command.minutes, command.alerts)
                    self._store.choices.mute(self._source(command.source), muting)
                case SetSound():
                    setting = SoundSetting(command.enabled, command.threshold)
                    sound = find_sound(command.sound, self.names())
                    self._store.choices.set_sound(self._source(command.source), sound, setting)
                case Rollback():
                    self._roll_back(command.version)
        return added

    def teach(self, command: Teach, recordings: Sequence[Floats]) -> list[int]:
        with self._store.transaction():
            self._check_room(len(recordings))
            sound = self._spelled(command.sound)
            new = Correction(ready=True, text=command.text, phrase=command.text, sound=sound)
            return [self._corrections.add(new, None, Excerpt(x).to_bytes()) for x in recordings]

    def import_file(self, path: Path) -> list[int]:
        return import_corrections(self._store, path)

    def hand_over_audio(self) -> None:
        """Give corrections made by another process whatever audio is still in memory."""
        for correction in self._corrections.in_state("queued"):
            if not correction.ready:
                self._corrections.make_ready(correction.id, self._audio(correction.caption or ""))

    def names(self) -> list[str]:
        """Every sound: built in, taught, or about to be."""
        taught = (x.sound for x in self._corrections.in_state(*WANTED) if x.sound)
        return list(dict.fromkeys((*(x.name for x in self._base.sounds if not x.hidden), *taught)))

    def _correct(self, command: Correct) -> int:
        caption, evidence = self._caption(command.id)
        self._check_room(1)
        absent = command.absent and find_sound(command.absent, self.names())
        if absent and absent not in caption.labels:
            heard = ", ".join(caption.labels) or "no sound"
            raise UsageError(f"{absent} was not detected in that caption, which has {heard}.")
        opened = Evidence.from_bytes(evidence)
        subject, phrase = subject_of(opened.mentions, opened.clauses, command.text, absent)
        correction = Correction(
            ready=self._recent is not None,
            caption=caption.id,
            source=caption.source,
            start=caption.start.timestamp(),
            end=caption.end.timestamp(),
            text=command.text,
            phrase=phrase,
            sound=command.sound and self._spelled(command.sound),
            absent=absent,
            subject=subject,
        )
        return self._corrections.add(correction, evidence, self._audio(caption.id))

    def _caption(self, caption_id: str) -> tuple[Caption | Entry, bytes]:
        if self._recent and (remembered := self._recent.get(caption_id)):
            return remembered.caption, remembered.evidence
        if not (entry := self._store.history.caption(caption_id)):
            raise StreamsedError(
                f"There is no caption with the id {caption_id!r}. `streamsed history` lists them."
            )
        earlier = (
            self._corrections.material(x.id)[0] for x in self._corrections.of_caption(caption_id)
        )
        if not (evidence := self._store.history.evidence(caption_id) or next(earlier, None)):
            raise StreamsedError(
                "That caption has expired: it is too old to be corrected. Correct the next one of "
                "that sound."
            )
        return entry, evidence

    def _audio(self, caption_id: str) -> bytes | None:
        if self._recent and (remembered := self._recent.get(caption_id)):
            return remembered.excerpt().to_bytes()
        earlier = (
            self._corrections.material(x.id)[1] for x in self._corrections.of_caption(caption_id)
        )
        return next(filter(None, earlier), None)

    def _withdraw(self, command: Withdraw) -> None:
        if not (corrections := self._corrections.of_caption(command.id)):
            raise StreamsedError(f"The caption {command.id!r} has no correction to withdraw.")
        self._corrections.set_state([x.id for x in corrections], "withdrawn")

    def _forget(self, command: Forget) -> None:
        kept = self._corrections.in_state(*WANTED, "rolled_back", "stale")
        name = find_sound(command.sound, [*self.names(), *(x.sound for x in kept if x.sound)])
        lessons = {x.lesson for x in kept if x.sound == name and x.lesson}
        about = [x.id for x in kept if name in (x.sound, x.absent) or x.lesson in lessons]
        if not about:
            raise StreamsedError(
                f"{name} is built in, and nothing was taught about it. Disable it instead."
            )
        self._corrections.set_state(about, "withdrawn", reason=f"{name} was forgotten.")
        if name not in self.names():
            self._store.choices.clear_sound(name)

    def _roll_back(self, number: int | None) -> None:
        versions = self._store.versions
        numbers, live = [x.number for x in versions.entries()], versions.live_number()
        if number is None:
            if not live:
                raise StreamsedError("The base model is live, so there is nothing to roll back.")
            number = max((n for n in numbers if n < live), default=None)
            number = 0 if live == 1 else number
        if number is None or not (version := versions.get(number)):
            kept = ", ".join(map(str, [0, *numbers]))
            raise StreamsedError(f"There is no such version. These are kept: {kept}.")
        now_live = self._corrections.live_ids()
        undone = {x.id for x in self._corrections.in_state("rolled_back")}
        reason = f"Rolled back to version {number}."
        self._corrections.set_state(
            sorted(now_live - version.corrections), "rolled_back", number, reason
        )
        self._corrections.set_state(sorted(undone & version.corrections), "live", number)
        versions.make_live(number)

    def _spelled(self, name: str) -> str:
        """As it was first taught, if it is known under another case or spacing."""
        return next((x for x in self.names() if sound_key(x) == sound_key(name)), name)

    def _source(self, name: str | None) -> str:
        if name is not None and name not in self._sources:
            raise UsageError(f"There is no source {name!r}. There are: {', '.join(self._sources)}.")
        return name or EVERY_SOURCE

    def _check_room(self, count: int) -> None:
        if len(self._corrections.in_state("queued", "learning")) + count > MOST_WAITING:
            raise StreamsedError(
                f"At most {MOST_WAITING} corrections can wait to be learned. Try again soon."
            )

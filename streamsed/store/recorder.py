"""Writes what a node says to the store, off the event loop."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence

from streamsed.bus import Bus, Subscription
from streamsed.config import Config
from streamsed.messages import Caption, CaptionEvidence, Event, EventClip, LeftOutbox, PartStatus
from streamsed.store import Store
from streamsed.store.clips import Clips
from streamsed.store.database import StoreError

Record = Event | Caption | CaptionEvidence | LeftOutbox

_HELD_RECORDS = 5000  # in memory while the disk refuses; past this, the oldest go
_HEARTBEAT_S = 10
_PRUNE_S = 600
_PRUNE_RECORDS = 2000
# Room under the cap for SQLite's log, and for what arrives between two prunings.
_SPARE_MB = 10


class Recorder:
    def __init__(self, store: Store, config: Config, bus: Bus) -> None:
        self._store, self._config, self._bus = store, config, bus
        self._for_broker = config.mqtt.url != "off"
        self._clips = Clips(store, config.clips.max_mb)
        self._records: Subscription[Record] = bus.subscribe(
            "The store", Event, Caption, CaptionEvidence, LeftOutbox
        )
        self._new_clips = (
            bus.subscribe("Clips", EventClip, limit=20) if config.clips.enabled else None
        )
        self._held: deque[Record] = deque(maxlen=_HELD_RECORDS)
        self._open: set[str] = set()
        self._since_prune = 0
        self._trouble: str | None = None

    def end_events_left_open(self) -> None:
        """Give an end to each event that a killed node left behind."""
        ends = [
            Event(
                id=x.id,
                type="end",
                label=x.labels[0],
                source=x.source,
                time=x.end,
                score=x.score or 0,
                duration=round((x.end - x.start).total_seconds(), 2),
                version=x.version,
            )
            for x in self._store.history.open_events()
        ]
        self._write(ends)

    async def run(self) -> None:
        """Ends when the bus has closed and all is written."""
        async with asyncio.TaskGroup() as tasks:
            upkeep = tasks.create_task(self._keep_up())
            tasks.create_task(self._save_clips())
            async for record in self._records:
                self._held += [record, *self._records.take_all()]
                await self._write_held()
            upkeep.cancel()
        await self._write_held()

    async def _write_held(self) -> None:
        records = list(self._held)
        if records and await self._try(lambda: self._write(records)):
            self._held.clear()
            self._since_prune += len(records)
            if self._since_prune > _PRUNE_RECORDS:
                await self._prune()

    async def _save_clips(self) -> None:
        if self._new_clips:
            async for clip in self._new_clips:
                await self._try(lambda: self._clips.add(clip))  # noqa: B023

    async def _keep_up(self) -> None:
        while True:
            await self._prune()
            for _ in range(_PRUNE_S // _HEARTBEAT_S):
                await asyncio.sleep(_HEARTBEAT_S)
                if self._trouble and self._held:
                    # Writing a record twice is harmless, and this makes the writer try again.
                    self._records.put(self._held[-1])
                elif self._open:
                    await self._try(lambda: self._store.history.still_open(time.time()))

    async def _prune(self) -> None:
        self._since_prune = 0
        history = self._config.history
        limits = history.model_dump() | {"max_mb": history.max_mb - _SPARE_MB}
        await self._try(lambda: self._store.history.prune(time.time(), **limits), proves=False)

    async def _try(self, work: Callable[[], None], *, proves: bool = True) -> bool:
        """Listening goes on whatever the disk does. `proves`: success shows that it is well."""
        try:
            await asyncio.to_thread(work)
        except StoreError as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                self._bus.publish(PartStatus("store", False, f"{error} Listening goes on."))
            return False
        if self._trouble and proves:
            self._trouble = None
            self._bus.publish(PartStatus("store", True, "Saving works again."))
        return True

    def _write(self, records: Sequence[Record]) -> None:
        with self._store.transaction():
            for record in records:
                match record:
                    case LeftOutbox(message):
                        self._store.outbox.remove(message)
                    case CaptionEvidence():
                        self._store.history.add_evidence(record)
                    case _:
                        self._store.history.add(record)
                        if self._for_broker:
                            self._store.outbox.add(record)
                if isinstance(record, Event):
                    (self._open.add if record.type == "start" else self._open.discard)(record.id)

"""Starts the learner process when there is work for it, and lets it go when there is none."""

import asyncio
import json
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Self

from streamsed.bus import Bus
from streamsed.child import child
from streamsed.config import Config
from streamsed.errors import StreamsedError
from streamsed.messages import PartStatus
from streamsed.model.base import BaseModel
from streamsed.retry import Backoff
from streamsed.store import Store

_IDLE_S = 120


def needs_rebuild(store: Store, base_id: str) -> bool:
    """Whether the live version no longer follows from the live corrections and the base model."""
    version = store.versions.live()
    live = store.corrections.live_ids()
    return version.corrections != live or bool(live and version.base_id != base_id)


def has_work(store: Store, base_id: str) -> bool:
    waiting = store.corrections.in_state("queued", "learning")
    return any(x.ready for x in waiting) or needs_rebuild(store, base_id)


class LearnerProcess:
    def __init__(
        self,
        store: Store,
        base: BaseModel,
        accelerator: str = "auto",
        alerts: Sequence[str] = (),
        recipe: str = "product",
    ) -> None:
        self._log = store.folder / "learner.log"
        self._arguments = (str(store.folder), str(base.folder), accelerator, recipe, *alerts)
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> "subprocess.Popen[bytes]":
        """Most of a first update is importing torch, which can be done ahead of it."""
        if not self._process or self._process.poll() is not None:
            self.stop()
            try:
                with self._log.open("wb") as errors:
                    process = child("streamsed.learn", *self._arguments, errors=errors)
                    self._process = self._running.enter_context(process)
            except OSError as error:
                raise StreamsedError(f"Cannot start the learner: {error}.") from None
        return self._process

    def catch_up(self, process: "subprocess.Popen[bytes] | None" = None) -> None:
        """Blocks until the live version matches the corrections. `stop` breaks it off."""
        process, answer = process or self.start(), b""
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):
            process.stdin.write(b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
        problem = json.loads(answer) if answer else f"The learner stopped; {self._log} may say why."
        if problem:
            raise StreamsedError(f"{problem} Your corrections are kept, and will be learned later.")

    def stop(self) -> None:
        self._process = None
        self._running.close()


class Supervisor:
    """A running node's learner."""

    def __init__(
        self, store: Store, base: BaseModel, config: Config, bus: Bus, changed: Callable[[], None]
    ) -> None:
        self._store, self._base, self._bus, self._changed = store, base, bus, changed
        self._process = LearnerProcess(store, base, config.accelerator, config.alerts)
        self._nudged = asyncio.Event()
        self._backoff = Backoff(longest_s=60)
        self._failed = False

    def nudge(self) -> None:
        """There may be work."""
        self._nudged.set()

    def warm_up(self) -> None:
        """Someone is typing a correction."""
        with suppress(StreamsedError):  # said when there is work for it
            self._process.start()
        self.nudge()

    async def run(self) -> None:
        with self._process:
            while True:
                try:
                    async with asyncio.timeout(_IDLE_S):
                        await self._nudged.wait()
                except TimeoutError:
                    self._process.stop()
                    continue
                self._nudged.clear()
                await self._work()

    async def _work(self) -> None:
        try:
            if await asyncio.to_thread(has_work, self._store, self._base.id):
                await asyncio.to_thread(self._process.catch_up, self._process.start())
                self._changed()
        except StreamsedError as error:
            self._failed = True
            self._bus.publish(PartStatus("learner", False, str(error)))
            self._process.stop()
            await self._backoff.wait()
            self.nudge()
        else:
            if self._failed:
                self._failed = False
                self._backoff.reset()
                self._bus.publish(PartStatus("learner", True, "The learner works again."))

"""A node: its sources, its store and its learner, joined by one bus."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

from filelock import Timeout

from streamsed.audio.source import Source
from streamsed.bus import Bus
from streamsed.commands import Command
from streamsed.config import Config
from streamsed.control import Control
from streamsed.errors import StreamsedError
from streamsed.learn.supervisor import Supervisor
from streamsed.loaded import LoadedModel
from streamsed.messages import PartStatus, SourceSounds, local_time
from streamsed.pipeline import Pipeline
from streamsed.recent import Recent
from streamsed.store import Store
from streamsed.store.database import POLL_S, StoreError
from streamsed.store.recorder import Recorder
from streamsed.stretch import Stretch
from streamsed.tasks import background
from streamsed.tuning import Tuner


@contextmanager
def claim(store: Store) -> Iterator[None]:
    """Only one node can use a data folder."""
    try:
        held = store.lock("node").acquire(timeout=1)
    except Timeout:
        raise StreamsedError(
            f"Another `streamsed run` is using {store.folder}. Stop it, give this one its own "
            "--data-dir, or attach to it with `streamsed watch`."
        ) from None
    with held:
        yield


class Node:
    def __init__(
        self, config: Config, model: LoadedModel, store: Store, sources: Mapping[str, Source]
    ) -> None:
        self.config, self.model, self.store = config, model, store
        self.bus, self.recent = Bus(), Recent()
        self.tuner = Tuner(model.base, config, store)
        self.tuner.check_config()
        self._stirred = asyncio.Event()
        self.control = Control(store, model.base, self.recent, list(sources))
        self.learner = Supervisor(store, model.base, config, self.bus, self.stir)
        self._recorder = Recorder(store, config, self.bus)
        self._recorder.end_events_left_open()
        self._inference = ThreadPoolExecutor(model.detector.threads(len(sources)), "inference")
        self.pipelines = {
            name: Pipeline(
                name,
                source,
                self.tuner.tuning(name),
                partial(Stretch, name, model, self.recent, clips=config.clips.enabled),
                self._inference,
                self.bus,
            )
            for name, source in sources.items()
        }
        self._told: dict[str, SourceSounds] = {}
        self._revision, self._log_seq = -1, store.corrections.log_end()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Store, learner and commands work inside this block. All is saved at its end."""
        recording = asyncio.create_task(self._recorder.run())
        try:
            device = self.model.detector.accelerator
            self.bus.publish(PartStatus("accelerator", True, device))
            self._tell_sounds()
            async with background(self._follow_store(), self.learner.run()):
                yield
        finally:
            self.bus.close()
            await recording
            self._inference.shutdown()

    async def listen(self) -> None:
        """Until every source has ended. Being cancelled ends the open events."""
        async with asyncio.TaskGroup() as tasks:
            for pipeline in self.pipelines.values():
                tasks.create_task(pipeline.run())
        failures = [pipeline.failure for pipeline in self.pipelines.values() if pipeline.failure]
        if failures:
            raise failures[0]

    async def do(self, command: Command) -> list[int]:
        added = await asyncio.to_thread(self.control.do, command)
        self.stir()
        return added

    async def responds(self) -> None:
        """Returns only if the thread that hears is not stuck."""
        await asyncio.get_running_loop().run_in_executor(self._inference, time.time)

    def stir(self) -> None:
        """Look at the store now, and not at the next poll."""
        self._stirred.set()

    async def _follow_store(self) -> None:
        while True:
            self._stirred.clear()
            try:
                await self._take_up_changes()
            except StoreError as error:
                self.bus.publish(PartStatus("store", False, str(error)))
                await asyncio.sleep(10)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_S):
                    await self._stirred.wait()

    async def _take_up_changes(self) -> None:
        mutes = (pipeline.tuning.muted_until for pipeline in self.pipelines.values())
        mute_is_over = any(until and until <= time.time() for until in mutes)
        revision = await asyncio.to_thread(self.store.revision)
        if revision == self._revision and not mute_is_over:
            return
        # The log is read first, so that a version is in use before it is announced as live.
        news = await asyncio.to_thread(self.store.corrections.log_after, self._log_seq)
        self.tuner = await asyncio.to_thread(Tuner, self.model.base, self.config, self.store)
        for name, pipeline in self.pipelines.items():
            pipeline.tuning = self.tuner.tuning(name)
        self._tell_sounds()
        for self._log_seq, message in news:
            self.bus.publish(message)
        await asyncio.to_thread(self.control.hand_over_audio)
        self.learner.nudge()
        self._revision = revision

    def _tell_sounds(self) -> None:
        for name, pipeline in self.pipelines.items():
            tuning = pipeline.tuning
            until = local_time(tuning.muted_until) if tuning.muted_until else None
            alerts = tuple(x.name for x in tuning.sounds if x.name in self.tuner.alerts)
            sounds = SourceSounds(name, tuning.version.number, tuning.sounds, alerts, until)
            if sounds != self._told.get(name):
                self._told[name] = sounds
                self.bus.publish(sounds)

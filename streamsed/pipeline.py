"""One source, heard for as long as the node runs."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import aclosing
from dataclasses import replace

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.source import Piece, Source, SourceDown
from streamsed.bus import Bus
from streamsed.errors import StreamsedError
from streamsed.messages import Message, SourceStatus
from streamsed.retry import Backoff
from streamsed.stretch import Stretch
from streamsed.tuning import Tuning


class Pipeline:
    def __init__(
        self,
        name: str,
        source: Source,
        tuning: Tuning,
        begin: Callable[[Piece], Stretch],
        executor: Executor,
        bus: Bus,
    ) -> None:
        self.tuning = tuning  # a new one takes effect at the next hop
        self.status = SourceStatus(name, online=False, detail="Starting.")
        self.failure: StreamsedError | None = None
        self._taps: list[list[Floats]] = []
        self._source, self._begin, self._executor, self._bus = source, begin, executor, bus
        self._stretch: Stretch | None = None
        self._backoff = Backoff(longest_s=10)

    async def run(self) -> None:
        """Ends when a recording does, or on an error that waiting cannot mend."""
        while True:
            try:
                await self._listen()
            except SourceDown as error:
                self._report(online=False, detail=str(error))
                await self._backoff.wait()
            except StreamsedError as error:
                self.failure = error
                return self._report(online=False, detail=str(error))
            else:
                return self._report(online=False, detail="The recording has ended.")

    async def record(self, length_s: float) -> Floats:
        """What the source hears from now on, for teaching."""
        tap: list[Floats] = []
        self._taps.append(tap)
        try:
            await asyncio.sleep(length_s)
        finally:
            self._taps = [other for other in self._taps if other is not tap]
        if not tap:
            raise StreamsedError(f"{self.status.source} gives no audio. {self.status.detail}")
        return np.concatenate(tap)

    async def _listen(self) -> None:
        try:
            async with aclosing(self._source.hops()) as hops:
                async for hop in hops:
                    self._report(online=True, detail="", lost_s=hop.lost_s)
                    self._backoff.reset()
                    for tap in self._taps:
                        tap.append(hop.samples)
                    await self._publish(self._step, hop)
        finally:
            await self._publish(self._flush)

    def _step(self, hop: Piece) -> list[Message]:
        ended = self._flush() if self._stretch and not self._stretch.continues_with(hop) else []
        self._stretch = self._stretch or self._begin(hop)
        return ended + self._stretch.step(hop, self.tuning)

    def _flush(self) -> list[Message]:
        stretch, self._stretch = self._stretch, None
        return stretch.flush() if stretch else []

    async def _publish(self, work: Callable[..., list[Message]], *arguments: Piece) -> None:
        """Being cancelled does not lose what `work` has already decided."""
        messages = asyncio.get_running_loop().run_in_executor(self._executor, work, *arguments)
        try:
            await asyncio.shield(messages)
        finally:
            self._bus.publish_all(await messages)

    def _report(self, *, online: bool, detail: str, lost_s: float = 0) -> None:
        if lost_s or (online, detail) != (self.status.online, self.status.detail):
            lost_s += self.status.lost_s
            self.status = replace(self.status, online=online, detail=detail, lost_s=lost_s)
            self._bus.publish(self.status)

"""Runs a node, with its MQTT link, in a thread and an event loop of its own.

Whatever shows the messages (a dashboard, a pipe) reads them from the main thread, so a terminal
that has frozen cannot hold up listening.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager

from streamsed import systemd
from streamsed.audio.source import Source
from streamsed.config import Config
from streamsed.feed import Feed
from streamsed.loaded import Workload, load
from streamsed.messages import Message
from streamsed.model.base import base_model
from streamsed.mqtt.link import Link
from streamsed.node import Node, claim
from streamsed.store import Store
from streamsed.tasks import LoopThread, background


class Service:
    def __init__(self, node: Node, kinds: tuple[type[Message], ...], *, linger: bool) -> None:
        """`feed` gets the messages of these `kinds`. With `linger`, it outlasts its recordings."""
        self.node, self.feed = node, Feed()
        self._linger = linger
        self._shown = node.bus.subscribe("The screen", *kinds)
        self._link = Link(node) if node.config.mqtt.url != "off" else None
        self.thread = LoopThread(self._run, self.feed.close)

    async def _run(self) -> None:
        forwarding = asyncio.create_task(self._forward())
        try:
            async with AsyncExitStack() as stack:
                await stack.enter_async_context(self.node.running())
                if self._link:
                    await stack.enter_async_context(self._link.running())
                await stack.enter_async_context(background(systemd.keep_alive(self.node.responds)))
                await self.node.listen()
                if self._linger:
                    await asyncio.Event().wait()
        finally:
            self._shown.close()
            await forwarding

    async def _forward(self) -> None:
        async for message in self._shown:
            self.feed.put(message)


@contextmanager
def serving(
    config: Config, sources: Mapping[str, Source], kinds: tuple[type[Message], ...], *, linger: bool
) -> Iterator[Service]:
    """Leaving the block ends open events, publishes `offline`, and raises what went wrong."""
    model = load(base_model(config.model), config.accelerator, Workload(len(sources)))
    model.check()
    with Store(config.data_path) as store, claim(store):
        service = Service(Node(config, model, store, sources), kinds, linger=linger)
        with service.thread:
            yield service

"""What the dashboard is attached to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from streamsed.commands import Command
from streamsed.feed import Feed
from streamsed.node import Node
from streamsed.tasks import LoopThread


@dataclass(frozen=True)
class Home:
    feed: Feed
    thread: LoopThread  # where `handle` and the node run
    handle: Callable[[Command], Awaitable[object]]
    node: Node | None = None  # None when watching over MQTT

    async def do(self, command: Command) -> None:
        async def handle() -> None:
            await self.handle(command)

        await self.thread.call(handle())

    def expect_teaching(self) -> None:
        """Start the learner while the user types."""
        if self.node:
            self.thread.loop.call_soon_threadsafe(self.node.learner.warm_up)

"""Hands each message to every subscriber, and never waits for one."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from streamsed.messages import Message

log = logging.getLogger(__name__)

M = TypeVar("M", bound=Message)


class Subscription(Generic[M]):
    """A bounded queue. When it is full, its oldest message is dropped and counted."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._waiting: deque[M] = deque(maxlen=limit)
        self._stirred = asyncio.Event()
        self._closed = False
        self.dropped = 0

    def put(self, message: M) -> None:
        if len(self._waiting) == self._waiting.maxlen:
            self.dropped += 1
            if self.dropped.bit_count() == 1:
                log.warning("%s is behind and has missed %d messages.", self._name, self.dropped)
        self._waiting.append(message)
        self._stirred.set()

    def close(self) -> None:
        """Iteration ends once what is waiting has been read."""
        self._closed = True
        self._stirred.set()

    def take_all(self) -> list[M]:
        taken = list(self._waiting)
        self._waiting.clear()
        return taken

    def __aiter__(self) -> "Subscription[M]":
        return self

    async def __anext__(self) -> M:
        while not self._waiting:
            if self._closed:
                raise StopAsyncIteration
            self._stirred.clear()
            await self._stirred.wait()
        return self._waiting.popleft()


class Bus:
    def __init__(self) -> None:
        self._subscriptions: dict[type, list[Subscription[Message]]] = {}

    def subscribe(self, name: str, *kinds: type[M], limit: int = 10_000) -> Subscription[M]:
        subscription: Subscription[M] = Subscription(name, limit)
        for kind in kinds:
            self._subscriptions.setdefault(kind, []).append(subscription)  # type: ignore[arg-type]
        return subscription

    def publish(self, message: Message) -> None:
        for subscription in self._subscriptions.get(type(message), ()):
            subscription.put(message)

    def publish_all(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.publish(message)

    def close(self) -> None:
        for subscriptions in self._subscriptions.values():
            for subscription in subscriptions:
                subscription.close()

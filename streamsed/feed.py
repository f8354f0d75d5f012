"""Carries messages from the thread that makes them to the thread that shows them."""

import threading
from collections import deque

from streamsed.messages import Level, Message, Spectrum


class Feed:
    """Bounded, dropping the oldest. Meters queue apart, so they never push out an event."""

    def __init__(self) -> None:
        self._news: deque[Message] = deque(maxlen=20_000)
        self._meters: deque[Message] = deque(maxlen=2000)
        self._stirred = threading.Event()
        self.closed = False

    def put(self, message: Message) -> None:
        (self._meters if isinstance(message, Level | Spectrum) else self._news).append(message)
        self._stirred.set()

    def close(self) -> None:
        self.closed = True
        self._stirred.set()

    def take(self, timeout_s: float = 0) -> list[Message]:
        self._stirred.wait(timeout_s)
        self._stirred.clear()
        return [queue.popleft() for queue in (self._news, self._meters) for _ in range(len(queue))]

"""Events and captions that the broker has yet to acknowledge."""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from streamsed.messages import Caption, Event

# A message that has waited longer than this is no longer news.
_LATE_S = 3.0


@dataclass(slots=True, eq=False)
class Waiting:
    message: Event | Caption
    alert: bool
    since: float | None  # None once it has waited through an outage

    def to_send(self) -> Event | Caption:
        late = self.since is None or time.monotonic() - self.since > _LATE_S
        return replace(self.message, replayed=True) if late else self.message


class Outbox:
    """In order, except that a live alert overtakes. When full, it drops the oldest, alerts last."""

    def __init__(self, limit: int, saved: Iterable[Waiting] = ()) -> None:
        self._limit = limit
        self._backlog = deque(saved)
        self._overtaking: deque[Waiting] = deque()
        self._overtook: set[str] = set()  # ids whose start overtook, so that their end may too

    def __len__(self) -> int:
        return len(self._backlog) + len(self._overtaking)

    def add(self, message: Event | Caption, *, alert: bool, live: bool) -> list[Event | Caption]:
        """Returns what was dropped to make room."""
        waiting = Waiting(message, alert, time.monotonic() if live else None)
        starts = isinstance(message, Event) and message.type == "start"
        if live and alert and (starts or message.id in self._overtook):
            self._overtook ^= {message.id}
            self._overtaking.append(waiting)
        else:
            self._backlog.append(waiting)
        dropped = []
        while len(self) > self._limit and self._backlog:
            oldest = next((x for x in self._backlog if not x.alert), self._backlog[0])
            self._backlog.remove(oldest)
            dropped.append(oldest.message)
        return dropped

    def first(self) -> Waiting | None:
        return next(iter(self._overtaking or self._backlog), None)

    def sent(self, waiting: Waiting) -> None:
        for queue in (self._overtaking, self._backlog):
            if queue and queue[0] is waiting:
                queue.popleft()

    def disconnected(self) -> None:
        """Whatever waits now will be a replay."""
        self._backlog.extendleft(reversed(self._overtaking))
        self._overtaking.clear()
        self._overtook.clear()
        for waiting in self._backlog:
            waiting.since = None

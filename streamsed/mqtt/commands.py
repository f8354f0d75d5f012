"""Commands that arrive over MQTT. Each gets exactly one reply."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from streamsed.commands import REMOTE, Command, checked
from streamsed.errors import StreamsedError, UsageError
from streamsed.text import one_line
from streamsed.wire import to_json

LARGEST_BYTES = 8192
MOST_PER_WINDOW, WINDOW_S = 50, 10


class Commands:
    def __init__(
        self, do: Callable[[Command], Awaitable[object]] | None, reply: Callable[[str], None]
    ) -> None:
        """With no `do`, every command is refused."""
        self._do, self._reply = do, reply
        self._accepted: deque[float] = deque(maxlen=MOST_PER_WINDOW)
        self._waiting: asyncio.Queue[tuple[Any, Command]] = asyncio.Queue(MOST_PER_WINDOW)

    def receive(self, name: str, payload: bytes) -> None:
        """Refusals go out at once, and never wait behind a command that is being carried out."""
        request = None
        try:
            fields = _parsed(payload)
            request = fields.pop("request", None)
            self._waiting.put_nowait((request, self._admitted(name, fields)))
        except UsageError as error:
            self._answer(request, str(error))

    async def run(self) -> None:
        while True:
            request, command = await self._waiting.get()
            assert self._do
            try:
                await self._do(command)
            except StreamsedError as error:
                self._answer(request, str(error))
            else:
                self._answer(request, None)

    def _admitted(self, name: str, fields: dict[str, Any]) -> Command:
        if not self._do:
            raise UsageError("Remote commands are turned off on this node.")
        if name not in REMOTE:
            raise UsageError(f"There is no command {name[:40]!r}. There are: {', '.join(REMOTE)}.")
        command, now = checked(REMOTE[name], **fields), time.monotonic()
        flooded = len(self._accepted) == MOST_PER_WINDOW and now - self._accepted[0] < WINDOW_S
        if flooded or self._waiting.full():
            raise UsageError(f"Too many commands: the limit is {MOST_PER_WINDOW} in {WINDOW_S} s.")
        self._accepted.append(now)
        return command

    def _answer(self, request: Any, problem: str | None) -> None:
        reason = problem and one_line(problem)
        self._reply(to_json({"request": request, "ok": problem is None, "reason": reason}))


def _parsed(payload: bytes) -> dict[str, Any]:
    if len(payload) > LARGEST_BYTES:
        raise UsageError(f"The command is too large: the limit is {LARGEST_BYTES} bytes.")
    try:
        fields = json.loads(payload or "{}")
        # What cannot be sent back, such as NaN or half a surrogate pair, is not JSON either.
        json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise UsageError("The command is not valid JSON.") from None
    if not isinstance(fields, dict):
        raise UsageError("The command must be a JSON object.")
    return fields

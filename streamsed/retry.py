"""Pauses between attempts that go on for as long as the node runs."""

import asyncio

_AFTER_REFUSAL_S = 30


class Backoff:
    def __init__(self, longest_s: float, first_s: float = 0.5) -> None:
        self._first_s, self._longest_s = first_s, longest_s
        self.reset()

    def reset(self) -> None:
        self._next_s = self._first_s

    async def wait(self, *, refused: bool = False) -> None:
        """A refused password or certificate will not be accepted a moment later."""
        pause_s, self._next_s = self._next_s, min(2 * self._next_s, self._longest_s)
        await asyncio.sleep(_AFTER_REFUSAL_S if refused else pause_s)

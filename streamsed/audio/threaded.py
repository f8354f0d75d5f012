"""Reads a blocking source from a thread of its own, so that it can hold up nothing else."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Generator
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")

_ENDED = StopAsyncIteration()


async def from_thread(items: Generator[T], ahead: int = 64) -> AsyncGenerator[T]:
    """The thread reads at most `ahead` items early. It is not waited for, since it may be stuck."""
    loop = asyncio.get_running_loop()
    arrived: asyncio.Queue[T | Exception] = asyncio.Queue()
    room, unwanted = threading.Semaphore(ahead), threading.Event()

    def hand_over(item: T | Exception) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(arrived.put_nowait, item)

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    room.acquire()
                    if unwanted.is_set():
                        return
                    hand_over(item)
        except Exception as error:
            hand_over(error)
        else:
            hand_over(_ENDED)

    threading.Thread(target=read, daemon=True).start()
    try:
        while (item := await arrived.get()) is not _ENDED:
            if isinstance(item, Exception):
                raise item
            room.release()
            yield item
    finally:
        unwanted.set()
        room.release()

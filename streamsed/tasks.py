"""Work that runs for as long as a block does."""

import asyncio
import errno
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeVar

T = TypeVar("T")


@asynccontextmanager
async def background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """An error in a job ends the block, and comes out as itself and not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
    except BaseExceptionGroup as errors:
        error: BaseException = errors
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__


class MqttLoop(asyncio.SelectorEventLoop):
    """Windows' default loop cannot watch sockets in the way that the MQTT client needs."""

    def add_writer(self, *args: Any) -> None:  # type: ignore[override]
        # aiomqtt asks one turn late, by when a broker that hung up has had its socket closed.
        try:
            super().add_writer(*args)
        except OSError as error:
            if error.errno != errno.EBADF:
                raise


class LoopThread:
    """Runs `main` in a thread. Leaving the block cancels it, waits for it, and raises its error."""

    def __init__(
        self, main: Callable[[], Coroutine[Any, Any, None]], ended: Callable[[], None]
    ) -> None:
        self.loop = MqttLoop()
        self._main, self._ended = main, ended
        self._thread = threading.Thread(target=self._run, name="streamsed", daemon=True)
        self._error: Exception | None = None
        self._stopping = False

    def __enter__(self) -> Self:
        self._task = self.loop.create_task(self._main())
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()
        if self._error:
            raise self._error

    def stop(self) -> None:
        """Safe in a signal handler. Only the first call counts, so clean-up is never broken off."""
        if not self._stopping:
            self._stopping = True
            with suppress(RuntimeError):  # it has already ended
                self.loop.call_soon_threadsafe(self._task.cancel)

    async def call(self, job: Coroutine[Any, Any, T]) -> T:
        """Run `job` there, from another loop."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(job, self.loop))

    def _run(self) -> None:
        try:
            with (
                asyncio.Runner(loop_factory=lambda: self.loop) as runner,
                suppress(asyncio.CancelledError),
            ):
                runner.get_loop().run_until_complete(self._task)
        except Exception as error:
            self._error = error
        finally:
            self._ended()

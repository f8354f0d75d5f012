"""Live listening for Python programs."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial

from streamsed.bus import Bus
from streamsed.config import Config
from streamsed.errors import UsageError
from streamsed.loaded import load
from streamsed.messages import Caption, Event, SourceStatus
from streamsed.model.base import base_model
from streamsed.pipeline import Pipeline
from streamsed.recent import Recent
from streamsed.sources import open_source, wanted_sources
from streamsed.stretch import Stretch
from streamsed.tasks import background
from streamsed.tuning import program_tuning


@asynccontextmanager
async def listen(
    device: int | str | None = None,
    *,
    input: str | os.PathLike[str] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    accelerator: str = "auto",
) -> AsyncIterator[AsyncIterator[Event | Caption | SourceStatus]]:
    """Listen to a microphone, or to an `input`: a file at its real speed, or a stream.

    `device` is an index or part of a name; with neither argument, the default microphone is used.
    Iteration ends when a file does. A source that fails is opened again, and each change is told
    by a `SourceStatus`. Nothing is stored, and no MQTT is served. With `data_dir`, what was taught
    there is used.
    """
    if device is not None and input is not None:
        raise UsageError("Give a device or an input, not both.")
    model = load(base_model(), accelerator)
    tuning = await asyncio.to_thread(program_tuning, model.base, data_dir)
    devices, inputs = [] if device is None else [device], [os.fspath(input)] if input else []
    ((name, wanted),) = wanted_sources(Config(), devices, inputs).items()
    bus = Bus()
    messages = bus.subscribe("The program that called listen", Event, Caption, SourceStatus)
    with ThreadPoolExecutor(1, "inference") as inference:
        begin = partial(Stretch, name, model, Recent(), clips=False)
        pipeline = Pipeline(name, open_source(wanted), tuning, begin, inference, bus)

        async def run() -> None:
            await pipeline.run()
            if pipeline.failure:
                raise pipeline.failure
            bus.close()

        async with background(run()):
            yield messages  # type: ignore[misc]

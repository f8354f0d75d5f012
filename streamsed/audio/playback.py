"""Sources that are decoded: a file at its real speed, or a network stream as it arrives."""

import logging
import time
from collections.abc import AsyncGenerator, Generator, Iterable

from streamsed.arrays import Floats
from streamsed.audio.decode import Recording
from streamsed.audio.source import Piece, SourceDown, in_hops
from streamsed.audio.threaded import from_thread
from streamsed.errors import StreamsedError
from streamsed.text import is_url
from streamsed.timing import SAMPLE_RATE

log = logging.getLogger(__name__)


class Playback:
    def __init__(self, origin: str) -> None:
        self._origin = origin

    def hops(self) -> AsyncGenerator[Piece]:
        return from_thread(self._read())

    def _read(self) -> Generator[Piece]:
        try:
            with Recording(self._origin) as recording:
                if recording.live:
                    yield from in_hops(Piece(samples, time.time()) for samples in recording)
                    # A server that was killed looks just like the end of a file.
                    raise SourceDown(f"{recording.name} has stopped sending.")
                yield from at_real_speed(recording)
                if recording.damage:
                    log.warning("%s", recording.damage)
        except StreamsedError as error:
            if is_url(self._origin):
                raise SourceDown(str(error)) from None
            raise


def at_real_speed(pieces: Iterable[Floats]) -> Generator[Piece]:
    due = time.monotonic()
    for hop in in_hops(Piece(samples, 0) for samples in pieces):
        due += len(hop.samples) / SAMPLE_RATE
        time.sleep(max(due - time.monotonic(), 0))
        yield Piece(hop.samples, time.time() - (time.monotonic() - due))

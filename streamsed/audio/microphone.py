"""A microphone, read through its capture process."""

import asyncio
import json
import subprocess
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio import capture
from streamsed.audio.resample import Resampler
from streamsed.audio.source import Piece, SourceDown, in_hops
from streamsed.audio.threaded import from_thread
from streamsed.child import child
from streamsed.errors import StreamsedError, UsageError
from streamsed.timing import SAMPLE_RATE

_OPEN_S = 10
_SILENCE_S = 3
_NO_ANSWER = "The sound system does not answer. Check that PulseAudio or PipeWire is running."


@dataclass(frozen=True, slots=True)
class Device:
    index: int
    name: str
    channels: int
    sample_rate: int
    default: bool


class Microphone:
    def __init__(self, device: int | str | None) -> None:
        self._wanted = "" if device is None else str(device)
        self._has_opened = False

    async def hops(self) -> AsyncGenerator[Piece]:
        with child(capture.__name__, self._wanted) as process:
            assert process.stdout
            async with aclosing(from_thread(in_hops(self._pieces(process.stdout)))) as hops:
                patience_s = _OPEN_S
                while True:
                    try:
                        async with asyncio.timeout(patience_s):
                            hop = await anext(hops)
                    except (TimeoutError, StopAsyncIteration):
                        stopped = "The microphone has stopped giving audio. Is it plugged in?"
                        raise SourceDown(_NO_ANSWER if patience_s == _OPEN_S else stopped) from None
                    patience_s = _SILENCE_S
                    yield hop

    def _pieces(self, pipe: IO[bytes]) -> Iterator[Piece]:
        report = json.loads(pipe.readline() or json.dumps({"error": _NO_ANSWER, "mistake": False}))
        if "error" in report:
            final = report["mistake"] and not self._has_opened
            raise (UsageError if final else SourceDown)(report["error"])
        # Indexes shift as devices come and go, and so does the card's number in an ALSA name.
        self._wanted, self._has_opened = report["name"].partition(" (hw:")[0], True
        resample = Resampler(report["rate"])
        while len(header := pipe.read(capture.BLOCK.size)) == capture.BLOCK.size:
            time, lost_s, size = capture.BLOCK.unpack(header)
            if len(block := pipe.read(size)) == size:
                samples = np.frombuffer(block, np.float32)
                if not np.isfinite(samples).all():
                    samples = np.nan_to_num(samples, posinf=0, neginf=0)
                yield Piece(resample(samples.reshape(-1, report["channels"])), time, lost_s)


def microphones() -> list[Device]:
    report = _ask(capture.LIST)
    return [
        Device(
            x["index"],
            x["name"],
            x["max_input_channels"],
            int(x["default_samplerate"]),
            x["index"] == report["default"],
        )
        for x in report["devices"]
        if x["max_input_channels"]
    ]


def play(samples: Floats) -> None:
    """Through the default speaker, at a level that can be heard. Returns when it has ended."""
    loud = samples * np.float32(min(0.5 / (float(np.abs(samples).max()) + 1e-9), 100))
    _ask(capture.PLAY, str(SAMPLE_RATE), given=loud.tobytes(), extra_s=len(samples) / SAMPLE_RATE)


def _ask(*arguments: str, given: bytes = b"", extra_s: float = 0) -> Any:
    with child(capture.__name__, *arguments) as process:
        try:
            answer, _ = process.communicate(given, _OPEN_S + extra_s)
        except subprocess.TimeoutExpired:
            answer = b""
    report = json.loads(answer) if answer else {"error": _NO_ANSWER}
    if "error" in report:
        raise StreamsedError(report["error"])
    return report

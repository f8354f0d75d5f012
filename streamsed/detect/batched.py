"""Calls on a GPU: streams that are waiting share one, and their state never leaves the device."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from streamsed.arrays import Floats
from streamsed.model.runtime import device_of
from streamsed.packing import Arrays

# This row of each table holds the state with which a stream starts, and is never written.
_START_ROW = 0


@dataclass(slots=True, eq=False)
class _Request:
    mel: Floats
    read: int
    write: int
    answer: Future[tuple[Floats, Floats]] = field(default_factory=Future)


class Batcher:
    """Keeps each kind of state in a table with a row for each stream.

    Nothing waits for a batch to fill: a call takes whatever arrived during the one before it.
    """

    def __init__(self, session: InferenceSession, start_state: Arrays) -> None:
        self._session, self._device = session, device_of(session)
        self._tables = self._on_device(start_state)
        self._free_rows: list[int] = []
        self._waiting: list[_Request] = []
        self._calling = threading.Lock()

    def new_stream(self) -> Callable[[Floats], tuple[Floats, Floats]]:
        """Takes `[hops, steps of a hop, mels]`, and gives their frames' scores and features."""
        read, write = _START_ROW, self._take_row()

        def call(mel: Floats) -> tuple[Floats, Floats]:
            nonlocal read
            request, read = _Request(mel, read, write), write
            self._waiting.append(request)
            with self._calling:
                if not request.answer.done():
                    self._answer([x for x in self._waiting[:] if len(x.mel) == len(mel)])
            return request.answer.result()

        weakref.finalize(call, self._free_rows.append, write)
        return call

    def _take_row(self) -> int:
        with self._calling:
            if not self._free_rows:
                tables = {name: table.numpy() for name, table in self._tables.items()}
                rows = len(next(iter(tables.values())))
                self._tables = self._on_device({k: np.vstack((x, x)) for k, x in tables.items()})
                self._free_rows += range(rows, 2 * rows)
            return self._free_rows.pop()

    def _answer(self, batch: list[_Request]) -> None:
        for request in batch:
            self._waiting.remove(request)
        try:
            answers = self._run(batch)
        except Exception as error:  # raised again in each thread that asked
            for request in batch:
                request.answer.set_exception(error)
        else:
            for request, answer in zip(batch, answers, strict=True):
                request.answer.set_result(answer)

    def _run(self, batch: list[_Request]) -> list[tuple[Floats, Floats]]:
        binding = self._session.io_binding()
        inputs = {
            "mel": np.stack([x.mel for x in batch]),
            "read": np.array([x.read for x in batch], np.int64),
            "write": np.array([x.write for x in batch], np.int64),
        }
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name, table in self._tables.items():
            binding.bind_ortvalue_input(name, table)
        for i, output in enumerate(self._session.get_outputs()):
            binding.bind_output(output.name, *(("cpu", 0) if i < 2 else self._device))
        self._session.run_with_iobinding(binding)
        scores, features, *tables = binding.get_outputs()
        self._tables = dict(zip(self._tables, tables, strict=True))
        return list(zip(scores.numpy().copy(), features.numpy().copy(), strict=True))

    def _on_device(self, tables: Arrays) -> dict[str, OrtValue]:
        return {name: OrtValue.ortvalue_from_numpy(x, *self._device) for name, x in tables.items()}

"""The ONNX detector, run on only the newest hops of each stream."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from streamsed.arrays import Floats
from streamsed.detect.frames import Frames
from streamsed.detect.mel import POWER_FLOOR, LogMel
from streamsed.model.base import BaseModel
from streamsed.model.runtime import accelerator_in_use, open_session
from streamsed.timing import (
    FRAME_SAMPLES,
    HOP_FRAMES,
    HOP_SAMPLES,
    LOOKAHEAD_FRAMES,
    MELS,
    STEPS_PER_FRAME,
    WINDOW_SAMPLES,
)

FP32_GRAPH, INT8_GRAPH = "detector.onnx", "detector-int8.onnx"

_HOP_MEL = (1, -1, HOP_FRAMES * STEPS_PER_FRAME, MELS)


class Detector:
    """The sessions, which all streams share. The CPU runs the int8 graph, and CUDA the fp32 one."""

    def __init__(self, model: BaseModel, accelerator: str = "auto", graph: str | None = None) -> None:
        self._model = model
        _, self._start_state = model.packed("stream.npz")
        self.filters = self._start_state.pop("mel_filters")
        self.accelerator = accelerator_in_use(lambda: model.read(FP32_GRAPH), accelerator)
        on_gpu = self.accelerator == "cuda"
        self._graph = graph or (FP32_GRAPH if on_gpu else INT8_GRAPH)
        self._device = accelerator if on_gpu else "cpu"

    @cached_property
    def one_hop(self) -> InferenceSession:
        return open_session(self._model.read(self._graph), self._device, {"batch": 1, "hops": 1})

    @cached_property
    def many_hops(self) -> InferenceSession:
        return open_session(self._model.read(self._graph), self._device, {"batch": 1})

    def start_state(self, session: InferenceSession) -> dict[str, NDArray[Any]]:
        return {
            x.name: self._start_state[x.name].astype("u1" if "uint8" in x.type else "f4")
            for x in session.get_inputs()[1:]
        }

    def score(self, recording: Floats) -> Frames:
        """All the frames of a recording that is short enough to hold in memory."""
        stream = DetectorStream(self)
        *windows, rest = np.split(recording, range(WINDOW_SAMPLES, len(recording), WINDOW_SAMPLES))
        return Frames.join([*map(stream.step, windows), stream.finish(rest)])


class _BoundHop:
    """One call with its inputs and outputs at fixed addresses, which saves a sixth of a hop.

    A stream takes turns between two, each of which reads its state where the other wrote it.
    """

    def __init__(self, session: InferenceSession, like: list[NDArray[Any]]) -> None:
        self.mel = np.zeros(HOP_FRAMES * STEPS_PER_FRAME * MELS, np.float32).reshape(_HOP_MEL)
        self.outputs = [output.copy() for output in like]
        self.binding = session.io_binding()
        for output, x in zip(session.get_outputs(), self.outputs, strict=True):
            self.binding.bind_output(output.name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)

    def read_from(self, state: dict[str, NDArray[Any]]) -> None:
        self.state = state
        for name, x in (state | {"mel": self.mel}).items():
            self.binding.bind_input(name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)


class DetectorStream:
    """One source's state. Its first frame is number `-LOOKAHEAD_FRAMES`, before the audio."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._log_mel = LogMel(detector.filters)
        self._state: dict[str, NDArray[Any]] = {}
        self._bound: list[_BoundHop] = []
        self._late_mel = np.full((LOOKAHEAD_FRAMES, STEPS_PER_FRAME, MELS), np.log(POWER_FLOOR), "f4")

    def step(self, samples: Floats) -> Frames:
        """Score a whole number of hops."""
        mel = self._log_mel(samples).reshape(-1, STEPS_PER_FRAME, MELS)
        one = len(samples) == HOP_SAMPLES
        scores, features = self._run_bound(mel) if one and self._bound else self._run(mel, one=one)
        mel = np.concatenate((self._late_mel, mel))
        self._late_mel = mel[-LOOKAHEAD_FRAMES:]
        return Frames(scores, features, mel[:-LOOKAHEAD_FRAMES])

    def finish(self, samples: Floats) -> Frames:
        """Score the last samples of a recording, however many. Frames past them score nothing."""
        frames_due = LOOKAHEAD_FRAMES - (-len(samples) // FRAME_SAMPLES)
        length = -(-frames_due // HOP_FRAMES) * HOP_SAMPLES
        frames = self.step(np.pad(samples, (0, length - len(samples))))
        frames.scores[frames_due:] = 0
        return frames

    def _run_bound(self, mel: Floats) -> tuple[Floats, Floats]:
        call = self._bound[0]
        call.mel.reshape(mel.shape)[:] = mel
        self._detector.one_hop.run_with_iobinding(call.binding)
        self._bound.reverse()
        self._state = self._bound[0].state
        return call.outputs[0][0].copy(), call.outputs[1][0].copy()

    def _run(self, mel: Floats, *, one: bool) -> tuple[Floats, Floats]:
        session = self._detector.one_hop if one else self._detector.many_hops
        first = not self._state
        self._state = self._state or self._detector.start_state(session)
        outputs = session.run(None, self._state | {"mel": mel.reshape(_HOP_MEL)})
        self._state, self._bound = self._state_in(outputs), []
        # On a GPU, binding copies an input once and does not see it change.
        if one and self._detector.accelerator == "cpu":
            self._bound = [_BoundHop(session, outputs) for _ in range(2)]
            for call, other in (self._bound, self._bound[::-1]):
                call.read_from(self._state_in(other.outputs))
        if first:
            outputs[0][0, :LOOKAHEAD_FRAMES] = 0
        return outputs[0][0], outputs[1][0]

    def _state_in(self, outputs: list[NDArray[Any]]) -> dict[str, NDArray[Any]]:
        states = zip(self._state.items(), outputs[2:], strict=True)
        return {name: joined[:, -old.shape[1] :] for (name, old), joined in states}

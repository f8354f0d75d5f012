"""The ONNX detector, run on only the newest hops of each stream."""

import threading
from collections.abc import Callable

import numpy as np
from onnxruntime import InferenceSession

from streamsed.arrays import Floats
from streamsed.detect.batched import Batcher
from streamsed.detect.bound import BoundCalls
from streamsed.detect.frames import Frames
from streamsed.detect.mel import POWER_FLOOR, LogMel
from streamsed.detect.windowed import WINDOWED_GRAPH, Windowed
from streamsed.model.base import BaseModel
from streamsed.model.runtime import device_of, open_session, providers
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

_MOST_IN_A_BATCH = 64


class Detector:
    """The sessions, which all streams share. The CPU runs the int8 graph, and CUDA the fp32 one."""

    def __init__(self, model: BaseModel, accelerator: str, *, fp32: bool = False) -> None:
        """`fp32` takes the GPU's path on any device."""
        self._model = model
        _, self._start_state = model.packed("stream.npz")
        self.filters = self._start_state.pop("mel_filters")
        self.windowed = Windowed(model) if WINDOWED_GRAPH in model.manifest["files"] else None
        self.accelerator = "cpu"
        self._batcher: Batcher | None = None
        self._sessions: dict[bool, InferenceSession] = {}
        self._opening = threading.Lock()
        if fp32 or len(providers(accelerator)) > 1:
            session = open_session(model.read(FP32_GRAPH), accelerator)
            self.accelerator, _ = device_of(session)
            if fp32 or self.accelerator == "cuda":
                self._batcher = Batcher(session, self._start_state)

    def threads(self, streams: int) -> int:
        """How many threads should step this many streams. Those that wait together are a batch."""
        return min(streams, _MOST_IN_A_BATCH) if self._batcher and streams else 1

    def new_calls(self) -> Callable[[Floats], tuple[Floats, Floats]]:
        if self._batcher:
            return self._batcher.new_stream()
        return BoundCalls(self._int8_session, self._start_state)

    def score(self, recording: Floats) -> Frames:
        """All the frames of a recording that is short enough to hold in memory."""
        stream = DetectorStream(self)
        *windows, rest = np.split(recording, range(WINDOW_SAMPLES, len(recording), WINDOW_SAMPLES))
        return Frames.join([*map(stream.step, windows), stream.finish(rest)])

    def _int8_session(self, one_hop: bool) -> InferenceSession:
        with self._opening:
            if one_hop not in self._sessions:
                fixed = {"batch": 1, "hops": 1} if one_hop else {"batch": 1}
                self._sessions[one_hop] = open_session(self._model.read(INT8_GRAPH), "cpu", fixed)
            return self._sessions[one_hop]


class DetectorStream:
    """One source's state. Its first frame is number `-LOOKAHEAD_FRAMES`, before the audio."""

    def __init__(self, detector: Detector) -> None:
        self._call, self._log_mel = detector.new_calls(), LogMel(detector.filters)
        self._late_mel = np.full(
            (LOOKAHEAD_FRAMES, STEPS_PER_FRAME, MELS), np.log(POWER_FLOOR), "f4"
        )
        self._windowed = detector.windowed.new_stream() if detector.windowed else None
        self._begun = False

    def step(self, samples: Floats) -> Frames:
        """Score a whole number of hops."""
        mel = self._log_mel(samples).reshape(-1, STEPS_PER_FRAME, MELS)
        scores, features = self._call(mel.reshape(-1, HOP_FRAMES * STEPS_PER_FRAME, MELS))
        if self._windowed:
            scores = self._windowed(scores, samples)
        if not self._begun:
            scores[:LOOKAHEAD_FRAMES], self._begun = 0, True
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

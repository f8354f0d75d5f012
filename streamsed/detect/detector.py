"""The ONNX detector, run on only the newest hops of each stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from streamsed.arrays import Floats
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


@dataclass(frozen=True, slots=True)
class Frames:
    """Consecutive frames of one stream."""

    scores: Floats  # [frames, outputs]
    features: Floats  # [frames, features]
    mel: Floats  # [frames, steps per frame, mels]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, span: slice) -> "Frames":
        return Frames(self.scores[span], self.features[span], self.mel[span])

    def hop_scores(self) -> Floats:
        """`[hops, outputs]`: the highest in each hop."""
        highest: Floats = self.scores.reshape(-1, HOP_FRAMES, self.scores.shape[1]).max(axis=1)
        return highest

    @staticmethod
    def join(pieces: Sequence["Frames"]) -> "Frames":
        return Frames(
            np.concatenate([piece.scores for piece in pieces]),
            np.concatenate([piece.features for piece in pieces]),
            np.concatenate([piece.mel for piece in pieces]),
        )


class Detector:
    """The sessions, which all streams share."""

    def __init__(self, model: BaseModel, accelerator: str = "auto") -> None:
        self._model, self._asked = model, accelerator
        _, self.start_state = model.packed("stream.npz")
        self.filters = self.start_state.pop("mel_filters")

    @cached_property
    def one_hop(self) -> InferenceSession:
        return open_session(self._model.read("detector.onnx"), self._asked, {"batch": 1, "hops": 1})

    @cached_property
    def many_hops(self) -> InferenceSession:
        return open_session(self._model.read("detector.onnx"), self._asked, {"batch": 1})

    @cached_property
    def accelerator(self) -> str:
        return accelerator_in_use(self.one_hop, self._asked)

    def score(self, recording: Floats) -> Frames:
        """All the frames of a recording that is short enough to hold in memory."""
        stream = DetectorStream(self)
        *windows, rest = np.split(recording, range(WINDOW_SAMPLES, len(recording), WINDOW_SAMPLES))
        return Frames.join([*map(stream.step, windows), stream.finish(rest)])


class DetectorStream:
    """One source's state. Its first frame is number `-LOOKAHEAD_FRAMES`, before the audio."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._log_mel = LogMel(detector.filters)
        self._state = dict(detector.start_state)
        self._state_names = list(self._state)
        self._late_mel = np.full(
            (LOOKAHEAD_FRAMES, STEPS_PER_FRAME, MELS), np.log(POWER_FLOOR), np.float32
        )
        self._started = False

    def finish(self, samples: Floats) -> Frames:
        """Score the last samples of a recording, however many. Frames past them score nothing."""
        frames_due = LOOKAHEAD_FRAMES - (-len(samples) // FRAME_SAMPLES)
        length = -(-frames_due // HOP_FRAMES) * HOP_SAMPLES
        frames = self.step(np.pad(samples, (0, length - len(samples))))
        frames.scores[frames_due:] = 0
        return frames

    def step(self, samples: Floats) -> Frames:
        """Score a whole number of hops."""
        mel = self._log_mel(samples)
        one = len(samples) == HOP_SAMPLES
        session = self._detector.one_hop if one else self._detector.many_hops
        self._state["mel"] = mel.reshape(1, -1, HOP_FRAMES * STEPS_PER_FRAME, MELS)
        scores, features, *kept = session.run(None, self._state)
        self._state = dict(zip(self._state_names, kept, strict=True))
        if not self._started:
            scores[0, :LOOKAHEAD_FRAMES] = 0
            self._started = True
        mel = np.concatenate((self._late_mel, mel.reshape(-1, STEPS_PER_FRAME, MELS)))
        self._late_mel = mel[-LOOKAHEAD_FRAMES:]
        return Frames(scores[0], features[0], mel[:-LOOKAHEAD_FRAMES])

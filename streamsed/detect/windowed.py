"""A user's own detector, which needs the whole window at each hop, beside the streaming one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from streamsed.arrays import Floats
from streamsed.detect.mel import LogMel
from streamsed.model.base import BaseModel
from streamsed.model.runtime import open_session
from streamsed.timing import FRAME_SAMPLES, HOP_FRAMES, HOP_SAMPLES, LOOKAHEAD_FRAMES

WINDOWED_GRAPH, WINDOWED_SETTINGS = "windowed.onnx", "windowed.npz"


class Windowed:
    def __init__(self, model: BaseModel) -> None:
        self._session = open_session(model.read(WINDOWED_GRAPH))
        settings, self._arrays = model.packed(WINDOWED_SETTINGS)
        self._step_samples, self._added = settings["step_samples"], settings["added"]
        self._length = self._session.get_inputs()[0].shape[1] * self._step_samples
        # Which of its frames lies at the middle of each of ours.
        ages = (np.arange(HOP_FRAMES)[::-1] + LOOKAHEAD_FRAMES + 0.5) * FRAME_SAMPLES
        self._rows = ((1 - ages / self._length) * self._session.get_outputs()[0].shape[1]).astype(
            int
        )

    def new_stream(self) -> Callable[[Floats, Floats], Floats]:
        """Takes the streaming detector's scores and their samples, and joins its own to them."""
        return partial(self._joined, np.zeros(self._length, np.float32))

    def _joined(self, window: Floats, scores: Floats, samples: Floats) -> Floats:
        own = []
        for hop in samples.reshape(-1, HOP_SAMPLES):
            window[:] = np.concatenate((window[HOP_SAMPLES:], hop))
            mel = LogMel(self._arrays["filters"], self._step_samples)(window)
            own.append(self._session.run(None, {"mel": mel[None]})[0][0, self._rows])
        columns = self._arrays["columns"]
        scores = np.insert(scores, np.full(self._added, -1), 0, axis=1)
        scores[:, self._arrays["replaced"]] = 0
        scores[:, columns] = np.maximum(scores[:, columns], np.concatenate(own))
        return scores

"""YAMNet as Frigate runs it, and real audio for both to hear."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.decode import read_short
from streamsed.timing import SAMPLE_RATE

SHARED = Path(__file__).parent.parent.parent / "shared"
PATCH_SAMPLES = 15_600

Figures = dict[str, float]


class Yamnet:
    def __init__(self) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._model = Interpreter(str(SHARED / "peer" / "yamnet.tflite"), num_threads=1)
        self._model.allocate_tensors()
        self._output = self._model.get_output_details()[0]["index"]

    def __call__(self, patch: Floats) -> Floats:
        self._model.set_tensor(0, patch)
        self._model.invoke()
        scores: Floats = self._model.get_tensor(self._output)
        return scores


@cache
def real_audio(minutes: int) -> Floats:
    """Shuffled `test` clips end to end: far busier than a home."""
    with (SHARED / "audio" / "manifest.csv").open() as file:
        paths = [row["path"] for row in csv.DictReader(file) if row["split"] == "test"]
    pieces: list[Floats] = []
    length = minutes * 60 * SAMPLE_RATE
    for index in np.random.default_rng(0).permutation(len(paths)):
        if sum(map(len, pieces)) >= length:
            break
        pieces.append(read_short(SHARED / "audio" / paths[index], 600)[: 10 * SAMPLE_RATE])
    return np.resize(np.concatenate(pieces), length)

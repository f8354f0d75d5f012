"""The model whose knowledge of sound at large is distilled into the detector."""

import json
from pathlib import Path
from typing import Protocol

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from flatbuffers import Builder

from streamsed.arrays import Floats
from train.sounds import SOUNDS


class Teacher(Protocol):
    """Any AudioSet model that hears about a second at a time can stand here."""

    patch_samples: int
    # For each of SOUNDS, the teacher's classes that mean it; none where it has no such class.
    classes: list[list[int]]

    def hear(self, samples: Floats, step_samples: int) -> tuple[Floats, Floats]:
        """Embeddings `[patches, width]` and logits `[patches, classes]`."""


class Yamnet:
    patch_samples = 15_600
    _EMBEDDING, _LOGITS = 115, 118

    def __init__(self, folder: Path) -> None:
        model = schema.ModelT.InitFromPackedBuf((folder / "yamnet.tflite").read_bytes(), 0)
        model.subgraphs[0].outputs = [self._EMBEDDING, self._LOGITS]
        model.signatureDefs = None
        builder = Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        self._model = Interpreter(model_content=bytes(builder.Output()), num_threads=1)
        self._model.allocate_tensors()
        self._outputs = self._model.get_output_details()
        names = (folder / "yamnet_labels.txt").read_text().splitlines()
        mapping = json.loads((folder / "yamnet-sounds.json").read_text())
        mapping["beep"] = ["Beep, bleep"]
        self.classes = [[names.index(name) for name in mapping.get(s, [])] for s in SOUNDS]

    def hear(self, samples: Floats, step_samples: int) -> tuple[Floats, Floats]:
        samples = np.pad(samples, (0, max(self.patch_samples - len(samples), 0)))
        rows: tuple[list[Floats], list[Floats]] = ([], [])
        for start in range(0, len(samples) - self.patch_samples + 1, step_samples):
            self._model.set_tensor(0, samples[start : start + self.patch_samples])
            self._model.invoke()
            for output, kept in zip(self._outputs, rows, strict=True):
                kept.append(self._model.get_tensor(output["index"]).ravel())
        embeddings, logits = (
            (np.array(kept, np.float32) - output["quantization"][1]) * output["quantization"][0]
            for output, kept in zip(self._outputs, rows, strict=True)
        )
        return embeddings, logits


def sound_logits(teacher: Teacher, logits: Floats) -> Floats:
    """`[patches, classes]` to `[patches, sounds]`: the highest of each sound's classes."""
    return np.stack([logits[:, own].max(axis=1, initial=-20) for own in teacher.classes], axis=1)

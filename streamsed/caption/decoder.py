"""Greedy decoding with the ONNX captioner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.mentions import Span, facts, pooled_features
from streamsed.caption.vocabulary import EDGE, LONGEST_PIECES, Vocabulary
from streamsed.model.base import BaseModel
from streamsed.model.runtime import open_session
from streamsed.model.version import Version


class Captioner:
    """The session and the base table, which all streams and versions share."""

    def __init__(self, model: BaseModel) -> None:
        # Each call is so small that copying to a GPU would cost more than the call.
        self.session = open_session(model.read("captioner.onnx"), fixed={"batch": 1})
        self.words, arrays = model.packed("vocabulary.npz")
        self.rows = arrays["rows"]
        self.sounds = [sound.name for sound in model.sounds]


@dataclass(frozen=True, slots=True)
class Words:
    text: str
    clauses: list[str]  # the part of `text` for each mention


class CaptionWriter:
    """Writes captions as one version would."""

    def __init__(self, captioner: Captioner, version: Version) -> None:
        self._session = captioner.session
        self.vocabulary = Vocabulary(captioner.words, captioner.sounds, version.lessons)
        self.rows = np.vstack((captioner.rows, version.rows)) if version.lessons else captioner.rows

    def write(self, span: Span) -> Words:
        labels = [x.label for x in span.mentions]
        rows = self.decode(labels, facts(span.mentions), pooled_features(span))
        return Words(self.vocabulary.text(rows), self.vocabulary.clauses(rows, labels))

    def decode(self, labels: Sequence[str], facts: Floats, features: Floats) -> list[int]:
        """The rows of the caption for the sounds `labels`."""
        inputs = {
            "rows": self.rows,
            "sounds": self.vocabulary.mention_rows(labels)[None],
            "facts": facts[None],
            "features": features[None],
        }
        (allowed,) = self.vocabulary.allowed(labels).nonzero()
        written = [EDGE]
        while len(written) < LONGEST_PIECES:
            (logits,) = self._session.run(None, inputs | {"written": np.array([written], np.int64)})
            choices = allowed if len(written) > 1 else allowed[1:]
            best = int(choices[logits[0, choices].argmax()])
            if best == EDGE:
                break
            written.append(best)
        return written[1:]

"""Greedy decoding with the ONNX captioner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.mentions import Span, counts, facts, pooled_features
from streamsed.caption.vocabulary import EDGE, LONGEST_PIECES, Vocabulary
from streamsed.model.base import BaseModel
from streamsed.model.runtime import open_session
from streamsed.model.version import Version


class Captioner:
    """The session and the base table, which all streams and versions share."""

    def __init__(self, model: BaseModel) -> None:
        # Each call is so small that copying to a GPU would cost more than the call.
        self.session = open_session(model.read("captioner.onnx"), fixed={"batch": 1})
        self.phrases, arrays = model.packed("vocabulary.npz")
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
        self.vocabulary = Vocabulary(captioner.phrases, captioner.sounds, version.lessons)
        self.rows = np.vstack((captioner.rows, version.rows)) if version.lessons else captioner.rows

    def write(self, span: Span) -> Words | None:
        """None if the decoder passes over all that is new, and would only repeat itself."""
        labels = [x.label for x in span.mentions]
        rows = self.decode(labels, facts(span.mentions), pooled_features(span))
        clauses = self.vocabulary.clauses(rows, labels)
        said = {label for label, clause in zip(labels, clauses, strict=True) if clause}
        return None if said and not said & span.news else Words(self.vocabulary.text(rows), clauses)

    def decode(self, labels: Sequence[str], facts: Floats, features: Floats) -> list[int]:
        """The rows of the caption for the sounds `labels`."""
        inputs = {
            "rows": self.rows,
            "sounds": self.vocabulary.mention_rows(labels)[None],
            "facts": facts[None],
            "features": features[None],
        }
        rows: list[int] = []
        while len(rows) < LONGEST_PIECES - 1:
            best, *others = choices = self.vocabulary.following(rows, labels, counts(facts))
            if others:
                written = np.array([[EDGE, *rows]], np.int64)
                (logits,) = self._session.run(None, inputs | {"written": written})
                best = choices[logits[0, choices].argmax()]
            if best == EDGE:
                break
            rows.append(best)
        return rows

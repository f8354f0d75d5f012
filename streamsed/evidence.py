"""What is kept behind a caption so that it can be corrected: no audio and no spectrogram."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from streamsed.arrays import Floats
from streamsed.caption.mentions import Mention, Span
from streamsed.detect.signature import signatures
from streamsed.loaded import LoadedModel
from streamsed.packing import pack, unpack


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    base_id: str  # the signatures and scores mean nothing to other base weights
    mentions: tuple[Mention, ...]
    clauses: tuple[str, ...]  # the words for each mention
    first_frame: int  # of the first hop below
    signatures: Floats  # [hops, width]
    scores: Floats  # [hops, outputs]: the base detector's highest in each hop

    @classmethod
    def of(cls, span: Span, clauses: Sequence[str], model: LoadedModel) -> "Evidence":
        return cls(
            model.base.id,
            span.mentions,
            tuple(clauses),
            span.first_frame,
            signatures(span.window, model.projection),
            span.window.hop_scores(),
        )

    def to_bytes(self) -> bytes:
        facts = [self.base_id, [asdict(x) for x in self.mentions], self.clauses, self.first_frame]
        return pack(facts, signatures=self.signatures.astype("f2"), scores=self.scores.astype("f2"))

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Evidence":
        (base_id, mentions, clauses, first_frame), arrays = unpack(blob)
        return cls(
            base_id,
            tuple(Mention(**x) for x in mentions),
            tuple(clauses),
            first_frame,
            arrays["signatures"],
            arrays["scores"],
        )

"""From a correction's audio to the signatures that are learned."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import soxr
from numpy.random import Generator

from streamsed.arrays import Flags, Floats, Ints
from streamsed.audio.effects import at_level, convolve, frame_levels_db, noise, room_response
from streamsed.caption.mentions import Mention
from streamsed.detect.frames import Frames
from streamsed.detect.signature import ACTIVE, signatures, telling_hops, unit
from streamsed.errors import StreamsedError
from streamsed.evidence import Evidence
from streamsed.loaded import LoadedModel
from streamsed.packing import pack, unpack
from streamsed.recent import Excerpt
from streamsed.timing import FRAME_SAMPLES, HOP_FRAMES, HOP_SAMPLES, LOOKAHEAD_FRAMES, SAMPLE_RATE

_MOST_TAKES = 14
_AUDIO_S = 60  # all takes together


class Rejected(StreamsedError):
    """A correction cannot be learned. The text tells the user why."""


@dataclass(frozen=True, eq=False)
class Example:
    """Hops of one correction. Take 0 is as it was heard; the others are varied copies."""

    signatures: Floats  # [hops, width]
    scores: Floats  # [hops, outputs]: the base detector's highest
    telling: Flags  # whether the hop shows the sound that was corrected
    before: Flags  # whether it is the room just before that sound
    take: Ints

    @cached_property
    def centre(self) -> Floats:
        return unit(self.signatures[self.telling].mean(axis=0))

    @cached_property
    def peaks(self) -> Floats:
        """`[takes, outputs]`: the base detector's highest scores while the sound is on."""
        takes = np.unique(self.take[self.telling])
        return np.array([self.scores[self.telling & (self.take == x)].max(axis=0) for x in takes])

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return pack(
            None, **{k: a.astype("f2") if a.dtype == "f4" else a for k, a in arrays.items()}
        )

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Example":
        return cls(**unpack(blob)[1])


def from_evidence(evidence: Evidence, subject: Mention) -> Example:
    """For a correction that was made after its audio had gone."""
    starts = evidence.first_frame + HOP_FRAMES * np.arange(len(evidence.signatures))
    inside = (starts + HOP_FRAMES > subject.onset) & (starts < subject.offset)
    telling = inside & (evidence.scores[:, -1] >= ACTIVE)
    return _checked(
        Example(
            evidence.signatures,
            evidence.scores,
            telling if telling.any() else inside,
            starts + HOP_FRAMES < subject.onset,
            np.zeros(len(starts), np.int64),
        )
    )


def from_audio(
    model: LoadedModel, excerpt: Excerpt, subject: Mention | None, rng: Generator, *, vary: bool
) -> Example:
    """`subject` places the sound in the excerpt. Without one, all that stands out is the sound."""
    if frame_levels_db(excerpt.samples).max() < -85:
        raise Rejected("The recording is silent. Check the microphone, and record it again.")
    frames = model.detector.score(excerpt.samples)
    onset, offset = 0, len(frames)
    if subject:
        onset, offset = _place(model, frames, subject, excerpt.first_frame - LOOKAHEAD_FRAMES)
    takes = [(frames, onset, offset)]
    if vary:
        start = max(onset - LOOKAHEAD_FRAMES - 1, 0)
        sound = excerpt.samples[start * FRAME_SAMPLES : (offset + 2) * FRAME_SAMPLES]
        for samples, lead_in in _varied(sound, rng):
            shift = lead_in // FRAME_SAMPLES + LOOKAHEAD_FRAMES
            takes.append((model.detector.score(samples), shift, shift + offset - start))
    columns = [
        (
            signatures(frames, model.projection),
            frames.hop_scores(),
            telling_hops(frames, onset, offset),
            np.arange(HOP_FRAMES, len(frames) + 1, HOP_FRAMES) < onset - 1,
            np.full(len(frames) // HOP_FRAMES, take),
        )
        for take, (frames, onset, offset) in enumerate(takes)
    ]
    return _checked(Example(*map(np.concatenate, zip(*columns, strict=True))))


def _place(model: LoadedModel, frames: Frames, subject: Mention, first: int) -> tuple[int, int]:
    """The subject's frames. One that was still going on lasts while its score holds."""
    onset, offset = max(subject.onset - first, 0), max(subject.offset - first, 1)
    if subject.ongoing:
        known = {sound.name: (i, sound) for i, sound in enumerate(model.base.sounds)}
        column, sound = known.get(subject.label, (-1, model.base.sounds[-1]))
        held = np.flatnonzero(frames.scores[:, column] >= sound.threshold * sound.hold)
        offset = max(offset, int(held.max(initial=0)) + 1)
    return onset, offset


def _varied(sound: Floats, rng: Generator) -> Iterator[tuple[Floats, int]]:
    """The sound at other levels and phases, in other rooms and noise; and where it starts."""
    count = np.clip(_AUDIO_S * SAMPLE_RATE // (len(sound) + 3 * HOP_SAMPLES), 2, _MOST_TAKES)
    for _ in range(count):
        lead_in = int(rng.integers(2 * HOP_SAMPLES, 3 * HOP_SAMPLES))
        take = soxr.resample(sound, SAMPLE_RATE * rng.uniform(0.99, 1.01), SAMPLE_RATE, "LQ")
        take = np.pad(take, (lead_in, HOP_SAMPLES // 2))
        if rng.random() < 0.75:
            take = convolve(take, room_response(rng))
        level_db = rng.uniform(-48, -18)
        background = at_level(noise(rng, len(take)), level_db - rng.uniform(10, 45))
        yield at_level(take, level_db) + background, lead_in


def _checked(example: Example) -> Example:
    if not example.telling.any():
        raise Rejected(
            "Nothing in the recording stands out from the background. Record it again, closer."
        )
    return example

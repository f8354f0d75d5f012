"""The same thing heard again: another take, in another room, against another background."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level, convolve, frame_levels_db, noise, room_response
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE
from train import gadgets
from train.corpus import Clip, Corpus
from train.scenes import LEVEL_DB

LEAD_IN_SAMPLES = 8 * FRAME_SAMPLES


def gadget(rng: Generator) -> Floats:
    """A tune, chime or ring such as one appliance always plays."""
    if rng.random() < 0.5:
        ring_s = rng.uniform(0.1, 0.5) * (rng.random() < 0.5)
        hz, notes = gadgets.log_uniform(rng, 400, 2000), int(rng.integers(3, 10))
        return gadgets.melody(rng, hz, notes, rng.uniform(0.12, 0.35), ring_s)[: 4 * SAMPLE_RATE]
    families = [gadgets.doorbell] * 2 + [gadgets.beep, gadgets.phone_ring, gadgets.alarm_clock]
    return families[rng.integers(len(families))](rng)[: 4 * SAMPLE_RATE]


def cut_into_takes(samples: Floats, count: int) -> list[Floats]:
    """`count` equal cuts of at least a second, or none if any would be near silent."""
    takes = np.array_split(samples[: count * 3 * SAMPLE_RATE], count)
    peaks = [frame_levels_db(take).max() for take in takes]
    return takes if len(takes[-1]) >= SAMPLE_RATE and min(peaks) > max(peaks) - 10 else []


def recorded_things(
    corpus: Corpus, clips: Sequence[Clip], count: int
) -> Iterator[tuple[Clip, list[Floats]]]:
    """`count` takes from each clip that holds one kind of sound for long enough."""
    for clip in clips:
        if clip.complete and not {"speech", "music"} & {*clip.sounds}:
            takes = cut_into_takes(corpus.audio(clip, 0, count * 3 * SAMPLE_RATE), count)
            if takes:
                yield clip, takes


def in_a_room(
    rng: Generator, take: Floats, over: Floats | None = None, below_db: float = 6
) -> Floats:
    """`take` after a lead-in, in a new room with new noise, and with `over` beside it."""
    lead_in = LEAD_IN_SAMPLES + int(rng.integers(FRAME_SAMPLES * 4))
    mix = np.pad(at_level(take, LEVEL_DB), (lead_in, SAMPLE_RATE // 2))
    if over is not None:
        mix += at_level(np.resize(over, len(mix)), LEVEL_DB - below_db)
    mix = convolve(mix, room_response(rng))
    mix += at_level(noise(rng, len(mix)), LEVEL_DB - rng.uniform(15, 40))
    return at_level(mix, rng.uniform(-45, -18))

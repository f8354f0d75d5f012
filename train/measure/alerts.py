"""Real alerts that are reported, and false ones over hours of ordinary sound."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.audio.effects import at_level, convolve, gain, noise, room_response
from streamsed.audio.synth import tone
from streamsed.timing import SAMPLE_RATE
from train.corpus import Clip, Corpus
from train.distort import faster
from train.gadgets import hum
from train.scenes import BACKGROUND_LABELS, LEVEL_DB
from train.sounds import ALERTS

REPORTED = ("smoke_alarm", "doorbell", "glass_break", "baby_cry")

_MINUTE = 60 * SAMPLE_RATE
_HOME_SOURCES = ("kitchen20", "washroom", "water-flow", "ms-snsd")


def kept_back(corpus: Corpus, split: str, sound: str) -> list[Clip]:
    """Speech or music that training never used. `val` and `test` each have their own half."""
    own = [
        x
        for x in corpus.split(split)
        if x.sounds == (sound,) and x.source in ("librispeech", "music")
    ]
    return (
        own + [x for x in corpus.split("kept_back") if x.sounds == (sound,)][split == "test" :: 2]
    )


def variants(
    corpus: Corpus, split: str, sound: str, rng: Generator
) -> Iterator[tuple[str, Floats]]:
    """Each real clip of `sound` in five conditions. It stays whole: its sound may come late."""
    over = {kind: kept_back(corpus, split, kind) for kind in ("speech", "music")}
    real = corpus.split(split) + (corpus.split("kept_back") if split == "val" else [])
    for clip in (x for x in real if sound in x.sounds):
        samples = corpus.audio(clip)
        yield "as it is", samples
        yield "30 dB quieter", samples * gain(-30)
        placed = np.pad(at_level(samples, LEVEL_DB), SAMPLE_RATE)
        yield (
            "through a room",
            convolve(placed, room_response(rng)) + noise(rng, len(placed)) * gain(LEVEL_DB - 35),
        )
        for kind, clips in over.items():
            yield (
                f"under {kind}",
                placed + at_level(stretch(corpus, clips, len(placed), rng), LEVEL_DB),
            )


def ordinary_minutes(
    corpus: Corpus, split: str, rng: Generator, *, household: bool = True
) -> Iterator[Floats]:
    """Without end: one or two of speech, music and household sound (or else room tone)."""
    home = [
        x for x in corpus.split(split) if x.source in _HOME_SOURCES and not {*x.sounds} & {*ALERTS}
    ]
    kitchen = [x for x in home if x.source == "kitchen20"]
    pools = [kept_back(corpus, split, "speech"), kept_back(corpus, split, "music"), kitchen, home]
    if not household:
        pools[2:] = [[x for x in home if x.label in BACKGROUND_LABELS]]
    while True:
        layers = rng.choice(len(pools), rng.integers(1, 3), replace=False)
        mix = sum(
            at_level(stretch(corpus, pools[i], _MINUTE, rng), LEVEL_DB + rng.normal(0, 4))
            for i in layers
        )
        mix = convolve(np.asarray(mix, np.float32), room_response(rng))
        mix += np.resize(noise(rng, 8 * SAMPLE_RATE), _MINUTE) * gain(
            LEVEL_DB - rng.uniform(20, 45)
        )
        yield mix * gain(rng.uniform(-20, 6))


def empty_minutes(rng: Generator) -> Iterator[Floats]:
    """Silence, and hum and hiss at many levels."""
    yield np.zeros(_MINUTE, np.float32)
    for level_db in range(-75, -20, 6):
        yield at_level(hum(rng, 60), level_db)
        yield at_level(noise(rng, _MINUTE), level_db)


def whines() -> Iterator[Floats]:
    """Pure, unbroken tones at a smoke alarm's pitches: 44 of them, at three levels."""
    for hz in np.geomspace(2500, 4100, 44):
        yield from (at_level(tone(hz, 14), level_db) for level_db in (-24, -34, -44))


def stretch(corpus: Corpus, clips: Sequence[Clip], length: int, rng: Generator) -> Floats:
    """Clips end to end, a little faster or slower each time that they are used."""
    odds = np.array([x.length for x in clips], float) ** 0.5
    pieces: list[Floats] = []
    while sum(map(len, pieces)) < length:
        clip = clips[rng.choice(len(clips), p=odds / odds.sum())]
        start = int(rng.integers(max(clip.length - length, 0) + 1))
        pieces.append(
            faster(corpus.audio(clip, start, min(length, _MINUTE // 2)), rng.uniform(0.95, 1.05))
        )
    return np.concatenate(pieces)[:length]

"""Whether captions tell the truth."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from streamsed.analysis import hear
from streamsed.arrays import Floats
from streamsed.audio.decode import read_short
from streamsed.audio.effects import at_level, frame_levels_db, noise
from streamsed.config import Config
from streamsed.loaded import LoadedModel
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE
from streamsed.tuning import saved_tuning
from train.corpus import Clip, Corpus
from train.metrics.cider import cider_d
from train.phrases import named_sounds
from train.scenes import LEVEL_DB
from train.tables import rows

_PAIRS = 300


def of_one_sound(clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.complete and len(clip.sounds) == 1]


def captions(model: LoadedModel, samples: Floats) -> list[str]:
    result = hear(model, saved_tuning(model.base, Config(), None), [samples], scores=False)
    return [caption.text for caption in sorted(result.captions, key=lambda x: x.end)]


def measure(model: LoadedModel, corpus: Corpus, split: str, rng: Generator) -> dict[str, float]:
    """Every caption of a clip counts, so one wrong name anywhere makes the clip wrong."""
    clips = of_one_sound(corpus.split(split))
    named = [set(named_sounds(captions(model, corpus.audio(clip)))) for clip in clips]
    unknown = [
        captions(model, corpus.audio(x)) for x in corpus.split(split) if x.complete and not x.sounds
    ]
    orders = list(_orders(model, corpus, clips, rng))
    return {
        "clips of one known sound": len(clips),
        "name it": _share([x.sounds[0] in said for x, said in zip(clips, named, strict=True)]),
        "name a sound that is not there": _share(
            [bool(said - {*x.sounds}) for x, said in zip(clips, named, strict=True)]
        ),
        "two-sound scenes with both named in one caption": len(orders) / _PAIRS,
        "of those, in the right order": _share(orders),
        "unknown sounds with only vague captions": _share(
            [bool(x) and not named_sounds(x) for x in unknown]
        ),
        "unknown sounds with a wrong name": _share([bool(named_sounds(x)) for x in unknown]),
    }


def against_people(model: LoadedModel, audio: Path) -> dict[str, float]:
    """On the clips that people captioned. Ours for a clip is the longest that it gets."""
    listed = [x for x in rows(audio / "manifest.csv", "path", "captions") if x.cells["captions"]]
    said = (captions(model, read_short(audio / x["path"], 60)) for x in listed)
    ours = [max(texts, key=len, default="") for texts in said]
    return {
        "clips with people's captions": len(listed),
        "CIDEr-D on them": cider_d(ours, [x["captions"].split(" | ") for x in listed]),
    }


def _orders(
    model: LoadedModel, corpus: Corpus, clips: Sequence[Clip], rng: Generator
) -> Iterator[bool]:
    by_sound = {
        s: [x for x in clips if x.sounds == (s,)] for s in sorted({x.sounds[0] for x in clips})
    }
    for _ in range(_PAIRS):
        pair = rng.choice(list(by_sound), 2, replace=False).tolist()
        first, second = (
            _core(corpus.audio(by_sound[s][rng.integers(len(by_sound[s]))])) for s in pair
        )
        mix = np.concatenate(
            (np.pad(first, (SAMPLE_RATE, SAMPLE_RATE // 4)), np.pad(second, (0, SAMPLE_RATE)))
        )
        mix += at_level(noise(rng, len(mix)), LEVEL_DB - 35)
        said = ([s for s in named_sounds([text]) if s in pair] for text in captions(model, mix))
        if both := [sounds for sounds in said if len(sounds) == 2]:
            yield both[0] == pair


def _core(samples: Floats) -> Floats:
    """Up to three seconds, from the first loud frame to the last."""
    levels = frame_levels_db(samples)
    loud = np.flatnonzero(levels > levels.max() - 20)
    loud = loud[loud < loud[0] + 3 * SAMPLE_RATE // FRAME_SAMPLES]
    return at_level(samples[loud[0] * FRAME_SAMPLES : (loud[-1] + 1) * FRAME_SAMPLES], LEVEL_DB)


def _share(hits: Sequence[bool]) -> float:
    return float(np.mean(hits))

"""Data sets in the papers' layouts, made of scenes from our corpus, for want of the real audio."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from streamsed.audio.wav import write_wav
from streamsed.timing import FRAME_S, SAMPLE_RATE
from train.corpus import Corpus
from train.metrics.events import runs
from train.papers.caption_sets import (
    AUDIOCAPS_COLUMNS,
    CLOTHO_COLUMNS,
    audiocaps_table,
    clotho_table,
)
from train.papers.desed import LAYOUT
from train.scenes import Scene, SceneMaker
from train.sounds import COLUMN

_CLIP_S = 10
_DESED_SOUNDS = {
    "Alarm_bell_ringing": ("alarm_clock", "phone_ring", "doorbell", "smoke_alarm"),
    "Blender": ("blender",),
    "Cat": ("cat",),
    "Dishes": ("dishes",),
    "Dog": ("dog",),
    "Electric_shaver_toothbrush": ("shaver",),
    "Frying": ("frying",),
    "Running_water": ("running_water",),
    "Speech": ("speech",),
    "Vacuum_cleaner": ("vacuum_cleaner",),
}
# The corpus's split behind each part, and its clips at full size.
_DESED_PARTS = {
    "weak": ("train", 1578),
    "strong": ("train", 2045),
    "unlabelled": ("train", 4000),
    "validation": ("val", 300),
    "evaluation": ("test", 692),
}
# The starts of the words by which a caption names one of our sounds.
_WORDS = {
    "alarm_clock": "alarm",
    "baby_cry": "baby|infant|cries|crying",
    "bird": "bird|chirp|tweet",
    "car_horn": "horn|honk",
    "cat": r"cats?\b|meow",
    "clapping": "clap|applau",
    "cough": "cough",
    "dishes": "dishes|plates|cutlery|silverware|utensil",
    "dog": "dog|bark",
    "door": r"doors?\b",
    "footsteps": "footstep|walk",
    "frying": "fry|fries|sizzl",
    "glass_break": "shatter",
    "knock": "knock",
    "laughter": "laugh",
    "music": "music",
    "rain": "rain",
    "running_water": "water|faucet",
    "scream": "scream",
    "siren": "siren",
    "sneeze": "sneez",
    "snore": r"snor[ei]",
    "speech": "speak|talk|speech|convers|chatter",
    "toilet_flush": "toilet|flush",
    "typing": "typing|types|keyboard",
    "vacuum_cleaner": "vacuum",
}


def make(corpus: Corpus, text: Path, folder: Path, size: float, rng: Generator) -> None:
    """Writes desed/, clotho/ and audiocaps/. `text` holds the real caption tables."""
    makers = {
        split: SceneMaker(
            corpus, [x for x in corpus.split(split) if x.complete], rng, distort=split == "train"
        )
        for split in ("train", "val", "test")
    }
    for part, (split, count) in _DESED_PARTS.items():
        _desed_part(makers[split], part, round(count * size), folder / "desed", rng)
    for name, split, count in (("development", "train", 2000), ("evaluation", "test", 200)):
        table = f"clotho_captions_{name}.csv"
        made = _matching(
            makers[split], clotho_table(text / table), round(count * size), folder / "clotho" / name
        )
        _write_table(folder / "clotho" / table, CLOTHO_COLUMNS, ((k, *x) for k, x in made.items()))
    for split, count in (("train", 6000), ("val", 100), ("test", 200)):
        real = audiocaps_table(text / f"audiocaps_{split}.csv")
        made = _matching(makers[split], real, round(count * size), folder / "audiocaps" / split)
        lines = ((key, caption) for key, captions in made.items() for caption in captions)
        _write_table(folder / "audiocaps" / f"{split}.csv", AUDIOCAPS_COLUMNS, lines)


def _desed_part(maker: SceneMaker, part: str, count: int, folder: Path, rng: Generator) -> None:
    kinds = [own for x in _DESED_SOUNDS.values() if (own := [s for s in x if s in maker.sounds])]
    table, audio = LAYOUT[part]
    lines: list[Sequence[object]] = []
    for name in tqdm([f"{part}-{i}.wav" for i in range(count)], part, disable=None):
        drawn = [rng.choice(kinds[i]) for i in rng.integers(len(kinds), size=rng.integers(1, 4))]
        scene = _scene(maker, drawn, folder / "audio" / audio / name)
        frames = scene.present[: round(_CLIP_S / FRAME_S)]
        present = [frames[:, [COLUMN[s] for s in x]].any(axis=1) for x in _DESED_SOUNDS.values()]
        events = runs(np.array(present).T, list(_DESED_SOUNDS), FRAME_S)
        if part == "unlabelled":
            lines.append((name,))
        elif part == "weak":
            lines.append((name, ",".join(dict.fromkeys(x[0] for x in events))))
        else:
            lines += [(name, f"{on:.2f}", f"{off:.2f}", sound) for sound, on, off in events]
    columns = {"unlabelled": (), "weak": ("event_labels",)}.get(
        part, ("onset", "offset", "event_label")
    )
    _write_table(folder / "metadata" / table, ("filename", *columns), lines)


def _matching(
    maker: SceneMaker, captions: Mapping[str, list[str]], count: int, folder: Path
) -> dict[str, list[str]]:
    """A scene for each of the first `count` clips whose captions name sounds that we have."""
    named = ((key, _named(own, maker.sounds)) for key, own in captions.items())
    chosen = dict(islice(((key, sounds) for key, sounds in named if sounds), count))
    for key, sounds in tqdm(chosen.items(), folder.name, disable=None):
        _scene(maker, sounds, folder / f"{key.removesuffix('.wav')}.wav")
    return {key: captions[key] for key in chosen}


def _named(captions: Sequence[str], available: Sequence[str]) -> list[str]:
    """Those that two in five of the captions name, in the order of their words."""
    places: dict[str, int] = {}
    votes: Counter[str] = Counter()
    for sound in _WORDS.keys() & available:
        for found in filter(None, (re.search(rf"\b({_WORDS[sound]})", x, re.I) for x in captions)):
            places.setdefault(sound, found.start())
            votes[sound] += 1
    return sorted(
        (x for x in votes if votes[x] >= 0.4 * len(captions)), key=lambda x: (places[x], x)
    )


def _scene(maker: SceneMaker, sounds: Sequence[str], path: Path) -> Scene:
    scene = maker.mix([maker.part(x, (i + 0.5) / len(sounds)) for i, x in enumerate(sounds)])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, scene.heard[: _CLIP_S * SAMPLE_RATE])
    return scene


def _write_table(path: Path, columns: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(
            [columns, *lines]
        )

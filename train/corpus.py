"""The real recordings: decoded once, checked by the teacher, and kept in one memory-mapped file."""

import csv
import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from streamsed.arrays import Floats
from streamsed.audio.decode import decode
from streamsed.audio.effects import at_level, frame_levels_db
from streamsed.errors import StreamsedError
from streamsed.timing import SAMPLE_RATE
from train import debian, outside
from train.sounds import ALERTS, SOUNDS
from train.teacher import Teacher, sound_logits

log = logging.getLogger(__name__)

# Left out while a recipe is chosen, so that it is judged on microphones that it never heard.
UNSEEN_SOURCES = frozenset(
    [
        "animals",
        "dcase2016-task2",
        "giulbia-baby",
        "khan-snoring",
        "ms-snsd",
        "restroom-flush",
        "tsai-abnormal",
        "zalmotek-glass",
    ]
)

_PIECE_SAMPLES = 4 * SAMPLE_RATE
_FILES_OF_SPEECH_PER_PACKAGE = 500
_LONGEST_DEBIAN_SAMPLES = 40 * SAMPLE_RATE
# These turn up unlabelled in clips of anything.
_STOWAWAYS = ("speech", "music", "beep", "bird", "running_water")
# These are known by their use, and can sound like speech or music to the teacher.
_SIGNALS = {"phone_ring", "alarm_clock", "doorbell", "smoke_alarm", "co_alarm", "beep"}
# An alert that the teacher hears in these is its mistake, and just what the detector must not copy.
_WITHOUT_ALERTS = {"kitchen20", "washroom", "ms-snsd", "scenes", "room-tone", "music"}
# So is any of these sounds in washing-up, where a tap passes for them.
_WASHING_UP = {"clean_dishes", "doing_the_dishes", "utensil_cleaning"}
_LIKE_A_TAP = ("hair_dryer", "vacuum_cleaner", "frying", "toilet_flush", "rain")


@dataclass(frozen=True, slots=True)
class Clip:
    name: str
    source: str
    # train, val, test, kept_back, outside, dropped, or piece: a cut of a loosely labelled clip
    split: str
    group: str
    label: str
    sounds: tuple[str, ...]
    complete: bool
    doubtful: tuple[str, ...] = ()  # not labelled, but not safe to call absent
    start: int = 0
    length: int = 0


class Corpus:
    def __init__(self, folder: Path) -> None:
        rows = json.loads((folder / "clips.json").read_text())
        self.clips = [
            Clip(**row | {"sounds": tuple(row["sounds"]), "doubtful": tuple(row["doubtful"])})
            for row in rows
        ]
        self._samples = np.memmap(folder / "samples.f16", np.float16, "r")

    def audio(self, clip: Clip, start: int = 0, length: int | None = None) -> Floats:
        end = clip.length if length is None else min(start + length, clip.length)
        return np.array(self._samples[clip.start + start : clip.start + end], np.float32)

    def split(self, name: str) -> list[Clip]:
        return [clip for clip in self.clips if clip.split == name]

    def training_clips(self) -> list[Clip]:
        return [clip for clip in self.split("train") if clip.complete] + self.split("piece")

    def seen_clips(self) -> list[Clip]:
        """What a model may train on, if it is to be judged on `unseen_clips`."""
        return [clip for clip in self.training_clips() if clip.source not in UNSEEN_SOURCES]

    def unseen_clips(self) -> list[Clip]:
        return [x for x in self.clips if x.source in UNSEEN_SOURCES and x.split in ("train", "val")]


def prepare(audio: Path, packages: Path, teacher: Teacher, folder: Path) -> None:
    """Write the corpus that `Corpus(folder)` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    clips: list[Clip] = []
    start = 0
    recordings = list(_recordings(audio, packages))
    with (folder / "samples.f16").open("wb") as file, ThreadPoolExecutor(2) as pool:
        decoded = tqdm(pool.map(_decoded, recordings), total=len(recordings), mininterval=10)
        for (clip, _), samples in zip(recordings, decoded, strict=True):
            if len(samples) < SAMPLE_RATE // 10 or not samples.any():
                continue
            clip = replace(clip, start=start, length=len(samples))
            clips += _reviewed(clip, samples, teacher) if clip.split == "train" else [clip]
            samples.astype(np.float16).tofile(file)
            start += len(samples)
    (folder / "clips.json").write_text(json.dumps([asdict(clip) for clip in clips]))


def _recordings(audio: Path, packages: Path) -> Iterator[tuple[Clip, Path]]:
    with (audio / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            sounds = tuple(filter(None, row["sounds"].split(";")))
            fields = (row[key] for key in ("path", "source", "split", "group", "label"))
            name, source, split, group, label = fields
            if label != "impulse_response":
                clip = Clip(name, source, split, group, label, sounds, row["complete"] == "1")
                yield clip, audio / name
    for package in debian.PACKAGES | debian.KEPT_BACK:
        kept_back = package in debian.KEPT_BACK
        files = list(debian.recordings(packages, package))
        speech = [file for file in files if file[1] == ("speech",)]
        step = 1 if kept_back else len(speech) // _FILES_OF_SPEECH_PER_PACKAGE + 1
        for path, hints in [file for file in files if file[1] != ("speech",)] + speech[::step]:
            name = path.relative_to(packages).as_posix()
            split = "kept_back" if kept_back else "train"
            yield Clip(name, package, split, name, "", hints, False), path
    for package, path, sounds in outside.recordings(packages):
        name = path.relative_to(packages).as_posix()
        yield Clip(name, package, "outside", name, "", sounds, True), path


def _decoded(recording: tuple[Clip, Path]) -> Floats:
    clip, path = recording
    longest = _LONGEST_DEBIAN_SAMPLES if clip.source in debian.PACKAGES else np.inf
    pieces = [np.zeros(0, np.float32)]
    try:
        for piece in decode(path):
            pieces.append(piece)
            if sum(map(len, pieces)) > longest:
                break
    except StreamsedError as error:
        log.warning("%s", error)
    return np.concatenate(pieces)


def _mislabelled(clip: Clip, heard: dict[str, float]) -> bool:
    """The teacher finds no trace of the clip's sound, and is sure of speech or music instead."""
    if not clip.sounds or _SIGNALS & {*clip.sounds}:
        return False
    return max(heard[s] for s in clip.sounds) < 0.01 and max(heard["speech"], heard["music"]) > 0.8


def _ruled_out(clip: Clip) -> list[str]:
    talk_or_tune = clip.source in debian.PACKAGES and clip.sounds in (("speech",), ("music",))
    alerts = ALERTS if talk_or_tune or clip.source in _WITHOUT_ALERTS else ()
    return [*alerts, *(_LIKE_A_TAP if clip.label in _WASHING_UP else ())]


def _reviewed(clip: Clip, samples: Floats, teacher: Teacher) -> list[Clip]:
    """Keep a fully labelled clip whole. Cut any other up, and let the teacher place its labels."""

    def scores(piece: Floats) -> dict[str, float]:
        _, logits = teacher.hear(at_level(piece, -22), SAMPLE_RATE * 2 // 3)
        return dict(zip(SOUNDS, expit(sound_logits(teacher, logits).max(axis=0)), strict=True))

    if clip.complete:
        heard = scores(samples)
        if _mislabelled(clip, heard):
            return [replace(clip, split="dropped")]
        doubtful = tuple(s for s in _STOWAWAYS if heard[s] > 0.5 and s not in clip.sounds)
        return [replace(clip, doubtful=doubtful)]
    pieces = [clip]
    loudest = frame_levels_db(samples).max()
    count = max(round(len(samples) / _PIECE_SAMPLES), 1)
    length = len(samples) // count
    for start in range(0, count * length, length):
        piece = samples[start : start + length]
        if frame_levels_db(piece).max() < loudest - 35:
            continue
        heard = scores(piece) | dict.fromkeys(_ruled_out(clip), 0.0)
        # A ring tone is one by its use, which the teacher cannot hear.
        needed = {s: 0 if s == "phone_ring" else 0.08 for s in clip.sounds}
        sounds = tuple(s for s in SOUNDS if heard[s] >= needed.get(s, 0.85))
        doubtful = tuple(
            s for s in SOUNDS if s not in sounds and (heard[s] > 0.08 or s in clip.sounds)
        )
        placed = replace(clip, split="piece", start=clip.start + start, length=length)
        pieces.append(replace(placed, sounds=sounds, doubtful=doubtful))
    return pieces

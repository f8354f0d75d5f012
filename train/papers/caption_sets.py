"""The folder layouts of Clotho and AudioCaps."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamsed.errors import UsageError
from train.papers import features
from train.tables import rows

log = logging.getLogger(__name__)

CLOTHO_COLUMNS = ("file_name", *(f"caption_{i}" for i in range(1, 6)))
AUDIOCAPS_COLUMNS = ("youtube_id", "caption")
_YOUTUBE_ID_LENGTH = 11


@dataclass(frozen=True, slots=True, eq=False)
class Described:
    mel: np.typing.NDArray[np.float16]  # [steps, mels]
    captions: list[str]


@dataclass(frozen=True, slots=True)
class Domain:
    train: list[Described]
    val: list[Described]
    test: list[Described]


def clotho_table(path: Path) -> dict[str, list[str]]:
    """The captions of each file."""
    return {x["file_name"]: [x[c] for c in CLOTHO_COLUMNS[1:]] for x in rows(path, *CLOTHO_COLUMNS)}


def audiocaps_table(path: Path) -> dict[str, list[str]]:
    """The captions of each YouTube id."""
    captions = defaultdict(list)
    for row in rows(path, *AUDIOCAPS_COLUMNS):
        captions[row["youtube_id"]].append(row["caption"])
    return captions


def clotho(folder: Path) -> Domain:
    """Its first release has no validation split, so a tenth of `development` stands in."""

    def split(name: str) -> list[Described]:
        # Some of its files' names start or end with a space, which a table's cells lose.
        files = {x.name.strip(): x for x in (folder / name).glob("*")}
        return _described(
            clotho_table(folder / f"clotho_captions_{name}.csv"), files, folder / name
        )

    train, test = split("development"), split("evaluation")
    if (folder / "clotho_captions_validation.csv").exists():
        return Domain(train, split("validation"), test)
    return Domain([x for i, x in enumerate(train) if i % 10], train[::10], test)


def audiocaps(folder: Path) -> Domain:
    """It ships no audio. A file's name starts with its YouTube id, or with Y and the id."""

    def split(name: str) -> list[Described]:
        paths = sorted((folder / name).glob("*"))
        files = {x.name[i : i + _YOUTUBE_ID_LENGTH]: x for i in (1, 0) for x in paths}
        return _described(audiocaps_table(folder / f"{name}.csv"), files, folder / name)

    return Domain(split("train"), split("val"), split("test"))


def _described(
    captions: Mapping[str, list[str]], files: Mapping[str, Path], folder: Path
) -> list[Described]:
    found = [key for key in captions if key in files]
    if not found:
        raise UsageError(f"{folder} holds none of the recordings that its table names.")
    if len(found) < len(captions):
        log.warning(
            "%s lacks %d of its %d files.", folder, len(captions) - len(found), len(captions)
        )
    mels = features.mels([files[key] for key in found])
    return [
        Described(mel.astype("f2"), captions[key]) for key, mel in zip(found, mels, strict=True)
    ]

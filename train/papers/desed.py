"""The folder layout of DCASE 2019 task 4 (DESED), which is also how users give their own sounds."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamsed.detect.mel import POWER_FLOOR
from streamsed.errors import UsageError
from streamsed.sounds import sound_key
from streamsed.timing import SAMPLE_RATE
from train.metrics.events import Labelled
from train.papers import features
from train.tables import rows

log = logging.getLogger(__name__)

CLIP_STEPS = 496
CLIP_S = CLIP_STEPS * features.STEP_SAMPLES / SAMPLE_RATE
_IGNORED_TAIL_STEPS = 25

# Each part's table under metadata/, and its folder under audio/.
LAYOUT = {
    "weak": ("train/weak.tsv", "train/weak"),
    "strong": ("train/synthetic.tsv", "train/synthetic"),
    "unlabelled": ("train/unlabel_in_domain.tsv", "train/unlabel_in_domain"),
    "validation": ("validation/validation.tsv", "validation"),
    "evaluation": ("eval/public.tsv", "eval/public"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    mel: np.typing.NDArray[np.float16]  # [CLIP_STEPS, mels]
    events: list[Labelled]  # a weak label lasts for the whole clip


class Labels:
    """Reads label tables. A sound keeps its first spelling, whatever the case or spacing later."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def read(self, part: str, table: Path) -> dict[str, list[Labelled]]:
        """The events of each file."""
        files: dict[str, list[Labelled]] = {}
        if part == "unlabelled":
            return {row["filename"]: [] for row in rows(table, "filename")}
        if part == "weak":
            for row in rows(table, "filename", "event_labels"):
                names = filter(sound_key, row.cells["event_labels"].split(","))
                events = files.setdefault(row["filename"], [])
                events += [(self._spelled(name), 0, CLIP_S) for name in names]
            return files
        for row in rows(table, "filename", "onset", "offset", "event_label"):
            events = files.setdefault(row["filename"], [])
            # A file's name alone says that none of the sounds is in it.
            if row.cells["onset"] or row.cells["offset"] or row.cells["event_label"]:
                onset, offset = row.seconds("onset"), row.seconds("offset")
                if offset <= onset:
                    raise row.error(f"the offset, {offset}, is not after the onset, {onset}.")
                events.append((self._spelled(row["event_label"]), onset, offset))
        return files

    def _spelled(self, name: str) -> str:
        return self._spellings.setdefault(sound_key(name), " ".join(name.split()))


@dataclass(frozen=True)
class DataSet:
    parts: dict[str, list[Clip]]  # by the keys of LAYOUT; empty where there is no table

    @property
    def sounds(self) -> list[str]:
        labelled = self.parts["weak"] + self.parts["strong"]
        return sorted({event[0] for clip in labelled for event in clip.events})


def load(folder: Path) -> DataSet:
    """Every table is checked before any audio is read. Missing audio is normal, and is counted."""
    labels, parts = Labels(), dict[str, list[Clip]]()
    tables = {part: folder / "metadata" / table for part, (table, _) in LAYOUT.items()}
    listed = {part: labels.read(part, x) if x.exists() else {} for part, x in tables.items()}
    for part, files in listed.items():
        audio = folder / "audio" / LAYOUT[part][1]
        found = {audio / name: x for name, x in files.items() if (audio / name).is_file()}
        if len(found) < len(files):
            log.warning("%s lacks %d of its %d files.", audio, len(files) - len(found), len(files))
        parts[part] = list(_clips(found, weak=part == "weak"))
    data = DataSet(parts)
    if not data.sounds or not any(clip.events for clip in parts["validation"]):
        raise UsageError(
            f"Training needs labelled audio in {tables['strong']} or {tables['weak']}, and in "
            f"{tables['validation']}."
        )
    return data


def _clips(files: dict[Path, list[Labelled]], *, weak: bool) -> Iterator[Clip]:
    """A longer recording is cut into clips, and a shorter one is filled with silence."""
    for (path, events), mel in zip(files.items(), features.mels(list(files)), strict=True):
        starts = range(0, max(len(mel) - _IGNORED_TAIL_STEPS, 1), CLIP_STEPS)
        if weak and len(starts) > 1:
            raise UsageError(f"{path} is longer than 10 s, so its labels need times.")
        mel = np.pad(mel, ((0, CLIP_STEPS), (0, 0)), constant_values=np.log(POWER_FLOOR))
        for i, start in enumerate(starts):
            moved = (
                (x, max(on - i * CLIP_S, 0), min(off - i * CLIP_S, CLIP_S)) for x, on, off in events
            )
            yield Clip(
                mel[start : start + CLIP_STEPS].astype("f2"), [x for x in moved if x[1] < x[2]]
            )

"""Moves what was taught between data folders. The file holds corrections, and never any code."""

import json
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from streamsed.commands import Correct, checked
from streamsed.errors import StreamsedError
from streamsed.evidence import Evidence
from streamsed.recent import Excerpt
from streamsed.store import Store
from streamsed.store.corrections import WANTED, Correction

_FORMAT = 1
_INDEX = "corrections.json"
_LARGEST_PART_BYTES = 16_000_000
_PARTS = ("evidence", "recording")


def export_corrections(store: Store, path: Path) -> int:
    """Returns how many. The file holds audio from the home, so only its owner can read it."""
    corrections = store.corrections.in_state(*WANTED)
    partial = path.with_name(f".{path.name}.part")
    try:
        partial.touch(0o600)
        with zipfile.ZipFile(partial, "w") as archive:
            index = {"format": _FORMAT, "corrections": [asdict(x) for x in corrections]}
            archive.writestr(_INDEX, json.dumps(index, ensure_ascii=False, indent=1))
            for x in corrections:
                for part, blob in zip(_PARTS, store.corrections.material(x.id), strict=True):
                    archive.writestr(f"{x.id}.{part}", blob or b"")
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise StreamsedError(f"Cannot write {path}: {error.strerror}.") from None
    return len(corrections)


def import_corrections(store: Store, path: Path) -> list[int]:
    """Queue those that are not here yet; all of them, or none if the file is bad."""
    here = {(x.created, x.summary) for x in store.corrections.in_state(*WANTED)}
    try:
        with zipfile.ZipFile(path) as archive, store.transaction():
            index = json.loads(_read(archive, _INDEX))
            if index["format"] > _FORMAT:
                raise StreamsedError(f"{path} was written by a newer streamsed. Upgrade this one.")
            corrections = TypeAdapter(list[Correction]).validate_python(index["corrections"])
            return [
                store.corrections.add(
                    *_checked(x, *(_read(archive, f"{x.id}.{p}") for p in _PARTS))
                )
                for x in corrections
                if (x.created, x.summary) not in here
            ]
    except OSError as error:
        raise StreamsedError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise StreamsedError(
            f"{path} is damaged, or is not from `streamsed model export`. Nothing was imported."
        ) from None


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _LARGEST_PART_BYTES:
        raise ValueError(f"{name} is too large")
    return archive.read(name)


def _checked(
    x: Correction, evidence: bytes, recording: bytes
) -> tuple[Correction, bytes | None, bytes | None]:
    """Hold it to the rules for a correction that is typed."""
    typed = checked(Correct, id="", text=x.text, sound=x.sound, absent=x.absent)
    phrase = x.phrase and checked(Correct, id="", text=x.phrase).text
    if evidence:
        _ = Evidence.from_bytes(evidence).mentions[x.subject or 0]
    if recording or not evidence:
        samples = Excerpt.from_bytes(recording).samples
        if samples.ndim != 1 or not np.isfinite(samples).all():
            raise ValueError("not audio")
    fresh = replace(x, state="queued", ready=True, lesson=None, version=None, reason=None)
    fresh = replace(fresh, text=typed.text, phrase=phrase, sound=typed.sound, absent=typed.absent)
    return fresh, evidence or None, recording or None

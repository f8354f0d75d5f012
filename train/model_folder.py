"""Writes a model's files together with the manifest that vouches for them."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from streamsed.loaded import LoadedModel
from streamsed.model.base import MANIFEST, BaseModel
from streamsed.sounds import Sound


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        exists = (path / MANIFEST).exists()
        self.manifest: dict[str, Any] = json.loads((path / MANIFEST).read_text()) if exists else {}

    def write(self, name: str, content: bytes) -> None:
        (self.path / name).write_bytes(content)
        self.note(files=self.manifest.get("files", {}) | {name: zlib.crc32(content)})

    def note(self, **entries: object) -> None:
        self.manifest |= entries
        (self.path / MANIFEST).write_text(json.dumps(self.manifest, indent=1) + "\n")

    def note_sounds(self, sounds: Iterable[Sound]) -> None:
        self.note(sounds=[{k: v for k, v in asdict(x).items() if k != "enabled"} for x in sounds])

    def loaded(self) -> LoadedModel:
        """The model as far as it is written."""
        return LoadedModel(BaseModel(self.path, self.manifest), "cpu")

"""The base model: the files in `models/`, checked and loaded once per process."""

import json
import zlib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any

from streamsed.arrays import Floats
from streamsed.errors import StreamsedError
from streamsed.packing import Arrays, unpack
from streamsed.sounds import Sound

MANIFEST = "model.json"


@dataclass(frozen=True, eq=False)
class BaseModel:
    folder: Path
    manifest: dict[str, Any]

    @cached_property
    def id(self) -> str:
        """Changes whenever any weight does, which is when learned versions need rebuilding."""
        return f"{zlib.crc32(json.dumps(self.manifest['files'], sort_keys=True).encode()):08x}"

    @cached_property
    def sounds(self) -> tuple[Sound, ...]:
        """In the order of the detector's outputs."""
        return tuple(Sound(**x, enabled=x["trusted"]) for x in self.manifest["sounds"])

    def figures(self, sound: str) -> tuple[str, str, str]:
        """Average precision on the test clips, YAMNet's, and the number of clips; or dashes."""
        if not (measured := self.manifest.get("quality", {}).get(sound)):
            return "-", "-", "-"
        peer = "-" if measured["peer"] is None else f"{measured['peer']:.2f}"
        return f"{measured['ours']:.2f}", peer, str(measured["clips"])

    def remark(self, sound: Sound, *, alert: bool) -> str:
        """What a user should know about `sound`."""
        if sound.name not in (x.name for x in self.sounds):
            note = "taught"
        elif not sound.trusted:
            note = "unreliable: off by default"
        else:
            note = "not measured" * (self.figures(sound.name)[0] == "-")
        return "; ".join(filter(None, ("alert" * alert, note)))

    def read(self, name: str) -> bytes:
        path = self.folder / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise _damaged(path, f"cannot be read ({error.strerror})") from None
        if zlib.crc32(content) != self.manifest["files"].get(name):
            raise _damaged(path, "is damaged")
        return content

    def packed(self, name: str) -> tuple[Any, Arrays]:
        return unpack(self.read(name))

    def array(self, file: str, name: str) -> Floats:
        return self.packed(file)[1][name]


def base_model(folder: str | Path = "") -> BaseModel:
    """The model in `folder`, or the shipped one."""
    return _opened(Path(folder or str(resources.files("streamsed_models"))))


@cache
def _opened(folder: Path) -> BaseModel:
    try:
        model = BaseModel(folder, json.loads((folder / MANIFEST).read_bytes()))
        _ = model.id, model.sounds
    except OSError as error:
        raise _damaged(folder / MANIFEST, f"cannot be read ({error.strerror})") from None
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder / MANIFEST, "is damaged") from None
    return model


def _damaged(path: Path, problem: str) -> StreamsedError:
    return StreamsedError(
        f"The model file {path} {problem}. Restore it, check `model` in the config, or install "
        "streamsed again. What you taught is stored elsewhere and is safe."
    )

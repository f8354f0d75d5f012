"""The base model, ready to run."""

from functools import cache, cached_property

from streamsed.arrays import Floats
from streamsed.caption.decoder import Captioner
from streamsed.detect.detector import Detector
from streamsed.model.base import BaseModel


class LoadedModel:
    """Safe to share between sources and threads. Each part loads when it is first used."""

    def __init__(self, base: BaseModel, accelerator: str) -> None:
        self.base = base
        self.detector = Detector(base, accelerator)

    def check(self) -> None:
        """Find a damaged file now, and not at the first sound or correction."""
        for name in self.base.manifest["files"]:
            self.base.read(name)

    @cached_property
    def captioner(self) -> Captioner:
        return Captioner(self.base)

    @cached_property
    def projection(self) -> Floats:
        return self.base.array("signature.npz", "projection")


@cache
def load(base: BaseModel, accelerator: str = "auto") -> LoadedModel:
    return LoadedModel(base, accelerator)

"""A version: everything that a home has taught, as a few small arrays."""

from dataclasses import asdict, dataclass, field

import numpy as np

from streamsed.arrays import Floats
from streamsed.packing import pack, unpack


@dataclass(frozen=True, slots=True)
class Lesson:
    """One thing that was taught, and that has a head of its own."""

    key: str  # the same for every correction that teaches it
    name: str | None = None  # raises events under this name
    phrase: str | None = None  # what captions say for it
    covers: tuple[str, ...] = ()  # base sounds whose words it replaces while it is heard
    raises: str | None = None  # the base sound of which it is an example or a finer kind
    vetoes: str | None = None  # the base sound that is not there while it is heard

    @property
    def label(self) -> str:
        return self.name or f"#{self.key}"


def _empty() -> Floats:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Version:
    """Number 0, which has no lessons, is the base model alone."""

    number: int = 0
    base_id: str = ""
    corrections: frozenset[int] = frozenset()
    lessons: tuple[Lesson, ...] = ()
    heads: Floats = field(default_factory=_empty)  # [lessons, signature width + 1 for the bias]
    rows: Floats = field(default_factory=_empty)  # [lessons, width]: added to the captioner's table

    def to_bytes(self) -> bytes:
        facts = {
            "base_id": self.base_id,
            "corrections": sorted(self.corrections),
            "lessons": [asdict(lesson) for lesson in self.lessons],
        }
        return pack(facts, heads=self.heads, rows=self.rows)

    @classmethod
    def from_bytes(cls, number: int, blob: bytes) -> "Version":
        facts, arrays = unpack(blob)
        lessons = (Lesson(**x | {"covers": tuple(x["covers"])}) for x in facts["lessons"])
        corrections = frozenset(facts["corrections"])
        return cls(number, facts["base_id"], corrections, tuple(lessons), **arrays)

"""Groups corrections into lessons, and says what each lesson's head should and should not hear."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from streamsed.arrays import Floats
from streamsed.learn.examples import Example, Rejected
from streamsed.model.version import Lesson
from streamsed.sounds import DEFAULT_ALERTS, Sound, sound_key
from streamsed.store.corrections import Correction
from streamsed.text import spoken

MOST_LESSONS = 200
# Two examples whose mean signatures agree this well are one sound.
SAME_SOUND = 0.9
_REPLAYED = 8  # a lesson's newest examples, and as many of its oldest


@dataclass(frozen=True, eq=False)
class Material:
    """A lesson, and the corrections behind it."""

    lesson: Lesson
    corrections: list[Correction]
    examples: list[Example]
    denied: list[Example]  # in which the user said that it was not there
    vetoed: tuple[int, Sound] | None = None

    def shown(self, example: Example) -> np.typing.NDArray[np.bool_]:
        """The hops of `example` on which the head should fire."""
        if self.vetoed:
            column, sound = self.vetoed
            mistaken = example.scores[:, column] >= sound.threshold * sound.hold
            return mistaken if mistaken.any() else example.telling
        return example.telling

    def positives(self) -> Floats:
        return np.concatenate([x.signatures[self.shown(x)] for x in self.examples])


class Curriculum:
    def __init__(self, sounds: Sequence[Sound], example: Callable[[Correction], Example]) -> None:
        self._base = {sound.name: (column, sound) for column, sound in enumerate(sounds)}
        self._thresholds = np.array([sound.threshold for sound in sounds])
        self._example = example

    def materials(self, corrections: Sequence[Correction]) -> list[Material]:
        """`corrections` are in order of age, and each that teaches has its `lesson` set."""
        groups: dict[str, list[Correction]] = defaultdict(list)
        denials: dict[str, list[Correction]] = defaultdict(list)
        for correction in corrections:
            if correction.lesson:
                groups[correction.lesson].append(correction)
            if correction.absent:
                denials[correction.absent].append(correction)
        materials = []
        for key, group in groups.items():
            examples = self._replayed(group)
            lesson = self._lesson(key, group, examples)
            denied = self._replayed(denials.get(lesson.name or lesson.raises or "", []))
            materials.append(Material(lesson, group, examples, denied))
        for name, group in denials.items():
            if name in self._base:
                lesson = Lesson(f"not {name}", vetoes=name)
                materials.append(
                    Material(lesson, group, self._replayed(group), [], self._base[name])
                )
        return materials

    def lessons_to_join(self, new: Correction, known: Sequence[Material]) -> list[str]:
        """The keys of the lessons that `new` is a further example of, best first."""
        example = self._example(new)
        self._check_built_in(new, example)
        named: list[str] = []  # at most one: two names never merge
        joined: list[str] = []
        for material in (x for x in known if not x.vetoed):
            name = _latest(x.sound for x in material.corrections)
            if new.absent and new.absent == name:
                continue
            if name and name == new.sound:
                named = [material.lesson.key]
                continue
            same_sound = any(x.centre @ example.centre >= SAME_SOUND for x in material.examples)
            if name and new.sound:
                built_in = name in self._base or new.sound in self._base
                if same_sound and not built_in:
                    raise Rejected(
                        f"It cannot be told apart from {name!r}. Teach it under that name, or "
                        f"forget {name!r} first."
                    )
            elif same_sound or _same_words(new.phrase, material.lesson.phrase):
                if not name:
                    joined.append(material.lesson.key)
                elif not named:
                    named = [material.lesson.key]
        joined = named + joined
        if not joined and len(known) >= MOST_LESSONS:
            raise Rejected(
                f"The limit of {MOST_LESSONS} taught sounds is reached. Forget one first."
            )
        return joined

    def _replayed(self, group: list[Correction]) -> list[Example]:
        chosen = group if len(group) <= 2 * _REPLAYED else group[:_REPLAYED] + group[-_REPLAYED:]
        return [self._example(correction) for correction in chosen]

    def _lesson(self, key: str, group: list[Correction], examples: list[Example]) -> Lesson:
        name, phrase = _latest(x.sound for x in group), _latest(x.phrase for x in group)
        # What the base model takes it for, on any fair share of the takes.
        shares = (np.concatenate([x.peaks for x in examples]) >= 0.6 * self._thresholds).mean(0)
        covers = tuple(x.name for i, x in self._base.values() if not x.hidden and shares[i] >= 0.15)
        if name in self._base:
            return Lesson(key, None, phrase, (*covers, name), raises=name)
        parent = next(
            (x for x in DEFAULT_ALERTS if sound_key(name or "").endswith(sound_key(x))), None
        )
        covers += (parent,) if parent else ()
        return Lesson(key, name, phrase or spoken(name or ""), covers, raises=parent)

    def _check_built_in(self, new: Correction, example: Example) -> None:
        """A home's own alarm or doorbell can sound like anything. Another sound cannot."""
        if new.sound in self._base and new.sound not in DEFAULT_ALERTS:
            column, _ = self._base[new.sound]
            if example.scores[example.telling, column].max() < 0.01:
                raise Rejected(
                    f"The name {new.sound!r} is taken by a built-in sound that this is nothing "
                    "like. Choose another name."
                )


def _latest(values: Iterable[str | None]) -> str | None:
    return next(filter(None, reversed(list(values))), None)


def _same_words(a: str | None, b: str | None) -> bool:
    return bool(a and b and a.casefold() == b.casefold())

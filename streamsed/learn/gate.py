"""Lets a version go live only if the correction took and old sounds did not get worse."""

from collections.abc import Collection, Sequence

import numpy as np

from streamsed.arrays import Floats
from streamsed.learn.anchors import Anchors
from streamsed.learn.examples import Example, Rejected
from streamsed.learn.lessons import Material
from streamsed.model.version import Version
from streamsed.store.versions import Report
from streamsed.taught import head_scores
from streamsed.text import spoken

_MOST_ANCHORS_CLAIMED = 0.01
_MOST_OF_A_SOUND_VETOED = 0.05


def check_vetoes(version: Version, anchors: Anchors, alerts: Collection[str]) -> None:
    """No correction may cost an alert a single anchor."""
    for lesson, head in zip(version.lessons, version.heads, strict=True):
        if lesson.vetoes:
            lost = _fires(anchors.of(lesson.vetoes), head)
            if lost.sum() > (0 if lesson.vetoes in alerts else _MOST_OF_A_SOUND_VETOED * len(lost)):
                raise _too_real(lesson.vetoes)


def judge(
    last: Version,
    version: Version,
    materials: Sequence[Material],
    new: Collection[int],
    anchors: Anchors,
) -> Report:
    """What was measured. Raises `Rejected` with the reason."""
    old_heads = {x.key: head for x, head in zip(last.lessons, last.heads, strict=True)}
    before, after, kept, claimed = [], [], [], 0.0
    for material, head in zip(materials, version.heads, strict=True):
        lesson, old_head = material.lesson, old_heads.get(material.lesson.key)
        fresh = sum(x.id in new for x in material.corrections)
        untouched = not fresh and old_head is not None and np.array_equal(head, old_head)
        for age, example in enumerate(reversed(material.examples)):
            if untouched:
                kept.append(1.0)
                continue
            had = _recall(material, example, old_head) if old_head is not None else 0.0
            has = _recall(material, example, head)
            if age >= fresh:
                kept.append(min(has / had, 1) if had else 1)
                if has < had / 2:
                    raise Rejected(
                        f"It cannot be told apart from {_called(material)!r}, which was taught "
                        "before. Withdraw or forget that first, if this is the right one."
                    )
                continue
            before.append(had)
            after.append(has)
            if has < 0.5:
                raise _too_real(lesson.vetoes) if lesson.vetoes else _too_common()
        if fresh and not lesson.vetoes:
            claimed = float(_fires(anchors.signatures, head).mean())
            if claimed > _MOST_ANCHORS_CLAIMED:
                raise _too_common()
        if any(
            _fires(x.signatures[x.telling & (x.take == 0)], head).any() for x in material.denied
        ):
            raise Rejected(
                f"It cannot be told apart from what was taught as {_called(material)!r}. Raise "
                "that sound's threshold, or forget it."
            )
    learned = [x.summary for m in materials for x in m.corrections if x.id in new]
    covers = [s for m in materials if m.corrections[-1].id in new for s in m.lesson.covers]
    old_kept = round(min(_mean(kept), 1 - claimed), 3)
    return Report(list(dict.fromkeys(learned)), _mean(before), _mean(after), old_kept, covers)


def _recall(material: Material, example: Example, head: Floats) -> float:
    """The share of takes that the head hears. A veto must hear most of a take's hops."""
    shown = material.shown(example)
    fires, takes = _fires(example.signatures[shown], head), example.take[shown]
    needed = 0.75 if material.vetoed else 1e-6
    return _mean([float(fires[takes == take].mean() >= needed) for take in np.unique(takes)])


def _fires(signatures: Floats, head: Floats) -> np.typing.NDArray[np.bool_]:
    return head_scores(signatures, head[None])[:, 0] >= 0.5


def _mean(values: Sequence[float]) -> float:
    return round(float(np.mean(values)), 3) if values else 1.0


def _called(material: Material) -> str:
    lesson = material.lesson
    return lesson.name or lesson.phrase or lesson.raises or f"not {lesson.vetoes}"


def _too_real(sound: str) -> Rejected:
    return Rejected(
        f"It is too much like a real {spoken(sound)}, and learning it could make a real one be "
        "missed. Nothing was changed."
    )


def _too_common() -> Rejected:
    return Rejected(
        "It cannot be told apart from other sounds. Try a clearer example, closer to the "
        "microphone and with nothing else going on."
    )

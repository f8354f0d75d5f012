"""Makes the next version from the last one and the lessons as they now stand."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.learn.anchors import Anchors
from streamsed.learn.heads import fit_head
from streamsed.learn.lessons import Material
from streamsed.learn.lwf import Recipe
from streamsed.learn.phrasing import Phrasing
from streamsed.loaded import LoadedModel
from streamsed.model.version import Version
from streamsed.nets.captioner import new_rows
from streamsed.sounds import DEFAULT_ALERTS
from streamsed.taught import head_scores

# What it costs a head to fire on one hop of each kind, where missing all its own costs 1.
_RIVAL_COST = 0.003
_PROTECTED_COST = 0.1
_ALERT_COST = 1.0
_ALL_ANCHORS_COST = 40
# The home's uncorrected captions may hold the very sound that is being taught.
_SURELY_ANOTHER = 0.45


class Updater:
    def __init__(self, model: LoadedModel, recipe: Recipe) -> None:
        self._base_id, self._recipe = model.base.id, recipe
        self.anchors = Anchors(model.base)
        self.phrasing = Phrasing(model, self.anchors.captions)
        self._device = (
            "cuda" if model.detector.accelerator == "cuda" and torch.cuda.is_available() else "cpu"
        )

    def update(
        self,
        last: Version,
        materials: Sequence[Material],
        new: Collection[int],
        room: Sequence[Floats],
        rng: Generator,
    ) -> Version:
        """`new` are the corrections that `last` lacks. `room` is what the home has heard."""
        heads = {x.key: head for x, head in zip(last.lessons, last.heads, strict=True)}
        rows = {x.key: row for x, row in zip(last.lessons, last.rows, strict=True)}
        changed = [
            x
            for x in materials
            if x.lesson.key not in heads or any(c.id in new for c in x.corrections)
        ]
        for material in materials:
            key = material.lesson.key
            if material in changed:
                # With replay nothing that the old head knew is lost, so it need not hold this back.
                teacher = None if self._recipe.additions else heads.get(key)
                heads[key] = self._fit(material, materials, teacher, room)
            elif self._disturbed(material, heads[key], changed):
                heads[key] = self._fit(material, materials, heads[key], room, changed)

        lessons = tuple(x.lesson for x in materials)
        unsaid = [
            x
            for x in lessons
            if x.phrase and x.key not in {y.key for y in last.lessons if y.phrase}
        ]
        fresh = new_rows(
            len(lessons), torch.Generator().manual_seed(int(rng.integers(2**31)))
        ).numpy()
        table = np.array([rows.get(x.key, row) for x, row in zip(lessons, fresh, strict=True)])
        if unsaid:
            table = self.phrasing.fit(lessons, table, unsaid, self._recipe, rng)
        return Version(
            base_id=self._base_id,
            lessons=lessons,
            heads=np.array([heads[x.key] for x in lessons]),
            rows=table,
        )

    def _disturbed(self, material: Material, head: Floats, changed: Sequence[Material]) -> bool:
        """Whether an old head fires on what is new, and must learn not to."""
        rivals = [x.positives() for x in _rivals(material, changed)]
        rivals += [x.signatures[x.telling] for x in material.denied]
        return bool(rivals) and bool(head_scores(np.concatenate(rivals), head[None]).max() > 0.3)

    def _fit(
        self,
        material: Material,
        materials: Sequence[Material],
        teacher: Floats | None,
        room: Sequence[Floats],
        changed: Sequence[Material] = (),
    ) -> Floats:
        positives = material.positives()
        negatives = [(x.signatures[x.before], _RIVAL_COST) for x in material.examples]
        negatives += [(x.signatures[x.telling], _PROTECTED_COST) for x in material.denied]
        if not self._recipe.additions:
            # Only the newest example is at hand, as in the paper.
            latest = (changed or [material])[-1].examples[-1]
            shown = latest.signatures[latest.telling]
            negatives = [(latest.signatures[latest.before], 0.5)] + [
                (shown, 1 / len(shown))
            ] * bool(changed)
            positives = shown[:0] if changed else shown
            return fit_head(
                positives, negatives, teacher, latest.signatures, self._recipe.distil, self._device
            )

        anchors = self.anchors.signatures
        negatives.append((anchors, _ALL_ANCHORS_COST / len(anchors)))
        if vetoed := material.lesson.vetoes:
            cost = _ALERT_COST if vetoed in DEFAULT_ALERTS else _PROTECTED_COST
            negatives.append((self.anchors.of(vetoed), cost))
        rival_cost = _ALERT_COST if vetoed else _RIVAL_COST
        negatives += [(x.positives(), rival_cost) for x in _rivals(material, materials)]
        centres = np.array([x.centre for x in material.examples]).T
        negatives += [(x, _RIVAL_COST) for x in room if (x @ centres).max() < _SURELY_ANOTHER]
        kept = anchors if teacher is None else np.concatenate((anchors, *room))
        return fit_head(positives, negatives, teacher, kept, self._recipe.distil, self._device)


def _rivals(material: Material, others: Sequence[Material]) -> list[Material]:
    """The lessons whose examples this one's head must not fire on."""
    lesson = material.lesson
    if lesson.vetoes:
        mine = {x.id for x in material.corrections}
        return [
            x
            for x in others
            if x.lesson.raises == lesson.vetoes and not mine & {c.id for c in x.corrections}
        ]
    # A further example of a base sound may also have a name of its own.
    return [x for x in others if x is not material and not x.vetoed and _own(x) == _own(material)]


def _own(material: Material) -> bool:
    return bool(material.lesson.name or not material.lesson.raises)

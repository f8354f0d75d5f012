"""Works through the stored corrections until the live version matches them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.decoder import CaptionWriter
from streamsed.evidence import Evidence
from streamsed.learn import examples, gate
from streamsed.learn.examples import Example, Rejected
from streamsed.learn.lessons import Curriculum, Material
from streamsed.learn.lwf import Recipe
from streamsed.learn.supervisor import needs_rebuild
from streamsed.learn.update import Updater
from streamsed.loaded import LoadedModel
from streamsed.model.version import Version
from streamsed.recent import Excerpt
from streamsed.sounds import DEFAULT_ALERTS
from streamsed.store import Store
from streamsed.store.corrections import Correction, State
from streamsed.store.database import StoreError
from streamsed.store.versions import Report

log = logging.getLogger(__name__)

_ROOM_CAPTIONS = 150
_MOST_AT_ONCE = 8
_NEEDS_EXAMPLE = (
    "This was corrected after its audio had gone, and the base model has changed since. "
    "Make the sound again and correct its new caption."
)


class Learner:
    def __init__(
        self, store: Store, model: LoadedModel, recipe: Recipe, alerts: Sequence[str]
    ) -> None:
        self._store, self._model, self._recipe = store, model, recipe
        self._alerts = {*alerts, *DEFAULT_ALERTS}
        self._updater = Updater(model, recipe)
        self._curriculum = Curriculum(model.base.sounds, self._example)
        self._examples: dict[int, Example] = {}

    def catch_up(self) -> None:
        while True:
            if needs_rebuild(self._store, self._model.base.id):
                self._rebuild()
            elif waiting := self._next_corrections():
                self._learn(waiting)
            else:
                return

    def _next_corrections(self) -> list[Correction]:
        """The oldest that waits, with any further examples of the same name behind it."""
        waiting = [x for x in self._store.corrections.in_state("queued", "learning") if x.ready]
        if not waiting:
            return []
        first, *rest = waiting[:_MOST_AT_ONCE]
        return [
            first,
            *takewhile(lambda x: x.sound and x.sound == first.sound and not x.caption, rest),
        ]

    def _learn(self, new: list[Correction]) -> None:
        corrections = self._store.corrections
        with self._store.transaction():
            new = [x for x in new if corrections.get(x.id).state in ("queued", "learning")]
            corrections.set_state([x.id for x in new], "learning")
        new = [x for x in new if self._has_example(x)]
        try:
            if new:
                self._try_update(new)
        except StoreError:
            raise
        except Exception as error:
            # One correction that breaks the learner must not hold up all that follow it.
            if not isinstance(error, Rejected):
                log.exception("Learning failed")
            reason = str(error) if isinstance(error, Rejected) else f"Learning failed: {error!r}."
            self._settle([x.id for x in new], "rejected", reason)

    def _try_update(self, new: list[Correction]) -> None:
        last, live = self._store.versions.live(), self._store.corrections.in_state("live")
        replaced = [x for x in live if x.caption and x.caption == new[0].caption]
        kept = [x for x in live if x not in replaced]
        if new[0].sound or new[0].phrase:
            joined = self._curriculum.lessons_to_join(new[0], self._curriculum.materials(kept))
            key = joined[0] if joined else str(new[0].id)
            kept = [replace(x, lesson=key) if x.lesson in joined else x for x in kept]
            new = [replace(x, lesson=key) for x in new]
        ids = {x.id for x in new}
        materials = self._curriculum.materials(kept + new)
        teacher = Version() if replaced else last
        rng = np.random.default_rng(new[0].id)
        version = self._updater.update(teacher, materials, ids, self._room(), rng)
        report = Report([x.summary for x in new])
        if self._recipe.additions:
            gate.check_vetoes(version, self._updater.anchors, self._alerts)
            report = gate.judge(teacher, version, materials, ids, self._updater.anchors)
            self._check_phrases(version, materials, ids)
        with self._store.transaction():
            if number := self._publish(last, version, report, live + new, kept + new):
                later = "A later correction of the same caption replaced it."
                self._store.corrections.set_state(
                    [x.id for x in replaced], "withdrawn", number, later
                )
                self._store.corrections.set_state(sorted(ids), "live", number)

    def _rebuild(self) -> None:
        """Learn every remaining correction again, from the base model."""
        last = self._store.versions.live()
        live = [x for x in self._store.corrections.in_state("live") if self._has_example(x)]
        materials = self._curriculum.materials(live)
        rng = np.random.default_rng(last.number)
        version = self._updater.update(Version(), materials, (), self._room(), rng)
        for material, head in zip(materials, version.heads, strict=True):
            try:
                alone = Version(lessons=(material.lesson,), heads=head[None])
                gate.check_vetoes(alone, self._updater.anchors, self._alerts)
            except Rejected as error:
                self._settle([material.corrections[-1].id], "rejected", str(error))
                return
        report = Report([f"rebuilt from {len(live)} correction{'s' * (len(live) != 1)}"], 1.0)
        with self._store.transaction():
            self._publish(last, version, report, live, live)

    def _publish(
        self,
        last: Version,
        version: Version,
        report: Report,
        read: list[Correction],
        learned: list[Correction],
    ) -> int | None:
        """Make `version` live, unless the user has withdrawn or rolled back in the meantime."""
        now = {x.id: x for x in self._store.corrections.in_state("live", "learning")}
        if self._store.versions.live_number() != last.number or any(x.id not in now for x in read):
            return None
        for correction in learned:
            if correction.lesson != now[correction.id].lesson:
                self._store.corrections.set_lesson(correction.id, correction.lesson)
        ids = frozenset(x.id for x in learned)
        self._examples = {number: x for number, x in self._examples.items() if number in ids}
        return self._store.versions.add_live(replace(version, corrections=ids), report)

    def _check_phrases(self, version: Version, materials: list[Material], new: set[int]) -> None:
        """Through the graph that will run, and not the network that learned."""
        writer = CaptionWriter(self._model.captioner, version)
        for material in materials:
            if material.lesson.phrase and any(x.id in new for x in material.corrections):
                wanted = self._updater.phrasing.alone(writer.vocabulary, material.lesson)
                if writer.decode(wanted.labels, wanted.facts, wanted.features) != wanted.rows:
                    raise Rejected("The captioner did not take up the words. Please try again.")

    def _has_example(self, correction: Correction) -> bool:
        try:
            self._example(correction)
        except Rejected as error:
            stale = str(error) == _NEEDS_EXAMPLE
            self._settle([correction.id], "stale" if stale else "rejected", str(error))
            return False
        return True

    def _settle(self, numbers: list[int], state: State, reason: str) -> None:
        corrections = self._store.corrections
        with self._store.transaction():
            still = [n for n in numbers if corrections.get(n).state in ("learning", "live")]
            corrections.set_state(still, state, reason=reason)

    def _example(self, correction: Correction) -> Example:
        number, base_id = correction.id, self._model.base.id
        if number not in self._examples:
            if not (packed := self._store.corrections.heard(number, base_id)):
                packed = self._hear(correction).to_bytes()
                self._store.corrections.save_heard(number, base_id, packed)
            self._examples[number] = Example.from_bytes(packed)
        return self._examples[number]

    def _hear(self, correction: Correction) -> Example:
        packed, recording = self._store.corrections.material(correction.id)
        evidence = Evidence.from_bytes(packed) if packed else None
        subject = evidence.mentions[correction.subject or 0] if evidence else None
        if recording:
            excerpt, rng = Excerpt.from_bytes(recording), np.random.default_rng(correction.id)
            return examples.from_audio(
                self._model, excerpt, subject, rng, vary=self._recipe.additions
            )
        if evidence and subject and evidence.base_id == self._model.base.id:
            return examples.from_evidence(evidence, subject)
        raise Rejected(_NEEDS_EXAMPLE)

    def _room(self) -> list[Floats]:
        heard = map(Evidence.from_bytes, self._store.history.uncorrected_evidence(_ROOM_CAPTIONS))
        return [x.signatures for x in heard if x.base_id == self._model.base.id]

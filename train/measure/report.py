"""Each part of `python -m train evaluate`, as named figures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.detect.detector import Detector
from streamsed.detect.signature import hop_sums, unit
from streamsed.learn.lwf import RECIPES
from streamsed.timing import HOP_SAMPLES, SAMPLE_RATE
from train.corpus import Clip
from train.measure import alerts, captions, events, ranking, teaching
from train.measure.listeners import Ours, Peer
from train.metrics.events import macro
from train.model_folder import ModelFolder
from train.sounds import ALERTS, COLUMN
from train.takes import in_a_room
from train.workspace import Workspace

Figures = dict[str, float]

_FALSE_ALERT_HOURS = 10
_SCENES = 600


@dataclass
class Report:
    work: Workspace
    folder: ModelFolder
    split: str

    def __post_init__(self) -> None:
        self.model, self.corpus = self.folder.loaded(), self.work.corpus
        self.ours, self.peer = Ours(self.model.detector), Peer(self.work.teacher)
        self.sounds = self.model.base.sounds

    def clips(self, _rng: Generator) -> Figures:
        """On `test`, this also stores each sound's figures with the model."""
        clips = ranking.judged(self.corpus.split(self.split))
        scores = self._scores(clips)
        ours, peer = self._precisions(scores, clips)
        if self.split == "test":
            counts = Counter(sound for clip in clips for sound in clip.sounds)
            quality = {
                s: {
                    "ours": round(ours[s], 3),
                    "peer": round(peer[s], 3) if s in peer else None,
                    "clips": counts[s],
                }
                for s in ours
            }
            self.folder.note(quality=quality)
        fp32 = Ours(Detector(self.model.base, "cpu", fp32=True))
        exact = ranking.average_precisions(ranking.clip_scores(fp32, self.corpus, clips), clips)
        figures = {"clip mAP without int8": macro({s: exact[s] for s in peer})}
        figures |= _compared(ours, peer)
        trained_on = {clip.source for clip in self.corpus.training_clips()}
        if rows := [i for i, clip in enumerate(clips) if clip.source not in trained_on]:
            precisions = self._precisions(scores[:, rows], [clips[i] for i in rows])
            figures |= _compared(*precisions, " (sources not in training)")
        return figures

    def unseen(self, _rng: Generator) -> Figures:
        """Only honest for a detector trained with --leave-out-unseen."""
        clips = ranking.judged(self.corpus.unseen_clips())
        return _compared(*self._precisions(self._scores(clips), clips))

    def outside(self, rng: Generator) -> Figures:
        """Sources that no model trains on. They are as free to tune on as `val`."""
        clips = self.corpus.split("outside")
        music = alerts.kept_back(self.corpus, "val", "music")
        changes: dict[str, Callable[[Floats], Floats]] = {
            "as recorded": lambda x: x,
            "in a room": lambda x: in_a_room(rng, x),
            "under music": lambda x: in_a_room(
                rng, x, alerts.stretch(self.corpus, music, len(x) + 2 * SAMPLE_RATE, rng), 0
            ),
        }
        figures: Figures = {}
        for condition, change in changes.items():
            precisions = self._precisions(self._scores(clips, change), clips)
            figures |= _compared(*precisions, f" ({condition})")
        return figures

    def alerts(self, rng: Generator) -> Figures:
        figures: Figures = {}
        for sound in alerts.REPORTED:
            hits = defaultdict(list)
            for condition, samples in alerts.variants(self.corpus, self.split, sound, rng):
                hits[condition].append(sound in self._events(samples))
            if hits:
                figures[f"{sound} reported"] = float(np.mean(list(hits.values())))
                figures |= {f"  {sound}, {name}": float(np.mean(x)) for name, x in hits.items()}
        minutes = islice(
            alerts.ordinary_minutes(self.corpus, self.split, rng), 60 * _FALSE_ALERT_HOURS
        )
        false = Counter(x for minute in minutes for x in self._events(minute) if x in ALERTS)
        figures["false alerts an hour"] = false.total() / _FALSE_ALERT_HOURS
        figures |= {f"  {sound}": false[sound] / _FALSE_ALERT_HOURS for sound in ALERTS}
        empty = [x for minute in alerts.empty_minutes(rng) for x in self._events(minute)]
        figures["alerts on silence, hum and hiss"] = sum(x in ALERTS for x in empty)
        figures["other events on them"] = sum(x not in ALERTS for x in empty)
        figures["alerts on 132 whines"] = sum(
            x in ALERTS for whine in alerts.whines() for x in self._events(whine)
        )
        return figures

    def events(self, rng: Generator) -> Figures:
        val, made = (
            events.scenes(self.corpus, split, _SCENES, rng) for split in ("val", self.split)
        )
        tuned = events.tuned_for_peer(events.scored(self.peer, val), self.sounds)
        ours = events.f1_by_sound(events.scored(self.ours, made), self.sounds)
        peer = events.f1_by_sound(events.scored(self.peer, made), tuned)
        both = [sound for sound in ours if self._peer_knows(sound)]
        single = captions.of_one_sound(self.corpus.split(self.split))
        steady = events.steadiness(self.ours, self.sounds, self.corpus, single, rng)
        return {
            "event F1": macro({sound: ours[sound] for sound in both}),
            "event F1, YAMNet": macro({sound: peer[sound] for sound in both}),
            **{f"same event, {change}": share for change, share in steady.items()},
        }

    def embedding(self, rng: Generator) -> Figures:
        """Three-shot accuracy by nearest prototype on the `booth` sources."""
        booth = [clip for clip in self.corpus.clips if clip.source == "booth"]
        audio = [self.corpus.audio(clip) for clip in booth]
        ours = [
            hop_sums(self.model.detector.score(x)).sum(axis=0) @ self.model.projection
            for x in audio
        ]
        peer = [self.work.teacher.hear(x, HOP_SAMPLES)[0].mean(axis=0) for x in audio]
        labels = np.array([clip.label for clip in booth])
        return {
            "3-shot accuracy": _few_shot(unit(np.array(ours)), labels, rng),
            "3-shot accuracy, YAMNet": _few_shot(unit(np.array(peer)), labels, rng),
        }

    def captions(self, rng: Generator) -> Figures:
        figures = captions.measure(self.model, self.corpus, self.split, rng)
        if self.split == "test":
            figures |= captions.against_people(self.model, self.work.shared / "audio")
        return figures

    def teaching(self, rng: Generator) -> Figures:
        trial = teaching.prepare(self.model, self.corpus, self.split, rng)
        return {
            f"{recipe}: {name}": figure
            for recipe in RECIPES
            for name, figure in teaching.measure(
                self.model, trial, recipe, np.random.default_rng(0)
            ).items()
        }

    def _events(self, samples: Floats) -> list[str]:
        return [sound for sound, _, _ in events.events(self.ours.scores(samples), self.sounds)]

    def _peer_knows(self, sound: str) -> bool:
        return bool(self.work.teacher.classes[COLUMN[sound]])

    def _scores(self, clips: list[Clip], change: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """`[2, clips, sounds]`: ours and the peer's, on the same audio."""
        audio = (change(self.corpus.audio(clip)) for clip in clips)
        both = [
            [ranking.clip_score(x, samples) for x in (self.ours, self.peer)] for samples in audio
        ]
        return np.array(both).swapaxes(0, 1)

    def _precisions(self, scores: Floats, clips: list[Clip]) -> tuple[Figures, Figures]:
        ours, peer = (ranking.average_precisions(x, clips) for x in scores)
        return ours, {sound: x for sound, x in peer.items() if self._peer_knows(sound)}


PARTS: dict[str, Callable[[Report, Generator], Figures]] = {
    part.__name__: part
    for part in (
        Report.clips,
        Report.outside,
        Report.alerts,
        Report.events,
        Report.embedding,
        Report.captions,
        Report.teaching,
        Report.unseen,
    )
}


def _compared(ours: Figures, peer: Figures, suffix: str = "") -> Figures:
    behind = {f"  behind YAMNet: {s}": peer[s] - ours[s] for s in peer if peer[s] - ours[s] > 0.05}
    means = {"clip mAP": macro({s: ours[s] for s in peer}), "clip mAP, YAMNet": macro(peer)}
    return {name + suffix: x for name, x in (means | behind).items()}


def _few_shot(vectors: Floats, labels: np.typing.NDArray[np.str_], rng: Generator) -> float:
    names, right = np.unique(labels), []
    for _ in range(200):
        shots = np.array(
            [rng.choice(np.flatnonzero(labels == name), 3, replace=False) for name in names]
        )
        rest = np.setdiff1d(np.arange(len(labels)), shots)
        nearest = (vectors[rest] @ unit(vectors[shots].mean(axis=1)).T).argmax(axis=1)
        right.append((names[nearest] == labels[rest]).mean())
    return float(np.mean(right))

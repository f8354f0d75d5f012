"""Event F1 on made scenes, and whether an event survives small changes to its audio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Flags, Floats
from streamsed.audio.effects import gain
from streamsed.detect.events import EventTracker
from streamsed.sounds import Sound
from streamsed.timing import FRAME_S, HOP_SAMPLES
from train.corpus import Clip, Corpus
from train.measure.listeners import Listener
from train.metrics.events import Labelled, event_f1, macro, runs
from train.scenes import Scene, SceneMaker
from train.sounds import COLUMN, SOUNDS

_PEER_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.85)


@dataclass(frozen=True, slots=True)
class Scored:
    scores: Floats
    reference: list[Labelled]
    known: Flags


def events(scores: Floats, sounds: Sequence[Sound]) -> list[Labelled]:
    """What the product's event logic makes of `scores`. Sounds that are off are left out."""
    tracker = EventTracker()
    tracker.follow(sounds[: scores.shape[1]])
    ended = (
        edge.occurrence for edge in tracker.step(scores, 0) + tracker.flush() if not edge.start
    )
    shown = (x for x in ended if x.sound.enabled and not x.sound.hidden)
    return [(x.sound.name, x.onset * FRAME_S, x.offset * FRAME_S) for x in shown]


def scenes(corpus: Corpus, split: str, count: int, rng: Generator) -> list[Scene]:
    """One to three undistorted clips each, in a room."""
    maker = SceneMaker(corpus, [x for x in corpus.split(split) if x.complete], rng, distort=False)
    return [maker.scene(int(rng.integers(1, 4)), other_share=0.15) for _ in range(count)]


def scored(listener: Listener, made: Sequence[Scene]) -> list[Scored]:
    return [
        Scored(listener.scores(x.heard), runs(x.present[:, :-1], SOUNDS, FRAME_S), x.known)
        for x in made
    ]


def f1_by_sound(made: Sequence[Scored], sounds: Sequence[Sound]) -> dict[str, float]:
    def judged(x: Scored) -> list[Labelled]:
        """Not those that lie wholly where a clip's labels leave the sound open."""
        return [
            (sound, onset, offset)
            for sound, onset, offset in events(x.scores, sounds)
            if x.known[round(onset / FRAME_S) : round(offset / FRAME_S), COLUMN[sound]].any()
        ]

    return event_f1((x.reference, judged(x)) for x in made)


def tuned_for_peer(val: Sequence[Scored], sounds: Sequence[Sound]) -> list[Sound]:
    """Each sound's best threshold on `val`; for one that is not there, the best overall."""

    def at(threshold: float) -> list[Sound]:
        return [replace(x, threshold=threshold, enabled=True) for x in sounds]

    results = {threshold: f1_by_sound(val, at(threshold)) for threshold in _PEER_THRESHOLDS}

    def best(name: str) -> float:
        return max(results, key=lambda t: (results[t].get(name, 0), macro(results[t])))

    return [replace(x, threshold=best(x.name), enabled=True) for x in sounds]


def steadiness(
    listener: Listener,
    sounds: Sequence[Sound],
    corpus: Corpus,
    clips: Sequence[Clip],
    rng: Generator,
) -> dict[str, float]:
    """Among clips whose sound is detected, the share in which it still is after each change."""
    kept: dict[str, list[bool]] = {"shifted": [], "20 dB down": [], "clipped": []}
    for clip in clips:
        samples = corpus.audio(clip)

        def heard(audio: Floats, sound: str = clip.sounds[0]) -> bool:
            return any(x[0] == sound for x in events(listener.scores(audio), sounds))

        if heard(samples):
            kept["shifted"].append(heard(np.pad(samples, (int(rng.integers(1, HOP_SAMPLES)), 0))))
            kept["20 dB down"].append(heard(samples * gain(-20)))
            kept["clipped"].append(heard((samples * (4 / np.abs(samples).max())).clip(-1, 1)))
    return {change: float(np.mean(hits)) for change, hits in kept.items()}

"""How well corrections teach, through the real learner process."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.audio.source import Piece, in_hops
from streamsed.caption.decoder import CaptionWriter
from streamsed.commands import Correct, Teach
from streamsed.config import Config
from streamsed.control import Control
from streamsed.detect.frames import Frames
from streamsed.hearing import Hearing
from streamsed.learn.supervisor import LearnerProcess
from streamsed.loaded import LoadedModel
from streamsed.messages import Caption
from streamsed.model.version import Version
from streamsed.recent import Recent
from streamsed.store import Store
from streamsed.stretch import Stretch
from streamsed.timing import FRAME_S, SAMPLE_RATE
from streamsed.tuning import Tuner
from train.corpus import Clip, Corpus
from train.measure.alerts import ordinary_minutes
from train.measure.captions import of_one_sound
from train.phrases import named_sounds
from train.scenes import BACKGROUND_LABELS
from train.takes import gadget, in_a_room, recorded_things

SOUNDS_TAUGHT = 30
_TAKES = 5
_BACKGROUND_MINUTES = 120
_CORRECTIONS = 3
_MARK = "§"  # in every taught phrase, and in no other


@dataclass(frozen=True, slots=True)
class Thing:
    name: str
    taught: list[Floats]
    other_takes: list[Frames]
    mixed_takes: list[Frames]  # under speech or music, 6 dB below it

    @property
    def phrase(self) -> str:
        return f"{_MARK}{self.name}{_MARK} ertönt"


@dataclass(frozen=True, slots=True)
class Trial:
    things: list[Thing]
    old: list[tuple[Clip, Frames]]  # clips of base sounds
    background: list[Frames]


@dataclass(frozen=True, slots=True)
class Said:
    events: set[str]
    captions: list[str]
    taught_events: int


def prepare(model: LoadedModel, corpus: Corpus, split: str, rng: Generator) -> Trial:
    """`test` teaches the `booth` sources that we do not know; `val`, clips cut into takes."""
    clips = corpus.split(split)
    others = [clip for clip in clips if clip.complete and not clip.sounds]
    if split == "test":
        labels = sorted({clip.label for clip in others if clip.source == "booth"})
        recorded = {
            x: [corpus.audio(c) for c in others if c.source == "booth" and c.label == x]
            for x in labels
        }
    else:
        # A sound that the background is made of would be rightly heard in it.
        others = [clip for clip in others if clip.label not in BACKGROUND_LABELS]
        cut = {clip.label: takes for clip, takes in recorded_things(corpus, others, _TAKES - 1)}
        recorded = {label: cut[label] for label in rng.permutation(sorted(cut))[:16]}
    made = {f"gadget {i}": [gadget(rng)] * _TAKES for i in range(SOUNDS_TAUGHT - len(recorded))}
    talk = [clip for clip in clips if clip.source in ("librispeech", "music")]
    things = []
    for name, takes in (recorded | made).items():
        rest = takes[_CORRECTIONS:] * (4 // len(takes[_CORRECTIONS:]))
        overs = (
            corpus.audio(talk[i], 0, 8 * SAMPLE_RATE)
            for i in rng.integers(len(talk), size=len(rest))
        )
        things.append(
            Thing(
                str(name),
                [in_a_room(rng, take) for take in takes[:_CORRECTIONS]],
                [model.detector.score(in_a_room(rng, take)) for take in rest],
                [
                    model.detector.score(in_a_room(rng, t, over))
                    for t, over in zip(rest, overs, strict=True)
                ],
            )
        )
    known = of_one_sound(clips)
    old = [known[i] for i in rng.permutation(len(known))[:400]]
    background = islice(ordinary_minutes(corpus, split, rng, household=False), _BACKGROUND_MINUTES)
    return Trial(
        [things[i] for i in rng.permutation(len(things))],
        [(clip, model.detector.score(corpus.audio(clip, 0, 6 * SAMPLE_RATE))) for clip in old],
        [model.detector.score(minute) for minute in background],
    )


class Home:
    """A data folder with its learner, corrected as a person would."""

    def __init__(self, model: LoadedModel, store: Store, learner: LearnerProcess) -> None:
        self._model, self._store, self._learner = model, store, learner
        self._recent = Recent()
        self._control = Control(store, model.base, self._recent)
        self.update_times_s: list[float] = []

    @property
    def version(self) -> Version:
        return self._store.versions.live()

    def rejected(self) -> list[str]:
        return [f"{x.sound}: {x.reason}" for x in self._store.corrections.in_state("rejected")]

    def correct(self, take: Floats, name: str, text: str) -> None:
        """Play `take`, and correct its last caption. If it got none, teach the recording."""
        tuning = Tuner(self._model.base, Config(), self._store).tuning()
        hops = list(in_hops([Piece(take, len(take) / SAMPLE_RATE)]))
        stretch = Stretch("room", self._model, self._recent, hops[0], clips=False)
        messages = [message for hop in hops for message in stretch.step(hop, tuning)]
        captions = [x for x in messages + stretch.flush() if isinstance(x, Caption)]
        if captions:
            self._control.do(Correct(id=captions[0].id, text=text, sound=name))
        else:
            self._control.teach(Teach(sound=name, text=text), [take])
        started = time.monotonic()
        self._learner.catch_up()
        self.update_times_s.append(time.monotonic() - started)


@contextmanager
def new_home(model: LoadedModel, recipe: str) -> Iterator[Home]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder)) as store,
        LearnerProcess(store, model.base, recipe=recipe) as learner,
    ):
        yield Home(model, store, learner)


def said(model: LoadedModel, version: Version, frames: Frames) -> Said:
    heard, writer = Hearing(model, version).finish(frames), CaptionWriter(model.captioner, version)
    events = [edge.occurrence.sound.name for edge in heard.edges if edge.start]
    taught = sum(name in {x.name for x in version.lessons} for name in events)
    return Said(set(events), [x.text for x in map(writer.write, heard.spans) if x], taught)


def recall(model: LoadedModel, version: Version, thing: Thing, takes: Sequence[Frames]) -> Floats:
    """The share of `takes` that get the words, and the share that get the event."""
    heard = [said(model, version, take) for take in takes]
    hits = [
        (any(thing.phrase in text for text in x.captions), thing.name in x.events) for x in heard
    ]
    return np.array(hits, np.float32).mean(axis=0)  # type: ignore[no-any-return]


def measure(model: LoadedModel, trial: Trial, recipe: str, rng: Generator) -> dict[str, float]:
    """Teach every thing in turn, three corrections each."""
    after: dict[int, list[Floats]] = {1: [], _CORRECTIONS: []}
    with new_home(model, recipe) as home:
        for thing in trial.things:
            for count, take in enumerate(thing.taught, 1):
                home.correct(take, thing.name, thing.phrase)
                if count in after:
                    after[count].append(recall(model, home.version, thing, thing.other_takes))
        version, rejected, times_s = home.version, len(home.rejected()), home.update_times_s
        final = np.array([recall(model, version, x, x.other_takes) for x in trial.things])
        # One correction in ten: a take of one thing gets another's name, or nonsense.
        wronged = rng.permutation(len(trial.things))[: len(trial.things) * _CORRECTIONS // 10]
        for i, index in enumerate(wronged):
            other = trial.things[wronged[i - 1]]
            name, text = (other.name, other.phrase) if i % 2 else (f"qwzx {i}", f"asdf jkl {i}")
            home.correct(trial.things[index].taught[0], name, text)
        spared = [i for i in range(len(trial.things)) if i not in wronged]
        spoilt = [
            recall(model, home.version, trial.things[i], trial.things[i].other_takes)
            for i in spared
        ]
    mixed = np.array([recall(model, version, x, x.mixed_takes) for x in trial.things])
    one, three = np.array(after[1]), np.array(after[_CORRECTIONS])
    return {
        "words after 1 correction": one[:, 0].mean(),
        "events after 1 correction": one[:, 1].mean(),
        "words after 3 corrections": three[:, 0].mean(),
        "events after 3 corrections": three[:, 1].mean(),
        "words after all 30 sounds": final[:, 0].mean(),
        "the same under speech or music": mixed[:, 0].mean(),
        "lost by the first five": three[:5, 0].mean() - final[:5, 0].mean(),
        **_old_sounds(model, version, trial),
        "lost by the others to wrong corrections": final[spared, 0].mean()
        - np.mean(spoilt, axis=0)[0],
        "corrections rejected": rejected,
        "median seconds for an update": float(np.median(times_s)),
    }


def _old_sounds(model: LoadedModel, version: Version, trial: Trial) -> dict[str, float]:
    before = [said(model, Version(), frames) for _, frames in trial.old]
    now = [said(model, version, frames) for _, frames in trial.old]
    sounds = [clip.sounds[0] for clip, _ in trial.old]

    def detected(heard: list[Said]) -> int:
        return sum(sound in x.events for sound, x in zip(sounds, heard, strict=True))

    def named(heard: list[Said]) -> int:
        return sum(
            sound in named_sounds(x.captions) for sound, x in zip(sounds, heard, strict=True)
        )

    captions = [text for x in now for text in x.captions]
    crossed = [
        any(other.phrase in text for other in trial.things if other is not thing)
        for thing in trial.things
        for take in thing.other_takes
        for text in said(model, version, take).captions
    ]
    hours = sum(map(len, trial.background)) * FRAME_S / 3600
    false_events = sum(said(model, version, x).taught_events for x in trial.background)
    return {
        "old sounds' events kept": detected(now) / detected(before),
        "old sounds' caption accuracy kept": named(now) / named(before),
        "taught words in captions of old sounds": float(
            np.mean([_MARK in text for text in captions])
        ),
        "taught words in captions of other taught sounds": float(np.mean(crossed)),
        "false taught events an hour": false_events / hours,
        "hours of background": hours,
    }

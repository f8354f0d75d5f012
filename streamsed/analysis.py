"""Recordings, heard as fast as the machine goes."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsed.arrays import Floats
from streamsed.audio.decode import Recording
from streamsed.audio.samples import from_array
from streamsed.caption.decoder import CaptionWriter
from streamsed.errors import UsageError
from streamsed.hearing import Heard, Hearing
from streamsed.loaded import LoadedModel, Workload, load
from streamsed.model.base import base_model
from streamsed.timing import (
    FRAME_S,
    FRAME_SAMPLES,
    LOOKAHEAD_FRAMES,
    SAMPLE_RATE,
    WINDOW_HOPS,
    WINDOW_SAMPLES,
)
from streamsed.tuning import Tuning, program_tuning


@dataclass(frozen=True, slots=True)
class TimedEvent:
    """One sound, from `onset` to `offset` seconds. `score` is its highest, from 0 to 1."""

    label: str
    onset: float
    offset: float
    score: float


@dataclass(frozen=True, slots=True)
class TimedCaption:
    """Plain words for the audio from `start` to `end` seconds."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """What was heard in one recording. Events and captions are in order of time."""

    events: list[TimedEvent]
    captions: list[TimedCaption]
    labels: list[str]
    """Every sound, disabled ones too, in the order of the columns of `scores`."""
    scores: Floats
    """`[frames, sounds]`, from 0 to 1. Row `i` starts at `i * frame_s` seconds."""
    duration: float
    frame_s: float = FRAME_S


def analyze(
    audio: str | os.PathLike[str] | NDArray[Any],
    sample_rate: float | None = None,
    *,
    data_dir: str | os.PathLike[str] | None = None,
    accelerator: str = "auto",
) -> Result:
    """Hear a file, or an array of samples at `sample_rate`.

    An array holds integers, or floats with full scale at 1, and is shaped `[samples]`,
    `[samples, channels]` or `[channels, samples]`. With `data_dir`, what was taught there is used.
    The model loads once per process, and any number of threads may call this at once.

    Raises `StreamsedError` for audio that cannot be read, and warns if a file is cut off.
    """
    model = load(base_model(), accelerator, Workload(hops=WINDOW_HOPS))
    tuning = program_tuning(model.base, data_dir)
    if not isinstance(audio, str | os.PathLike):
        return hear(model, tuning, from_array(audio, sample_rate))
    with Recording(audio) as recording:
        result = hear(model, tuning, finite(recording))
    if recording.damage:
        warnings.warn(recording.damage, stacklevel=2)
    return result


def finite(recording: Recording) -> Recording:
    if recording.live:
        raise UsageError(
            f"{recording.name} has no end. Listen to it with `run --input` or `listen`."
        )
    return recording


def hear(
    model: LoadedModel,
    tuning: Tuning,
    pieces: Iterable[Floats],
    *,
    captions: bool = True,
    scores: bool = True,
) -> Result:
    """Without `scores`, memory does not grow with the length of the recording."""
    hearing = Hearing(model, tuning.version, tuning.settings, captions=captions)
    writer = CaptionWriter(model.captioner, tuning.version) if captions else None
    shown = [i for i, sound in enumerate(hearing.sounds) if not sound.hidden]
    events, written, rows = [], [], [np.zeros((0, len(shown)), np.float32)]
    length = 0

    def steps() -> Iterator[Heard]:
        nonlocal length
        for piece in _windows(pieces):
            length += len(piece)
            yield hearing.step(piece)
        yield hearing.flush()

    def seconds(frame: int) -> float:
        return round(min(frame * FRAME_S, length / SAMPLE_RATE), 3)

    for heard in steps():
        for x in (edge.occurrence for edge in heard.edges if not edge.start):
            events.append(
                TimedEvent(x.sound.name, seconds(x.onset), seconds(x.offset), round(x.score, 3))
            )
        for span in heard.spans:
            if writer and (words := writer.write(span)):
                written.append(TimedCaption(words.text, seconds(span.start), seconds(span.end)))
        if scores and heard.scores:
            rows.append(np.concatenate(heard.scores)[:, shown])
    frames = -(-length // FRAME_SAMPLES)
    return Result(
        events=sorted(events, key=lambda x: (x.onset, x.label)),
        captions=sorted(written, key=lambda x: (x.start, x.end)),
        labels=[hearing.sounds[i].name for i in shown],
        scores=np.concatenate(rows)[LOOKAHEAD_FRAMES : LOOKAHEAD_FRAMES + frames],
        duration=length / SAMPLE_RATE,
    )


def _windows(pieces: Iterable[Floats]) -> Iterator[Floats]:
    """Whole windows, which the detector takes fastest, and then what is left."""
    held, length = [np.zeros(0, np.float32)], 0
    for piece in pieces:
        held.append(piece)
        length += len(piece)
        if length >= WINDOW_SAMPLES:
            *windows, rest = np.split(
                np.concatenate(held), range(WINDOW_SAMPLES, length + 1, WINDOW_SAMPLES)
            )
            yield from windows
            held, length = [rest], len(rest)
    yield np.concatenate(held)

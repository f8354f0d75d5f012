"""One unbroken stretch of a live source: hops in, messages with wall-clock times out."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.clock import SampleClock
from streamsed.audio.level import measure
from streamsed.audio.source import Piece
from streamsed.caption.decoder import CaptionWriter
from streamsed.caption.mentions import Span
from streamsed.detect.events import Edge, Occurrence
from streamsed.evidence import Evidence
from streamsed.hearing import Heard, Hearing
from streamsed.loaded import LoadedModel
from streamsed.messages import (
    Caption,
    CaptionEvidence,
    Event,
    EventClip,
    Level,
    Message,
    Score,
    Spectrum,
    local_time,
    new_id,
)
from streamsed.recent import Recent, Remembered
from streamsed.timing import FRAME_S, FRAME_SAMPLES, HOP_FRAMES, SAMPLE_RATE, WINDOW_HOPS
from streamsed.tuning import Tuning

_TOP_SCORES = 5
_LEAD_IN_HOPS = 2
_LONGEST_EXCERPT_HOPS = WINDOW_HOPS + _LEAD_IN_HOPS + 2
# Well under the threshold for an event: when in doubt, the clip is not saved.
_ANY_SPEECH = 0.1


@dataclass(frozen=True, slots=True)
class _KeptHop:
    samples: np.typing.NDArray[np.float16]
    speech: float


class Stretch:
    def __init__(
        self, source: str, model: LoadedModel, recent: Recent, first: Piece, *, clips: bool
    ) -> None:
        self._source, self._model, self._recent, self._clips = source, model, recent, clips
        self._hearing = Hearing(model)
        self._clock = SampleClock(first.time - len(first.samples) / SAMPLE_RATE)
        self._samples = self._hop_count = 0
        self._tuning: Tuning | None = None
        self._speech_column = [sound.name for sound in model.base.sounds].index("speech")
        self._audio: deque[_KeptHop] = deque(maxlen=_LONGEST_EXCERPT_HOPS)
        self._open: dict[Occurrence, Event] = {}
        self._unclipped: dict[Occurrence, Event] = {}
        self._growing: list[tuple[Remembered, set[str]]] = []

    def continues_with(self, hop: Piece) -> bool:
        return hop.lost_s < 1 and not self._clock.jumped(self._samples + len(hop.samples), hop.time)

    def step(self, hop: Piece, tuning: Tuning) -> list[Message]:
        if tuning is not self._tuning:
            self._tuning = tuning
            self._hearing.use(tuning.version, tuning.settings)
            self._writer = CaptionWriter(self._model.captioner, tuning.version)
            self._shown = np.array([s.enabled and not s.hidden for s in self._hearing.sounds])
        self._samples += len(hop.samples)
        self._hop_count += 1
        self._clock.note(self._samples, hop.time)
        heard = self._hearing.step(hop.samples)
        speech = float(heard.hops[0].scores[:, self._speech_column].max()) if heard.hops else 1.0
        self._keep(_KeptHop(hop.samples.astype(np.float16), speech))
        messages = list(self._decisions(heard))
        if heard.hops:
            time = local_time(self._clock.time(self._samples))
            messages.append(self._level(hop.samples, heard.scores[0], time))
            messages.append(Spectrum(self._source, time, heard.hops[0].mel))
        return messages

    def flush(self) -> list[Message]:
        return list(self._decisions(self._hearing.flush()))

    def _decisions(self, heard: Heard) -> Iterator[Message]:
        yield from map(self._event, heard.edges)
        for span in heard.spans:
            yield from self._caption(span)
        if self._unclipped:
            yield from self._finished_clips()

    def _time(self, frame: int) -> datetime:
        return local_time(self._clock.time(frame * FRAME_SAMPLES))

    def _event(self, edge: Edge) -> Event:
        assert self._tuning
        x, version = edge.occurrence, self._tuning.version.number
        score = round(x.score, 3)
        if not edge.start:
            duration = round((x.offset - x.onset) * FRAME_S, 2)
            start = self._open.pop(x)
            time = local_time(start.time.timestamp() + duration)
            return replace(start, type="end", time=time, score=score, duration=duration)
        time = self._time(x.onset)
        event = Event(new_id(), "start", x.sound.name, self._source, time, score, None, version)
        self._open[x] = event
        if self._clips:
            self._unclipped[x] = event
        return event

    def _caption(self, span: Span) -> Iterator[Message]:
        assert self._tuning
        if not (words := self._writer.write(span)):
            return
        start, end = self._time(span.start), self._time(span.end)
        version = self._tuning.version.number
        caption = Caption(new_id(), words.text, self._source, start, end, span.labels, version)
        evidence = Evidence.of(span, words.clauses, self._model).to_bytes()
        first_hop, hops = self._hops_since(span.start)
        remembered = Remembered(
            caption, evidence, first_hop * HOP_FRAMES, [x.samples for x in hops]
        )
        self._recent.add(remembered)
        self._growing.append((remembered, {x.label for x in span.mentions if x.ongoing}))
        yield caption
        yield CaptionEvidence(caption.id, evidence)

    def _keep(self, hop: _KeptHop) -> None:
        """A caption comes early in a sound, but a correction should learn from all of it."""
        self._audio.append(hop)
        if self._growing:
            sounding = self._hearing.sounding
            self._growing = [
                (remembered, labels & sounding)
                for remembered, labels in self._growing
                if labels and len(remembered.hops) < _LONGEST_EXCERPT_HOPS
            ]
            for remembered, _ in self._growing:
                remembered.hops.append(hop.samples)

    def _hops_since(self, frame: int) -> tuple[int, list[_KeptHop]]:
        """The number of the first hop kept from a little before `frame`, and those from it on."""
        first = max(frame // HOP_FRAMES - _LEAD_IN_HOPS, self._hop_count - len(self._audio))
        return first, list(self._audio)[first - self._hop_count :]

    def _finished_clips(self) -> Iterator[EventClip]:
        for x, event in list(self._unclipped.items()):
            if x.ended or self._hop_count - x.onset // HOP_FRAMES >= WINDOW_HOPS - _LEAD_IN_HOPS:
                del self._unclipped[x]
                _, hops = self._hops_since(x.onset)
                if max(hop.speech for hop in hops) < _ANY_SPEECH:
                    # The end of the newest hop has not been scored yet, and may hold a word.
                    samples = np.concatenate([hop.samples for hop in hops], dtype=np.float32)
                    yield EventClip(event, samples[: -len(hops[-1].samples)])

    def _level(self, samples: Floats, scores: Floats, time: datetime) -> Level:
        highest = scores.max(axis=0) * self._shown
        sounds, best = self._hearing.sounds, highest.argsort()[: -_TOP_SCORES - 1 : -1].tolist()
        top = (
            Score(sounds[i].name, round(float(highest[i]), 3), sounds[i].threshold)
            for i in best
            if self._shown[i]
        )
        return Level(self._source, time, *measure(samples), tuple(top))

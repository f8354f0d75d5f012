"""Audio in, decisions out: the one path that files and live sources share. No clock, no I/O."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.mentions import Span, mention
from streamsed.caption.schedule import CaptionSchedule, Due
from streamsed.detect.detector import DetectorStream
from streamsed.detect.events import Edge, EventTracker
from streamsed.detect.frames import Frames
from streamsed.detect.hiss import without_hiss
from streamsed.detect.signature import SIGNATURE_HOPS
from streamsed.loaded import LoadedModel
from streamsed.model.version import Version
from streamsed.sounds import Sound, SoundSetting
from streamsed.taught import TaughtHeads
from streamsed.timing import (
    HOP_FRAMES,
    HOP_SAMPLES,
    LOOKAHEAD_FRAMES,
    WINDOW_HOPS,
    WINDOW_SAMPLES,
)


@dataclass(slots=True)
class Heard:
    """The decisions on some consecutive hops."""

    hops: list[Frames] = field(default_factory=list)
    scores: list[Floats] = field(default_factory=list)  # for each hop, [frames, `Hearing.sounds`]
    edges: list[Edge] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # each is due a caption


class Hearing:
    """One source's state. Frames are counted from the first sample that it is given."""

    def __init__(
        self,
        model: LoadedModel,
        version: Version | None = None,
        settings: Mapping[str, SoundSetting] | None = None,
        *,
        captions: bool = True,
    ) -> None:
        self._captions = captions
        self._model = model
        self._stream = DetectorStream(model.detector)
        self._tracker = EventTracker()
        self._schedule = CaptionSchedule()
        self._window: deque[Frames] = deque(maxlen=WINDOW_HOPS)
        self._rest = np.zeros(0, np.float32)
        self._heard = Heard()
        self.now = -LOOKAHEAD_FRAMES  # the next frame to be scored
        self.use(version or Version(), settings or {})

    @property
    def sounding(self) -> frozenset[str]:
        """The labels that are on now, hidden ones too."""
        return self._schedule.sounding

    def use(self, version: Version, settings: Mapping[str, SoundSetting]) -> None:
        """Swap in a version and the user's settings, between two hops."""
        self._taught = TaughtHeads(self._model, version)
        self.sounds: Sequence[Sound] = [
            settings[sound.name].applied_to(sound) if sound.name in settings else sound
            for sound in self._taught.sounds
        ]
        self._schedule.follow(self.sounds, {x.label: x.covers for x in version.lessons})
        self._decide(self._tracker.follow(self.sounds))

    def step(self, samples: Floats) -> Heard:
        """Hear any amount of audio. What does not fill a hop waits for the next call."""
        if len(self._rest):
            samples = np.concatenate((self._rest, samples))
        whole = len(samples) - len(samples) % HOP_SAMPLES
        samples, self._rest = samples[:whole], samples[whole:]
        for start in range(0, whole, WINDOW_SAMPLES):
            self._follow(self._stream.step(samples[start : start + WINDOW_SAMPLES]))
        return self._take()

    def flush(self) -> Heard:
        """The audio has ended: score its last frames, end open events and caption what is left."""
        return self.finish(self._stream.finish(self._rest))

    def finish(self, frames: Frames) -> Heard:
        """Decide on the last `frames` of a recording, or on all of one that is already scored."""
        self._follow(frames)
        self._decide(self._tracker.flush())
        return self._take()

    def _take(self) -> Heard:
        heard, self._heard = self._heard, Heard()
        return heard

    def _follow(self, frames: Frames) -> None:
        for hop in frames.hops():
            self._window.append(hop)
            scores = without_hiss(self._taught.scores(self._window), hop)
            self._heard.hops.append(hop)
            self._heard.scores.append(scores)
            edges = self._tracker.step(scores, self.now)
            self.now += HOP_FRAMES
            self._decide(edges)

    def _decide(self, edges: list[Edge]) -> None:
        for edge in edges:
            if edge.occurrence.sound.enabled and not edge.occurrence.sound.hidden:
                self._heard.edges.append(edge)
        for due in self._schedule.step(edges, self.now) if self._captions else ():
            span = self._span(due)
            if not due.to_count or any(
                x.label in span.news and x.bursts > 1 for x in span.mentions
            ):
                self._heard.spans.append(span)

    def _span(self, due: Due) -> Span:
        hops = (self.now - due.occurrences[0].onset) // HOP_FRAMES + SIGNATURE_HOPS
        window = Frames.join(list(self._window)[-hops:])
        first_frame = self.now - len(window)
        mentions = tuple(mention(x, window, first_frame) for x in due.occurrences)
        news = frozenset(x.sound.name for x in due.news)
        return Span(mentions, news, self._schedule.labels(mentions[0].onset), window, first_frame)

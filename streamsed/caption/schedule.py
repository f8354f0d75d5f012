"""When to caption, and which sounds a caption is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from streamsed.detect.events import Edge, Occurrence
from streamsed.sounds import ANYTHING, Sound
from streamsed.timing import WINDOW_FRAMES

MOST_MENTIONS = 3

# How much of a sound is heard before it is captioned, unless it ends sooner.
_WAIT_FRAMES = 6
_VAGUE_WAIT_FRAMES = 12
# A sound that ended this long before the news is still part of it.
_LINK_FRAMES = 19
_LONGEST_COUNTED_FRAMES = 60


@dataclass(frozen=True, slots=True)
class Due:
    occurrences: list[Occurrence]  # in order of onset
    news: list[Occurrence]
    to_count: bool = False  # it is worth writing only to say how many times they came


class CaptionSchedule:
    def __init__(self) -> None:
        self._covers: Mapping[str, Sequence[str]] = {}
        self._heard: list[Occurrence] = []
        self._untold: list[Occurrence] = []
        self._uncounted: list[Occurrence] = []  # captioned while they went on

    @property
    def sounding(self) -> frozenset[str]:
        return frozenset(x.sound.name for x in self._heard if not x.ended)

    def follow(self, sounds: Iterable[Sound], covers: Mapping[str, Sequence[str]]) -> None:
        """Set the sounds there are. `covers` gives the base sounds that a taught one stands for."""
        self._covers = covers
        states = {(sound.name, sound.enabled) for sound in sounds}
        for kept in (self._heard, self._untold, self._uncounted):
            kept[:] = (x for x in kept if (x.sound.name, x.sound.enabled) in states)

    def labels(self, since: int) -> tuple[str, ...]:
        """The sounds with an event that reaches past frame `since`."""
        events = (x for x in self._heard if x.sound.enabled and not x.sound.hidden)
        return tuple(dict.fromkeys(x.sound.name for x in events if x.offset > since))

    def step(self, edges: Iterable[Edge], now: int) -> list[Due]:
        """The captions that are now due."""
        for x in (edge.occurrence for edge in edges if edge.start):
            # A sound that the user turned off gets no caption. One that is off because it is
            # unreliable is treated as unknown, and gets a vague one that can be corrected.
            if x.sound.enabled or x.sound.trusted:
                self._heard = [y for y in self._heard if now - _kept_until(y) < WINDOW_FRAMES]
                self._heard.append(x)
            if x.sound.enabled:
                self._untold.append(x)
        if not self._untold and not self._uncounted:
            return []
        ripe = [x for x in self._untold if x.ended or now - x.onset >= _wait(x)]
        self._untold = [x for x in self._untold if x not in ripe]
        news = [x for x in ripe if not self._repeats(x) and not self._explained(x)]
        counted = [x for x in self._uncounted if x.ended]
        self._uncounted = [x for x in self._uncounted + news if x.sound.countable and not x.ended]
        counted = [
            x
            for x in counted
            if x.offset - x.onset <= _LONGEST_COUNTED_FRAMES and not self._explained(x)
        ]
        if counted and not news:
            return [Due(self._with_context(counted[:MOST_MENTIONS], now), counted, to_count=True)]
        groups = (news[i : i + MOST_MENTIONS] for i in range(0, len(news), MOST_MENTIONS))
        return [Due(self._with_context(group, now), group) for group in groups]

    def _repeats(self, new: Occurrence) -> bool:
        return any(
            old.sound.name == new.sound.name
            and old.onset < new.onset < old.offset + new.sound.lull_frames
            and not self._explained(old)
            for old in self._heard
        )

    def _explained(self, x: Occurrence) -> bool:
        """Whether a more exact sound stands for this one."""
        vague = x.sound.name == ANYTHING
        return any(
            other is not x
            and (vague or x.sound.name in self._covers.get(other.sound.name, ()))
            and other.onset < x.offset + 4
            and x.onset < other.offset + 4
            for other in self._heard
        )

    def _with_context(self, news: list[Occurrence], now: int) -> list[Occurrence]:
        since = max(min(x.onset for x in news) - _LINK_FRAMES, now - WINDOW_FRAMES // 2)
        mentions = {x.sound.name: x for x in news}
        for x in sorted(self._heard, key=lambda x: -x.offset):
            if (
                len(mentions) < MOST_MENTIONS
                and x.offset > since
                and x.sound.enabled
                and x.sound.name != ANYTHING
                and x not in self._untold
                and not self._explained(x)
            ):
                mentions.setdefault(x.sound.name, x)
        return sorted(mentions.values(), key=lambda x: (x.onset, x.offset))


def _wait(x: Occurrence) -> int:
    return _VAGUE_WAIT_FRAMES if x.sound.name == ANYTHING else _WAIT_FRAMES


def _kept_until(x: Occurrence) -> int:
    return x.offset + x.sound.lull_frames

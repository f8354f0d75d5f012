"""What the dashboard knows, built up from messages."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from streamsed.messages import (
    Caption,
    Event,
    Level,
    Message,
    PartStatus,
    SourceSounds,
    SourceStatus,
    Spectrum,
)
from streamsed.sounds import DEFAULT_ALERTS
from streamsed.timing import HOP_S, WINDOW_HOPS

WINDOW = timedelta(seconds=WINDOW_HOPS * HOP_S)


@dataclass(slots=True)
class Bar:
    label: str
    start: datetime
    end: datetime | None = None


@dataclass
class Room:
    status: SourceStatus
    sounds: SourceSounds | None = None
    levels: deque[Level] = field(default_factory=lambda: deque(maxlen=WINDOW_HOPS + 1))
    spectra: deque[Spectrum] = field(default_factory=lambda: deque(maxlen=WINDOW_HOPS))
    bars: dict[str, Bar] = field(default_factory=dict)  # by event id
    last_caption: Caption | None = None

    @property
    def name(self) -> str:
        return self.status.source

    @property
    def level(self) -> Level | None:
        return self.levels[-1] if self.levels and self.status.online else None

    @property
    def sounding(self) -> list[str]:
        return [bar.label for bar in self.bars.values() if not bar.end]

    @property
    def muted_until(self) -> datetime | None:
        return self.sounds.muted_until if self.sounds else None

    def is_alert(self, label: str) -> bool:
        return label in (self.sounds.alerts if self.sounds else DEFAULT_ALERTS)

    def hear(self, event: Event) -> None:
        start = event.time - timedelta(seconds=event.duration or 0)
        self.bars = {k: x for k, x in self.bars.items() if not x.end or start - x.end < WINDOW}
        self.bars[event.id] = Bar(event.label, start, event.time if event.type == "end" else None)


class State:
    def __init__(self) -> None:
        self.rooms: dict[str, Room] = {}
        self.parts: dict[str, PartStatus] = {}
        self.shown: str | None = None

    @property
    def room(self) -> Room | None:
        return self.rooms.get(self.shown or "")

    def show_next(self) -> None:
        if names := list(self.rooms):
            self.shown = names[(names.index(self.shown or names[0]) + 1) % len(names)]

    def apply(self, message: Message) -> None:
        if isinstance(message, PartStatus):
            self.parts[message.part] = message
        if not isinstance(
            message, Level | Spectrum | Event | Caption | SourceStatus | SourceSounds
        ):
            return
        if message.source not in self.rooms:
            self.rooms[message.source] = Room(SourceStatus(message.source, False, "Starting."))
            self.shown = self.shown or message.source
        room = self.rooms[message.source]
        match message:
            case Level():
                room.levels.append(message)
            case Spectrum():
                room.spectra.append(message)
            case Event():
                room.hear(message)
            case Caption():
                room.last_caption = message
            case SourceSounds():
                room.sounds = message
            case SourceStatus():
                room.status = message
                if not message.online:
                    room.bars = {k: bar for k, bar in room.bars.items() if bar.end}

"""Everything that a node says. Store, MQTT and dashboard all subscribe to these."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from streamsed.sounds import Sound

if TYPE_CHECKING:
    from streamsed.arrays import Floats

FLOOR_DBFS = -96.0

CorrectionState = Literal["queued", "learning", "live", "rejected", "withdrawn"]


def new_id() -> str:
    # It starts with a letter, so that no spreadsheet or template takes it for a number.
    return secrets.choice("abcdef") + secrets.token_hex(6)[1:]


def local_time(timestamp: float) -> datetime:
    """With the UTC offset that held at that moment."""
    return datetime.fromtimestamp(timestamp, UTC).astimezone()


@dataclass(frozen=True, slots=True)
class Event:
    """A sound has started or ended. Both messages have the same `id`."""

    id: str
    type: Literal["start", "end"]
    label: str
    source: str
    time: datetime
    score: float
    duration: float | None  # seconds, on `end`
    version: int
    replayed: bool = False


@dataclass(frozen=True, slots=True)
class Caption:
    """Plain words for a span of time. `labels` are the sounds detected in it."""

    id: str
    text: str
    source: str
    start: datetime
    end: datetime
    labels: tuple[str, ...]
    version: int
    replayed: bool = False


@dataclass(frozen=True, slots=True)
class SourceStatus:
    """Whether a source gives audio and, if not, why."""

    source: str
    online: bool
    detail: str = ""
    lost_s: float = 0.0  # all audio dropped since the start


@dataclass(frozen=True, slots=True)
class Score:
    label: str
    score: float
    threshold: float


@dataclass(frozen=True, slots=True)
class Level:
    """One hop, as a meter shows it."""

    source: str
    time: datetime  # of its end
    dbfs: float
    clipping: bool
    no_signal: bool
    top: tuple[Score, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Spectrum:
    source: str
    time: datetime  # of its end
    mel: "Floats"  # [frames, steps, mels]


@dataclass(frozen=True, slots=True)
class CaptionEvidence:
    """What lets a caption be corrected after its audio has gone."""

    caption: str
    packed: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, eq=False)
class EventClip:
    event: Event  # its start
    samples: "Floats"


@dataclass(frozen=True, slots=True)
class Learning:
    """A correction has changed state."""

    correction: int
    caption: str | None
    state: CorrectionState
    version: int | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class SourceSounds:
    """What a source listens for, sent at the start and after each change."""

    source: str
    version: int
    sounds: tuple[Sound, ...]  # as the user set them, mute aside
    alerts: tuple[str, ...]
    muted_until: datetime | None


@dataclass(frozen=True, slots=True)
class PartStatus:
    part: Literal["broker", "store", "learner", "accelerator", "log"]
    ok: bool
    detail: str


@dataclass(frozen=True, slots=True)
class LeftOutbox:
    """The broker has acknowledged a message, or the full outbox has dropped it."""

    message: Event | Caption


Message = (
    Event
    | Caption
    | SourceStatus
    | Level
    | Spectrum
    | CaptionEvidence
    | EventClip
    | Learning
    | SourceSounds
    | PartStatus
    | LeftOutbox
)

"""A sound: its name, and the rule that turns its scores into events."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from streamsed.errors import UsageError

# The detector's last output: whether anything at all stands out from the background.
# Labels that start with `#` can be captioned, but raise no event and are never shown.
ANYTHING = "#anything"

DEFAULT_ALERTS = ("smoke_alarm", "co_alarm", "glass_break", "baby_cry", "doorbell")


@dataclass(frozen=True, slots=True)
class Sound:
    name: str
    threshold: float = 0.5  # an event starts once `min_frames` frames have scored this
    min_frames: int = 1
    rival: str = ""  # and more than this other sound
    hold: float = 0.6  # it lasts while frames score this share of the threshold
    crisp: bool = False  # but a weak frame counts only while something stands out
    gap_frames: int = 6  # and ends after a pause of more frames than this
    lull_frames: int = 19  # coming back sooner than this gets no new caption
    countable: bool = False  # a caption may say how many times it came
    trusted: bool = True  # good enough to be on by default
    enabled: bool = True

    @property
    def hidden(self) -> bool:
        return self.name.startswith("#")


@dataclass(frozen=True, slots=True)
class SoundSetting:
    """What a user chose for one sound. None leaves the model's own value."""

    enabled: bool | None = None
    threshold: float | None = None

    def applied_to(self, sound: Sound) -> Sound:
        return replace(
            sound,
            enabled=sound.enabled if self.enabled is None else self.enabled,
            threshold=sound.threshold if self.threshold is None else self.threshold,
        )


def sound_key(name: str) -> str:
    """The same for names that differ only in case or spacing."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_sound(name: str, known: Iterable[str]) -> str:
    """The one of `known` that `name` means."""
    by_key = {sound_key(sound): sound for sound in known}
    if found := by_key.get(sound_key(name)):
        return found
    nearest = difflib.get_close_matches(sound_key(name), by_key, 1)
    hint = f"Did you mean {by_key[nearest[0]]!r}?" if nearest else "`streamsed sounds` lists them."
    raise UsageError(f"There is no sound named {name[:80]!r}. {hint}")

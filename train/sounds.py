"""The sounds that the shipped model knows, grouped by how they unfold in time."""

from enum import StrEnum

from streamsed.sounds import DEFAULT_ALERTS


class Kind(StrEnum):
    HIT = "hit"  # over in a moment, and often repeated
    CALL = "call"  # comes in bursts with short pauses
    STEADY = "steady"  # goes on without a pause
    PATTERN = "pattern"  # pulses whose pauses belong to it


_BY_KIND = {
    Kind.HIT: "knock door glass_break cough sneeze dog beep car_horn dishes",
    Kind.CALL: "speech laughter scream baby_cry snore clapping footsteps cat bird typing doorbell",
    Kind.STEADY: "frying blender running_water toilet_flush vacuum_cleaner shaver hair_dryer "
    "washing_machine microwave music rain thunder siren",
    Kind.PATTERN: "phone_ring alarm_clock smoke_alarm co_alarm",
}
KINDS = {sound: kind for kind, sounds in _BY_KIND.items() for sound in sounds.split()}
SOUNDS = tuple(sorted(KINDS))
COLUMN = {sound: column for column, sound in enumerate(SOUNDS)}
# One more output follows the sounds: whether anything at all stands out from the background.
OUTPUTS = len(SOUNDS) + 1
# These must be neither missed nor imagined.
ALERTS = (*DEFAULT_ALERTS, "scream")

# A pause up to this long lies inside an event.
PAUSE_FRAMES = {Kind.HIT: 4, Kind.CALL: 7, Kind.STEADY: 12, Kind.PATTERN: 24}

"""Which sounds are synthesised for training."""

from collections.abc import Callable

from numpy.random import Generator

from streamsed.arrays import Floats
from train import foley, gadgets, motors

# Each family, and the share of its sound's examples that it makes when recordings exist too.
FAMILIES: dict[str, tuple[Callable[[Generator], Floats], float]] = {
    "smoke_alarm": (gadgets.smoke_alarm, 0.65),
    "co_alarm": (gadgets.co_alarm, 1),
    "beep": (gadgets.beep, 0.9),
    "doorbell": (gadgets.doorbell, 0.97),
    "phone_ring": (gadgets.phone_ring, 0.55),
    "alarm_clock": (gadgets.alarm_clock, 0.5),
    "siren": (gadgets.siren, 0.3),
    "knock": (foley.knock, 0.25),
    "dishes": (foley.clatter, 0.4),
    "glass_break": (foley.shatter, 0.3),
    "hair_dryer": (motors.HAIR_DRYER, 0.5),
    "shaver": (motors.SHAVER, 0.5),
    "blender": (motors.BLENDER, 0.3),
    "vacuum_cleaner": (motors.VACUUM_CLEANER, 0.2),
}
# A made-up motor can sound like a real one of another kind, so it is no evidence against that.
PASSES_FOR = {"hair_dryer": ("vacuum_cleaner",), "blender": ("vacuum_cleaner",)}

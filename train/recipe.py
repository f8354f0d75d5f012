"""The parts of detector training that can be switched, so that each one's worth can be measured."""

from dataclasses import dataclass

RATE = 2.5e-3


@dataclass(frozen=True, slots=True)
class Recipe:
    """The defaults make the shipped model."""

    distil: bool = True
    lay_beds: bool = True
    start_late: bool = True
    mean_teacher: bool = False

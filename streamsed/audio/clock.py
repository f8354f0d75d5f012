"""Ties a source's count of samples to the wall clock."""

from collections import deque

from streamsed.timing import SAMPLE_RATE

_TOLERANCE_S = 0.05
_GAP_S = 8.0
_REMEMBERED_HOPS = 32


class SampleClock:
    """Audio can arrive late but never early, so the earliest arrivals show the true time."""

    def __init__(self, first_sample_time: float) -> None:
        self._origin = first_sample_time
        self._origins: deque[float] = deque(maxlen=_REMEMBERED_HOPS)

    def time(self, samples: int) -> float:
        return self._origin + samples / SAMPLE_RATE

    def jumped(self, samples: int, arrival: float) -> bool:
        """Whether the machine slept or its clock was set, so that counting must start afresh."""
        return abs(arrival - self.time(samples)) > _GAP_S

    def note(self, samples: int, arrival: float) -> None:
        """Follow the drift between the device's crystal and the wall clock."""
        self._origins.append(arrival - samples / SAMPLE_RATE)
        if abs((earliest := min(self._origins)) - self._origin) > _TOLERANCE_S:
            self._origin = earliest

"""The polyphonic sound detection score of Bilen and others (ICASSP 2020)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from train.metrics.events import Labelled

_MOST_FALSE_AN_HOUR = 100

Recordings = Sequence[Sequence[Labelled]]


@dataclass(frozen=True, slots=True)
class Scenario:
    overlap: float  # of a detection and of a reference event, for them to count
    cross_overlap: float  # of a false detection with another sound, for it to be a cross-trigger
    cross_cost: float
    spread_cost: float  # for sounds that do unevenly well


# DCASE's two: exact times, and no confusion between sounds.
SCENARIOS = {"PSDS1": Scenario(0.7, 0.3, 0, 1), "PSDS2": Scenario(0.1, 0.3, 0.5, 1)}


def psds(
    references: Recordings, by_threshold: Sequence[Recordings], hours: float, scenario: Scenario
) -> float:
    """Events of one sound must not overlap each other. `hours` is the length of all recordings."""
    points = np.array([_operating_point(references, x, hours, scenario) for x in by_threshold])
    false_rates, recalls = points[..., 0], points[..., 1]
    steps = np.unique(np.append(false_rates, (0, _MOST_FALSE_AN_HOUR)).clip(0, _MOST_FALSE_AN_HOUR))
    best = np.array([(recalls * (false_rates <= rate)).max(axis=0) for rate in steps[:-1]])
    curve = (best.mean(axis=1) - scenario.spread_cost * best.std(axis=1)).clip(min=0)
    return float(curve @ np.diff(steps) / _MOST_FALSE_AN_HOUR)


def _operating_point(
    references: Recordings, detections: Recordings, hours: float, scenario: Scenario
) -> list[tuple[float, float]]:
    """Each sound's effective false detections an hour, and its recall."""
    wanted, hits, false = Counter[str](), Counter[str](), Counter[str]()
    crossed, seconds = Counter[tuple[str, str]](), dict[str, float]()
    for reference, found in zip(references, detections, strict=True):
        relevant = [x for x in found if _covered(x, x[0], reference) >= scenario.overlap]
        for x in reference:
            wanted[x[0]] += 1
            hits[x[0]] += _covered(x, x[0], relevant) >= scenario.overlap
            seconds[x[0]] = seconds.get(x[0], 0) + x[2] - x[1]
        for x in set(found) - set(relevant):
            false[x[0]] += 1
            for other in {y[0] for y in reference} - {x[0]}:
                crossed[x[0], other] += _covered(x, other, reference) >= scenario.cross_overlap

    def cross_rate(sound: str) -> float:
        total = sum(crossed[sound, other] * 3600 / seconds[other] for other in wanted)
        return total / max(len(wanted) - 1, 1)

    return [
        (false[x] / hours + scenario.cross_cost * cross_rate(x), hits[x] / wanted[x])
        for x in sorted(wanted)
    ]


def _covered(event: Labelled, sound: str, others: Sequence[Labelled]) -> float:
    """The share of `event` that lies under the `others` of this `sound`."""
    _, onset, offset = event
    overlaps = (min(offset, off) - max(onset, on) for x, on, off in others if x == sound)
    return sum(overlap / (offset - onset) for overlap in overlaps if overlap > 0)

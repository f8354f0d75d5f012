"""Event-based F1 with the collars of the DCASE challenges."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

Labelled = tuple[str, float, float]  # sound, onset and offset in seconds

_COLLAR_S = 0.2 + 1e-9
_OFFSET_SHARE = 0.2


def matched(reference: Sequence[Labelled], found: Sequence[Labelled]) -> list[Labelled]:
    """The most reference events that can each be paired with a found one of their own."""
    fits = np.array([[_fits(x, y) for y in found] for x in reference], bool).reshape(
        len(reference), len(found)
    )
    rows, columns = linear_sum_assignment(fits, maximize=True)
    return [reference[row] for row in rows[fits[rows, columns]]]


def event_f1(
    recordings: Iterable[tuple[Sequence[Labelled], Sequence[Labelled]]],
) -> dict[str, float]:
    """For each sound in the references. One that is never found scores 0."""
    hits: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for reference, found in recordings:
        for counter, events in (
            (hits, matched(reference, found)),
            (wanted, reference),
            (given, found),
        ):
            counter.update(sound for sound, _, _ in events)
    return {sound: 2 * hits[sound] / (wanted[sound] + given[sound]) for sound in wanted}


def macro(by_sound: dict[str, float]) -> float:
    return float(np.mean(list(by_sound.values())))


def _fits(reference: Labelled, found: Labelled) -> bool:
    sound, onset, offset = reference
    slack_s = max(_COLLAR_S, _OFFSET_SHARE * (offset - onset))
    return (
        sound == found[0]
        and abs(onset - found[1]) <= _COLLAR_S
        and abs(offset - found[2]) <= slack_s
    )

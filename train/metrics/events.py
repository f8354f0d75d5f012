"""Event-based and segment-based scores, with the collars of the DCASE challenges."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from streamsed.arrays import Flags

Labelled = tuple[str, float, float]  # sound, onset and offset in seconds
# For each recording, its reference events and those that were found.
Compared = Iterable[tuple[Sequence[Labelled], Sequence[Labelled]]]

_COLLAR_S = 0.2
_OFFSET_SHARE = 0.2


def runs(present: Flags, sounds: Sequence[str], frame_s: float) -> list[Labelled]:
    """The events in `[frames, sounds]`."""
    edges = np.diff(present, axis=0, prepend=False, append=False)
    return [
        (sound, onset * frame_s, offset * frame_s)
        for sound, column in zip(sounds, edges.T, strict=True)
        for onset, offset in np.flatnonzero(column).reshape(-1, 2).tolist()
    ]


def event_f1(recordings: Compared) -> dict[str, float]:
    """For each sound in the references. One that is never found scores 0."""
    return _f1(
        ([reference[i] for i in _pairs(reference, found)], reference, found)
        for reference, found in recordings
    )


def segment_f1(recordings: Compared) -> dict[str, float]:
    """Likewise, over segments of one second."""

    def segments(events: Sequence[Labelled]) -> set[tuple[str, int]]:
        return {(x, i) for x, on, off in events for i in range(math.floor(on), math.ceil(off))}

    both = ((segments(reference), segments(found)) for reference, found in recordings)
    return _f1((wanted & given, wanted, given) for wanted, given in both)


def error_rate(recordings: Compared) -> float:
    """Substitutions, deletions and insertions, for each reference event."""
    errors = wanted = 0
    for reference, found in recordings:
        pairs = _pairs(reference, found)
        spare = [x for i, x in enumerate(found) if i not in pairs.values()]
        # Each missed event is one error, and takes with it one wrongly named event at its time.
        for missed in (x for i, x in enumerate(reference) if i not in pairs):
            errors += 1
            if substitute := next((x for x in spare if _on_time(missed, x)), None):
                spare.remove(substitute)
        errors, wanted = errors + len(spare), wanted + len(reference)
    return errors / wanted


def macro(by_sound: dict[str, float]) -> float:
    return float(np.mean(list(by_sound.values())))


def _f1(
    recordings: Iterable[Sequence[Iterable[tuple[str, *tuple[Hashable, ...]]]]],
) -> dict[str, float]:
    """Each recording gives its hits, what was wanted and what was given."""
    hits, wanted, given = counters = [Counter[str]() for _ in range(3)]
    for recording in recordings:
        for counter, items in zip(counters, recording, strict=True):
            counter.update(item[0] for item in items)
    return {sound: 2 * hits[sound] / (wanted[sound] + given[sound]) for sound in wanted}


def _pairs(reference: Sequence[Labelled], found: Sequence[Labelled]) -> dict[int, int]:
    """The most reference events that can each be paired with a found one of their own."""
    fits = np.array([x[0] == y[0] and _on_time(x, y) for x in reference for y in found], bool)
    fits = fits.reshape(len(reference), len(found))
    rows, columns = linear_sum_assignment(fits, maximize=True)
    return {row: column for row, column in zip(rows, columns, strict=True) if fits[row, column]}


def _on_time(reference: Labelled, found: Labelled) -> bool:
    _, onset, offset = reference
    slack_s = max(_COLLAR_S, _OFFSET_SHARE * (offset - onset))
    return abs(onset - found[1]) <= _COLLAR_S and abs(offset - found[2]) <= slack_s

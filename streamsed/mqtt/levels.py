"""Fewer level messages, without losing the peaks between them."""

from dataclasses import replace

from streamsed.messages import Level
from streamsed.timing import HOP_S


class LevelThrottle:
    def __init__(self, interval_s: float) -> None:
        self._hops = max(round(interval_s / HOP_S), 1)
        self._held: dict[str, list[Level]] = {}

    def add(self, level: Level) -> Level | None:
        """Once in each interval, one level with the highest of everything since the last."""
        held = self._held.setdefault(level.source, [])
        held.append(level)
        if len(held) < self._hops:
            return None
        del self._held[level.source]
        scores = sorted((score for x in held for score in x.top), key=lambda score: score.score)
        best = sorted({score.label: score for score in scores}.values(), key=lambda s: -s.score)
        return replace(
            level,
            dbfs=max(x.dbfs for x in held),
            clipping=any(x.clipping for x in held),
            no_signal=all(x.no_signal for x in held),
            top=tuple(best[: len(level.top)]),
        )

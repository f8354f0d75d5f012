"""Days of audio through a live node, faster than real time, with the store and MQTT attached."""

import tempfile
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks import rig
from benchmarks.peer import Figures, real_audio
from streamsed.audio.effects import at_level, noise
from streamsed.audio.source import Piece
from streamsed.config import Config
from streamsed.messages import Caption, Event
from streamsed.serve import serving
from streamsed.timing import HOP_S, HOP_SAMPLES

_HISTORY_MB, _CLIPS_MB = 20, 20


class _Days:
    """Ten minutes of real clips in each hour, and room noise for the rest."""

    def __init__(self, days: float) -> None:
        self._hops = round(days * 86_400 / HOP_S)
        self._busy = real_audio(10).reshape(-1, HOP_SAMPLES)
        self._quiet = at_level(noise(np.random.default_rng(0), 200 * HOP_SAMPLES, 1), -62).reshape(
            -1, HOP_SAMPLES
        )
        self.resident_mb: list[float] = []

    async def hops(self) -> AsyncGenerator[Piece]:
        start, hour = time.time() - self._hops * HOP_S, round(3600 / HOP_S)
        for i in range(self._hops):
            hop = self._quiet[i % len(self._quiet)]
            if i % hour < len(self._busy):
                hop = hop + self._busy[i % hour]
            if (i + 1) % hour == 0:
                self.resident_mb.append(psutil.Process().memory_info().rss / 1e6)
            yield Piece(hop, start + (i + 1) * HOP_S)


def soak(days: float = 7) -> Figures:
    source, count, started = _Days(days), 0, time.time()
    own_mb = psutil.Process().memory_info().rss / 1e6
    with tempfile.TemporaryDirectory() as folder, rig.Mosquitto() as broker:
        config = Config.model_validate(
            {
                "data_dir": folder,
                "mqtt": {"url": broker.url},
                "history": {"max_mb": _HISTORY_MB},
                "clips": {"enabled": True, "max_mb": _CLIPS_MB},
            }
        )

        def megabytes(pattern: str) -> float:
            total = 0
            for path in Path(folder).glob(pattern):
                with suppress(FileNotFoundError):
                    total += path.stat().st_size
            return total / 1e6

        store_mb = clips_mb = 0.0
        with serving(config, {"hall": source}, (Event, Caption), linger=False) as service:
            while not service.feed.closed:
                time.sleep(0.2)
                count += len(service.feed.take())
                store_mb = max(store_mb, megabytes("streamsed.db*"))
                clips_mb = max(clips_mb, megabytes("clips/*"))
    first, most = source.resident_mb[0], max(source.resident_mb)
    return {
        f"events and captions in {days:g} days": count,
        "minutes that it took": (time.time() - started) / 60,
        "resident after the first hour (MB)": first,
        "  of which the benchmark's own audio and imports (MB)": own_mb,
        "growth after it, at most (%)": 100 * (most / first - 1),
        f"the store at most, capped at {_HISTORY_MB} (MB)": store_mb,
        f"clips at most, capped at {_CLIPS_MB} (MB)": clips_mb,
    }

"""The log-mel frames of the papers: 64 bands, a window of 1024 samples and a step of 323."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from streamsed.arrays import Floats
from streamsed.audio.decode import read_short
from streamsed.detect.mel import LogMel
from train.shards import mel_filters

WINDOW_SAMPLES, STEP_SAMPLES = 1024, 323

_LONGEST_S = 3600


def mels(paths: Sequence[Path]) -> Iterator[Floats]:
    """`[steps, mels]` of each file."""

    def mel(path: Path) -> Floats:
        samples = read_short(path, _LONGEST_S)
        samples = np.pad(samples, (0, -len(samples) % STEP_SAMPLES))
        return LogMel(filters, STEP_SAMPLES)(samples)

    filters = mel_filters(WINDOW_SAMPLES)
    with ThreadPoolExecutor() as pool:
        yield from tqdm(pool.map(mel, paths), "Reading", len(paths), leave=False, disable=None)

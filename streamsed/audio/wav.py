"""16-bit WAV files at the pipeline's rate."""

import wave
from pathlib import Path

from streamsed.arrays import Floats
from streamsed.timing import SAMPLE_RATE


def write_wav(path: Path, samples: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes())

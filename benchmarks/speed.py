"""One hop, one caption and whole recordings, each in turns with the peer."""

import os
import subprocess
import tempfile
import threading
import time
import wave
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.peer import PATCH_SAMPLES, Figures, Yamnet, real_audio
from benchmarks.rig import STREAMSED, peak_mb
from streamsed.analysis import analyze, hear
from streamsed.audio.wav import write_wav
from streamsed.caption.decoder import CaptionWriter
from streamsed.config import Config
from streamsed.hearing import Hearing
from streamsed.loaded import load
from streamsed.model.base import base_model
from streamsed.model.version import Version
from streamsed.timing import HOP_SAMPLES
from streamsed.tuning import saved_tuning


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median seconds of each."""
    return [
        median(times)
        for times in zip(*([timed(x) for x in works] for _ in range(rounds)), strict=True)
    ]


def hop() -> Figures:
    model, audio, yamnet = load(base_model(), "cpu"), real_audio(5), Yamnet()
    hearing = Hearing(model, captions=False)
    starts = range(0, len(audio) - PATCH_SAMPLES, HOP_SAMPLES)
    ours: list[float] = []
    peer: list[float] = []
    for turn in range(0, len(starts), 32):
        for times, work, size in ((ours, hearing.step, HOP_SAMPLES), (peer, yamnet, PATCH_SAMPLES)):
            times += [timed(partial(work, audio[i : i + size])) for i in starts[turn : turn + 32]]
    writer = CaptionWriter(model.captioner, Version())
    captions = [timed(partial(writer.write, span)) for span in Hearing(model).step(audio).spans]
    return {
        "one hop: log-mel, detector, event logic (ms)": 1e3 * median(ours),
        "one YAMNet call (ms)": 1e3 * median(peer),
        "times as fast": median(peer) / median(ours),
        "one caption, median (ms)": 1e3 * median(captions),
        "one caption, longest (ms)": 1e3 * max(captions),
    }


def recordings() -> Figures:
    model, audio, yamnet = load(base_model(), "cpu"), real_audio(10), Yamnet()
    tuning = saved_tuning(model.base, Config(), None)

    def peer() -> None:
        for start in range(0, len(audio) - PATCH_SAMPLES, HOP_SAMPLES):
            yamnet(audio[start : start + PATCH_SAMPLES])

    plain, captioned, peer_s = in_turns(
        (lambda: hear(model, tuning, [audio], captions=False), lambda: analyze(audio, 16000), peer),
        3,
    )
    return {
        "10 min, YAMNet (times real time)": 600 / peer_s,
        "10 min, events only (times real time)": 600 / plain,
        "  times as fast as YAMNet": peer_s / plain,
        "10 min, `analyze` with captions (times real time)": 600 / captioned,
        "  with captions, times as fast as YAMNet": peer_s / captioned,
        "1 s, `analyze` (ms)": 1e3 * in_turns([lambda: analyze(audio[:16000], 16000)], 20)[0],
    }


def command_line() -> Figures:
    """Whole processes."""
    audio = real_audio(10)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "many").mkdir()
        for i in range(12):
            write_wav(folder / "many" / f"{i}.wav", audio)
        write_wav(folder / "short.wav", audio[:80_000])
        for hours in (1, 10):
            with wave.open(str(folder / f"{hours}.wav"), "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                for _ in range(6 * hours):
                    file.writeframes((audio.clip(-1, 1) * 32767).astype(np.int16).tobytes())

        def run(*words: str) -> tuple[float, float]:
            """Seconds, and the peak in megabytes as the process itself saw it."""
            started, peaks = time.perf_counter(), [0.0]

            def watch(pid: int) -> None:
                with suppress(OSError):  # it has ended
                    while True:
                        time.sleep(0.2)
                        peaks.append(peak_mb(pid))

            env = os.environ | {"STREAMSED_DATA_DIR": scratch}
            with subprocess.Popen(
                [*STREAMSED, *words], stdout=subprocess.DEVNULL, cwd=folder, env=env
            ) as process:
                threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
            return time.perf_counter() - started, max(peaks)

        one, ten = run("detect", "1.wav"), run("detect", "10.wav")
        alone, shared = (run("detect", "many", "--jobs", jobs)[0] for jobs in "12")
        return {
            "`streamsed --help` (s)": median(run("--help")[0] for _ in range(7)),
            "`detect`, 5 s (s)": median(run("detect", "short.wav")[0] for _ in range(3)),
            "`detect`, 1 h (s)": one[0],
            "`detect`, 10 h (s)": ten[0],
            "`detect`, 1 h (MB)": one[1],
            "`detect`, 10 h (MB)": ten[1],
            "`detect`, 12 files of 10 min, one core (s)": alone,
            "`detect`, 12 files of 10 min, two cores (s)": shared,
        }

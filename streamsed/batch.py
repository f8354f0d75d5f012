"""Many recordings, heard on every core or in batches on a GPU. A bad one stops no other."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from streamsed.analysis import Result, finite, hear
from streamsed.arrays import Floats
from streamsed.audio.decode import Recording
from streamsed.errors import StreamsedError
from streamsed.loaded import LoadedModel, load
from streamsed.model.base import base_model
from streamsed.plot import Spectrogram
from streamsed.text import is_url, without_password
from streamsed.timing import SAMPLE_RATE
from streamsed.tuning import Tuning
from streamsed.workers import end_with_parent

STANDARD_INPUT = "-"
_SUFFIXES = (
    ".3gp .3gpp .aac .ac3 .aif .aifc .aiff .amr .au .avi .caf .flac .m4a .m4b .m4v .mka .mkv .mov "
    ".mp2 .mp3 .mp4 .mpeg .mpg .mts .oga .ogg .ogv .opus .ts .w64 .wav .wave .webm .wma .wmv .wv"
).split()


@dataclass(frozen=True, slots=True)
class Job:
    path: str
    name: str  # within the folder that was asked for

    @property
    def shown(self) -> str:
        return without_password(self.path) if is_url(self.path) else self.path


@dataclass(frozen=True, slots=True)
class Outcome:
    job: Job
    result: Result | None = None
    problem: str | None = None  # beside a result: only a part could be read
    spectrogram: Spectrogram | None = None


def find_jobs(paths: Iterable[str]) -> list[Job]:
    """Each file, and the recordings under each folder, hidden ones aside."""
    jobs = []
    for path in paths:
        if not os.path.isdir(path):
            jobs.append(Job(path, Path(without_password(path)).name))
            continue
        inside = (
            file.relative_to(path) for file in sorted(Path(path).rglob("*")) if not file.is_dir()
        )
        found = [
            Job(os.path.join(path, file), file.as_posix())
            for file in inside
            if file.suffix.lower() in _SUFFIXES and not any(p.startswith(".") for p in file.parts)
        ]
        jobs += found or [Job(path, path)]
    if len({job.name for job in jobs}) < len(jobs):
        return [Job(job.path, job.shown) for job in jobs]
    return jobs


@dataclass(frozen=True, slots=True)
class Batch:
    tuning: Tuning
    model_folder: Path
    accelerator: str
    captions: bool
    spectrogram: bool = False

    def hear_all(
        self, jobs: Sequence[Job], cores: int, progress: Callable[[float], None]
    ) -> Iterator[Outcome]:
        """In order. `progress` is told how many of the files are done, in fractions too."""
        # Starting a worker costs about as much as hearing a few megabytes.
        megabytes = sum(os.path.getsize(x.path) for x in jobs if os.path.isfile(x.path)) / 1e6
        workers = min(cores, len(jobs), int(1 + megabytes + len(jobs) / 50))
        threads = self._model().detector.threads(len(jobs))
        if max(workers, threads) == 1 or any(job.path == STANDARD_INPUT for job in jobs):
            for done, job in enumerate(jobs):
                yield self.hear(job, lambda share, done=done: progress(done + share))  # type: ignore[misc]
            return
        pool: Executor
        if threads > 1:
            pool = ThreadPoolExecutor(threads)
        else:
            pool = ProcessPoolExecutor(workers, initializer=end_with_parent)
        try:
            chunk = max(1, min(16, len(jobs) // (8 * workers)))
            for done, outcome in enumerate(pool.map(self.hear, jobs, chunksize=chunk), 1):
                progress(done)
                yield outcome
        finally:
            # A pool that is still closing when Python exits can print a traceback.
            pool.shutdown(cancel_futures=True)

    def hear(self, job: Job, progress: Callable[[float], None] | None = None) -> Outcome:
        if os.path.isdir(job.path):
            return Outcome(job, problem=f"There are no recordings in {job.path}.")
        model = self._model()
        spectrogram = Spectrogram(model.detector.filters) if self.spectrogram else None

        def watched(recording: Recording) -> Iterator[Floats]:
            done_s = 0.0
            for piece in recording:
                done_s += len(piece) / SAMPLE_RATE
                if progress and recording.duration_s:
                    progress(min(done_s / recording.duration_s, 1))
                if spectrogram:
                    spectrogram.add(piece)
                yield piece

        try:
            with Recording(
                sys.stdin.buffer if job.path == STANDARD_INPUT else job.path
            ) as recording:
                pieces = watched(finite(recording))
                result = hear(model, self.tuning, pieces, captions=self.captions, scores=False)
        except StreamsedError as error:
            return Outcome(job, problem=str(error))
        return Outcome(job, result, recording.damage, spectrogram)

    def _model(self) -> LoadedModel:
        return load(base_model(self.model_folder), self.accelerator)

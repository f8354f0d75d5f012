"""One run of detector training: processes that make scenes, and others that learn from them."""

import multiprocessing.connection
import os

import numpy as np
import torch
import torch.multiprocessing

from streamsed.errors import StreamsedError
from train.corpus import UNSEEN_SOURCES
from train.fit_detector import Run, fit, load_student
from train.scenes import SceneMaker
from train.shards import last_shard, write_for_ever
from train.workspace import Workspace, show_progress

_MOST_WORKERS = 4


def run(work: Workspace, minutes: float, *, all_sources: bool, settle: bool, seed: int) -> None:
    cores = os.cpu_count() or 1
    workers = 1 if torch.cuda.is_available() else min(cores, _MOST_WORKERS)
    # Without the first two, glibc returns each large tensor to the system: a third of the time.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**31), MALLOC_TRIM_THRESHOLD_=str(2**32))
    os.environ.update(OMP_NUM_THREADS=str(cores // workers), OPENBLAS_NUM_THREADS="1")
    torch.manual_seed(seed)
    student, step = load_student(work.checkpoint, "student")
    shards = work.shards(all_sources=all_sources)
    steps = torch.tensor(step).share_memory_()  # type: ignore[no-untyped-call]
    shared = Run(
        student.share_memory(), steps, shards, work.checkpoint, minutes, settle, seed, workers
    )
    spawn = torch.multiprocessing.get_context("spawn")
    processes = [
        spawn.Process(target=_learn, args=(shared, i), daemon=True) for i in range(workers)
    ]
    maker = spawn.Process(target=_make_scenes, args=(work, all_sources, seed), daemon=True)
    for process in (*processes, maker):
        process.start()
    multiprocessing.connection.wait([processes[0].sentinel, maker.sentinel])
    processes[0].join(timeout=5)
    if processes[0].exitcode != 0:
        raise StreamsedError("Training stopped early. Run the same command again to resume.")


def _make_scenes(work: Workspace, all_sources: bool, seed: int) -> None:
    os.nice(12)
    clips = [
        x for x in work.corpus.training_clips() if all_sources or x.source not in UNSEEN_SOURCES
    ]
    folder = work.shards(all_sources=all_sources)
    # A resumed run must not make its first scenes again.
    rng = np.random.default_rng([seed, last_shard(folder)])
    write_for_ever(SceneMaker(work.corpus, clips, rng), work.teacher, folder)


def _learn(shared: Run, worker: int) -> None:
    if worker:
        os.nice(12)  # these take what the machine can spare
    show_progress()
    fit(shared, worker)

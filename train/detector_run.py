"""One run of detector training: processes that make scenes, and others that learn from them."""

import multiprocessing.connection
import os
from pathlib import Path

import numpy as np
import torch
import torch.multiprocessing

from streamsed.errors import StreamsedError
from streamsed.workers import end_with_parent
from train.fit_detector import Run, Settings, fit, load_student, start_from
from train.scenes import SceneMaker
from train.shards import last_shard, write_shard
from train.workspace import Workspace, show_progress

_MOST_WORKERS = 4


def run(work: Workspace, settings: Settings, *, all_sources: bool, model: Path | None) -> None:
    """With no checkpoint yet, begin at `model`, or else from scratch."""
    cores = os.cpu_count() or 1
    workers = 1 if torch.cuda.is_available() else min(cores, _MOST_WORKERS)
    # Without the first two, glibc returns each large tensor to the system: a third of the time.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**31), MALLOC_TRIM_THRESHOLD_=str(2**32))
    os.environ.update(OMP_NUM_THREADS=str(cores // workers), OPENBLAS_NUM_THREADS="1")
    spawn = torch.multiprocessing.get_context("spawn")
    maker = spawn.Process(target=_make_scenes, args=(work, all_sources, settings.seed), daemon=True)
    maker.start()

    torch.manual_seed(settings.seed)
    shards = work.shards(all_sources=all_sources)
    if model and not work.checkpoint.exists():
        start_from(model, shards, work.checkpoint)
    student, step = load_student(work.checkpoint, "student")
    steps = torch.tensor(step).share_memory_()  # type: ignore[no-untyped-call]
    shared = Run(student.share_memory(), steps, shards, work.checkpoint, settings, workers)
    learners = [spawn.Process(target=_learn, args=(shared, i), daemon=True) for i in range(workers)]
    for learner in learners:
        learner.start()
    multiprocessing.connection.wait([learners[0].sentinel, maker.sentinel])
    learners[0].join(timeout=5)
    if learners[0].exitcode != 0:
        raise StreamsedError("Training stopped early. Run the same command again to resume.")


def _make_scenes(work: Workspace, all_sources: bool, seed: int) -> None:
    end_with_parent()
    os.nice(12)
    clips = work.corpus.training_clips() if all_sources else work.corpus.seen_clips()
    folder = work.shards(all_sources=all_sources)
    # A resumed run must not make its first scenes again.
    maker = SceneMaker(work.corpus, clips, np.random.default_rng([seed, last_shard(folder)]))
    while True:
        write_shard(maker, work.teacher, folder)


def _learn(shared: Run, worker: int) -> None:
    end_with_parent()
    if worker:
        os.nice(12)  # these take what the machine can spare
    show_progress()
    fit(shared, worker)

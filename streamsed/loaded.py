"""The base model, ready to run on the device that suits the work."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from streamsed.arrays import Floats
from streamsed.caption.decoder import Captioner
from streamsed.detect.detector import Detector, DetectorStream
from streamsed.model.base import BaseModel
from streamsed.model.runtime import CPU, providers
from streamsed.timing import HOP_SAMPLES

log = logging.getLogger(__name__)


class LoadedModel:
    """Safe to share between sources and threads. Each part loads when it is first used."""

    def __init__(self, base: BaseModel, accelerator: str) -> None:
        self.base = base
        self.loaded_for = accelerator  # `load` gives the same model for this, in any process
        self.detector = Detector(base, accelerator)

    def check(self) -> None:
        """Find a damaged file now, and not at the first sound or correction."""
        for name in self.base.manifest["files"]:
            self.base.read(name)

    @cached_property
    def captioner(self) -> Captioner:
        return Captioner(self.base)

    @cached_property
    def projection(self) -> Floats:
        return self.base.array("signature.npz", "projection")


@dataclass(frozen=True, slots=True)
class Workload:
    """What the detector is about to be asked for."""

    streams: int = 1
    hops: int = 1  # in each call
    cores: int = 1  # over which the CPU could spread the streams


_ONE_LIVE_SOURCE = Workload()


def load(
    base: BaseModel, accelerator: str = "auto", workload: Workload = _ONE_LIVE_SOURCE
) -> LoadedModel:
    """Once per process. `auto` takes CUDA only if it proves faster than the CPU at `workload`."""
    return _fastest(base, workload) if accelerator == "auto" else _loaded(base, accelerator)


@cache
def _loaded(base: BaseModel, accelerator: str) -> LoadedModel:
    model = LoadedModel(base, accelerator)
    if accelerator.startswith("cuda") and model.detector.accelerator != "cuda":
        log.warning("CUDA is not available, so the CPU is used. `streamsed doctor` says why.")
    return model


@cache
def _fastest(base: BaseModel, workload: Workload) -> LoadedModel:
    cpu = _loaded(base, "cpu")
    if providers("auto") == [CPU] or (gpu := _loaded(base, "cuda")).detector.accelerator != "cuda":
        return cpu
    cpu_s = _seconds(cpu.detector, replace(workload, streams=1))
    cpu_s *= max(workload.streams / workload.cores, 1)
    return gpu if _seconds(gpu.detector, workload) < cpu_s else cpu


def _seconds(detector: Detector, workload: Workload) -> float:
    """For one step of every stream, at best."""
    threads, samples = (
        detector.threads(workload.streams),
        np.zeros(workload.hops * HOP_SAMPLES, "f4"),
    )
    streams, times = [DetectorStream(detector) for _ in range(threads)], []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(5):
            started = time.perf_counter()
            list(pool.map(lambda stream: stream.step(samples), streams))
            times.append(time.perf_counter() - started)
    return min(times) * workload.streams / threads

"""Checks a set-up, and says how to mend what is wrong."""

import asyncio
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from importlib import metadata

import aiomqtt
import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.level import measure
from streamsed.audio.source import Source
from streamsed.config import Config, SourceConfig
from streamsed.detect.detector import Detector
from streamsed.errors import StreamsedError
from streamsed.loaded import load
from streamsed.model.base import base_model
from streamsed.mqtt.client import BrokerAddress
from streamsed.sources import open_source
from streamsed.store import Store
from streamsed.tasks import MqttLoop
from streamsed.timing import SAMPLE_RATE
from streamsed.tuning import Tuner

_LEAST_FREE_MB = 200
_TOO_QUIET_DBFS = -85
_GPU_SWAP = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)


@dataclass(frozen=True, slots=True)
class Finding:
    part: str
    ok: bool
    detail: str


def examine(config: Config, sources: Mapping[str, SourceConfig]) -> Iterator[Finding]:
    for name, source in sources.items():
        yield _checked(f"source {name}", lambda source=source: _source(source))  # type: ignore[misc]
    for part, check in {
        "model": _model,
        "accelerator": _accelerator,
        "broker": _broker,
        "disk": _disk,
    }.items():
        yield _checked(part, lambda check=check: check(config))  # type: ignore[misc]


def record(source: Source, length_s: float) -> Floats:
    async def read() -> Floats:
        pieces = []
        async with aclosing(source.hops()) as hops:
            async for hop in hops:
                pieces.append(hop.samples)
                if sum(map(len, pieces)) >= length_s * SAMPLE_RATE:
                    break
        return np.concatenate(pieces)

    return asyncio.run(read())


def _checked(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, True, check())
    except StreamsedError as error:
        return Finding(part, False, str(error))


def _source(source: SourceConfig) -> str:
    level = measure(record(open_source(source), 1.2))
    if level.no_signal or level.dbfs < _TOO_QUIET_DBFS:
        raise StreamsedError(
            f"No signal ({level.dbfs:.0f} dBFS). Unmute it or raise its gain (alsamixer, or the "
            "system's sound settings), and check that this program may use the microphone."
        )
    if level.clipping:
        raise StreamsedError(f"It clips ({level.dbfs:.0f} dBFS). Lower its gain.")
    return f"Level {level.dbfs:.0f} dBFS."


def _model(config: Config) -> str:
    model = load(base_model(config.model), config.accelerator)
    model.check()
    with Store(config.data_path) as store:
        tuner = Tuner(model.base, config, store)
        stale = store.corrections.in_state("stale")
    tuner.check_config()
    if stale:
        raise StreamsedError(
            f"Since the upgrade, these need a fresh example: {'; '.join(x.summary for x in stale)}."
            " Correct them again, or withdraw them."
        )
    return f"{len(tuner.names)} sounds; base {model.base.id}, version {tuner.version.number}."


def _accelerator(config: Config) -> str:
    installed = []
    for package in ("onnxruntime", "onnxruntime-gpu"):
        with suppress(metadata.PackageNotFoundError):
            installed.append(metadata.distribution(package).name)
    if len(installed) == 2:
        raise StreamsedError(
            f"onnxruntime and onnxruntime-gpu overwrite each other. Run: {_GPU_SWAP}"
        )
    if Detector(base_model(config.model), config.accelerator).accelerator == "cuda":
        return "CUDA" + ", when it is faster than the CPU" * (config.accelerator == "auto") + "."
    if config.accelerator.startswith("cuda"):
        raise StreamsedError(
            f"CUDA was asked for, but the CPU is used. It needs an NVIDIA driver, and: {_GPU_SWAP}"
        )
    if config.accelerator == "auto" and "onnxruntime-gpu" in installed:
        return "CPU. onnxruntime-gpu is installed, but finds no NVIDIA card or driver."
    if config.accelerator == "auto" and shutil.which("nvidia-smi"):
        return f"CPU. This machine has an NVIDIA driver; to use its card: {_GPU_SWAP}"
    return "CPU."


def _broker(config: Config) -> str:
    if config.mqtt.url == "off":
        return "MQTT is off."
    address = BrokerAddress(config.mqtt)

    async def connect() -> None:
        async with address.client():
            pass

    try:
        with asyncio.Runner(loop_factory=MqttLoop) as runner:
            runner.run(connect())
    except aiomqtt.MqttError as error:
        problem, refused = address.explain(error, connected=False)
        if address.embedded and "onnection refused" in problem:
            return f"`run` will serve its own at {address}, for this machine only."
        advice = "" if refused else " Check that it runs, and the address in --mqtt."
        raise StreamsedError(problem + advice) from None
    return f"Connected to {address}."


def _disk(config: Config) -> str:
    with Store(config.data_path) as store:
        free_mb = shutil.disk_usage(store.folder).free / 1e6
        if free_mb < _LEAST_FREE_MB:
            raise StreamsedError(
                f"Only {free_mb:.0f} MB are free for {store.folder}. Free some space, or lower "
                "`max_mb` under [history] and [clips]."
            )
        if (verdict := store.query("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise StreamsedError(
                f"The store in {store.folder} is damaged ({verdict}). Save what you taught with "
                "`streamsed model export`, move the folder away, and import it again."
            )
    return f"{free_mb / 1000:.1f} GB free for {store.folder}."

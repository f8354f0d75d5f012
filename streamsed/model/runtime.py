"""ONNX Runtime sessions, on the GPU when there is one."""

import logging
import re
from collections.abc import Callable, Mapping
from typing import Any

import onnxruntime

from streamsed.errors import UsageError

log = logging.getLogger(__name__)

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def providers(accelerator: str) -> list[Any]:
    """The providers to ask for, best first, given `auto`, `cpu` or `cuda[:N]`."""
    choice = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", accelerator)
    if not choice:
        raise UsageError(f"The accelerator must be auto, cpu, cuda or cuda:N, not {accelerator!r}.")
    if accelerator == "cpu" or CUDA not in onnxruntime.get_available_providers():
        return [CPU]
    onnxruntime.preload_dlls()
    return [(CUDA, {"device_id": int(choice[1] or 0)}), CPU]


def open_session(
    graph: bytes, accelerator: str = "cpu", fixed: Mapping[str, int] | None = None
) -> onnxruntime.InferenceSession:
    """`fixed` pins named dimensions, so that all that depends on shapes is computed only once."""
    options = onnxruntime.SessionOptions()
    # One call is too small to share out, and idle threads would spin between hops.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    for name, size in (fixed or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    return onnxruntime.InferenceSession(graph, options, providers(accelerator))


def accelerator_in_use(graph: Callable[[], bytes], asked: str) -> str:
    """`cuda` or `cpu`. ONNX Runtime falls back to the CPU without raising, so this tries it."""
    if providers(asked) != [CPU] and CUDA in open_session(graph(), asked).get_providers():
        return "cuda"
    if asked.startswith("cuda"):
        log.warning("CUDA is not available, so the CPU is used. `streamsed doctor` says why.")
    return "cpu"

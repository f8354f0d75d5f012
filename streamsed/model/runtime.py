"""ONNX Runtime sessions, on the GPU when there is one."""

import re
from collections.abc import Mapping
from typing import Any

import onnxruntime

from streamsed.errors import UsageError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def providers(accelerator: str) -> list[Any]:
    """The providers to ask for, best first, given `auto`, `cpu` or `cuda[:N]`."""
    choice = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", accelerator)
    if not choice:
        raise UsageError(f"The accelerator must be auto, cpu, cuda or cuda:N, not {accelerator!r}.")
    if accelerator == "cpu" or CUDA not in onnxruntime.get_available_providers():
        return [CPU]
    # Without a card it writes coloured errors straight to the terminal. We say it in one line.
    onnxruntime.set_default_logger_severity(4)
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


def device_of(session: onnxruntime.InferenceSession) -> tuple[str, int]:
    """`cuda` or `cpu`, and its number. ONNX Runtime falls back to the CPU without raising."""
    options = session.get_provider_options().get(CUDA)
    return ("cpu", 0) if options is None else ("cuda", int(options["device_id"]))

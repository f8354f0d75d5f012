"""Where training runs, and in what precision. Without hardware, bfloat16 is 70 times slower."""

import torch

_CPU_FEATURES = ("avx512_bf16", "amx_bf16")


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(feature) for feature in _CPU_FEATURES)


def mixed_precision(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))

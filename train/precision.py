"""Trains in bfloat16 only where the hardware has it. Elsewhere it is some 70 times slower."""

import torch

_CPU_FEATURES = ("avx512_bf16", "amx_bf16")


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(feature) for feature in _CPU_FEATURES)


def mixed_precision(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))

"""Where a network runs, and in what precision. Only ``deep`` imports this, and only when it must."""

import torch

from lplc.errors import InputError


def accelerator() -> torch.device | None:
    """Return the GPU that PyTorch can use, if there is one."""
    return torch.accelerator.current_accelerator(check_available=True)


def chosen_device(name: str | None) -> torch.device:
    """Return the device of that name. With no name it is the GPU, if there is one."""
    gpu = accelerator()
    device = torch.device(name or gpu or "cpu")
    if device.type != "cpu" and not (gpu and device.type == gpu.type):
        found = f"its GPU is {gpu.type}" if gpu else "it finds no GPU"
        raise InputError(f"features: deep.device is {name}, which PyTorch cannot use here: {found}. Remove the option.")
    if device.index and device.index >= (count := torch.accelerator.device_count()):
        raise InputError(f"features: deep.device is {name}, but the GPUs are numbered from 0 to {count - 1}")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has instructions for bfloat16. PyTorch imitates them elsewhere, but slowly."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)

"""Where the networks run, and in what precision."""

import re

import torch

from oovimpute import OovImputeError
from oovimpute.core.devices import cpu_has_bfloat16, gpu_problem


def choose_gpus(device: str) -> list[int]:
    """Return the GPUs that `--device` stands for. With none, the networks run on the CPU."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise OovImputeError(f"--device is {device!r}; choose auto, cpu, cuda, or one GPU, such as cuda:0")
    if device == "cpu":
        return []
    named = device.partition(":")[2]
    problems = {i: gpu_problem(i) for i in ([int(named)] if named else range(max(torch.cuda.device_count(), 1)))}
    usable = [index for index, problem in problems.items() if problem is None]
    if not usable and device != "auto":
        raise OovImputeError(f"--device {device} {next(iter(problems.values()))}")
    return usable


def autocast(network: torch.nn.Module, device: torch.device) -> torch.autocast:
    """Mix precisions on a GPU. On a CPU, that pays only for networks that say so: those of large products."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.float16)
    return torch.autocast("cpu", torch.bfloat16, getattr(network, "mixes_on_cpu", False) and cpu_has_bfloat16())

"""What torch can compute on, and in what precision."""

import warnings
from functools import cache


def gpu_problem(index: int | None = None) -> str | None:
    """Return why this GPU, by default the current one, can't be used. Return None if it can.

    torch also lists cards that it has no kernels for, such as a P100.
    """
    import torch

    if torch.version.cuda is None:
        return f"found no GPU: torch {torch.__version__} is built without CUDA"
    if not torch.cuda.is_available():
        return "found no GPU"
    if index is not None and index >= torch.cuda.device_count():
        return f"found no GPU {index}: there are {torch.cuda.device_count()}, counted from 0"
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones((2, 2), device=torch.device("cuda", index))
            (ones @ ones).sum().item()
    except RuntimeError as error:
        return f"can't use the GPU with torch {torch.__version__}: {str(error).splitlines()[0]}"
    return None


@cache
def cpu_has_bfloat16() -> bool:
    """Other CPUs emulate it, more slowly than float32."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16"))

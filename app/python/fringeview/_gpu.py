"""PyTorch and CuPy arrays on the GPU.

The work is queued on the library's current stream, and the result comes from its allocator. A
reconstruction is then ordered, and its memory reused, like any of that library's own operations.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from . import _dlpack as dlpack
from . import _native as native
from ._engine import borrow
from ._errors import ArgumentError
from ._frames import DTYPES, divide, span_of, steps_of
from ._settings import Settings


class _Owner(NamedTuple):
    device: Callable[[int], AbstractContextManager[object]]
    stream: Callable[[], int]
    empty: Callable[[tuple[int, int, int], str], Any]
    pack: Callable[[], Any]
    to_host: Callable[[], Any]


def _owner_of(raw: Any) -> _Owner:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(raw, torch.Tensor):
        return _Owner(
            torch.cuda.device,
            lambda: torch.cuda.current_stream(raw.device).cuda_stream,
            lambda sizes, dtype: raw.new_empty(sizes, dtype=getattr(torch, dtype)),
            raw.contiguous,
            raw.cpu,
        )
    if cupy and isinstance(raw, cupy.ndarray):
        return _Owner(
            cupy.cuda.Device,
            lambda: cupy.cuda.get_current_stream().ptr,
            cupy.empty,
            lambda: cupy.ascontiguousarray(raw),
            raw.get,
        )
    raise ArgumentError(
        f"raw is a {type(raw).__name__} on the GPU; wrap it with torch.from_dlpack or "
        "cupy.from_dlpack, which copy nothing"
    )


def device_of(raw: Any) -> int | None:
    """The CUDA device that holds the array; None for one on the host."""
    if not hasattr(raw, "__dlpack_device__"):
        return None
    kind, index = raw.__dlpack_device__()
    return int(index) if kind in (dlpack.CUDA, dlpack.CUDA_MANAGED) else None


def to_host(raw: Any) -> Any:
    return raw if device_of(raw) is None else _owner_of(raw).to_host()


def _on_cuda(settings: Settings) -> Settings:
    if steps := steps_of(settings):
        raise ArgumentError(
            f"{steps[0]} is applied on the host, and raw is on the GPU; do that step on the array, "
            "or pass it as a NumPy array"
        )
    if settings.get("backend") == "cpu":
        raise ArgumentError("backend is cpu, but raw is on the GPU; copy it to the host first")
    return Settings(settings, backend="cuda")


def reconstruct(raw: Any, device: int, settings: Settings) -> Any:
    owner, settings = _owner_of(raw), _on_cuda(settings)
    with owner.device(device):
        stream = owner.stream()
        spectra = dlpack.view(raw, stream)
        if not spectra.contiguous:
            spectra = dlpack.view(owner.pack(), stream)
        if spectra.dtype not in DTYPES:
            raise ArgumentError(f"raw is {spectra.dtype}; convert it to one of {', '.join(DTYPES)}")
        frames, shape = divide(spectra.sizes, spectra.dtype, settings)
        frame_bytes = shape.samples * (shape.background_lines + shape.lines) * spectra.itemsize
        with borrow(shape, settings, device) as engine:
            span = span_of(frames, engine.frames_per_image, settings)
            images = owner.empty((len(span), engine.lines, engine.depth), engine.dtype)
            job = native.fv_job(
                raw=spectra.address + span.start * frame_bytes,
                image=dlpack.view(images, stream).address,
                images=len(span),
                first_frame=span.start,
                order=native.ORDER_LINES,
                raw_on_device=True,
                image_on_device=True,
                stream=stream,
            )
            engine.process(job)
    return images.swapaxes(1, 2)


def like(raw: Any, images: Any) -> Any:
    """Host images as a tensor, if raw was one."""
    torch = sys.modules.get("torch")
    return torch.from_numpy(images) if torch and isinstance(raw, torch.Tensor) else images

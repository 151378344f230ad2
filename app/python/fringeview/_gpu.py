"""PyTorch and CuPy arrays on the GPU.

The work is queued on the library's current stream, and the result comes from its allocator. A
reconstruction is then ordered, and its memory reused, like any of that library's own operations.
"""

import ctypes
import functools
import sys
from typing import Any

from . import _dlpack as dlpack
from . import _native as native
from ._engine import borrow
from ._errors import ArgumentError
from ._frames import DTYPES, Shape, divide, for_array, steps_of
from ._reader import Reader
from ._settings import Settings

# What the k-clock's kernels do on their way.
_CLOCKED_STEPS = "kclock channels channel shift crop_samples crop_lines average_spectra".split()


class _Torch:
    def __init__(self, torch: Any, array: Any) -> None:
        self._torch = torch
        self.array = array.detach() if array.requires_grad else array
        self.on_device = torch.cuda.device

    def stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def empty(self, sizes: tuple[int, int, int], dtype: str) -> tuple[Any, int]:
        made = self.array.new_empty(sizes, dtype=getattr(self._torch, dtype))
        return made, made.data_ptr()

    def packed(self) -> Any:
        return self.array.contiguous()

    def on_host(self) -> Any:
        return self.array.cpu()


class _CuPy:
    def __init__(self, cupy: Any, array: Any) -> None:
        self._cupy = cupy
        self.array = array
        self.on_device = cupy.cuda.Device

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    def empty(self, sizes: tuple[int, int, int], dtype: str) -> tuple[Any, int]:
        made = self._cupy.empty(sizes, dtype)
        return made, made.data.ptr

    def packed(self) -> Any:
        return self._cupy.ascontiguousarray(self.array)

    def on_host(self) -> Any:
        return self.array.get()


def _is_tensor(raw: Any) -> bool:
    return "torch" in sys.modules and isinstance(raw, sys.modules["torch"].Tensor)


def _owner_of(raw: Any) -> _Torch | _CuPy:
    if _is_tensor(raw):
        return _Torch(sys.modules["torch"], raw)
    if "cupy" in sys.modules and isinstance(raw, sys.modules["cupy"].ndarray):
        return _CuPy(sys.modules["cupy"], raw)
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
    """What NumPy can take."""
    return _owner_of(raw).on_host() if _is_tensor(raw) or device_of(raw) is not None else raw


def like(raw: Any, images: Any) -> Any:
    """Host images as a tensor, if raw was one."""
    return sys.modules["torch"].from_numpy(images) if _is_tensor(raw) else images


# A frame takes the GPU less time than this takes Python, and a loop asks the same each time.
@functools.lru_cache(maxsize=16)
def _check(
    sizes: tuple[int, ...], dtype: str, settings: Settings
) -> tuple[int, Shape, Settings, Reader | None]:
    settings = for_array(settings) if len(sizes) > 1 else settings
    steps = steps_of(settings)
    clocked = "kclock" in steps
    if steps := [step for step in steps if not (clocked and step in _CLOCKED_STEPS)]:
        raise ArgumentError(
            f"{steps[0]} is applied on the host, and raw is on the GPU; do that step on the array, "
            "or pass it as a NumPy array"
        )
    if settings.get("backend") == "cpu":
        raise ArgumentError("backend is cpu, but raw is on the GPU; copy it to the host first")
    if dtype not in DTYPES:
        raise ArgumentError(f"raw is {dtype}; convert it to one of {', '.join(DTYPES)}")
    frames, shape = divide(sizes, dtype, settings)
    settings = Settings(settings, backend="cuda")
    if not clocked:
        return frames, shape, settings, None
    unread = ctypes.create_string_buffer(1)  # the recording only describes the frames
    reader = Reader("fv_memory_open", (ctypes.byref(shape.native()), unread, frames), settings)
    return frames, reader.shape, reader.settings, reader


def reconstruct(raw: Any, device: int, settings: Settings) -> Any:
    owner = _owner_of(raw)
    with owner.on_device(device):
        # The job joins the owner's own stream, which need not wait for itself.
        spectra = dlpack.view(owner.array, dlpack.NO_WAIT)
        frames, shape, settings, reader = _check(spectra.sizes, spectra.dtype, settings)
        if not spectra.contiguous:
            spectra = dlpack.view(owner.packed(), dlpack.NO_WAIT)
        with borrow(shape, settings, device) as engine:
            among = engine.select(frames)
            images, address = owner.empty((among.images, engine.lines, engine.depth), engine.dtype)
            job = native.fv_job(
                raw=spectra.address,
                image=address,
                images=among.images,
                order=native.ORDER_LINES,
                raw_on_device=True,
                image_on_device=True,
                stream=owner.stream(device),
            )
            handle = reader.handle if reader else None
            made = engine.fill(among, job, frames=frames, recording=handle)
    return among.arranged((images if made == among.images else images[:made]).swapaxes(1, 2))

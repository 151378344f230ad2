"""Spectra to images, wherever the spectra are."""

from typing import Any, Protocol, TypeVar, overload

from numpy.typing import ArrayLike, NDArray

from . import _gpu as gpu
from ._engine import borrow
from ._frames import divide, for_array, host_array, steps_of
from ._options import Value
from ._reader import Reader
from ._recording import Recording
from ._settings import Settings, SettingsLike
from ._sources import source_of


class _DLPackArray(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


_Array = TypeVar("_Array", bound=_DLPackArray)


def _reconstruct_host(raw: NDArray[Any], settings: Settings) -> NDArray[Any]:
    settings = for_array(settings) if raw.ndim > 1 else settings
    if steps_of(settings):
        reader = Reader.of_array(raw, settings)
        return reader.reconstruct(reader.settings)
    frames, shape = divide(raw.shape, raw.dtype.name, settings)
    with borrow(shape, settings) as engine:
        among = engine.select(frames)
        images: NDArray[Any] = among.arranged(
            engine.on_host(among, range(among.images), raw.ctypes.data, frames=frames)
        )
    return images


@overload
def reconstruct(
    raw: NDArray[Any] | Recording,
    settings: SettingsLike = None,
    *,
    auto: bool = False,
    **keywords: Value,
) -> NDArray[Any]: ...
@overload
def reconstruct(
    raw: _Array, settings: SettingsLike = None, *, auto: bool = False, **keywords: Value
) -> _Array: ...
@overload
def reconstruct(
    raw: ArrayLike, settings: SettingsLike = None, *, auto: bool = False, **keywords: Value
) -> NDArray[Any]: ...
def reconstruct(
    raw: Any, settings: SettingsLike = None, *, auto: bool = False, **keywords: Value
) -> Any:
    """Spectra (samples), (lines, samples) or (frames, lines, samples) to (frames, depth, lines).

    The result is float32, in dB unless `output` says otherwise. A PyTorch or CuPy array on the GPU
    gives one of its own kind on the same GPU, and the call returns once the work is queued on the
    current stream. `settings` is a settings file or a mapping, such as a calibration. The keywords
    are the flags, as `Settings` lists them, and override it. `auto` calibrates on the data first.
    """
    if isinstance(raw, Recording):
        return raw.reconstruct(settings, auto=auto, **keywords)
    merged, device = Settings(settings, **keywords), gpu.device_of(raw)
    if auto:
        merged = source_of(host_array(gpu.to_host(raw)), merged, {}, auto).given
    if device is not None:
        return gpu.reconstruct(raw, device, merged)
    return gpu.like(raw, _reconstruct_host(host_array(gpu.to_host(raw)), merged))

"""The reader that napari.yaml offers to napari."""

import ctypes
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native as native
from ._errors import Error
from ._options import OPTIONS, Path, Value
from ._recording import Recording, _needs, open

if TYPE_CHECKING:
    from ._dask import Lazy

Paths: TypeAlias = Path | Sequence[Path]
Layers: TypeAlias = list[tuple[Any, dict[str, Any], str]]

_SIDECAR = ".fringeview.ini"
_OURS = (".raw", ".raw.gz", ".oct", _SIDECAR)  # whose refusal the user needs to read


def _names(path: Paths) -> list[str]:
    return [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]


def _open(path: Paths) -> Recording:
    return open([name.removesuffix(_SIDECAR) for name in _names(path)])


def get_reader(path: Paths) -> Callable[[Paths], Layers] | None:
    """A file with a common ending is left to other readers, unless it opens as spectra."""
    if _names(path)[0].lower().endswith(_OURS):
        return read
    try:
        recording = _open(path)
    except Error:
        return None
    return lambda _: _layers(recording)


def _contrast(lazy: "Lazy") -> tuple[float, float]:
    """As the viewer chooses it, from the middle image."""
    if "range" in lazy.settings:
        black, white = lazy.settings["range"]
        return black, white
    top = 0 if lazy.among.as_maps else native.lib.fv_dc_rows(ctypes.byref(lazy.image))
    values = np.ascontiguousarray(lazy.array[len(lazy.array) // 2, top:].compute())
    ends = (ctypes.c_double * 2)()
    native.lib.fv_auto_range(values.ctypes.data, values.size, lazy.image.output, ends)
    return ends[0], ends[1]


def _colours(lazy: "Lazy") -> Any:
    names = OPTIONS["colormap"].words
    name = lazy.settings.get("colormap", names[native.lib.fv_colormap_for(lazy.image.output)])
    if name == "grey":
        return "gray"
    rgb = np.empty((native.COLORMAP_SIZE, 3), np.uint8)
    native.lib.fv_colormap_fill(names.index(name), rgb.ctypes.data)
    return {"name": f"fringeview {name}", "colors": rgb / 255}


def _layers(recording: Recording) -> Layers:
    with _needs("the napari reader", '"dask[array]"'):
        from ._axes import Axis, axes_of, quantity_of
        from ._dask import Lazy
    # One image is made at a time, so it may have all cores.
    keywords: dict[str, Value] = {"skip_bad": False, "keep_bad": True, "threads": os.cpu_count()}
    if recording.settings.get("output") == "complex":
        keywords |= {"output": "db", "range": None}
    lazy = Lazy(*recording._under(None, keywords), chunk_images=1)
    axes = [Axis("map", np.zeros(1), "")] * lazy.among.as_maps + axes_of(lazy)
    layer = {
        "name": os.path.basename(recording.paths[0]),
        "axis_labels": tuple(axis.name for axis in axes),
        "scale": tuple(axis.step or 1.0 for axis in axes),
        "translate": tuple(0.0 if a.places is None else float(a.places[0]) for a in axes),
        "units": tuple(axis.unit if axis.step else "pixel" for axis in axes),
        "contrast_limits": _contrast(lazy),
        "colormap": _colours(lazy),
        "rgb": False,
        "metadata": {"quantity": quantity_of(lazy), "unit": lazy.unit, "recording": recording},
    }
    return [(lazy.array, layer, "image")]


def read(path: Paths) -> Layers:
    return _layers(_open(path))

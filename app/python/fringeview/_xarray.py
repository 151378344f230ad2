"""A reconstruction with named axes."""

from typing import Any

import numpy as np
import xarray

from ._axes import axes_of, quantity_of
from ._dask import Lazy

_COUNTS = {"frames": "recorded_frame", "bins": "bin", "lines": "recorded_line"}
_MAPS = {"surface": "boundary", "thickness": "layer"}  # of which a volume has several


def to_xarray(lazy: Lazy) -> xarray.DataArray:
    axes, among, array, name = axes_of(lazy), lazy.among, lazy.array, quantity_of(lazy)
    dims = [axis.name for axis in axes]
    coords: dict[str, Any] = {}
    for axis in axes:
        values, unit = (
            (axis.counts, axis.counted) if axis.places is None else (axis.places, axis.unit)
        )
        coords[axis.name] = (axis.name, values, {"units": unit})
        if axis.counted in _COUNTS:
            coords[_COUNTS[axis.counted]] = (axis.name, axis.counts)
    if among.as_maps:
        volumes = among.images // among.volume_images
        outer = {"volume": volumes} | ({_MAPS[name]: lazy.image.depth} if name in _MAPS else {})
        array, dims = array.reshape(*outer.values(), *array.shape[1:]), [*outer, *dims]
        coords |= {dim: np.arange(size) for dim, size in outer.items()}
        starts = np.arange(volumes) * among.volume_images * lazy.image.frames_per_image
        coords["recorded_frame"] = (("volume", "frame"), np.add.outer(starts, axes[0].counts))
    elif "volume_frames" in lazy.settings:
        coords["volume"] = ("frame", np.arange(among.images) // among.volume_images)
    attrs = {"units": lazy.unit} if lazy.unit else {}
    attrs["source"] = lazy.recording._reader.name
    return xarray.DataArray(array, coords, dims, name, attrs)

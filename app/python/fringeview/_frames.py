"""How an array of any kind divides into frames."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._errors import ArgumentError, DataError
from ._options import OPTIONS, keyword_of
from ._settings import Settings

# In the order of fv_type.
TYPES = {
    "u8": "uint8",
    "u16": "uint16",
    "i16": "int16",
    "u32": "uint32",
    "i32": "int32",
    "f32": "float32",
    "f64": "float64",
}
DTYPES = list(TYPES.values())

_SHAPE_KEYS = ("samples", "lines", "background-lines", "type")
_FILE_KEYS = ("big-endian", "header", "frame-header", "variable")


class Shape(NamedTuple):
    samples: int
    lines: int
    background_lines: int
    dtype: str

    def native(self) -> native.fv_shape:
        return native.fv_shape(*self[:3], DTYPES.index(self.dtype))


def host_array(raw: Any) -> NDArray[Any]:
    """A copy only if the library cannot read the array as it lies."""
    array = np.asarray(raw)
    if array.dtype.kind not in "iuf":
        raise ArgumentError(f"raw has the type {array.dtype}; expected spectra of real numbers")
    name = array.dtype.name
    wider = {"int8": "int16", "float16": "float32"}.get(name, "float64")
    return np.require(array, name if name in DTYPES else wider, ["C_CONTIGUOUS", "ALIGNED"])


def steps_of(settings: Settings) -> list[str]:
    """The layout keywords in force that change the samples, such as crop_lines."""
    keys = [
        key
        for key, kept in settings._items
        if OPTIONS[key].is_layout and key not in _SHAPE_KEYS and kept != OPTIONS[key].default
    ]
    for key in keys:
        if key in _FILE_KEYS:
            raise ArgumentError(
                f"{keyword_of(key)} describes a file, and raw is an array; use fringeview.open "
                f"on the file, or give {keyword_of(key)}=None"
            )
    return [keyword_of(key) for key in keys]


def divide(sizes: tuple[int, ...], dtype: str, settings: Settings) -> tuple[int, Shape]:
    """The frames in an array and their shape. Keywords supply the axes that the array lacks."""
    if not 1 <= len(sizes) <= 3 or 0 in sizes or max(sizes) >= 2**31:
        raise ArgumentError(
            f"raw has the shape {sizes}; expected (samples), (lines, samples) or "
            "(frames, lines, samples), none of them empty"
        )
    if TYPES.get(settings.get("type", ""), None if "type" in settings else dtype) != dtype:
        raise ArgumentError(f"type is {settings['type']}, but raw is {dtype}; give type=None")
    channels, background = settings.get("channels", 1), settings.get("background_lines", 0)
    width = settings["samples"] * channels if "samples" in settings else sizes[-1]
    rows = sizes[-2] if len(sizes) > 1 else sizes[0] // width
    height = settings["lines"] + background if "lines" in settings else rows
    frames, left = divmod(math.prod(sizes), max(width * height, 1))
    agrees = (len(sizes) < 2 or width == sizes[-1]) and (len(sizes) < 3 or height == rows)
    if left or not agrees or height <= background:
        given = ", ".join(
            f"{word}={settings[word]}"
            for word in ("samples", "channels", "lines", "background_lines")
            if word in settings
        )
        raise DataError(f"raw has the shape {sizes}, which does not fit {given}; correct them")
    return frames, Shape(width, height - background, background, dtype)


def span_of(frames: int, frames_per_image: int, settings: Settings) -> range:
    """The first frame of each image that the `frames` keyword asks for."""
    start, stop = settings.get("frames", (0, None))
    start, stop = start or 0, frames if stop is None else stop
    if start >= frames or stop > frames:
        raise DataError(f"frames is {start}:{stop}, but there are 0:{frames}; choose within them")
    left = (stop - start) % frames_per_image
    if left == stop - start:
        raise DataError(
            f"an image takes {frames_per_image} frames, but there are {left}; lower average or "
            "repeats"
        )
    if left:
        native.log.warning("the last %d frames make no whole image, and are left out", left)
    return range(start, stop - left, frames_per_image)

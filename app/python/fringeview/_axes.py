"""Where each pixel of a reconstruction lies."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._dask import Lazy
from ._settings import native_settings

UM = "µm"


class Axis(NamedTuple):
    name: str
    counts: NDArray[Any]  # the first recorded frame or line, or the bin, of each pixel
    counted: str  # the unit of those
    places: NDArray[Any] | None = None  # of the pixels' middles, if the spacing is known
    step: float = 0  # as an exported file states it
    unit: str = UM


def _frames(lazy: Lazy) -> Axis:
    """Repeats lie at one place, and each volume starts at the first place again."""
    among, each, step = lazy.among, lazy.image.frames_per_image, lazy.image.frame_step_um
    repeats = lazy.settings.get("repeats", 1)
    images = among.volume_images if among.as_maps else among.images
    frames = among.first_frame + np.arange(images * each).reshape(images, each)
    within = frames % (among.volume_images * each) if "volume_frames" in lazy.settings else frames
    places = (within // repeats).mean(axis=1) * (step * repeats / each)
    return Axis("frame", frames[:, 0], "frames", places if step else None, step)


def _depths(lazy: Lazy) -> Axis:
    bins, step = lazy.image.first_depth + np.arange(lazy.image.depth), lazy.image.depth_step_um
    return Axis("depth", bins, "bins", bins * step if step else None, step)


def _lines(lazy: Lazy) -> Axis:
    """A mirrored frame takes the places of the others. Lines that were spaced evenly are no longer
    recorded ones, and count from the first that is kept."""
    s, step, unit = lazy.settings, lazy.image.line_step_um, UM
    with native_settings(s._items) as handle:
        if seconds := native.lib.fv_column_step_s(handle):
            step, unit = 1000 * seconds, "ms"
    counts, counted, middles = np.arange(lazy.image.lines), "pixels", 0.0
    each = 1
    if not s.get("sinusoidal") and not isinstance(s.get("scan_curve"), np.ndarray):
        each = s.get("spectra_averaged", 1) * s.get("average_lines", 1)
        first = lazy.recording._reader.settings.get("crop_lines", (0,))[0] or 0
        counts, counted, middles = first + counts * each, "lines", (each - 1) / 2
    places = (counts + middles) * (step / each)
    return Axis("line", counts, counted, places if step else None, step, unit)


def axes_of(lazy: Lazy) -> list[Axis]:
    """All of the array's, less the first axis of maps, along which nothing is measured."""
    return [
        axis(lazy)
        for axis in (_frames, _depths, _lines)
        if axis is not _depths or not lazy.among.as_maps
    ]


def quantity_of(lazy: Lazy) -> str:
    enface = lazy.settings.get("enface")
    return str(enface if enface in ("surface", "thickness") else lazy.settings.get("output", "db"))

"""Simulated samples with known answers."""

import ctypes
from collections.abc import Iterable

from . import _native as native
from ._errors import ArgumentError
from ._interrupts import Progress, call_with_progress
from ._options import Path, choice, encode, number
from ._recording import Recording, open
from ._settings import Settings, native_settings

# In the order of fv_phantom_scene.
_SCENES = ("retina", "vibration", "attenuation", "strain", "beads", "birefringence", "jitter")


def phantom(
    path: Path,
    *,
    scene: str = "retina",
    samples: int | None = None,
    lines: int | None = None,
    frames: int | None = None,
    repeats: int | None = None,
    motion: float = 0,
    mirrors: Iterable[float] = (),
    ideal: bool = False,
    seed: int = 0,
    labels: Path | None = None,
    progress: Progress = None,
) -> Recording:
    """Writes the files of ``fringeview phantom``, whose flags the keywords are, and opens them."""
    if repeats is None and scene == "strain":
        repeats = 2
    settings = Settings(samples=samples, lines=lines, repeats=repeats)
    total = 0 if frames is None else number("frames", frames, 1, native.MAX_FRAMES, whole=True)
    places, left = divmod(total, settings.get("repeats", 1))
    if left:
        raise ArgumentError(
            f"frames is {frames}; it counts repeats, so give a multiple of {repeats}"
        )
    depths = tuple(mirrors)  # the library refuses too many, by their count
    seed = number("seed", seed, 0, 2**32 - 1, whole=True)
    sample = native.fv_phantom(
        places, len(depths), depths[: native.PHANTOM_MAX_MIRRORS], motion, ideal, seed
    )
    with native_settings(settings._items) as given:
        call_with_progress(
            "fv_phantom_write_scene",
            ctypes.byref(sample),
            choice("scene", scene, _SCENES),
            given,
            encode(path),
            None if labels is None else encode(labels),
            progress=progress,
        )
    return open(path)

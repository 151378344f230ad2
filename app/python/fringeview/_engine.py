"""Reconstructors, kept between calls because making one takes far longer than a frame does."""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._errors import ArgumentError, DataError
from ._frames import Shape
from ._interrupts import interruptible
from ._options import keyword_of
from ._settings import Settings, native_settings

_MOST_IDLE = 8
_BRIEF_BYTES = 64 << 20  # of spectra; a shorter call is over before Ctrl-C could matter


class Selection(NamedTuple):
    """An fv_selection that can be pickled."""

    first_frame: int
    images: int
    volume_images: int
    as_maps: bool

    def arranged(self, images: Any) -> Any:
        """Any kind of array of all its (images, depth, lines), in the shape of an export."""
        if not self.as_maps:
            return images
        _, maps, lines = images.shape
        volumes = images.reshape(-1, self.volume_images, maps, lines)
        return volumes.swapaxes(1, 2).reshape(-1, self.volume_images, lines)


def _in_keywords(message: str) -> str:
    """A refusal of the frames as Python words it."""
    message = re.sub(r"--([a-z-]+)", lambda flag: keyword_of(flag[1]), message)
    return message.replace("the frames are", "there are").replace("image needs", "image takes")


class Engine:
    """An fv_recon, which goes back to the pool at the end of a `with`."""

    def __init__(self, place: object, shape: Shape, settings: Settings) -> None:
        self.place = place  # the shape and the device
        self._frame_bytes = shape.frame_bytes
        self._handle = ctypes.c_void_p()
        with native_settings(settings._items) as given:
            native.call(
                "fv_recon_create", ctypes.byref(shape.native()), given, ctypes.byref(self._handle)
            )
        self._adopt(settings)

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *exception: object) -> None:
        _pool.put(self)

    def _adopt(self, settings: Settings) -> None:
        self.settings = settings
        self._advised = False
        self._selected: tuple[int, Selection] | None = None
        borrowed = native.lib.fv_recon_image_info(self._handle).contents
        self.image = image = native.fv_image_info.from_buffer_copy(borrowed)
        self.depth: int = image.depth
        self.lines: int = image.lines
        self.frames_per_image: int = image.frames_per_image
        self.dtype = "complex64" if image.output == native.OUTPUT_COMPLEX else "float32"

    def update(self, settings: Settings) -> None:
        with native_settings(settings._items) as given:
            native.call("fv_recon_update", self._handle, given)
        self._adopt(settings)

    def select(self, frames: int) -> Selection:
        """The images that the settings ask for, of that many frames."""
        if self._selected is None or self._selected[0] != frames:
            if self.settings.get("skip_bad") and self.settings.get("keep_bad"):
                raise ArgumentError("skip_bad and keep_bad exclude each other; keep one")
            s = native.fv_selection(ctypes.sizeof(native.fv_selection))
            try:
                native.call("fv_recon_select", self._handle, frames, ctypes.byref(s))
            except DataError as error:
                raise DataError(_in_keywords(str(error))) from None
            self._selected = frames, Selection(s.first_frame, s.images, s.volume_images, s.as_maps)
        return self._selected[1]

    def fill(self, among: Selection, job: native.fv_job, **task: Any) -> int:
        """Gives the number of images made, which is less than asked only under skip_bad.

        A whole array that is one volume is a plain job, which takes Python less time to give.
        """
        whole = task == {"frames": job.images * self.frames_per_image}
        if whole and among.volume_images == job.images:
            native.call("fv_recon_process", self._handle, ctypes.byref(job))
            return int(job.images)
        made = ctypes.c_int64(job.images)
        native.call(
            "fv_recon_fill_skipping",
            self._handle,
            ctypes.byref(native.fv_selection(ctypes.sizeof(native.fv_selection), *among)),
            ctypes.byref(native.fv_task(ctypes.sizeof(native.fv_task), job=job, **task)),
            ctypes.byref(made),
        )
        if not made.value:
            raise DataError("every frame is bad; copy the recording again")
        return made.value

    def _advise(self, raw: int) -> None:
        if not self._advised:
            self._advised = True
            native.call("fv_recon_advise", self._handle, raw)

    def on_host(
        self, among: Selection, part: range, raw: int | None = None, **source: Any
    ) -> NDArray[Any]:
        """Some images of `recording`, or of the `frames` frames at the address `raw`."""
        images = np.empty((len(part), self.depth, self.lines), self.dtype)
        job = native.fv_job(raw, images.ctypes.data, len(part))
        if raw and source["frames"] * self._frame_bytes < _BRIEF_BYTES:
            self._advise(raw + among.first_frame * self._frame_bytes)
            self.fill(among, job, **source)
            return images
        with interruptible() as progress:
            made = self.fill(among, job, first=part.start, progress=progress, **source)
        return images if made == len(part) else images[:made]

    def destroy(self) -> None:
        native.lib.fv_recon_destroy(self._handle)


class _Pool:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """A forked child has none of their threads, so it can neither use nor destroy them."""
        self._lock = threading.Lock()
        self._idle: list[Engine] = []

    def take(self, fits: Callable[[Engine], bool]) -> Engine | None:
        with self._lock:
            for engine in reversed(self._idle):
                if fits(engine):
                    self._idle.remove(engine)
                    return engine
        return None

    def put(self, engine: Engine) -> None:
        with self._lock:
            self._idle.append(engine)
        self.trim(_MOST_IDLE)

    def trim(self, most: int) -> None:
        with self._lock:
            excess = max(len(self._idle) - most, 0)
            oldest, self._idle = self._idle[:excess], self._idle[excess:]
        for engine in oldest:
            engine.destroy()


_pool = _Pool()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.forget)


def _can_become(old: Settings, new: Settings) -> bool:
    """By fv_recon_update."""
    return all(old.get(word) == new.get(word) for word in ("backend", "threads"))


def borrow(shape: Shape, settings: Settings, device: int | None = None) -> Engine:
    """A reconstructor that no other thread is using. `device` must be the current one."""
    place = (shape, device)
    if engine := _pool.take(lambda idle: idle.place == place and idle.settings == settings):
        return engine
    engine = _pool.take(lambda idle: idle.place == place and _can_become(idle.settings, settings))
    if engine is None:
        return Engine(place, shape, settings)
    try:
        engine.update(settings)
    except BaseException:
        _pool.put(engine)  # with its old settings
        raise
    return engine


def clear_cache() -> None:
    """Frees the tables, plans and GPU memory that `reconstruct` keeps for its next call."""
    _pool.trim(0)

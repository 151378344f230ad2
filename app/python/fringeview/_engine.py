"""Reconstructors, kept between calls because making one takes far longer than a frame does."""

import ctypes
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._frames import Shape
from ._settings import Settings, native_settings

_MOST_IDLE = 8


class Engine:
    """An fv_recon, which goes back to the pool at the end of a `with`."""

    def __init__(self, place: object, shape: Shape, settings: Settings) -> None:
        self.place = place  # the shape and the device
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
        image = native.lib.fv_recon_image_info(self._handle).contents
        self.depth: int = image.depth
        self.lines: int = image.lines
        self.frames_per_image: int = image.frames_per_image
        self.dtype = "complex64" if image.output == native.OUTPUT_COMPLEX else "float32"

    def update(self, settings: Settings) -> None:
        with native_settings(settings._items) as given:
            native.call("fv_recon_update", self._handle, given)
        self._adopt(settings)

    def process(self, job: native.fv_job) -> None:
        native.call("fv_recon_process", self._handle, ctypes.byref(job))

    def empty(self, images: int) -> NDArray[Any]:
        return np.empty((images, self.depth, self.lines), self.dtype)

    def process_host(self, raw: NDArray[Any], first_frame: int, images: NDArray[Any]) -> None:
        if not self._advised:
            self._advised = True
            native.call("fv_recon_advise", self._handle, raw.ctypes.data)
        self.process(native.fv_job(raw.ctypes.data, images.ctypes.data, len(images), first_frame))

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

"""An fv_recording: of files, of the phantom or of an array."""

import contextlib
import ctypes
import os
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._engine import borrow
from ._frames import DTYPES, Shape, divide, steps_of
from ._interrupts import Progress, call_with_progress, interruptible
from ._options import FOR, Path, encode
from ._settings import Changes, Settings, copy_of, items_of, native_settings

_GUESSED = ("samples", "lines", "type", "big_endian", "header")  # in the order of fv_guessed's bits


class Reader:
    def __init__(self, opener: str, arguments: Sequence[object], settings: Settings) -> None:
        self.handle = ctypes.c_void_p()
        with native_settings(settings._items) as given:
            native.call(opener, *arguments, given, ctypes.byref(self.handle))
        self._arguments = arguments  # the library borrows an array's memory
        # At exit a daemon thread may still be reading.
        weakref.finalize(self, native.lib.fv_recording_destroy, self.handle).atexit = False
        self.process_id = os.getpid()
        info = native.lib.fv_recording_info(self.handle).contents
        shape = info.shape
        self.name, self.format = os.fsdecode(info.name), native.text(info.format)
        self.stored_type = native.text(native.lib.fv_type_name(info.stored_type))
        self.frames: int = info.frames
        self.shape = Shape(shape.samples, shape.lines, shape.background_lines, DTYPES[shape.type])
        self.guessed = tuple(word for bit, word in enumerate(_GUESSED) if info.guessed >> bit & 1)
        self._settings = native.lib.fv_recording_settings(self.handle)
        self.settings = Settings._of(items_of(self._settings))

    @classmethod
    def of_files(cls, paths: Sequence[str], settings: Settings) -> "Reader":
        if not paths:
            return cls("fv_phantom_open", (), settings)
        names = (ctypes.c_char_p * len(paths))(*map(encode, paths))
        return cls("fv_recording_open", (names, len(paths)), settings)

    @classmethod
    def of_array(cls, array: NDArray[Any], settings: Settings) -> "Reader":
        steps_of(settings)
        frames, shape = divide(array.shape, array.dtype.name, settings)
        return cls("fv_memory_open", (ctypes.byref(shape.native()), array.ctypes, frames), settings)

    def frame(self, number: int) -> NDArray[Any]:
        """Its background lines, and then its lines."""
        samples, lines, background_lines, dtype = self.shape
        raw = np.empty((background_lines + lines, samples), dtype)
        native.call("fv_recording_read", self.handle, number, 1, raw.ctypes.data)
        return raw

    def reconstruct(self, settings: Settings) -> NDArray[Any]:
        """The engine reads as it goes, so only the result takes memory in proportion."""
        with borrow(self.shape, settings) as engine:
            among = engine.select(self.frames)
            images: NDArray[Any] = among.arranged(
                engine.on_host(among, range(among.images), recording=self.handle)
            )
        return images

    def export(self, path: Path, removed: Changes, progress: Progress) -> None:
        with copy_of(self._settings) as settings:
            for key, _ in removed:
                native.lib.fv_settings_unset(settings, encode(key))
            call_with_progress("fv_export", self.handle, settings, encode(path), progress=progress)

    def check_output(self, path: Path) -> None:
        native.call("fv_recording_check_output", self.handle, encode(path))

    def save_settings(self, path: Path) -> None:
        self.check_output(path)
        native.call("fv_settings_save", self._settings, encode(path), None)

    @contextlib.contextmanager
    def calibrated(self) -> Iterator[tuple[ctypes.c_void_p, native.fv_calibration]]:
        """Its settings with the result of self-calibration, and the report."""
        report = native.fv_calibration()
        with native.owned("fv_settings_destroy") as found:
            with interruptible() as progress:
                results = ctypes.byref(found), ctypes.byref(report)
                native.call("fv_calibrate_recording", self.handle, progress, None, *results)
            log_verdict(report)
            yield found, report

    def sharper(self) -> Changes:
        """The values that self-calibration changes, with their notes."""
        with self.calibrated() as (found, _):
            items = items_of(found)
        old = dict(self.settings._items)
        new = {key for key, kept in items if kept != old.get(key) and not key.endswith(FOR)}
        return tuple(item for item in items if item[0].removesuffix(FOR) in new)


def verdict_of(report: native.fv_calibration | native.fv_series_report) -> str:
    return native.text(native.lib.fv_verdict_name(report.verdict))


def log_verdict(report: native.fv_calibration | native.fv_series_report) -> None:
    log = native.log.info if verdict_of(report) == "calibrated" else native.log.warning
    log("%s", native.text(report.summary))

"""A recording on disk, read only where it is indexed."""

import contextlib
import io
import math
import os
import reprlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native as native
from ._errors import ArgumentError
from ._indexing import frame_number, take
from ._interrupts import Progress
from ._options import FILE, INSTRUMENT, OPTIONS, Kept, Path, Value, absolute, keyword_of
from ._reader import Reader
from ._settings import Changes, Settings, SettingsLike, changes_of, for_files, merge, without_layout

if TYPE_CHECKING:
    import dask.array
    import xarray

_RESAMPLING = ("chirp", "wavelengths", "resample-poly", "kclock", "resample")


class Recording:
    """Raw spectra with the axes (frames, lines, samples). Make one with `open`.

    It is indexed like a NumPy array, and reads only the frames that the index names. Threads may
    share it. A pickled or forked copy opens the files again.
    """

    ndim = 3
    shape: tuple[int, int, int]
    dtype: np.dtype[Any]
    format: str
    guessed: tuple[str, ...]  # the keywords whose values were guessed from the data
    settings: Settings  # what the files and `open` say, less the layout, which indexing applies

    def __init__(self, paths: Iterable[Path], settings: Settings) -> None:
        self.paths = tuple(map(absolute, paths))
        self._given = for_files(settings)
        reader = Reader.of_files(self.paths, self._given)
        self._opened: Reader | None = reader
        self.shape = reader.frames, reader.shape.lines, reader.shape.samples
        self.dtype = np.dtype(reader.shape.dtype)
        self.format, self.guessed = reader.format, reader.guessed
        self.settings = without_layout(reader.settings, reader.shape.lines)

    @property
    def _reader(self) -> Reader:
        reader = self._opened
        if reader is None:
            raise ArgumentError(f"{self} is closed; open it again")
        if reader.process_id != os.getpid():  # a fork shares the parent's file positions
            reader = self._opened = Reader.of_files(self.paths, self._given)
        return reader

    def close(self) -> None:
        """Closes the files, once no thread reads them. So does the end of the last reference."""
        self._opened = None

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        name = self.paths[0] if self.paths else "built in"
        return f"<Recording {name}: {self.format}, {self.shape} {self.dtype}>"

    def __reduce__(self) -> tuple[type["Recording"], tuple[tuple[str, ...], Settings]]:
        return Recording, (self.paths, self._given)

    def _scan_lines(self, frame: int) -> NDArray[Any]:
        return self._reader.frame(frame)[-self.shape[1] :]

    def background_lines(self, frame: int) -> NDArray[Any]:
        """The lines, if any, that the instrument recorded as this frame's background."""
        return self._reader.frame(frame_number(frame, len(self)))[: -self.shape[1]].copy()

    def __getitem__(self, index: Any) -> NDArray[Any]:
        spectra: NDArray[Any] = take(self._scan_lines, self.shape, self.dtype, index)
        return spectra

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[frame] for frame in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a recording is on disk, so it cannot be an array without a copy")
        return np.asarray(self[:], dtype)

    def info(self) -> dict[str, Any]:
        """What ``fringeview info --json`` prints. A fact that is not known is None."""
        reader = self._reader
        native.call("fv_recording_check_curves", reader.handle)
        s = reader.settings
        resampling = (key for key in _RESAMPLING if str(s.get(key, "none")) != "none")
        return {
            "name": reader.name,
            "format": self.format,
            **dict(zip(("frames", "lines", "samples"), self.shape, strict=True)),
            "type": reader.stored_type,
            "background_lines": reader.shape.background_lines,
            "guessed": list(self.guessed),
            "resampling": next(resampling, "none"),
            "big_endian": s.get("big_endian", False),
            **{word: s.get(word, 1) for word in ("repeats", "average_spectra", "average_lines")},
            "center_wavelength_nm": s.get("center_wavelength"),
            "depth_step_um": native.lib.fv_recording_depth_step(reader.handle) or None,
            "line_step_um": s.get("line_step"),
            "frame_step_um": s.get("frame_step"),
            "line_rate_hz": s.get("line_rate"),
        }

    def save_settings(self, path: Path) -> None:
        """Writes all that is in force, the layout too, as ``--save-settings`` does."""
        self._reader.save_settings(path)

    def _is_for_the_reader(self, key: str, kept: Kept | None) -> bool:
        """Besides the layout, a reader reads a background, and fits a calibration to its lines."""
        fits = any(word in self._reader.settings for word in ("crop_samples", "kclock"))
        calibrates = OPTIONS[key].subject == INSTRUMENT and kept is not None
        reads = key in (FILE, "scan-curve") or kept == "recorded"
        return OPTIONS[key].is_layout or reads or (fits and calibrates)

    def _with(self, changes: Changes) -> "Recording":
        if not changes:
            return self
        return Recording(self.paths, Settings._of(merge(self._given._items, changes)))

    def _sharpened(self) -> "Recording":
        return self._with(self._reader.sharper())

    def _fixed(self, removed: Changes) -> Changes:
        """Measuring takes the instrument as the files describe it. Gives the other removals."""
        said = dict(self._reader.settings._items)
        fixed = [key for key, _ in removed if key in said and OPTIONS[key].subject == INSTRUMENT]
        for key in fixed:
            native.log.warning(
                "%s=None is ignored here, as the files give it; override it with a value, such as "
                'resample="none" or dispersion=(0, 0)',
                keyword_of(key),
            )
        return tuple(change for change in removed if change[0] not in fixed)

    def _changed(
        self, settings: SettingsLike, keywords: dict[str, Value], auto: bool, anew: bool = True
    ) -> tuple["Recording", Changes]:
        """The recording once these override our settings, and what is left to change in its own.

        Unless `anew`, the files are opened again only if the reader has to know.
        """
        removed = changes_of({word: None for word, value in keywords.items() if value is None})
        changes = removed + for_files(Settings(settings, **keywords))._items
        if not (anew or auto or any(self._is_for_the_reader(*change) for change in changes)):
            return self, changes
        recording = self._with(changes)
        removed = tuple(change for change in removed if not OPTIONS[change[0]].is_layout)
        return (recording._sharpened(), recording._fixed(removed)) if auto else (recording, removed)

    def _under(
        self, settings: SettingsLike, keywords: dict[str, Value], auto: bool = False
    ) -> tuple["Recording", Settings]:
        """The recording and the settings to reconstruct with."""
        recording, changes = self._changed(settings, keywords, auto, anew=False)
        return recording, Settings._of(merge(recording.settings._items, changes))

    def reconstruct(
        self, settings: SettingsLike = None, *, auto: bool = False, **keywords: Value
    ) -> NDArray[Any]:
        """The array that ``export`` writes. ``frames=(A, B)`` reconstructs only those frames."""
        recording, merged = self._under(settings, keywords, auto)
        return recording._reader.reconstruct(merged)

    def export(
        self,
        path: Path,
        settings: SettingsLike = None,
        *,
        auto: bool = False,
        progress: Progress = None,
        **keywords: Value,
    ) -> None:
        """Reconstructs into a file, as `fringeview.export` describes."""
        recording, removed = self._changed(settings, keywords, auto)
        recording._reader.export(path, removed, progress)

    def to_dask(
        self,
        chunk_images: int | None = None,
        settings: SettingsLike = None,
        *,
        auto: bool = False,
        **keywords: Value,
    ) -> "dask.array.Array":
        """The same array, lazily, in chunks of `chunk_images` images; by default of about 64 MiB.

        Each worker reads its chunks from the files itself, and uses its GPU if it has one.
        """
        with _needs("to_dask", '"dask[array,distributed]"'):
            from ._dask import Lazy
        return Lazy(*self._under(settings, keywords, auto), chunk_images).array

    def to_xarray(
        self,
        chunk_images: int | None = None,
        settings: SettingsLike = None,
        *,
        auto: bool = False,
        **keywords: Value,
    ) -> "xarray.DataArray":
        """`to_dask`, with the axes (frame, depth, line), their coordinates and the units.

        A coordinate is in µm if its spacing is known, and else a count; its `units` say which.
        """
        with _needs("to_xarray", 'xarray "dask[array]"'):
            from ._dask import Lazy
            from ._xarray import to_xarray
        return to_xarray(Lazy(*self._under(settings, keywords, auto), chunk_images))


@contextlib.contextmanager
def _needs(method: str, packages: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        error.msg += f"; {method} needs pip install {packages}"
        raise


def _paths_of(path: object) -> list[Path]:
    paths: list[Any] = [path]
    if isinstance(path, Iterable) and not isinstance(path, str | bytes | io.IOBase):
        paths = [*path]
    if not paths or not all(isinstance(each, str | bytes | os.PathLike) and each for each in paths):
        raise ArgumentError(
            f"path is {reprlib.repr(path)}; expected a file's or a folder's name, or a list of them"
        )
    return paths


def open(
    path: Path | Iterable[Path] | None = None,
    settings: SettingsLike = None,
    *,
    auto: bool = False,
    **keywords: Value,
) -> Recording:
    """Opens a file, a folder or several files as one recording; with no path, the phantom.

    The keywords are the flags, as `Settings` lists them, and override what the files say. With
    `auto`, it is calibrated from its own data, once for all that follows.
    """
    recording = Recording([] if path is None else _paths_of(path), Settings(settings, **keywords))
    return recording._sharpened() if auto else recording

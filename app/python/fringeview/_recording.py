"""A recording on disk, read only where it is indexed."""

import operator
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import ArgumentError
from ._options import OPTIONS, Kept, Path, Value
from ._reader import Reader
from ._settings import Settings, SettingsLike, changes_of, merge, without_layout

if TYPE_CHECKING:
    import dask.array


class Recording:
    """Raw spectra with the axes (frames, lines, samples). Make one with `open`.

    It is indexed like a NumPy array, and reads only the frames that the index names. Threads may
    share it. A pickled or forked copy opens the files again.
    """

    ndim = 3

    def __init__(self, paths: Iterable[Path], settings: Settings) -> None:
        self.paths = tuple(os.path.join(os.getcwd(), os.fsdecode(path)) for path in paths)
        self._given = settings
        self._opened = Reader.of_files(self.paths, settings)

    @property
    def _reader(self) -> Reader:
        if self._opened.process_id != os.getpid():  # a fork shares the parent's file positions
            self._opened = Reader.of_files(self.paths, self._given)
        return self._opened

    @property
    def shape(self) -> tuple[int, int, int]:
        return self._opened.frames, self._opened.shape.lines, self._opened.shape.samples

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._opened.shape.dtype)

    @property
    def format(self) -> str:
        return self._opened.format

    @property
    def guessed(self) -> tuple[str, ...]:
        """The keywords whose values were guessed from the data."""
        return self._opened.guessed

    @property
    def settings(self) -> Settings:
        """What the files and `open` say about reconstructing. Indexing has applied the layout."""
        return without_layout(self._opened.settings)

    def __len__(self) -> int:
        return self._opened.frames

    def __repr__(self) -> str:
        name = self.paths[0] if self.paths else "built in"
        return f"<Recording {name}: {self.format}, {self.shape} {self.dtype}>"

    def __reduce__(self) -> tuple[type["Recording"], tuple[tuple[str, ...], Settings]]:
        return Recording, (self.paths, self._given)

    def _frame(self, frame: int) -> NDArray[Any]:
        if not -len(self) <= frame < len(self):
            raise IndexError(f"frame {frame} is not among the recording's {len(self)} frames")
        whole: NDArray[Any] = self._reader.read(frame % len(self), 1)[0]
        return whole

    def _scan_lines(self, frames: Iterable[int]) -> NDArray[Any]:
        frames = list(frames)
        raw = np.empty((len(frames), *self.shape[1:]), self.dtype)
        for into, frame in zip(raw, frames, strict=True):
            into[...] = self._frame(frame)[-len(into) :]
        return raw

    def background_lines(self, frame: int) -> NDArray[Any]:
        """The lines, if any, that the instrument recorded as this frame's background."""
        return self._frame(frame)[: self._opened.shape.background_lines]

    def __getitem__(self, index: Any) -> NDArray[Any]:
        first, *rest = index if isinstance(index, tuple) and index else (index,)
        is_mask = np.asarray(first).dtype == bool
        if first is Ellipsis or first is None or (is_mask and np.ndim(first) != 1):
            return self._scan_lines(range(len(self)))[index]  # type: ignore[no-any-return]
        frames: Iterable[int]
        if isinstance(first, slice):
            frames, first = range(len(self))[first], slice(None)
        elif np.ndim(first) == 0:
            frames, first = [operator.index(first)], 0
        else:
            named = np.arange(len(self))[first]
            frames, first = named.ravel().tolist(), np.arange(named.size).reshape(named.shape)
        return self._scan_lines(frames)[(first, *rest)]  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[frame] for frame in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a recording is on disk, so it cannot be an array without a copy")
        return np.asarray(self[:], dtype)

    def _is_for_the_reader(self, key: str, kept: Kept | None) -> bool:
        """Besides the layout, a reader crops curves and supplies a recorded background."""
        crops_it = isinstance(kept, bytes) and "crop_samples" in self._opened.settings
        return OPTIONS[key].is_layout or crops_it or kept == "recorded"

    def _under(
        self, settings: SettingsLike, keywords: dict[str, Value]
    ) -> tuple["Recording", Settings]:
        """The recording and the settings to reconstruct with, once these override ours."""
        removed = changes_of({word: None for word, value in keywords.items() if value is None})
        changes = removed + Settings(settings, **keywords)._items
        recording = self
        if any(self._is_for_the_reader(key, kept) for key, kept in changes):
            recording = Recording(self.paths, Settings._of(merge(self._given._items, changes)))
            changes = removed
        merged = Settings._of(merge(recording.settings._items, changes))
        if merged.get("skip_bad"):
            raise ArgumentError("skip_bad is for export only; catch FrameError, frame by frame")
        return recording, merged

    def reconstruct(self, settings: SettingsLike = None, **keywords: Value) -> NDArray[Any]:
        """The array that ``export`` writes. ``frames=(A, B)`` reconstructs only those frames."""
        recording, merged = self._under(settings, keywords)
        return recording._reader.reconstruct(merged)

    def to_dask(
        self, chunk_images: int | None = None, settings: SettingsLike = None, **keywords: Value
    ) -> "dask.array.Array":
        """The same array, lazily, in chunks of `chunk_images` images; by default of about 64 MiB.

        Each worker reads its chunks from the files itself, and uses its GPU if it has one.
        """
        from ._dask import to_dask

        return to_dask(*self._under(settings, keywords), chunk_images)


def open(
    path: Path | Iterable[Path] | None = None, settings: SettingsLike = None, **keywords: Value
) -> Recording:
    """Opens a file, a folder or several files as one recording; with no path, the phantom.

    The keywords are the flags, as `Settings` lists them, and override what the files say.
    """
    paths = (
        [] if path is None else [path] if isinstance(path, str | bytes | os.PathLike) else [*path]
    )
    if path is not None and not (paths and all(paths)):
        raise ArgumentError(f"path is {path!r}; expected a file, a folder or a list of files")
    return Recording(paths, Settings(settings, **keywords))

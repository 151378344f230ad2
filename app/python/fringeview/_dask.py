"""A reconstruction as a Dask array. A task carries paths and settings, and never frames."""

import functools
import math
import uuid
from dataclasses import dataclass
from typing import Any

import dask.array
import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._engine import Selection, borrow
from ._errors import ArgumentError, DataError
from ._frames import Shape
from ._options import number
from ._recording import Recording
from ._settings import Settings

_CHUNK_BYTES = 64 << 20


@dataclass(frozen=True)
class _Study:
    name: str  # new for each array, so that no worker answers from files that it opened earlier
    paths: tuple[str, ...]
    given: Settings
    shape: Shape
    settings: Settings
    frames: int
    among: Selection

    def __call__(self, images: NDArray[Any]) -> NDArray[Any]:
        reader, part = _open(self)._reader, range(int(images[0]), int(images[-1]) + 1)
        with borrow(self.shape, self.settings) as engine:
            return engine.on_host(self.among, part, recording=reader.handle)


@functools.lru_cache(maxsize=4)
def _open(study: _Study) -> Recording:
    recording = Recording(study.paths, study.given)
    if recording._reader.shape != study.shape or len(recording) < study.frames:
        raise DataError(
            f"a worker finds {recording}, which is not what to_dask saw; give every worker the "
            "same files at the same path"
        )
    return recording


class Lazy:
    """The array, and what describes it. Making one reads no frame."""

    def __init__(self, recording: Recording, settings: Settings, chunk_images: int | None) -> None:
        if chunk_images is not None:
            number("chunk_images", chunk_images, 1, math.inf, whole=True)
        if settings.get("skip_bad"):
            raise ArgumentError(
                "under skip_bad the shape is not known before the frames are read; give "
                "keep_bad=True and skip_bad=False"
            )
        self.recording, self.settings = recording, settings
        # The client only needs the sizes, and may have no GPU.
        on_cpu = Settings(settings, backend="cpu", fft=None, threads=1)
        with borrow(recording._reader.shape, on_cpu) as engine:
            self.among, self.image = engine.select(len(recording)), engine.image
            self.unit, self.dtype = native.text(self.image.unit), engine.dtype
        self.array: dask.array.Array = self.among.arranged(self._images(chunk_images))

    def _images(self, chunk_images: int | None) -> Any:
        recording, among, image = self.recording, self.among, self.image
        frames = among.first_frame + among.images * image.frames_per_image
        # Dask already runs a task on each core.
        settings = Settings(self.settings, threads=self.settings.get("threads", 1))
        name = f"reconstruct-{uuid.uuid4().hex}"
        per_chunk = int(chunk_images or max(_CHUNK_BYTES // image.bytes, 1))
        if among.as_maps:  # a map is small, but takes a whole volume to make
            per_chunk = int(chunk_images or 1) * among.volume_images
        numbers = dask.array.arange(among.images, chunks=per_chunk)
        shape = recording._reader.shape
        return numbers.map_blocks(
            _Study(name, recording.paths, recording._given, shape, settings, frames, among),
            name=name,
            new_axis=(1, 2),
            chunks=(numbers.chunks[0], image.depth, image.lines),
            meta=np.empty((0, 0, 0), self.dtype),
        )

"""NumPy's indexing, for an array whose frames are read one at a time."""

import operator
from collections.abc import Callable
from types import EllipsisType, NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPANS = (slice, EllipsisType, NoneType)


def _is_mask(index: Any) -> bool:
    return bool(np.asarray(index).dtype == bool)


def _axes_taken(index: Any) -> int:
    return np.ndim(index) if _is_mask(index) else int(index is not None)


def _frames_named(first: Any, frames: int) -> NDArray[np.intp]:
    if isinstance(first, slice):
        return np.arange(*first.indices(frames))
    if np.ndim(first) > 0:
        named: NDArray[np.intp] = np.arange(frames)[first]
        return named
    return np.array(frame_number(first, frames))


def _acts_on_each_frame(first: Any, rest: list[Any]) -> bool:
    """NumPy pairs the arrays of an index with each other, and with its whole numbers."""
    picks = [index for index in rest if not isinstance(index, _SPANS)]
    if isinstance(first, slice) and len(picks) == 1:
        return True
    return not any(np.ndim(index) > 0 or _is_mask(index) for index in picks)


def frame_number(index: Any, frames: int) -> int:
    if not -frames <= operator.index(index) < frames:
        raise IndexError(f"frame {index} is not among the recording's {frames} frames")
    return operator.index(index) % frames


def take(
    read: Callable[[int], NDArray[Any]], shape: tuple[int, ...], dtype: np.dtype[Any], index: Any
) -> Any:
    """Reads only the frames that `index` names, and keeps of each only the part that it names."""
    blank = np.broadcast_to(np.zeros((), dtype), shape[1:])

    def gather(named: NDArray[np.intp], part: tuple[Any, ...] = ()) -> NDArray[Any]:
        parts = np.empty(named.shape + blank[part].shape, dtype)
        for place, frame in np.ndenumerate(named):
            parts[place] = read(int(frame))[part]
        return parts

    first, *rest = (index or (...,)) if isinstance(index, tuple) else (index,)
    if first is ... and sum(map(_axes_taken, rest)) < len(shape):
        first, rest = slice(None), [..., *rest]
    if first is ... or _axes_taken(first) != 1:
        return gather(np.arange(shape[0]))[index]
    named = _frames_named(first, shape[0])
    if _acts_on_each_frame(first, rest):
        return gather(named, tuple(rest))[()]
    places = np.arange(named.size).reshape(named.shape)
    return gather(named.ravel())[(slice(None) if isinstance(first, slice) else places, *rest)]

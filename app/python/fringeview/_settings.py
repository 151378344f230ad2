"""Settings as a Python value, which the library checks when it is made."""

import contextlib
import ctypes
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _native as native
from ._errors import ArgumentError
from ._options import (
    AVERAGED,
    CURVES,
    FILE,
    FOR,
    INPUTS,
    NOTES,
    OPTIONS,
    Kept,
    Path,
    Value,
    absolute,
    change_of,
    encode,
    key_of,
    keyword_of,
    names_file,
    restore,
)

Items: TypeAlias = tuple[tuple[str, Kept], ...]
Changes: TypeAlias = tuple[tuple[str, Kept | None], ...]
SettingsLike: TypeAlias = Mapping[str, Any] | Path | None


def _set(handle: ctypes.c_void_p, items: Iterable[tuple[str, Kept]]) -> None:
    """Notes go last, since a new value has none. A background's file needs the layout."""
    for key, kept in sorted(items, key=lambda item: (item[0] in NOTES, item[0] == "background")):
        if isinstance(kept, bytes):
            native.call("fv_settings_set_curve", handle, encode(key), kept, len(kept) // 8)
        elif key == INPUTS:
            for path in kept.split("\0"):
                native.call("fv_settings_add_input", handle, encode(path))
        elif key != AVERAGED:
            native.call("fv_settings_set", handle, encode(key), encode(kept))


@contextlib.contextmanager
def _as_given(items: Iterable[tuple[str, Kept]] = ()) -> Iterator[ctypes.c_void_p]:
    with native.owned("fv_settings_destroy") as handle:
        native.call("fv_settings_create", ctypes.byref(handle))
        native.lib.fv_settings_on_notice(handle, native.log_notice, None)
        _set(handle, items)
        yield handle


@contextlib.contextmanager
def copy_of(handle: ctypes.c_void_p) -> Iterator[ctypes.c_void_p]:
    with native.owned("fv_settings_destroy") as copy:
        native.call("fv_settings_copy", handle, ctypes.byref(copy))
        yield copy


def native_settings(
    items: Iterable[tuple[str, Kept]] = (),
) -> contextlib.AbstractContextManager[ctypes.c_void_p]:
    """For the frames at hand, whose lines may be averages already."""
    values = dict(items)
    averaged = int(values.get(AVERAGED, 1))
    for key, power in (("line-step", 1), ("line-rate", -1)):
        if averaged > 1 and key in values:
            values[key] = repr(float(values[key]) * averaged**power)
    return _as_given(values.items())


def items_of(handle: ctypes.c_void_p) -> Items:
    items: list[tuple[str, Kept]] = []
    count = ctypes.c_size_t()
    for key in OPTIONS:
        name = key.encode()
        if not native.lib.fv_settings_given(handle, name):
            continue
        if curve := native.lib.fv_settings_curve(handle, name, ctypes.byref(count)):
            items.append((key, ctypes.string_at(curve, 8 * count.value)))
        else:
            items.append((key, os.fsdecode(native.lib.fv_settings_text(handle, name))))
    inputs = (native.lib.fv_settings_input(handle, index) for index in itertools.count())
    if paths := "\0".join(map(absolute, itertools.takewhile(bool, inputs))):
        items.append((INPUTS, paths))
    return tuple(items)


def _load(path: Path) -> Items:
    with _as_given() as handle:
        native.call("fv_settings_load", handle, encode(path))
        return items_of(handle)


def _merge(base: Items, changes: Changes) -> Items:
    given = [(key, kept) for key, kept in changes if kept is not None]
    with _as_given(base) as handle, _as_given(given) as over:
        for key, kept in changes:
            if key not in OPTIONS:
                native.call("fv_settings_set", handle, encode(key), b"")  # suggests the nearest
            if kept is None:
                native.lib.fv_settings_unset(handle, encode(key))
        native.call("fv_settings_merge", handle, over)
        _set(handle, _lone_notes(given))
        return items_of(handle) + _averaged(dict(base + changes).get(AVERAGED))


def _lone_notes(items: list[tuple[str, Kept]]) -> list[tuple[str, Kept]]:
    """Those whose values were given earlier."""
    keys = {key for key, _ in items}
    return [item for item in items if item[0] in NOTES and item[0].rsplit("-", 1)[0] not in keys]


def _averaged(kept: Kept | None) -> Items:
    if kept is not None and not (isinstance(kept, str) and kept.isdecimal() and int(kept) > 0):
        raise ArgumentError(f"spectra_averaged is {kept!r}; expected a whole number from 1 up")
    return () if kept in (None, "1") else ((AVERAGED, str(kept)),)


def _goes_without_saying(key: str, values: dict[str, Kept]) -> bool:
    """Whether it is a note that the other keywords imply."""
    if not key.endswith(FOR):
        return key in (FILE, INPUTS)
    scope, crop = str(values[key]), values.get("crop-samples")
    if "kclock" in values and key not in ("background-for", "dispersion-for", "depth-step-for"):
        if not scope.endswith(" clocked"):
            return False
        scope = scope.removesuffix(" clocked")
    if crop is None:
        return scope == "0:" or scope.isdecimal()
    return scope == crop and not (key == "wavelengths-for" and isinstance(values[key[:-4]], str))


# Checking takes longer than the GPU needs for a frame, and a loop gives the same values each time.
_merge_remembered = functools.lru_cache(maxsize=16)(_merge)


def merge(base: Items, changes: Changes) -> Items:
    if not changes:
        return base
    reads_files = any(names_file(*change) for change in changes if change[0] in CURVES)
    return (_merge if reads_files else _merge_remembered)(base, changes)


def changes_of(keywords: Mapping[str, Value]) -> Changes:
    return tuple(change_of(word, value) for word, value in keywords.items())


def _items_from(settings: SettingsLike) -> Items:
    if settings is None:
        return ()
    if isinstance(settings, Settings):
        return settings._items
    if isinstance(settings, Mapping):
        return merge((), changes_of(settings))
    if isinstance(settings, str | os.PathLike):
        return _load(settings)
    raise ArgumentError(f"settings is a {type(settings).__name__}; expected a path or a mapping")


class Settings(Mapping[str, Any]):
    """A read-only mapping of the keywords that were given. It holds its curves, and pickles.

    ``Settings("lab.ini", window="tukey")`` reads a settings file, or takes another mapping, and
    puts the keywords over it. A keyword that is None is taken out. The keywords are the flags:

    """

    def __init__(self, settings: SettingsLike = None, **keywords: Value) -> None:
        self._items = merge(_items_from(settings), changes_of(keywords))

    @staticmethod
    def _of(items: Iterable[tuple[str, Kept]]) -> "Settings":
        settings = Settings()
        settings._items = tuple(items)
        return settings

    @functools.cached_property
    def _shown(self) -> Items:
        values = dict(self._items)
        return tuple(item for item in self._items if not _goes_without_saying(item[0], values))

    def __getitem__(self, keyword: str) -> Any:
        if (value := self.get(keyword)) is None:
            raise KeyError(keyword)
        return value

    def get(self, keyword: str, default: Any = None) -> Any:
        key = key_of(keyword)
        kept = dict(self._shown).get(key)
        return default if kept is None else restore(key, kept)

    def __iter__(self) -> Iterator[str]:
        return (keyword_of(key) for key, _ in self._shown)

    def __len__(self) -> int:
        return len(self._shown)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._shown == other._shown

    def __hash__(self) -> int:
        return hash(self._shown)

    def __repr__(self) -> str:
        shown = (
            f"{keyword_of(key)}="
            + (f"<{len(kept) // 8} values>" if isinstance(kept, bytes) else repr(self[key]))
            for key, kept in self._shown
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def _comment(self) -> bytes | None:
        return None

    def save(self, path: Path) -> None:
        """Writes a settings file, for ``--settings`` or for ``settings=``."""
        with _as_given(self._items) as handle:
            native.call("fv_settings_save_given", handle, encode(path), self._comment())


Settings.__doc__ = (Settings.__doc__ or "").rstrip(" ") + "\n".join(
    f"    {keyword_of(key):<19}{option.help}" for key, option in OPTIONS.items() if key not in NOTES
)


def _kept_places(settings: Settings, lines: int) -> Kept:
    """The scan curve, of the lines that are left after the crop and the average."""
    places = np.asarray(settings["scan_curve"])
    if len(places) == lines:
        return places.tobytes()
    first, end = settings.get("crop_lines", (0, None))
    average = settings.get("average_spectra", 1)
    if (end or 0) <= len(places) and len(places[first:end]) // average == lines:
        places = places[first:end]
    means = np.sum(places[: lines * average].reshape(lines, average) / average, 1)
    return bytes(means.tobytes()) if lines > 1 else "none"


def without_layout(settings: Settings, lines: int) -> Settings:
    """For frames that a reader has delivered, and so has applied the layout to."""
    kept = {key: value for key, value in settings._items if not OPTIONS[key].is_layout}
    if isinstance(kept.get("scan-curve"), bytes):
        kept["scan-curve"] = _kept_places(settings, lines)
    return Settings._of((*kept.items(), *_averaged(str(settings.get("average_spectra", 1)))))


def for_files(settings: Settings) -> Settings:
    """Files hold the lines as they were recorded, whatever was made of them since."""
    return Settings._of(item for item in settings._items if item[0] != AVERAGED)

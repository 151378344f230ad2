"""Settings as a Python value, which the library checks when it is made."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from . import _native as native
from ._errors import ArgumentError
from ._options import (
    CURVES,
    OPTIONS,
    Kept,
    Path,
    Value,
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


@contextlib.contextmanager
def native_settings(items: Iterable[tuple[str, Kept]] = ()) -> Iterator[ctypes.c_void_p]:
    handle = ctypes.c_void_p()
    native.call("fv_settings_create", ctypes.byref(handle))
    try:
        native.lib.fv_settings_on_notice(handle, native.log_notice, None)
        for key, kept in items:
            if isinstance(kept, bytes):
                native.call("fv_settings_set_curve", handle, encode(key), kept, len(kept) // 8)
            else:
                native.call("fv_settings_set", handle, encode(key), encode(kept))
        yield handle
    finally:
        native.lib.fv_settings_destroy(handle)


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
    return tuple(items)


def _load(path: Path) -> Items:
    with native_settings() as handle:
        native.call("fv_settings_load", handle, encode(path))
        return items_of(handle)


def _merge(base: Items, changes: Changes) -> Items:
    given = [(key, kept) for key, kept in changes if kept is not None]
    with native_settings(base) as handle, native_settings(given) as over:
        for key, _ in changes:
            if key not in OPTIONS:
                native.call("fv_settings_set", handle, encode(key), b"")  # suggests the nearest
            native.lib.fv_settings_unset(handle, encode(key))
        native.call("fv_settings_merge", handle, over)
        return items_of(handle)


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

    def __getitem__(self, keyword: str) -> Any:
        if (value := self.get(keyword)) is None:
            raise KeyError(keyword)
        return value

    def get(self, keyword: str, default: Any = None) -> Any:
        key = key_of(keyword)
        kept = dict(self._items).get(key)
        return default if kept is None else restore(key, kept)

    def __iter__(self) -> Iterator[str]:
        return (keyword_of(key) for key, _ in self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._items == other._items

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        shown = (
            f"{keyword_of(key)}="
            + (f"<{len(kept) // 8} values>" if isinstance(kept, bytes) else repr(self[key]))
            for key, kept in self._items
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def _comment(self) -> bytes | None:
        return None

    def save(self, path: Path) -> None:
        """Writes a settings file, for ``--settings`` or for ``settings=``."""
        with native_settings(self._items) as handle:
            native.call("fv_settings_save_given", handle, encode(path), self._comment())


Settings.__doc__ = (Settings.__doc__ or "").rstrip(" ") + "\n".join(
    f"    {keyword_of(key):<19}{option.help}" for key, option in OPTIONS.items()
)


def without_layout(settings: Settings) -> Settings:
    """For frames that a reader has delivered, and so has applied the layout to."""
    return Settings._of(item for item in settings._items if not OPTIONS[item[0]].is_layout)

"""What a command may be given: a recording, the names of its files, or an array of spectra."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from . import _gpu as gpu
from ._errors import ArgumentError
from ._frames import for_array, host_array
from ._options import Path, Value
from ._reader import Reader
from ._recording import Recording, open
from ._settings import Changes, Settings, SettingsLike, merge

Raw: TypeAlias = Recording | Path | Iterable[Path] | ArrayLike


class Source(NamedTuple):
    reader: Reader
    given: Settings  # all that it was opened with
    removed: Changes = ()  # keywords that were None, which its files may still give


def _listed(raw: Any) -> Any:
    """Any other collection, such as a glob, as a list."""
    is_one = isinstance(raw, str | bytes | bytearray) or hasattr(raw, "shape")
    return raw if is_one or not isinstance(raw, Iterable) else list(raw)


def source_of(
    raw: Any,
    settings: SettingsLike,
    keywords: dict[str, Value],
    auto: bool = False,
    measured: bool = False,
) -> Source:
    raw = _listed(raw)
    if isinstance(raw[0] if isinstance(raw, list) and raw else raw, str | os.PathLike):
        raw = open(raw, Settings(settings, **keywords))
        settings, keywords = None, {word: None for word in keywords if keywords[word] is None}
    if isinstance(raw, Recording):
        recording, removed = raw._changed(settings, keywords, auto)
        removed = recording._fixed(removed) if measured else removed
        return Source(recording._reader, recording._given, removed)
    array, given = host_array(gpu.to_host(raw)), Settings(settings, **keywords)
    given = for_array(given) if array.ndim > 1 else given
    if auto:
        given = Settings._of(merge(given._items, Reader.of_array(array, given).sharper()))
    return Source(Reader.of_array(array, given), given)


def mirrors_of(
    mirrors: Any,
    settings: SettingsLike,
    keywords: dict[str, Value],
    backgrounds: Iterable[Value] | None,
) -> Iterator[Source]:
    """Each item of a list is a recording of its own, which is opened when its turn comes."""
    mirrors = _listed(mirrors)
    mirrors = mirrors if isinstance(mirrors, list) else [mirrors]
    if not mirrors:
        raise ArgumentError("mirrors is empty; expected files, recordings or arrays")
    each: list[dict[str, Value]] = [{}] * len(mirrors)
    if backgrounds is not None:
        each = [{"background": background} for background in backgrounds]
        if isinstance(backgrounds, str) or len(each) != len(mirrors) or "background" in keywords:
            raise ArgumentError(
                f"give either backgrounds, as a list of {len(mirrors)} with one for each mirror, "
                "or one background for all"
            )
    for mirror, own in zip(mirrors, each, strict=True):
        yield source_of(mirror, settings, keywords | own, measured=True)

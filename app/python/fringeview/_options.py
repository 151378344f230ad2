"""The library's option table, and Python values to and from the text that it parses."""

import itertools
import numbers
import os
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native as native
from ._errors import ArgumentError

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = ArrayLike | Path | slice | Sequence[int | None] | None

# A value as it is kept: the text after a flag, or a curve's float64 bytes. Both hash and pickle.
Kept: TypeAlias = str | bytes


@dataclass(frozen=True)
class Option:
    key: str
    kind: int
    words: tuple[str, ...]
    default: str | None
    is_layout: bool
    help: str
    subject: int | None = None  # an fv_subject; None for a note on another key


def _read_table() -> dict[str, Option]:
    table = {}
    for pointer in itertools.takewhile(bool, map(native.lib.fv_option_at, itertools.count())):
        row = pointer.contents
        key, value = row.key.decode(), row.value.decode()
        table[key] = Option(
            key,
            row.kind,
            tuple(word for word in value.split("|") if word.islower()),
            row.fallback and row.fallback.decode(),
            row.group == native.GROUP_LAYOUT,
            f"{value}: {row.help.decode()}" if value else row.help.decode(),
            native.lib.fv_option_subject(pointer),
        )
    return table


STORAGE, INSTRUMENT, SCAN, RECIPE, DISPLAY = range(5)

# Notes on the values, which travel with them. KEY-for is the library's scope of KEY. FILE is the
# background's file, until it is read in a recording's layout. AVERAGED is Python's own: the number
# of recorded lines in each line of the arrays that a recording has given. INPUTS are the files that
# the values were read from, which no output may replace; NULs separate them.
FOR, FILE, AVERAGED, INPUTS = "-for", "background-file", "spectra-averaged", "input files"


def _notes(table: dict[str, Option]) -> dict[str, Option]:
    keys = [key + FOR for key, option in table.items() if option.subject in (STORAGE, INSTRUMENT)]
    keys += [FILE, INPUTS]
    notes = {key: Option(key, native.OPTION_TEXT, (), None, False, "") for key in keys}
    return notes | {AVERAGED: Option(AVERAGED, native.OPTION_INTEGER, (), None, False, "")}


OPTIONS = _read_table()
NOTES = _notes(OPTIONS)
OPTIONS |= NOTES
CURVES = {key for key, option in OPTIONS.items() if option.kind == native.OPTION_CURVE}


def key_of(keyword: str) -> str:
    return str(keyword).replace("_", "-")


def keyword_of(key: str) -> str:
    return key.replace("-", "_")


def names_file(curve: str, kept: Kept | None) -> bool:
    if not isinstance(kept, str) or kept in OPTIONS[curve].words:
        return False
    return not kept.replace(":", "").replace(".", "").isdigit()


def _word(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, np.floating):
        return repr(float(value))
    return "" if value is None else str(value)


def _curve(key: str, value: Any) -> Kept:
    try:
        curve = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{keyword_of(key)} must be numbers on the host: {error}") from None
    if curve.dtype.kind not in "iuf" or curve.ndim == 0 or curve.size == 0:
        raise ArgumentError(f"{keyword_of(key)} is {value!r}; expected {OPTIONS[key].help}")
    if key == "wavelengths" and curve.size == 2:
        return ":".join(map(_word, curve.ravel()))
    curve = curve.squeeze()
    if key == "background" and curve.ndim > 1:
        curve = curve.reshape(-1, curve.shape[-1]).mean(axis=0, dtype=np.float64)
    if curve.ndim > 1:
        raise ArgumentError(
            f"{key} has the shape {curve.shape}; expected one value for each sample"
        )
    return curve.astype(np.float64, copy=False).tobytes()


def _keep(key: str, value: Any) -> Kept | None:
    if value is None:
        return None
    if type(value) in (int, float) and key not in CURVES:
        return str(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if key in CURVES:
        return _curve(key, value)
    if isinstance(value, slice | range):
        if value.step not in (None, 1):
            raise ArgumentError(f"{keyword_of(key)} has a step; expected only a start and an end")
        value = (value.start, value.stop)
    if isinstance(value, Sequence) or np.ndim(value) > 0:
        colon = key in OPTIONS and OPTIONS[key].kind in (native.OPTION_SPAN, native.OPTION_PAIR)
        colon |= key in NOTES
        return (":" if colon else ",").join(map(_word, value))
    return _word(value)


def change_of(keyword: str, value: Any) -> tuple[str, Kept | None]:
    """Only converts. The library judges the value, and an unknown key."""
    key = key_of(keyword)
    return key, _keep(key, value)


def restore(key: str, kept: Kept) -> Any:
    """The Python value of what the library has accepted."""
    if isinstance(kept, bytes):
        return np.frombuffer(kept)
    match OPTIONS[key].kind:
        case native.OPTION_FLAG:
            return kept == "true"
        case native.OPTION_INTEGER:
            return int(float(kept))
        case native.OPTION_REAL:
            return float(kept)
        case native.OPTION_SPAN:
            return tuple(int(end) if end else None for end in kept.split(":"))
        case native.OPTION_PAIR | native.OPTION_LIST:
            return tuple(map(float, kept.replace(":", ",").split(",")))
    return kept


def number(keyword: str, value: Any, least: float, most: float, whole: bool = False) -> Any:
    """Checks an argument that the option table has no row for."""
    kind = numbers.Integral if whole else numbers.Real
    if not isinstance(value, kind) or not least <= float(value) <= most:
        raise ArgumentError(
            f"{keyword} is {value!r}; expected a {'whole ' * whole}number from {least} to {most}"
        )
    return value


def choice(keyword: str, value: Any, words: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in words:
        raise ArgumentError(f"{keyword} is {value!r}; expected one of {', '.join(words)}")
    return words.index(value)


def absolute(path: Path | bytes) -> str:
    """For use after a change of folder. It keeps `..`, which may follow a link."""
    name = os.fsdecode(path)
    return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)


def encode(word: Path) -> bytes:
    if not isinstance(word, str | bytes | os.PathLike):
        raise ArgumentError(f"{reprlib.repr(word)} is no name; expected a str or a path")
    encoded = os.fsencode(word)
    if b"\0" in encoded:
        raise ArgumentError(f"{word!r} holds a NUL character; remove it")
    return encoded

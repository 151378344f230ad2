"""Reconstruction into files."""

from ._interrupts import Progress
from ._options import Path, Value
from ._settings import SettingsLike
from ._sources import Raw, source_of


def export(
    raw: Raw,
    path: Path,
    settings: SettingsLike = None,
    *,
    auto: bool = False,
    progress: Progress = None,
    **keywords: Value,
) -> None:
    """Writes the files of ``fringeview export``, in bounded memory. The ending picks the format.

    `raw` is a recording, the names of its files, or an array of spectra. ``progress(done, total)``
    counts images, and is called by one thread at a time, though not by yours. Ctrl-C or an
    exception from it stops the export, and leaves no file.
    """
    source = source_of(raw, settings, keywords, auto)
    source.reader.export(path, source.removed, progress)

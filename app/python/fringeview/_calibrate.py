"""Calibration, from an ordinary scan or from mirrors."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass

from . import _native as native
from ._options import INSTRUMENT, OPTIONS, Path, Value, choice, encode, number
from ._reader import log_verdict, verdict_of
from ._settings import Settings, SettingsLike, copy_of, items_of, native_settings
from ._sources import Raw, Source, mirrors_of, source_of

_SIDES = ("auto", "same", "opposite", "mixed")  # fv_sides has one value for the last two


def _travels(key: str, given: Settings, opened: Settings) -> bool:
    """A recording's layout and what its files say of the scan would spoil other data."""
    option = OPTIONS[key]
    if option.subject in (INSTRUMENT, None) or key in given:
        return True
    return key in opened and not option.is_layout


class _Result(Settings):
    verdict: str  # calibrated, ambiguous, kept or no-signal
    summary: str  # the verdict and the figures, in sentences
    bend_samples: float  # the curve's largest distance from a straight line

    def _adopt(
        self,
        found: ctypes.c_void_p,
        report: native.fv_calibration | native.fv_series_report,
        given: Settings,
        source: Source,
    ) -> None:
        native.lib.fv_settings_leave_scan(found)
        self._items = tuple(i for i in items_of(found) if _travels(i[0], given, source.given))
        self.verdict, self.summary = verdict_of(report), native.text(report.summary)
        self.bend_samples = report.bend_samples

    def _comment(self) -> bytes:
        return self.summary.replace(". ", ".\n").encode()

    def _write(
        self, path: Path, found: ctypes.c_void_p, source: Source, with_distance: bool = False
    ) -> None:
        with native_settings(source.given._items) as given:
            wanted = "background" in source.given, with_distance
            native.call("fv_calibration_keep", found, source.reader.handle, given, *wanted)
        native.call("fv_settings_save_given", found, encode(path), self._comment())


class Calibration(_Result):
    """The settings that `calibrate` was given, with the resampling and dispersion that it found.

    It leaves out the facts of the scan, such as its line step.
    """

    sharpness_before: float  # both on lines that were not fitted
    sharpness_after: float
    uncertainty_samples: float  # how far the data lets the fitted curve move
    fitted_resampling: bool  # False if a given curve was kept
    fitted_lines: int
    judged_lines: int
    backend: str


def calibrate(
    raw: Raw, settings: SettingsLike = None, *, out: Path | None = None, **keywords: Value
) -> Calibration:
    """Finds the resampling and the dispersion that make an ordinary scan sharpest.

    If the settings or the recording give a curve, it is kept and only the dispersion is sought.
    Data that cannot be improved is no error: look at the result's `verdict`. `out` names a settings
    file to write, as ``fringeview calibrate -o`` does.
    """
    source = source_of(raw, settings, keywords, measured=True)
    if out is not None:
        source.reader.check_output(out)
    result = Calibration()
    with source.reader.calibrated() as (found, report):
        result._adopt(found, report, Settings(settings, **keywords), source)
        if out is not None:
            result._write(out, found, source)
    result.sharpness_before = report.sharpness_before
    result.sharpness_after = report.sharpness_after
    result.uncertainty_samples = report.uncertainty_samples
    result.fitted_resampling = report.fitted_resampling
    result.fitted_lines, result.judged_lines = report.fitted_lines, report.judged_lines
    result.backend = "cuda" if report.backend == native.BACKEND_CUDA else "cpu"
    return result


@dataclass(frozen=True)
class Mirror:
    """One depth that was fitted. A px is a bin of an unpadded FFT."""

    file: str
    depth_px: float
    width_before_px: float | None  # None if it was too blurred to measure
    width_after_px: float
    side: str  # of zero delay: given, for that of the dispersion, or opposite


class MirrorCalibration(_Result):
    """The settings that `calibrate_mirrors` was given, with what it found."""

    sides: str | None  # same; else opposite for two mirrors, mixed for more, and None for one
    depth_step_um: float | None  # from the distance
    mirrors: tuple[Mirror, ...]  # in the order recorded


def _mirror(m: native.fv_series_mirror, sources: list[Source]) -> Mirror:
    name, side = sources[m.recording].reader.name, "opposite" if m.opposite else "given"
    return Mirror(name, m.depth, native.known(m.width_before), m.width_after, side)


def calibrate_mirrors(
    mirrors: Raw | Iterable[Raw],
    settings: SettingsLike = None,
    *,
    sides: str = "auto",
    distance: float | None = None,
    backgrounds: Iterable[Value] | None = None,
    out: Path | None = None,
    **keywords: Value,
) -> MirrorCalibration:
    """Finds the resampling and the dispersion from the phase of a mirror at several depths.

    Each of `mirrors` is a file, a recording or an array, and `backgrounds` has one for each.
    `sides` of zero delay is same, opposite or mixed. `distance` between the outermost two, in µm,
    gives the depth step. `out` is written as by ``fringeview calibrate --mirror -o``.
    """
    side = min(choice("sides", sides, _SIDES), _SIDES.index("opposite"))
    distance_um = 0 if distance is None else number("distance", distance, 1e-3, 1e9)
    sources = list(mirrors_of(mirrors, settings, keywords, backgrounds))
    if out is not None:
        for source in sources:
            source.reader.check_output(out)
    handles = (ctypes.c_void_p * len(sources))(*(source.reader.handle for source in sources))
    size = ctypes.sizeof(native.fv_series_params)
    params = native.fv_series_params(size, handles, len(sources), side, distance_um)
    result = MirrorCalibration()
    with native.owned("fv_series_destroy") as series:
        native.call("fv_series_create", ctypes.byref(params), ctypes.byref(series))
        report = native.lib.fv_series_result(series).contents
        log_verdict(report)
        with copy_of(native.lib.fv_series_settings(series)) as found:
            lasting = Settings(settings)
            if backgrounds is not None or "background" in keywords or "background" not in lasting:
                native.lib.fv_settings_unset(found, b"background")  # it suits only this mirror
            result._adopt(found, report, Settings(lasting, **keywords), sources[0])
            if out is not None:
                result._write(out, found, sources[0], distance is not None)
        result.sides = (None, "same", "mixed" if report.mirrors > 2 else "opposite")[report.sides]
        result.depth_step_um = report.depth_step_um or None
        fitted = (native.lib.fv_series_mirror_at(series, i) for i in range(report.mirrors))
        result.mirrors = tuple(_mirror(m.contents, sources) for m in fitted)
    return result

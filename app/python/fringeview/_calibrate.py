"""Self-calibration."""

import ctypes
from typing import Any

from numpy.typing import ArrayLike

from . import _gpu as gpu
from . import _native as native
from ._frames import host_array
from ._options import OPTIONS, Value
from ._reader import Reader
from ._recording import Recording
from ._settings import Settings, SettingsLike, items_of


class Calibration(Settings):
    """The settings that `calibrate` was given, with the resampling and dispersion that it found."""

    verdict: str  # calibrated, ambiguous, kept or no-signal
    summary: str  # the verdict and the figures, in sentences
    sharpness_before: float  # both on lines that were not fitted
    sharpness_after: float
    uncertainty_samples: float  # how far the data lets the fitted curve move

    def _comment(self) -> bytes:
        return self.summary.encode()


def _reader_of(raw: Any, settings: Settings) -> Reader:
    if not isinstance(raw, Recording):
        return Reader.of_array(host_array(gpu.to_host(raw)), settings)
    return Reader.of_files(raw.paths, Settings(raw._given, **settings)) if settings else raw._reader


def calibrate(
    raw: ArrayLike | Recording, settings: SettingsLike = None, **keywords: Value
) -> Calibration:
    """Finds the resampling and the dispersion that make an ordinary scan sharpest.

    If the settings or the recording give a curve, it is kept and only the dispersion is sought.
    Data that cannot be improved is no error: look at the result's `verdict`.
    """
    given = Settings(settings, **keywords)
    reader = _reader_of(raw, given)
    found, report = ctypes.c_void_p(), native.fv_calibration()
    native.call(
        "fv_calibrate_recording",
        reader.handle,
        None,
        None,
        ctypes.byref(found),
        ctypes.byref(report),
    )
    calibration = Calibration()
    try:
        items = items_of(found)
    finally:
        native.lib.fv_settings_destroy(found)
    # The layout that a recording was opened with is its own, and would spoil other data.
    calibration._items = tuple(
        (key, kept) for key, kept in items if key in given or not OPTIONS[key].is_layout
    )
    calibration.verdict = native.text(native.lib.fv_verdict_name(report.verdict))
    calibration.summary = native.text(report.summary)
    calibration.sharpness_before = report.sharpness_before
    calibration.sharpness_after = report.sharpness_after
    calibration.uncertainty_samples = report.uncertainty_samples
    if calibration.verdict != "calibrated":
        native.log.warning("%s", calibration.summary)
    return calibration

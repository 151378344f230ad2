"""Reads raw optical coherence tomography data and reconstructs it, on the GPU or the CPU.

import fringeview

recording = fringeview.open("scan.raw")
images = recording.reconstruct(dispersion=(4.5, -1.5))
"""

from . import _native
from ._calibrate import Calibration, Mirror, MirrorCalibration, calibrate, calibrate_mirrors
from ._engine import clear_cache
from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    Error,
    FileError,
    FrameError,
    OutOfMemoryError,
    UnavailableError,
)
from ._export import export
from ._phantom import phantom
from ._psf import Peak, Psf, RollOff, psf
from ._reconstruct import reconstruct
from ._recording import Recording, open
from ._sender import Sender
from ._settings import Settings

__version__: str = _native.text(_native.lib.fv_version())

__all__ = [
    "ArgumentError",
    "Calibration",
    "DataError",
    "DeviceError",
    "Error",
    "FileError",
    "FrameError",
    "Mirror",
    "MirrorCalibration",
    "OutOfMemoryError",
    "Peak",
    "Psf",
    "Recording",
    "RollOff",
    "Sender",
    "Settings",
    "UnavailableError",
    "calibrate",
    "calibrate_mirrors",
    "clear_cache",
    "export",
    "open",
    "phantom",
    "psf",
    "reconstruct",
]

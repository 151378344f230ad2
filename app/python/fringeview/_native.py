"""libfringeview through ctypes, which releases the GIL for the length of every call.

Each structure and constant is named after the one of the C headers that it mirrors, and a test
compares them.
"""

import contextlib
import ctypes
import functools
import logging
import math
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

from ._errors import BY_STATUS, Error

log = logging.getLogger("fringeview")

OPTION_FLAG, OPTION_INTEGER, OPTION_REAL, OPTION_CHOICE, OPTION_SPAN = range(5)
OPTION_PAIR, OPTION_LIST, OPTION_TEXT, OPTION_CURVE = range(5, 9)
GROUP_LAYOUT = 1
MIN_SAMPLES = 16
MAX_FRAMES = 1 << 24
PSF_POINTS = 1024
PHANTOM_MAX_MIRRORS = 4
BACKEND_CUDA = 1
COLORMAP_SIZE = 256
OUTPUT_COMPLEX = 2
ORDER_ROWS, ORDER_LINES = range(2)


class fv_error(ctypes.Structure):
    _fields_ = [("message", c_char * 2048)]


class fv_shape(ctypes.Structure):
    _fields_ = [("samples", c_int), ("lines", c_int), ("background_lines", c_int), ("type", c_int)]


class fv_option(ctypes.Structure):
    _fields_ = [
        ("key", c_char_p),
        ("kind", c_int),
        ("value", c_char_p),
        ("help", c_char_p),
        ("min", c_double),
        ("max", c_double),
        ("fallback", c_char_p),
        ("group", c_int),
    ]


class fv_info(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("format", c_char_p),
        ("frames", c_int64),
        ("shape", fv_shape),
        ("stored_type", c_int),
        ("guessed", ctypes.c_uint),
    ]


class fv_image_info(ctypes.Structure):
    _fields_ = [
        ("depth", c_int),
        ("lines", c_int),
        ("first_depth", c_int),
        ("fft_size", c_int),
        ("frames_per_image", c_int),
        ("output", c_int),
        ("bytes", c_size_t),
        ("unit", c_char_p),
        ("depth_step_um", c_double),
        ("line_step_um", c_double),
        ("frame_step_um", c_double),
    ]


class fv_job(ctypes.Structure):
    _fields_ = [
        ("raw", c_void_p),
        ("image", c_void_p),
        ("images", c_int64),
        ("first_frame", c_int64),
        ("order", c_int),
        ("raw_on_device", c_bool),
        ("image_on_device", c_bool),
        ("on_screen", c_bool),
        ("stream", c_void_p),
    ]


PROGRESS = ctypes.CFUNCTYPE(c_bool, c_void_p, c_int64, c_int64)


class fv_selection(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("first_frame", c_int64),
        ("images", c_int64),
        ("volume_images", c_int64),
        ("as_maps", c_bool),
    ]


class fv_task(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("recording", c_void_p),
        ("frames", c_int64),
        ("first", c_int64),
        ("job", fv_job),
        ("progress", PROGRESS),
        ("user", c_void_p),
    ]


class fv_calibration(ctypes.Structure):
    _fields_ = [
        ("verdict", c_int),
        ("fitted_resampling", c_bool),
        ("backend", c_int),
        ("fitted_lines", c_int),
        ("judged_lines", c_int),
        ("sharpness_before", c_double),
        ("sharpness_after", c_double),
        ("dispersion", c_double * 2),
        ("bend_samples", c_double),
        ("uncertainty_samples", c_double),
        ("summary", c_char * 512),
    ]


class fv_psf(ctypes.Structure):
    _fields_ = [
        ("lines", c_int),
        ("depth", c_double),
        ("width", c_double),
        ("peak_db", c_double),
        ("snr_db", c_double),
        ("side_lobe_db", c_double),
        ("profile_db", ctypes.c_float * PSF_POINTS),
    ]


class fv_peak(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("background", c_char_p),
        ("opposite", c_bool),
        ("line_snr_db", c_double),
        ("phase_stability_rad", c_double),
        ("psf", fv_psf),
    ]


class fv_roll_off_row(ctypes.Structure):
    _fields_ = [
        ("file", c_char_p),
        ("peak", fv_peak),
        ("depth_um", c_double),
        ("width_um", c_double),
        ("roll_off_db", c_double),
        ("phase_stability_nm", c_double),
        ("sensitivity_db", c_double),
    ]


class fv_roll_off(ctypes.Structure):
    _fields_ = [
        ("attenuator_db", c_double),
        ("rows", POINTER(fv_roll_off_row)),
        ("count", c_size_t),
        ("samples", c_int),
        ("window", c_char * 128),
        ("refractive_index", c_double),
        ("um_per_px", c_double),
        ("db_per_px", c_double),
        ("db_per_mm", c_double),
        ("down_6db_px", c_double),
        ("down_6db_um", c_double),
    ]


class fv_series_params(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("recordings", POINTER(c_void_p)),
        ("count", c_size_t),
        ("sides", c_int),
        ("distance_um", c_double),
    ]


class fv_series_report(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("verdict", c_int),
        ("sides", c_int),
        ("mirrors", c_size_t),
        ("dispersion", c_double * 2),
        ("bend_samples", c_double),
        ("depth_step_um", c_double),
        ("summary", c_char * 1024),
    ]


class fv_series_mirror(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("recording", c_size_t),
        ("opposite", c_bool),
        ("depth", c_double),
        ("width_before", c_double),
        ("width_after", c_double),
    ]


class fv_phantom(ctypes.Structure):
    _fields_ = [
        ("places", c_int64),
        ("mirrors", c_int),
        ("mirror_depths", c_double * PHANTOM_MAX_MIRRORS),
        ("motion", c_double),
        ("ideal", c_bool),
        ("seed", ctypes.c_uint32),
    ]


_NOTICE = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_P = c_void_p

# The arguments, before the fv_error, of the calls that give a status.
_FALLIBLE: dict[str, list[type]] = {
    "fv_settings_create": [_P],
    "fv_settings_copy": [_P, _P],
    "fv_settings_add_input": [_P, c_char_p],
    "fv_settings_set": [_P, c_char_p, c_char_p],
    "fv_settings_set_curve": [_P, c_char_p, _P, c_size_t],
    "fv_settings_merge": [_P, _P],
    "fv_settings_load": [_P, c_char_p],
    "fv_settings_save": [_P, c_char_p, c_char_p],
    "fv_settings_save_given": [_P, c_char_p, c_char_p],
    "fv_recording_open": [_P, c_size_t, _P, _P],
    "fv_memory_open": [_P, _P, c_int64, _P, _P],
    "fv_phantom_open": [_P, _P],
    "fv_phantom_write_scene": [_P, c_int, _P, c_char_p, c_char_p, _P, _P],
    "fv_recording_check_output": [_P, c_char_p],
    "fv_recording_check_curves": [_P],
    "fv_recording_read": [_P, c_int64, c_int64, _P],
    "fv_recon_create": [_P, _P, _P],
    "fv_recon_update": [_P, _P],
    "fv_recon_process": [_P, _P],
    "fv_recon_advise": [_P, _P],
    "fv_recon_select": [_P, c_int64, _P],
    "fv_recon_fill_skipping": [_P, _P, _P, _P],
    "fv_export": [_P, _P, c_char_p, _P, _P],
    "fv_calibrate_recording": [_P, _P, _P, _P, _P],
    "fv_calibration_keep": [_P, _P, _P, c_bool, c_bool],
    "fv_series_create": [_P, _P],
    "fv_roll_off_add": [_P, _P, c_char_p],
}

# The result and the arguments of the others.
_PLAIN: dict[str, tuple[type | None, list[type]]] = {
    "fv_version": (c_char_p, []),
    "fv_option_at": (POINTER(fv_option), [c_size_t]),
    "fv_option_subject": (c_int, [_P]),
    "fv_settings_leave_scan": (None, [_P]),
    "fv_settings_destroy": (None, [_P]),
    "fv_settings_on_notice": (None, [_P, _NOTICE, _P]),
    "fv_settings_unset": (None, [_P, c_char_p]),
    "fv_settings_given": (c_bool, [_P, c_char_p]),
    "fv_settings_text": (c_char_p, [_P, c_char_p]),
    "fv_settings_curve": (_P, [_P, c_char_p, _P]),
    "fv_settings_input": (c_char_p, [_P, c_size_t]),
    "fv_column_step_s": (c_double, [_P]),
    "fv_type_name": (c_char_p, [c_int]),
    "fv_recording_depth_step": (c_double, [_P]),
    "fv_recording_destroy": (None, [_P]),
    "fv_recording_info": (POINTER(fv_info), [_P]),
    "fv_recording_settings": (_P, [_P]),
    "fv_recon_destroy": (None, [_P]),
    "fv_recon_image_info": (POINTER(fv_image_info), [_P]),
    "fv_verdict_name": (c_char_p, [c_int]),
    "fv_auto_range": (None, [_P, c_size_t, c_int, _P]),
    "fv_colormap_for": (c_int, [c_int]),
    "fv_colormap_fill": (None, [c_int, _P]),
    "fv_dc_rows": (c_int, [_P]),
    "fv_series_destroy": (None, [_P]),
    "fv_series_settings": (_P, [_P]),
    "fv_series_result": (POINTER(fv_series_report), [_P]),
    "fv_series_mirror_at": (POINTER(fv_series_mirror), [_P, c_size_t]),
    "fv_roll_off_fit": (None, [_P]),
    "fv_roll_off_clear": (None, [_P]),
}


def built_file(name: str) -> str:
    """After `pip install -e`, the package has two folders: the sources, and what was built."""
    paths = [Path(folder, name) for folder in sys.modules[__package__].__path__]
    return str(next((path for path in paths if path.exists()), paths[0]))


def _load() -> ctypes.CDLL:
    """Given a whole path, Windows too takes the libraries that it needs from the same folder."""
    name = "libfringeview.dll" if sys.platform == "win32" else "libfringeview.so.0"
    try:
        library = ctypes.CDLL(built_file(name))
    except OSError as error:
        raise ImportError(
            f"{error}; install what is missing, or install fringeview again with pip"
        ) from None
    for name, arguments in _FALLIBLE.items():
        getattr(library, name).argtypes = [*arguments, _P]
    for name, (result, arguments) in _PLAIN.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    return library


def text(utf8: bytes) -> str:
    return utf8.decode(errors="replace")


def known(figure: float) -> float | None:
    return figure if math.isfinite(figure) else None


@functools.lru_cache(maxsize=256)
def _log_once(message: bytes) -> None:
    """A loop over arrays or chunks would repeat a notice, such as the fall-back to the CPU."""
    log.warning("%s", text(message))


lib = _load()
log_notice = _NOTICE(lambda _, message: _log_once(message))


def call(name: str, *arguments: object) -> None:
    """Makes a call that gives a status, and raises its failure."""
    error = fv_error()
    status = getattr(lib, name)(*arguments, ctypes.byref(error))
    if status:
        raise BY_STATUS.get(status, Error)(text(error.message))


@contextlib.contextmanager
def owned(destroy: str) -> Iterator[c_void_p]:
    """Room for a handle that a call will give, which is destroyed at the end."""
    handle = c_void_p()
    try:
        yield handle
    finally:
        getattr(lib, destroy)(handle)

"""The point-spread function and its roll-off. docs/calibration.md defines the figures."""

import ctypes
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from . import _native as native
from ._native import known
from ._options import Value, encode, number
from ._settings import SettingsLike
from ._sources import Raw, mirrors_of


@dataclass(frozen=True)
class Peak:
    """A mirror at one depth. A px is a bin of an unpadded FFT, and what is not known is None."""

    file: str
    background: str
    lines: int
    depth_px: float
    depth_um: float | None
    width_px: float
    width_um: float | None
    peak_db: float
    snr_db: float
    side_lobe_db: float
    roll_off_db: float
    side: str
    line_snr_db: float | None
    phase_stability_rad: float | None
    phase_stability_nm: float | None
    sensitivity_db: float | None
    profile_db: NDArray[np.float32] = field(repr=False, compare=False)  # at Psf.profile_px


@dataclass(frozen=True)
class RollOff:
    db_per_px: float  # of a straight fit
    db_per_mm: float | None
    down_6db_px: float | None  # None if the peaks do not fall that far
    down_6db_um: float | None


@dataclass(frozen=True)
class Psf:
    """The fields of ``fringeview psf --json``, and the curves of its plot."""

    mirrors: tuple[Peak, ...]  # the shallowest first
    roll_off: RollOff | None  # None with one depth
    window: str
    refractive_index: float
    um_per_px: float | None
    attenuator_db: float | None
    profile_px: NDArray[np.float64] = field(repr=False, compare=False)


def _peak(row: native.fv_roll_off_row) -> Peak:
    peak, shape = row.peak, row.peak.psf
    return Peak(
        file=os.fsdecode(row.file),
        background=native.text(peak.background),
        lines=shape.lines,
        depth_px=shape.depth,
        depth_um=known(row.depth_um),
        width_px=shape.width,
        width_um=known(row.width_um),
        peak_db=shape.peak_db,
        snr_db=shape.snr_db,
        side_lobe_db=shape.side_lobe_db,
        roll_off_db=row.roll_off_db,
        side="opposite" if peak.opposite else "given",
        line_snr_db=known(peak.line_snr_db),
        phase_stability_rad=known(peak.phase_stability_rad),
        phase_stability_nm=known(row.phase_stability_nm),
        sensitivity_db=known(row.sensitivity_db),
        profile_db=np.array(shape.profile_db),
    )


def _report(t: native.fv_roll_off) -> Psf:
    fall = RollOff(t.db_per_px, known(t.db_per_mm), known(t.down_6db_px), known(t.down_6db_um))
    return Psf(
        mirrors=tuple(map(_peak, t.rows[: t.count])),
        roll_off=None if math.isnan(t.db_per_px) else fall,
        window=native.text(t.window),
        refractive_index=t.refractive_index,
        um_per_px=known(t.um_per_px),
        attenuator_db=known(t.attenuator_db),
        profile_px=(np.arange(native.PSF_POINTS) + 0.5) * (t.samples // 2) / native.PSF_POINTS,
    )


def psf(
    mirrors: Raw | Iterable[Raw],
    settings: SettingsLike = None,
    *,
    attenuator: float | None = None,
    backgrounds: Iterable[Value] | None = None,
    **keywords: Value,
) -> Psf:
    """Measures a mirror's peak and, from several depths, the roll-off.

    Each of `mirrors` is a file, a recording or an array, and `backgrounds` has one for each.
    `attenuator` is the loss before the mirror in dB, there and back, and gives the sensitivity.
    """
    loss = math.nan if attenuator is None else number("attenuator", attenuator, 0, 200)
    table, names = native.fv_roll_off(loss), []  # its rows borrow the names
    try:
        for source in mirrors_of(mirrors, settings, keywords, backgrounds):
            names.append(encode(source.reader.name))
            native.call("fv_roll_off_add", ctypes.byref(table), source.reader.handle, names[-1])
        native.lib.fv_roll_off_fit(ctypes.byref(table))
        return _report(table)
    finally:
        native.lib.fv_roll_off_clear(ctypes.byref(table))

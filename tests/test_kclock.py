"""Resampling each line of a swept source by its own clock."""

import json

import numpy as np
import optics
import pytest

LINES = 32
FLAGS = ("--channels", 2, "--kclock", 1)


def sweeps(samples, rng):
    """The wavenumber at each sample of each line, from about 0 to 1. The trigger jitters by a few
    samples, and the speed and the shape of the sweep by a hundredth."""
    trigger, speed, bend = rng.normal(0, 1, (3, LINES, 1)) * [[[2 / samples]], [[0.01]], [[0.01]]]
    t = (np.linspace(0, 1, samples) - 0.5 + trigger) * (1 + speed)
    return 0.5 + np.sin(1.8 * t) / (2 * np.sin(0.9)) + bend * (1 - 4 * t**2)


def source(k):
    return np.exp(-(((k - 0.5) / 0.4) ** 2))


def recording(samples=1024, periods=0.2, offset=0.0, d2=0, depths=(0.25,), seed=0):
    """Interleaved signal and clock. `periods` and `depths` are shares of the samples."""
    rng = np.random.default_rng(seed)
    k = sweeps(samples, rng)
    fringe = sum(np.cos(2 * np.pi * z * samples * k + d2 * (2 * k - 1) ** 2) for z in depths)
    both = np.stack([fringe, np.cos(2 * np.pi * periods * samples * k + 1)], -1)
    both = source(k)[..., None] * (both + offset) + rng.normal(0, 0.02, both.shape)
    return (1000 * both).reshape(LINES, -1).astype(np.float32)


def ideal_width(samples):
    k = np.linspace(0, 1, samples)
    return optics.width(source(k) * np.cos(2 * np.pi * 0.25 * samples * k))


@pytest.mark.parametrize(
    ("samples", "periods", "offset"),
    [(1024, 0.2, 0), (1664, 0.38, 0), (2048, 0.03, 0), (1001, 0.1, 5)],
)
def test_a_jittering_sweep_gives_a_sharp_still_mirror(
    export, backend, tmp_path, samples, periods, offset
):
    np.save(tmp_path / "in.npy", recording(samples, periods, offset))
    flags = ("--background", "rolling", "--fft-size", 8 * samples)
    lines = 10 ** (export("in.npy", *FLAGS, *flags, backend=backend)[0].T / 20)
    widest = max(optics.width_of(line, 8) for line in [*lines, lines.mean(0)])
    print(f"the widest is {widest / ideal_width(samples):.3f} of the ideal width")
    assert widest <= 1.1 * ideal_width(samples)
    unclocked = 10 ** (export("in.npy", "--channels", 2, *flags)[0, :, 0] / 20)
    assert optics.width_of(unclocked, 8) >= 2 * widest


def test_psf_and_calibration_work_on_clocked_lines(fv, tmp_path):
    np.save(tmp_path / "in.npy", recording(d2=40))
    flags = (*FLAGS, "--background", "rolling", "--backend", "cpu")
    report = json.loads(fv("calibrate", "in.npy", *flags, "-o", "s.ini", "--json").stdout)
    assert not report["fitted_resampling"] and report["dispersion"][0] == pytest.approx(40, abs=1)
    assert "--resample none" not in report["summary"]
    (mirror,) = json.loads(fv("psf", "in.npy", "--settings", "s.ini", "--json").stdout)["mirrors"]
    assert mirror["width_px"] <= 1.1 * ideal_width(1024)


@pytest.mark.parametrize("lost", [0, np.nan, np.random.default_rng(0).normal(0, 500, 1024)])
def test_a_line_without_a_clock_spoils_only_itself(export, tmp_path, lost):
    spectra = recording()
    spectra[5, 1::2] = lost
    np.save(tmp_path / "in.npy", spectra)
    peaks = export("in.npy", *FLAGS, "--background", "none")[0].max(0)
    assert not peaks[5] > 0 and np.all(np.delete(peaks, 5) > 55)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--kclock 1", 2, "--channels is 1"),
        ("--channels 2 --kclock 0", 2, "name the signal with --channel"),
        ("--channels 2 --kclock 0 --channel 1", 1, "no steady fringe"),
    ],
)
def test_refusals(fv, tmp_path, flags, status, words):
    spectra = recording()
    spectra[:, ::2] = np.random.default_rng(0).normal(0, 500, (LINES, 1024))
    np.save(tmp_path / "in.npy", spectra)
    assert words in fv("export", "in.npy", *flags.split(), "-o", "out.npy", status=status).stderr
    assert not (tmp_path / "out.npy").exists()

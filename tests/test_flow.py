"""Doppler and angiography, against simulated motion."""

import numpy as np
import pytest
from scipy import ndimage, stats

SAMPLES, LINES, DEPTH = 512, 40, 90
ARTERY, VEIN = 3, 4


def moving_mirror(step, frames=1):
    """A mirror at DEPTH that sinks by `step` radians a line, with the wavenumber rising."""
    phase = 2 * np.pi * DEPTH * np.arange(SAMPLES) / SAMPLES + step * np.arange(LINES)[:, None]
    noise = np.random.default_rng(1).normal(0, 5, (frames, LINES, SAMPLES))
    return (300 * np.cos(phase) + noise).astype(np.float32)


@pytest.fixture
def doppler(export, backend, tmp_path):
    def run(spectra, *flags):
        np.save(tmp_path / "in.npy", spectra)
        return export("in.npy", "--output=doppler", "--background=none", *flags, backend=backend)

    return run


@pytest.mark.parametrize("step", [-3.0, 0.0, 0.7])
def test_doppler_gives_the_phase_step_and_masks_noise(doppler, step):
    image = doppler(moving_mirror(step))[0]
    assert np.abs(image[DEPTH] - step).max() <= 0.02
    assert not image[DEPTH + 10 :].any()


def test_flipped_frames_keep_the_sign(doppler):
    assert np.abs(doppler(moving_mirror(0.7, 2), "--flip")[:, DEPTH] - 0.7).max() <= 0.02


def test_a_falling_wavenumber_keeps_the_sign(doppler, tmp_path):
    np.savetxt(tmp_path / "chirp.txt", np.arange(SAMPLES)[::-1])
    backwards = moving_mirror(0.7)[..., ::-1]
    for flags in (("--chirp", "chirp.txt"), ("--wavelengths", "1000:1000.01")):
        assert np.abs(doppler(backwards, *flags)[0, DEPTH] - 0.7).max() <= 0.02
    turned = doppler(moving_mirror(0.7), "--resample-poly", f"{SAMPLES - 1},{1 - SAMPLES},0,0")
    assert np.abs(turned[0, DEPTH] - 0.7).max() <= 0.02


def test_speed_in_mm_a_second(doppler):
    # 1 mm/s in a medium of index 1.4 is 20 nm a line at 50 kHz.
    step = 4 * np.pi * 1.4 * 20 / 1300
    flags = ("--center-wavelength", 1300, "--line-rate", 50000, "--refractive-index", 1.4)
    assert doppler(moving_mirror(step), *flags)[0, DEPTH].mean() == pytest.approx(1, abs=0.01)


def phantom(fv, tmp_path, *flags):
    fv("phantom", "-o", "p.npy", "--labels", "labels.npy", *flags)
    return np.load(tmp_path / "labels.npy")


def test_doppler_tells_the_phantoms_arteries_from_its_veins(fv, export, backend, tmp_path):
    labels = phantom(fv, tmp_path, "--frames", 4)
    (tmp_path / "p.npy.fringeview.ini").write_text(
        "".join(
            line
            for line in (tmp_path / "p.npy.fringeview.ini").read_text().splitlines(keepends=True)
            if not line.startswith("line-rate")
        )
    )
    image = export("p.npy", "--output", "doppler", backend=backend)
    for label, step in ((ARTERY, 1.0), (VEIN, -0.6)):
        core = ndimage.binary_erosion(labels == label, np.ones((1, 5, 5)))
        assert np.median(image[core]) == pytest.approx(step, abs=0.02)


def area_under_roc(positive, negative):
    return stats.mannwhitneyu(positive, negative).statistic / (positive.size * negative.size)


@pytest.mark.parametrize(("repeats", "motion"), [(4, 0), (4, 3), (2, 6)])
def test_angio_finds_the_vessels(fv, export, backend, tmp_path, repeats, motion):
    labels = phantom(
        fv, tmp_path, "--frames", 4 * repeats, "--repeats", repeats, "--motion", motion
    )
    image = export("p.npy", "--output", "angio", backend=backend)
    assert image.shape == labels.shape
    area = area_under_roc(image[labels >= ARTERY], image[(labels > 0) & (labels < ARTERY)])
    print(f"area under the ROC curve: {area:.3f}")
    assert area >= 0.95


@pytest.mark.parametrize("flip", [False, True])
def test_angio_removes_bulk_shift_and_phase(export, backend, tmp_path, flip):
    rng = np.random.default_rng(2)
    depths = np.arange(40, 160, 0.5)
    scatterers = rng.normal(size=(LINES, depths.size, 2)) @ [1, 1j]

    def frame(shift):
        waves = np.exp(2j * np.pi * np.outer(depths + shift, np.arange(SAMPLES)) / SAMPLES)
        phase = np.exp(2j * np.pi * rng.random((LINES, 1)))
        return (scatterers * phase @ waves).real + rng.normal(0, 0.1, (LINES, SAMPLES))

    np.save(tmp_path / "in.npy", [frame(0), frame(-7.5)[:: -1 if flip else 1]])
    flags = ("--output=angio", "--repeats=2", "--background=none", f"--flip={flip}")
    assert 0 < export("in.npy", *flags, backend=backend)[0, 50:150].mean() <= 0.01

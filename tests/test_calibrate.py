"""Self-calibration: that it finds the truth, and that it is honest where it cannot."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import optics
import pytest
from conftest import SANITIZED, WINDOWS
from optics import instrument, layers, sharpness, speckle
from scipy.signal import hilbert
from viewing import blurred

U = np.linspace(-1, 1, 1024)
AMBIGUOUS = "cannot tell resampling from dispersion"

# The plain build gives the statistics. The sanitizer and Wine look for faults in the code, so they
# take only these seeds, which by gcov reach every line and branch of app/calibrate that sweeps do.
FEW = SANITIZED or WINDOWS
INSTRUMENTS = (0, 3, 15) if FEW else range(50)
RETINAS = (1000, 1001, 1002, 1003, 1021, 1024, 1028, 1057) if FEW else range(1000, 1060)
CLEAN = (1000, 1001, 1002, 1003, 1005) if FEW else range(1000, 1020)


@pytest.fixture
def calibrate(fv, tmp_path):
    """Gives the report's fields, with the saved file's text and its values as `found`."""

    def run(spectra, *flags, backend="cpu", name="scan"):
        np.save(tmp_path / f"{name}.npy", spectra.astype(np.float32))
        path = tmp_path / f"{name}.ini"
        done = fv("calibrate", f"{name}.npy", "-o", path, "--json", "--backend", backend, *flags)
        report = json.loads(done.stdout)
        return SimpleNamespace(**report, found=optics.saved(path), text=path.read_text())

    return run


def scan(device, sample=layers, lines=64, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    return device.record(sample(device, rng, lines), rng, noise)


def share_of_truth(spectra, device, found, background=None):
    truth = sharpness(spectra, device.chirp, device.dispersion, background)
    return sharpness(spectra, *found, background) / truth


def side_by_side(function, seeds):
    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        return np.transpose(list(pool.map(function, seeds)))


def test_fifty_instruments(calibrate, backend):
    def shares(seed):
        rng = np.random.default_rng(seed)
        device = optics.random_instrument(rng, 2048 if seed % 2 else 1024)
        spectra = scan(device, speckle if seed // 2 % 2 else layers, seed=seed)
        result = calibrate(spectra, "--threads", 1, backend=backend, name=seed)
        assert result.backend == backend
        return [share_of_truth(spectra, device, s) for s in (result.found, (None, (0, 0)))]

    after, before = side_by_side(shares, INSTRUMENTS)
    print(f"{np.sum(after >= 0.95)} of {len(after)} reach 95%; the least is {after.min():.3f}")
    assert np.mean(after >= 0.95) >= 48 / 50
    assert np.all(after >= before)


def claims(calibrate, simulate, few):
    """Whether each of a `few` instruments, or of 200, is `calibrated`, and if so how far off."""

    def claim(seed):
        device, spectra = simulate(seed)
        result = calibrate(spectra, "--threads", 1, name=seed)
        if result.verdict != "calibrated":
            return False, 0
        return True, np.abs(result.found[0] - device.chirp).max()

    seeds = range(1000, 1200) if os.environ.get("FRINGEVIEW_ALL_INSTRUMENTS") else few
    claimed, errors = side_by_side(claim, seeds)
    print(f"{claimed.sum():.0f} of {len(seeds)} are calibrated, {np.sum(errors > 8)} wrongly")
    print(f"the worst is {errors.max():.1f} samples off; seeds {np.compress(errors > 8, seeds)}")
    return claimed, errors


def test_troubled_retinas_are_not_calibrated_with_a_wrong_curve(calibrate):
    _, errors = claims(calibrate, optics.troubled_retina, RETINAS)
    assert np.mean(errors <= 8) >= 0.99


def test_clean_layers_are_calibrated(calibrate):
    claimed, errors = claims(calibrate, optics.clean_layers, CLEAN)
    assert claimed.mean() >= 0.8 and np.mean(errors <= 8) >= 0.99


def test_two_ghost_bands_do_not_vouch_for_a_straight_curve(calibrate):
    rng = np.random.default_rng(0)
    device, straight = instrument(bend=0.1), instrument(bend=0, skew=0, dispersion=(8, 0))
    light = optics.retina(device, rng, 64) @ np.exp(1j * device.phase(np.arange(512) + 0.37))
    bands = straight.phase(np.add.outer([70, 400], np.arange(3)).ravel())
    light += 0.3 * optics.complex_noise(rng, (64, 6)) @ np.exp(1j * bands)
    result = calibrate(device.record(light.real, rng, 0.1))
    assert result.bend_samples <= 8, "the ghosts should have misled the search"
    assert result.verdict == "ambiguous" and result.uncertainty_samples > 8
    assert AMBIGUOUS in result.summary and "may be a ghost" in result.summary
    assert result.summary.endswith("three depths or more.")


PLAIN = instrument()
UNUSUAL = {
    "256 samples": instrument(256, dispersion=(20, 2)),
    "1001 samples": instrument(1001),
    "1664 samples": instrument(1664, dispersion=(-90, 12)),
    "4096 samples": instrument(4096, dispersion=(120, 20)),
    "sinusoidal sweep": replace(PLAIN, chirp=optics.as_chirp(np.sin(1.1 * U + 0.1))),
    "even wavelengths": replace(PLAIN, chirp=optics.as_chirp(1 / np.linspace(700, 1000, 1024))),
    "narrow spectrum": instrument(width=0.2),
    "off-centre spectrum": instrument(center=0.5, width=0.3),
    "flat spectrum": replace(PLAIN, source=1 / (1 + (U / 0.85) ** 30)),
    "d2 of 300": instrument(dispersion=(300, 30)),
    "d2 of -300": instrument(dispersion=(-300, 30)),
    "15% above straight": instrument(bend=0.15, skew=0),
    "15% below straight": replace(PLAIN, chirp=optics.positions(instrument(bend=0.15).chirp)),
    "both at their limits": instrument(bend=-0.15, skew=0, dispersion=(300, 0)),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_instruments(calibrate, backend, name):
    spectra = scan(UNUSUAL[name])
    assert share_of_truth(spectra, UNUSUAL[name], calibrate(spectra, backend=backend).found) >= 0.95


def test_a_falling_wavenumber(calibrate):
    spectra = scan(PLAIN)[:, ::-1]
    chirp, dispersion = calibrate(spectra).found
    assert np.abs(chirp - optics.as_chirp(PLAIN.chirp[::-1])).max() <= 1
    assert dispersion == pytest.approx((-30, -5), abs=1)


def junk_lines(spectra, rng):
    spectra[::7], spectra[3::11], spectra[5, 9] = 4095, 0, np.nan


def noisy_lines(spectra, rng):
    spectra[4::9] += rng.normal(0, 1500, spectra[4::9].shape)


def empty_lines(spectra, rng):
    spectra[:80] = PLAIN.record(0 * spectra[:80], rng, 0.1)


def fixed_stripes(spectra, rng):
    spectra += PLAIN.source * (500 * np.cos(300 * U) + 300 * np.cos(1000 * U))


def electrical_tones(spectra, rng):
    spectra += 200 * np.cos(300 * U + rng.uniform(0, 7, (len(spectra), 1)))


def flickering_source(spectra, rng):
    spectra += PLAIN.background * (1 + 0.05 * np.cos(90 * U)) * rng.normal(0, 0.3, (96, 1))


def autocorrelation(spectra, rng):
    fringes = (spectra - PLAIN.background) / 100
    spectra += 15 * abs(hilbert(fringes)) ** 2


@pytest.mark.parametrize(
    "spoil",
    [
        junk_lines,
        noisy_lines,
        empty_lines,
        fixed_stripes,
        electrical_tones,
        flickering_source,
        autocorrelation,
    ],
)
def test_what_is_not_the_sample_is_ignored(calibrate, spoil):
    clean = scan(PLAIN, lines=96, noise=0.03)
    spectra = clean.copy()
    spoil(spectra, np.random.default_rng(1))
    found = calibrate(spectra).found
    assert share_of_truth(clean, PLAIN, found) >= 0.95
    assert np.abs(found[0] - PLAIN.chirp).max() <= 2


@pytest.mark.parametrize(("lines", "sample"), [(1, layers), (4, layers), (12, speckle)])
def test_few_lines(calibrate, lines, sample):
    device = instrument(dispersion=(80, -5))
    spectra = scan(device, sample, lines)
    result = calibrate(spectra)
    assert share_of_truth(spectra, device, result.found, device.background) >= 0.95
    assert ("as there is no other" in result.summary) == (lines == 1)


def test_fringes_weaker_than_the_noise(calibrate):
    spectra = scan(PLAIN, lines=256, noise=2)
    result = calibrate(spectra)
    assert share_of_truth(spectra, PLAIN, result.found) >= 0.95
    assert np.abs(result.found[0] - PLAIN.chirp).max() <= 5, "noise pulls to a straight curve"


def test_layers_fix_the_curve_and_the_report_is_true(calibrate, backend):
    spectra = scan(PLAIN, lines=128)
    result = calibrate(spectra, backend=backend)
    assert result.verdict == "calibrated" and AMBIGUOUS not in result.text
    assert np.abs(result.found[0] - PLAIN.chirp).max() <= 0.5
    assert result.dispersion == pytest.approx(PLAIN.dispersion, abs=1)
    assert result.dispersion == list(result.found[1])
    assert result.bend_samples == pytest.approx(np.abs(PLAIN.chirp - np.arange(1024)).max(), abs=1)
    assert result.sharpness_before == pytest.approx(sharpness(spectra), rel=0.05)
    assert result.sharpness_after == pytest.approx(sharpness(spectra, *result.found), rel=0.05)
    assert result.judged_lines >= 32 and result.fitted_lines + result.judged_lines <= 128


def test_a_gain_on_the_fitted_lines_alone_does_not_count(calibrate):
    """Of fewer than 64 lines, the even ones are fitted and the odd ones judged."""
    spectra = scan(instrument(bend=0, skew=0, dispersion=(0, 0)), lines=32)
    spectra[::2] = scan(PLAIN, lines=32)[::2]
    result = calibrate(spectra)
    assert result.verdict in ("kept", "no-signal") and result.found[0] is None


@pytest.mark.parametrize("still", [False, True])
def test_one_reflector_is_ambiguous(calibrate, fv, still):
    rng = np.random.default_rng(0)
    spectra = PLAIN.mirror(150, rng, 32, 0.03) if still else scan(PLAIN, optics.reflector)
    flags = ("--background", "rolling") if still else ()
    result = calibrate(spectra, *flags)
    assert result.verdict == "ambiguous" and f"; The data {AMBIGUOUS}" in result.text
    assert share_of_truth(spectra, PLAIN, result.found, PLAIN.background) >= 0.95
    assert AMBIGUOUS in fv("calibrate", "scan.npy", "--backend", "cpu", *flags).stdout


def flat_scan(depths, tilt):
    """Clean layers under a flat spectrum, whose bright ends make a fit seem surest."""
    rng = np.random.default_rng(0)
    device = instrument(256, bend=-0.03, skew=0, dispersion=(15, 0), width=9)
    phases = device.phase(np.add.outer(depths, np.linspace(0, tilt, 64)))
    fringes = np.cos(phases + rng.uniform(0, 7, (len(depths), 64, 1))).sum(0)
    return device, device.record(fringes, rng, 0.04)


@pytest.mark.parametrize(
    "spectra",
    [
        blurred([48], tilt=3),
        blurred([100], tilt=6),
        flat_scan([26], tilt=13)[1],
        flat_scan([45, 50, 55], tilt=4)[1],
    ],
)
def test_a_thin_band_of_depths_is_ambiguous(calibrate, spectra):
    result = calibrate(spectra)
    assert result.verdict == "ambiguous" and result.uncertainty_samples > 8
    assert "other depths may be blurred" in result.summary


def test_one_steep_layer_calibrates_the_other_depths_too(calibrate):
    device, spectra = flat_scan([48], tilt=32)
    result = calibrate(spectra)
    assert result.verdict == "calibrated"
    for fringe in np.cos(device.phase([30, 100])):
        truth = optics.width(fringe, device.chirp, device.dispersion)
        assert optics.width(fringe, *result.found) <= 1.05 * truth


def test_a_curve_with_ripples_is_not_claimed(calibrate):
    device = replace(PLAIN, chirp=optics.as_chirp(PLAIN.chirp + 2 * np.sin(9 * U + 2)))
    assert calibrate(scan(device)).verdict == "ambiguous"


@pytest.mark.parametrize("sample", [layers, speckle, optics.reflector])
def test_calibrated_data_is_left_alone(calibrate, sample):
    result = calibrate(scan(instrument(bend=0, skew=0, dispersion=(0, 0)), sample))
    assert result.verdict == "kept" and result.summary.startswith("Nothing changed")
    assert result.found[0] is None and not result.found[1].any()
    assert result.sharpness_after == result.sharpness_before


@pytest.mark.parametrize(("lines", "slope"), [(1, 0), (5, 0), (200, 0), (64, 0.7)])
def test_noise_changes_nothing(calibrate, backend, lines, slope):
    white = np.fft.rfft(np.random.default_rng(lines).normal(0, 10, (lines, 1024)))
    noise = np.fft.irfft(white / np.arange(1, 514) ** slope)
    result = calibrate(PLAIN.background + noise, "--dispersion", "7,1", backend=backend)
    assert result.verdict == "no-signal" and "only noise" in result.text
    assert result.found[0] is None and list(result.found[1]) == [7, 1]


@pytest.mark.parametrize(
    ("spectra", "words"),
    [
        (np.zeros((16, 256)), "no line has a signal"),
        (np.full((16, 256), np.nan), "no line has a signal"),
        (scan(instrument(100, dispersion=(3, 0))), "has 100 samples, and calibration needs 128"),
        (PLAIN.mirror(150, np.random.default_rng(0), 32, 0.03), "calibrate --mirror"),
    ],
)
def test_it_says_why_nothing_changed(calibrate, spectra, words):
    result = calibrate(spectra)
    assert result.verdict == "no-signal" and words in result.summary


@pytest.mark.parametrize("way", [1, -1])
def test_a_given_chirp_is_kept(calibrate, backend, tmp_path, way):
    np.savetxt(tmp_path / "chirp.txt", way * PLAIN.chirp)
    device = replace(PLAIN, dispersion=(-280, 60))
    result = calibrate(scan(device), "--chirp", "chirp.txt", backend=backend)
    assert not result.fitted_resampling and "--resample none" in result.summary
    assert np.array_equal(result.found[0], way * PLAIN.chirp)
    assert result.dispersion == pytest.approx(device.dispersion, abs=1)


def test_auto_exports_what_the_saved_file_does(calibrate, export, backend):
    calibrate(scan(PLAIN), backend=backend)
    by_file = export("scan.npy", "--settings", "scan.ini", backend=backend)
    assert np.array_equal(export("scan.npy", "--auto", backend=backend), by_file)
    assert by_file.max(1).mean() > export("scan.npy").max(1).mean() + 1


def test_save_settings_holds_the_result(calibrate, tmp_path):
    result = calibrate(scan(instrument(256, dispersion=(20, 2))), "--save-settings", "all.ini")
    for saved, found in zip(optics.saved(tmp_path / "all.ini"), result.found, strict=True):
        assert np.array_equal(saved, found)


def test_threads_do_not_change_the_result(calibrate):
    spectra = scan(instrument(256, dispersion=(20, 2)))
    assert calibrate(spectra, "--threads", 1).text == calibrate(spectra, "--threads", 3).text


def test_no_input_is_overwritten(fv, tmp_path):
    np.save(tmp_path / "scan.npy", scan(PLAIN))
    before = (tmp_path / "scan.npy").read_bytes()
    assert "scan.npy" in fv("calibrate", "scan.npy", "-o", "scan.npy", status=None).stderr
    assert (tmp_path / "scan.npy").read_bytes() == before


def test_cuda_by_name_never_falls_back(fv, tmp_path):
    np.save(tmp_path / "scan.npy", scan(PLAIN))
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = fv("calibrate", "scan.npy", "-o", "s.ini", "--backend", "cuda", status=1, env=hidden)
    assert "CUDA is not available" in done.stderr and not (tmp_path / "s.ini").exists()


def real_scan(recordings, name):
    """The scan lines of a Spectral Radar file, and the mean of its background lines."""
    path = recordings / "spectral-radar" / f"{name}.raw"
    lines = np.fromfile(path, "<u2", 1049 * 1024, offset=552).reshape(-1, 1024)
    return lines[25:], lines[:25].mean(0)


@pytest.mark.parametrize(
    ("name", "verdict"), [("layers", "calibrated"), ("pdms", "calibrated"), ("wood", "ambiguous")]
)
def test_real_scans_get_as_sharp_as_with_the_vendors_chirp(
    calibrate, backend, recordings, name, verdict
):
    spectra, recorded = real_scan(recordings, name)
    vendor = np.loadtxt(recordings / "chirp.txt")
    result = calibrate(spectra, backend=backend)
    assert result.verdict == verdict
    for background in (None, recorded):
        ours = sharpness(spectra, *result.found, background)
        theirs = sharpness(spectra, vendor, background=background)
        print(f"sharpness {ours:.4f}, and {theirs:.4f} with the vendor's chirp")
        assert ours >= theirs
    if verdict == "ambiguous":
        return
    error = np.abs(optics.positions(result.found[0]) - optics.positions(vendor)).max()
    mirrors = [optics.real_mirror(recordings, number) for number in (1, 2)]
    widths = [optics.width(np.load(path) - dark, result.found[0]) for path, dark in mirrors]
    print(f"{error:.2f} samples from the vendor's curve; mirrors {np.round(widths, 2)} bins wide")
    assert error <= 2 and max(widths) <= 2.7


def test_a_recordings_own_chirp_is_kept_unless_resample_is_none(fv, recordings, tmp_path):
    vendor = np.loadtxt(recordings / "chirp.txt")
    for flags in ((), ("--resample", "none")):
        fv("calibrate", recordings / "spectral-radar/layers.raw", "-o", "s.ini", *flags)
        chirp, dispersion = optics.saved(tmp_path / "s.ini")
        assert np.allclose(chirp, vendor, atol=1e-3) == (not flags)
        assert dispersion == pytest.approx((4.5, -1.5), abs=1.5)

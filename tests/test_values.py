"""A value keeps its meaning on its way through crops, files, streams and other recordings."""

import configparser
import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from conftest import PROGRAM
from numpy.testing import assert_allclose, assert_array_equal
from package import fringeview
from volumes import spectral_radar

N, LINES = 512, 8
PIXELS, T = np.arange(N), np.linspace(0, 1, N)
SOURCE = 1000 * (1 + 0.5 * T)
BIN, STEP_UM = 90, 4.0  # of the mirror, on the whole line
LAYOUT = ("--samples", N, "--lines", LINES)
PADDED = ("--fft-size", 8192, "--interpolation", "sinc")

NM = np.linspace(750, 950, N)
POSITIONS = 431 * T + 80 * T**2
WAVENUMBERS = {
    "chirp = k.txt": T + 0.06 * np.sin(np.pi * T),
    "wavelengths = nm.txt": (1 / NM - 1 / NM[0]) / (1 / NM[-1] - 1 / NM[0]),
    "wavelengths = 750:950": (1 / NM - 1 / NM[0]) / (1 / NM[-1] - 1 / NM[0]),
    "resample = p.txt": np.interp(PIXELS, POSITIONS, T),
    "resample-poly = 0,431,80,0": np.interp(PIXELS, POSITIONS, T),
    "resample-poly = 511,-431,-80,0": np.interp(PIXELS, 511 - POSITIONS[::-1], T[::-1]),
    "resample = none": T,
}


def instrument(resampling="chirp = k.txt"):
    """Writes a.npy, a mirror of 40 dB, and whole.ini, its calibration for the whole line."""
    k = WAVENUMBERS[resampling]
    phase = 2 * np.pi * BIN * k * (N - 1) / N + 40 * (2 * k - 1) ** 2 + 15 * (2 * k - 1) ** 3
    np.save("a.npy", SOURCE + 100 * np.cos(phase + np.arange(LINES)[:, None]))
    for name, curve in {"k": k, "nm": NM, "p": POSITIONS, "dark": SOURCE}.items():
        np.savetxt(f"{name}.txt", curve)
    Path("whole.ini").write_text(
        f"{resampling}\ndispersion = 40,15\nbackground = dark.txt\ndepth-step = {STEP_UM}\n"
    )


def version(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    return int(parser["fringeview"]["version"])


@pytest.fixture
def measured(fv):
    """An export as (depth, lines, frames), and its spacing."""

    def run(*flags):
        fv("export", *flags, "--backend", "cpu", "-o", "out.mat")
        stored = scipy.io.loadmat("out.mat")
        return np.atleast_3d(stored["image"]), stored["spacing_um"].ravel()

    return run


@pytest.fixture
def check_mirror(measured):
    def check(*flags):
        image, spacing = measured(*flags, *PADDED)
        assert image[:, 0, 0].max() == pytest.approx(40, abs=0.1)
        assert image[:, 0, 0].argmax() * spacing[0] == pytest.approx(BIN * STEP_UM, abs=0.5)

    return check


# ---- A calibration under a later crop ----


@pytest.mark.parametrize("resampling", WAVENUMBERS)
def test_a_mirror_keeps_its_height_and_its_depth(check_mirror, resampling):
    instrument(resampling)
    crop = "--crop-samples"
    check_mirror("a.npy", "--settings", "whole.ini", crop, "30:400", "--save-settings", "a.ini")
    assert version("a.ini") == 1
    check_mirror("a.npy", "--settings", "a.ini")
    check_mirror("a.npy", "--settings", "a.ini", crop, "180:380")


def test_the_crop_may_come_from_a_file_under_the_calibration(check_mirror):
    instrument()
    Path("a.npy.fringeview.ini").write_text("crop-samples = 200:\n")
    check_mirror("a.npy", "--settings", "whole.ini")


def test_typed_figures_are_those_of_the_cropped_line(measured):
    instrument()
    np.save("cut.npy", np.load("a.npy")[:, 30:400])
    typed = ("--dispersion", "9,2", "--depth-step", 3, "--resample-poly", "0,350,19,0")
    want = measured("cut.npy", *typed)
    got = measured("a.npy", "--crop-samples", "30:400", *typed)
    Path("a.npy.fringeview.ini").write_text("crop-samples = 30:400\n")
    for image, spacing in (got, measured("a.npy", *typed)):
        assert_array_equal(image, want[0])
        assert spacing[0] == 3


def test_typed_wavelengths_are_those_of_the_whole_line_and_give_the_step(fv, measured):
    instrument("wavelengths = nm.txt")
    for crop in (slice(0, N), slice(30, 400)):
        flags = ("a.npy", "--crop-samples", f"{crop.start}:{crop.stop}", "--wavelengths")
        image, spacing = measured(*flags, "750:950")
        assert_allclose(10 ** (image / 20), 10 ** (measured(*flags, "nm.txt")[0] / 20), atol=1e-3)
        k = 1 / NM[crop]
        step = 1e-3 / (2 * len(k) * (k[0] - k[-1]) / (len(k) - 1))
        assert spacing[0] == pytest.approx(step)
        said = json.loads(fv("info", *flags, "nm.txt", "--json").stdout)
        assert said["depth_step_um"] == pytest.approx(step) and not said["center_wavelength_nm"]
    assert np.isnan(measured("a.npy", "--wavelengths", "0.75:0.95")[1][0])
    assert measured("a.npy", "--wavelengths", "750:950", "--depth-step", 2)[1][0] == 2


def test_a_file_with_a_curve_of_the_cropped_length_is_for_that_crop(export):
    instrument()
    np.savetxt("cut.txt", np.loadtxt("k.txt")[30:400])
    Path("cut.ini").write_text("chirp = cut.txt\ndispersion = 9,2\n")
    crop = ("a.npy", "--crop-samples", "30:400")
    want = export(*crop, "--chirp", "cut.txt", "--dispersion", "9,2")
    assert_array_equal(export(*crop, "--settings", "cut.ini"), want)


def test_a_curve_does_not_serve_samples_that_it_lacks(fv):
    instrument()
    fv("info", "a.npy", "--settings=whole.ini", "--crop-samples=30:400", "--save-settings=a.ini")
    told = fv("info", "a.npy", "--settings=a.ini", "--crop-samples=130:500", status=1).stderr
    assert "describes samples 30:400, but the line keeps 130:500" in told
    Path("long.ini").write_text("crop-samples = 100:900\ndispersion = 9,2\n")
    told = fv("info", "a.npy", "--settings=long.ini", "--crop-samples=100:", status=1).stderr
    assert "--dispersion describes samples 100:900, but a line has 512" in told


def test_a_live_recording_keeps_the_whole_calibration(fv, check_mirror):
    instrument()
    np.load("a.npy").tofile("a.raw")
    flags = (*LAYOUT, "--type", "f64", "--settings", "whole.ini", "--crop-samples", "200:")
    with open("a.raw") as frames:
        fv("-", *flags, "--headless", "--backend", "cpu", "--record", "r.raw", stdin=frames)
    assert version("r.raw.fringeview.ini") == 2
    check_mirror("r.raw")
    check_mirror("r.raw", "--crop-samples", "30:400")


def test_send_describes_its_frames_after_the_crop_and_the_average(measured):
    instrument()
    with open("whole.ini", "a") as file:
        file.write("line-step = 5\nline-rate = 1e9\ncenter-wavelength = 850\noutput = doppler\n")
    flags = ["a.npy", "--settings=whole.ini", "--crop-samples=30:400", "--average-spectra=2"]
    with open("sent.raw", "wb") as file:
        send = [PROGRAM, "send", *flags, "--to=-", "--save-settings=sent.ini"]
        subprocess.run(send, stdout=file, check=True)
    assert version("sent.ini") == 1
    for got, want in zip(
        measured("sent.raw", "--settings=sent.ini"), measured(*flags), strict=True
    ):
        assert_array_equal(got, want)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dispersion-for = 0:100", "without 'dispersion'"),
        ("dispersion = 1,2\ndispersion-for = all", "expected samples"),
        ("lines = 8\nlines-for = 0:100", "expected headerless"),
        ("window = rect\nwindow-for = 0:100", "unknown key 'window-for'"),
    ],
)
def test_a_wrong_scope_is_named(fv, text, words):
    Path("s.ini").write_text(text)
    assert words in fv("info", "a.npy", "--settings", "s.ini", status=1).stderr


# ---- Python ----


def test_python_keeps_the_meaning_under_a_later_crop(export):
    instrument()
    want = export("a.npy", "--settings", "whole.ini", "--crop-samples", "180:380")
    crop = {"crop_samples": (180, 380), "backend": "cpu"}
    whole = fringeview.open("a.npy", "whole.ini")
    wider = fringeview.open("a.npy", "whole.ini", crop_samples=(30, 400))
    cropped = fringeview.open("a.npy", **crop)
    both = fringeview.Settings("whole.ini", **crop)
    both.save("both.ini")
    assert version("both.ini") == 2 and "dispersion_for" in both
    for got in (
        whole.reconstruct(**crop),
        cropped.reconstruct("whole.ini"),
        fringeview.reconstruct(whole[:], whole.settings, **crop),
        fringeview.reconstruct(whole[:], **pickle.loads(pickle.dumps(both))),
        fringeview.reconstruct(whole[:], "both.ini", backend="cpu"),
        fringeview.open("a.npy", wider.settings, **crop).reconstruct(),
        fringeview.reconstruct(wider[:], wider.settings, crop_samples=(150, 350), backend="cpu"),
    ):
        assert_allclose(10 ** (got / 20), 10 ** (want / 20), atol=1e-3)


def test_python_knows_the_rate_of_averaged_lines():
    np.save("a.npy", 1000 + 100 * np.cos(np.pi * 160 / 512 * PIXELS + 0.2 * np.c_[:128]))
    flow = {"center_wavelength": 850, "line_rate": 50000, "output": "doppler", "backend": "cpu"}
    averaged = fringeview.open("a.npy", average_spectra=4, **flow)
    for speed in (
        averaged.reconstruct(),
        averaged.reconstruct(averaged.settings),
        fringeview.open("a.npy").reconstruct(average_spectra=4, **flow),
        fringeview.open("a.npy", average_spectra=4).reconstruct(**flow),
        fringeview.open("a.npy", averaged.settings, average_spectra=4).reconstruct(),
        fringeview.reconstruct(averaged[:], averaged.settings),
        fringeview.reconstruct(averaged[:], **averaged.settings, average_spectra=2),
    ):
        assert np.median(speed[0, 80]) == pytest.approx(
            0.2 * 850e-6 * 50000 / (4 * np.pi), rel=0.02
        )


# ---- Calibrations ----


@pytest.fixture
def layers(fv):
    fv("phantom", "-o", "a.raw", "--samples", 256, "--lines", 128, "--frames", 1)
    return "a.raw", "--backend", "cpu"


def test_a_calibration_holds_its_crop_and_leaves_out_the_scan(fv, export, layers):
    with open("a.raw.fringeview.ini", "a") as file:
        file.write("crop-samples = 20:230\n")
    fv("calibrate", *layers, "--line-step", 3, "--window", "tukey", "-o", "s.ini")
    saved = fringeview.Settings("s.ini")
    assert set(saved) == {"chirp", "dispersion", "crop_samples", "window"} and version("s.ini") == 1

    recording = fringeview.open("a.raw", window="tukey", backend="cpu")
    found = fringeview.calibrate(recording, line_rate=5)
    assert not {"line_step", "frame_step", "line_rate", "repeats", "samples"} & set(found)
    found.save("found.ini")
    want = export("a.raw", "--settings", "s.ini", "--crop-samples", "60:200")
    assert_array_equal(export("a.raw", "--settings", "found.ini", "--crop-samples", "60:200"), want)
    assert_array_equal(recording.reconstruct(found, crop_samples=(60, 200)), want)
    assert_array_equal(fringeview.reconstruct(recording[:], found), recording.reconstruct(saved))


def test_a_calibrations_layout_is_only_for_files_that_have_none(fv, export, layers):
    Path("a.raw.fringeview.ini").unlink()
    fv("calibrate", *layers, "--samples", 256, "--lines", 128, "-o", "s.ini")
    np.save("b.npy", np.fromfile("a.raw", "u2").reshape(2, 64, 256))
    assert export("a.raw", "--settings", "s.ini").shape == (1, 128, 128)
    assert export("b.npy", "--settings", "s.ini").shape == (2, 128, 64)
    Path("a.raw.fringeview.ini").write_text("lines = 32\n")
    assert export("a.raw", "--settings", "s.ini").shape == (4, 128, 32)


# ---- Several files ----


@pytest.fixture
def pair():
    def write(first, second):
        for name, text in (("1.raw", first), ("2.raw", second)):
            np.random.default_rng(0).integers(0, 4096, (2, LINES, N), "u2").tofile(name)
            Path(f"{name}.fringeview.ini").write_text(f"samples = {N}\n{text}\n")
        return "info", "1.raw", "2.raw"

    return write


@pytest.mark.parametrize(
    ("first", "second", "flag"),
    [
        ("lines = 8", "lines = 4", "--lines=8"),
        ("lines = 8", "lines = 8\ntype = i16", "--type=u16"),
        ("lines = 8\nshift = 4", "lines = 8", "--shift=4"),
    ],
)
def test_files_of_unlike_layout_are_refused(fv, pair, first, second, flag):
    told = fv(*pair(first, second), status=1).stderr
    assert "2.raw" in told and f"settle it with {flag.split('=')[0]}" in told
    fv(*pair(first, second), flag)


def test_files_of_unlike_spacing_get_a_notice(fv, pair):
    command = pair("lines = 8\nline-step = 3", "lines = 8\nline-step = 4")
    assert "has a line-step of 4, but 3 serves" in fv(*command).stderr
    assert "line-step" not in fv(*command, "--line-step", 5).stderr
    scan = bytearray(spectral_radar())
    Path("a.raw").write_bytes(scan)
    scan[72:76] = np.float32(9).tobytes()
    for name in ("b.raw", "c.raw"):
        Path(name).write_bytes(scan)
    assert fv("info", "a.raw", "b.raw", "c.raw").stderr.count("has a line-step of") == 1
    assert not fv("info", "b.raw", "c.raw").stderr


# ---- A background's file ----


@pytest.mark.parametrize("form", ["line.raw", "frames.raw", "line.npy", "frames.npy"])
def test_a_background_file_follows_the_layout(export, form):
    rng = np.random.default_rng(1)
    spectra, dark = rng.integers(0, 4096, (2, LINES, N, 2)), rng.integers(0, 4096, (LINES, N, 2))
    dark = dark[:1] if form.startswith("line") else dark
    np.save("plain.npy", spectra[..., 1].astype("u2"))
    np.savetxt("plain.txt", dark[..., 1].mean(0))
    want = export("plain.npy", "--background", "plain.txt", "--crop-samples", "9:")

    Path("a.raw").write_bytes(b"head" + (spectra << 4).astype(">u2").tobytes())
    stored = (dark << 4).astype(">u2").reshape(len(dark), -1)
    if form.endswith("npy"):
        np.save(form, stored)
    else:
        Path(form).write_bytes(b"head" * (len(dark) > 1) + stored.tobytes())
    layout = f"samples={N} lines={LINES} header=4 big-endian=1 shift=4 channels=2 channel=1".split()
    layout.append("crop-samples=9:")
    assert_array_equal(export("a.raw", "--background", form, *(f"--{x}" for x in layout)), want)
    Path("a.raw.fringeview.ini").write_text("\n".join(layout))
    Path("dark.ini").write_text(f"background = {form}")
    assert_array_equal(export("a.raw", "--settings", "dark.ini"), want)
    recording = fringeview.open("a.raw", backend="cpu")
    assert_array_equal(recording.reconstruct(background=form), want)
    assert_array_equal(recording.reconstruct("dark.ini"), want)
    both = fringeview.Settings("a.raw.fringeview.ini", background=form)
    assert_array_equal(recording.reconstruct(both), want)
    fringeview.Settings(shift=4, background=form).save("both.ini")
    assert_array_equal(recording.reconstruct("both.ini"), want)


def test_a_line_that_is_shifted_already_stays_so(export):
    spectra = np.random.default_rng(2).integers(0, 4096, (LINES, N), "u2")
    np.save("plain.npy", spectra)
    np.save("a.npy", spectra << 4)
    np.save("dark.npy", spectra[0])
    dark = ("--background", "dark.npy")
    assert_array_equal(export("a.npy", "--shift", 4, *dark), export("plain.npy", *dark))


# ---- A k-clock ----


@pytest.fixture
def swept():
    """Its trigger jitters, and its background has a ripple that stays with the samples."""
    t = T + np.random.default_rng(3).normal(0, 1 / N, (LINES, 1))
    k, dark = t + 0.06 * np.sin(np.pi * t), SOURCE + 50 * np.cos(0.3 * PIXELS)
    both = [dark + 100 * np.cos(2 * np.pi * BIN * k), 1000 * np.cos(2 * np.pi * 70 * k)]
    np.save("a.npy", np.stack(both, -1).reshape(LINES, -1))
    np.savetxt("k.txt", k[0])
    np.savetxt("dark.txt", dark)
    return "a.npy", "--channels", 2, "--kclock", 1


def test_a_background_file_passes_through_the_clock(export, swept):
    image = export(*swept, "--background", "dark.txt", "--save-settings", "s.ini")
    assert image[0, BIN].min() > 39 and image[0, :50].max() < -20
    assert_array_equal(export("a.npy", "--settings", "s.ini"), image)
    Path("typed.ini").write_text("channels = 2\nkclock = 1\nbackground = dark.txt\n")
    assert_array_equal(export("a.npy", "--settings", "typed.ini"), image)
    recording = fringeview.open("a.npy", channels=2, kclock=1, backend="cpu")
    assert_array_equal(recording.reconstruct(background=np.loadtxt("dark.txt")), image)


def test_a_background_from_the_viewer_stays_behind_the_clock(fv, export, swept):
    fv(*swept, "--headless", "--backend", "cpu", "--keys", "b s")
    assert "background-for" not in Path("a-001.ini").read_text()
    got, want = export("a.npy", "--settings", "a-001.ini"), export(*swept, "--background", "mean")
    assert_allclose(10 ** (got / 20), 10 ** (want / 20), atol=1e-3)
    cropped = fv("info", "a.npy", "--settings", "a-001.ini", "--crop-samples", "9:", status=1)
    assert "behind the k-clock" in cropped.stderr


def test_the_clock_takes_the_place_of_a_saved_chirp(export, swept):
    want = export(*swept)
    Path("s.ini").write_text("chirp = k.txt\n")
    assert_array_equal(export(*swept, "--settings", "s.ini"), want)
    Path("a.npy.fringeview.ini").write_text("channels = 2\nkclock = 1\n")
    assert_array_equal(export("a.npy", "--settings", "s.ini"), want)


def test_signed_bytes(export):
    signed = np.random.default_rng(4).integers(-128, 128, (2, LINES, N, 2), "i1")
    signed.tofile("a.raw")
    np.save("a.npy", signed[..., 1].astype("i2") >> 1)
    flags = (*LAYOUT, "--type", "i8", "--channels", 2, "--channel", 1, "--shift", 1)
    for more in ((), ("--average-spectra", 2)):
        assert_array_equal(export("a.raw", *flags, *more), export("a.npy", *more))
    recording = fringeview.open("a.raw", samples=2 * N, lines=LINES, type="i8")
    assert_array_equal(recording[:], signed.reshape(2, LINES, -1))

"""Settings files: saved, written by hand, and from the first release."""

import configparser
import shutil

import numpy as np
import pytest
from conftest import ROOT

CHIRP = np.arange(64) ** 1.01


@pytest.fixture
def scan(tmp_path):
    raw = np.random.default_rng(3).integers(0, 4096, (4, 12, 64), dtype=np.uint16)
    np.save(tmp_path / "scan.npy", raw)
    return "scan.npy"


@pytest.fixture
def load(fv, scan, tmp_path):
    """Loads text as a settings file. Returns the keys then in force, or the message."""

    def run(text, *flags, status=0):
        (tmp_path / "in.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
        flags = ("--settings", "in.ini", "--save-settings", "saved.ini", *flags)
        done = fv("info", scan, *flags, status=status)
        return done.stderr if status else read_keys(tmp_path / "saved.ini")

    return run


def read_keys(path):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(path)
    return dict(parser["fringeview"])


def numbers(text):
    return np.array(text.split(), float)


def test_version_1_means_what_it_meant(export, tmp_path):
    np.random.default_rng(4).integers(0, 256, 6 + 6 * 1410, np.uint8).tofile(tmp_path / "scan.raw")
    index = np.arange(32)
    np.savetxt(tmp_path / "dark.txt", 100 + index)
    np.savetxt(tmp_path / "chirp.txt", index + index**2 / 64)
    flags = """--samples 32 --lines 10 --big-endian --header 6 --frame-header 2 --shift 4
        --background-lines 1 --channels 2 --channel 1 --crop-lines 1:9 --interpolation sinc
        --window tukey --window-center 0.45 --window-width 0.9 --dispersion 4.5,-1.5,0.25
        --fft-size 64 --output amplitude --depth 2:30 --average 2 --average-lines 2 --flip
        --frames 2: --background dark.txt --chirp chirp.txt"""
    stored = export("scan.raw", "--settings", ROOT / "tests" / "data" / "version-1.ini")
    assert stored.shape == (2, 28, 4)
    np.testing.assert_array_equal(stored, export("scan.raw", *flags.split()))


def test_saved_file_alone_gives_the_same_result(export, scan, tmp_path):
    (tmp_path / "curves").mkdir()
    np.savetxt(tmp_path / "curves" / "chirp.txt", CHIRP)
    np.save(tmp_path / "curves" / "dark.npy", np.random.default_rng(5).random(64) / 3)
    np.load(tmp_path / scan).tofile(tmp_path / "scan.raw")
    flags = """--samples 64 --lines 12 --chirp curves/chirp.txt --background curves/dark.npy
        --dispersion 0.1,-2e-3 --flip --threads 1 --save-settings all.ini"""
    first = export("scan.raw", *flags.split())
    shutil.rmtree(tmp_path / "curves")
    np.testing.assert_array_equal(export("scan.raw", "--settings", "all.ini"), first)
    keys = read_keys(tmp_path / "all.ini")
    assert (keys["version"], keys["window"], keys["flip"]) == ("1", "hann", "true")
    assert "backend" not in keys and "threads" not in keys
    np.testing.assert_array_equal(numbers(keys["chirp"]), CHIRP)


def test_saved_file_repeats_a_real_recording(export, recordings):
    layers = recordings / "spectral-radar" / "layers.raw"
    first = export(layers, "--save-settings", "all.ini")
    np.testing.assert_array_equal(export(layers, "--settings", "all.ini"), first)


def test_a_flag_overrides_the_file(load):
    keys = load(
        "window = rect\nflip = yes\nwavelengths = 800:900\n", "--no-flip", "--resample=none"
    )
    assert (keys["window"], keys["flip"], keys["resample"]) == ("rect", "false", "none")
    assert "wavelengths" not in keys


CLEAN = "[fringeview]\nwindow = tukey\nwindow-center = 0.4\ndispersion = 4.5,-1.5\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper(),
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\n\n \t\n    "),
        CLEAN.replace("[fringeview]\n", ""),
        CLEAN.replace("fringeview", "processing"),
        CLEAN.replace(" =", ":"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("\n", " ; why\n"),
        CLEAN.replace("\n", "  # why\n# and more\n"),
        CLEAN.replace("window-", "--window_"),
        CLEAN.replace("tukey", '"tukey"'),
        CLEAN.replace(",", "; ").replace(".", ","),
        "Bench 2, retina\nDate: 31 January\n\n" + CLEAN,
        "; " + "long " * 100 + "\n" + CLEAN.replace("tukey", "tukey ; " + "long " * 100),
    ],
    ids=lambda text: repr(text[:32]),
)
def test_forms_that_people_save(load, text):
    keys = load(text)
    assert [keys[key] for key in ("window", "window-center", "dispersion")] == [
        "tukey",
        "0.4",
        "4.5,-1.5",
    ]


@pytest.mark.parametrize("between", [" ", ", ", "\n", ",\n  "])
def test_a_curve_in_the_file_may_have_lines_of_any_length(load, between):
    keys = load("chirp = " + between.join(map(str, CHIRP)) + "\nwindow = rect\n")
    np.testing.assert_array_equal(numbers(keys["chirp"]), CHIRP)


def test_a_path_starts_from_the_files_folder(export, scan, tmp_path):
    folder = tmp_path / "Meßplatz [2]"
    curve = "é #1 " + "long" * 55 + ".txt"
    folder.mkdir()
    np.savetxt(folder / curve, CHIRP)
    (folder / "bench.ini").write_text(f"chirp = {curve}\nbackground = None\n")
    want = export(scan, "--chirp", folder / curve, "--background", "none")
    np.testing.assert_array_equal(export(scan, "--settings", folder / "bench.ini"), want)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("auto = true", "unknown key 'auto'; fringeview export --help lists"),
        ("\nwindwo = rect", "line 2: unknown key 'windwo'; did you mean 'window'?"),
        ("hologram = 1\nversion = 3", "format version 3, which is newer"),
        ("version = one", "version is 'one'"),
        ("window = round", "line 1: --window is 'round'"),
        ("window =", "--window is ''"),
        ("line-rate = 76,000", "decimal point"),
        ("fft-size = 128\n256", "'128 256'"),
        ("flip = true\nFlip = false", "line 2: 'flip' is given a second time"),
        ("resample = none\nwavelengths = 800:900", "keep one"),
        ("flip = true\nsinusoidal", "line 2: expected 'key = value'"),
        ("chirp = gone.txt", "gone.txt: no such file"),
        ("chirp = 1 2 3", "3 values"),
        ("Dear diary", "no 'key = value' line"),
        (b"\x93NUMPY\1\0", "not text"),
        pytest.param("k = 1\n" * 5000, "limit of 4096 keys", id="many keys"),
    ],
)
def test_what_is_wrong_is_named(load, text, words):
    message = load(text, status=1)
    assert "in.ini" in message and words in message


@pytest.mark.posix("its names hold no line break")
def test_a_recordings_name_stays_a_comment(export, scan, tmp_path):
    name = "a\nwindow = rect\rflip = true\n.npy"
    (tmp_path / scan).rename(tmp_path / name)
    first = export(name)
    shutil.copy(tmp_path / "exported.npy.settings.ini", tmp_path / "copy.ini")
    np.testing.assert_array_equal(export(name, "--settings", "copy.ini"), first)

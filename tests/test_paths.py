"""Paths as people have them: long, in any script, with wildcards or backslashes."""

import gzip
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile
from numpy.testing import assert_array_equal

SPECTRA = np.random.default_rng(3).integers(0, 4096, (3, 8, 64), dtype=np.uint16)


@pytest.fixture
def want(export):
    np.save("plain.npy", SPECTRA)
    return export("plain.npy")


def test_every_library_takes_a_long_path_in_any_script(fv, export, want):
    folder = Path(*["Messung ä 测试 of a rather long day"] * 10)
    folder.mkdir(parents=True)
    np.savez(folder / "ä.npz", SPECTRA)
    tifffile.imwrite(folder / "ä.tif", SPECTRA, photometric="minisblack")
    with h5py.File(folder / "ä.h5", "w") as file:
        file["spectra"] = SPECTRA
    for name in ("ä.npz", "ä.tif", "ä.h5"):
        (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes()))
        assert_array_equal(export(folder / name), want)
        assert_array_equal(export(folder / f"{name}.gz"), want)

    for name in ("试.tif", "试.mat", "试.png"):
        fv("export", "plain.npy", "--backend", "cpu", "-o", folder / name)
    assert_array_equal(tifffile.imread(folder / "试.tif"), want)
    assert_array_equal(scipy.io.loadmat(folder / "试.mat")["image"].transpose(2, 0, 1), want)
    assert (folder / "试_0002.png").is_file() and not [*folder.glob(".*")]
    assert f"{folder}/无.npy: cannot open" in fv("info", folder / "无.npy", status=1).stderr


def test_wildcards_that_no_shell_has_expanded(fv, export, want):
    for day, frame in zip(("day 1", "day 2", "day 10"), SPECTRA, strict=True):
        Path(day).mkdir()
        np.save(f"{day}/测.npy", frame)
        for stray in (".测.npy", "测.npy2", "ab.npy"):
            Path(day, stray).write_text("no frame")
    Path("day 3").mkdir()
    Path("day 4").touch()
    assert_array_equal(export("day */?.npy"), want)
    assert_array_equal(export("d*?1*/测.npy"), want[::2])
    assert "day */*.raw: cannot open it" in fv("info", "day */*.raw", status=1).stderr


@pytest.mark.parametrize(
    ("written", "place"),
    [
        (r"curves\dark.npy", "saved/curves"),
        ("curves/dark.npy", "saved/curves"),
        (r"..\curves\dark.npy", "curves"),
    ],
)
def test_a_relative_path_in_settings_may_have_either_slash(export, want, written, place):
    Path("saved").mkdir()
    Path(place).mkdir()
    np.save(f"{place}/dark.npy", SPECTRA[0])
    Path("saved/s.ini").write_bytes(f"[fringeview]\r\nbackground = {written}\r\n".encode())
    got = export("plain.npy", "--settings", "saved/s.ini")
    assert_array_equal(got, export("plain.npy", "--background", f"{place}/dark.npy"))
    assert not np.array_equal(got, want)


@pytest.mark.posix("test_windows.py has the other way")
@pytest.mark.parametrize("written", [r"C:\OCT\dark.npy", "d:/dark.npy", r"\\lab\oct\dark.npy"])
def test_a_full_path_of_windows_is_sought_beside_the_settings(fv, export, want, written):
    Path("saved").mkdir()
    Path("saved/s.ini").write_text(f"background = {written}\n")
    np.save("dark.npy", SPECTRA[0])
    said = fv("info", "plain.npy", "--settings", "saved/s.ini", status=1).stderr
    assert f"{written} is a path of another system" in said and "saved/dark.npy" in said
    shutil.copy("dark.npy", "saved")
    got = export("plain.npy", "--settings", "saved/s.ini")
    assert_array_equal(got, export("plain.npy", "--background", "dark.npy"))

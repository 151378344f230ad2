"""Arrays whose axes are in any order, or more than three."""

import itertools
import os

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile
from conftest import only_posix
from instruments import record
from numpy.testing import assert_array_equal
from volumes import VOLUME, info, save_mat73

NAMES = np.array(["frames", "repeats", "lines", "samples", "channels"])
SCAN = record(3, 256, "u2", 6, 40)


def save_hdf5(path, array, **more):
    with h5py.File(path, "w") as file:
        file.create_dataset("raw", data=array, **more)


# Each saves an array so that its language shows the axes in the order that they have here.
SAVERS = {
    "c.npy": lambda path, a: np.save(path, np.ascontiguousarray(a)),
    "fortran.npy": lambda path, a: np.save(path, np.asfortranarray(a)),
    "a.npz": lambda path, a: np.savez(path, raw=a),
    "5.mat": lambda path, a: scipy.io.savemat(path, {"raw": a}),
    "7.mat": lambda path, a: scipy.io.savemat(path, {"raw": a}, do_compression=True),
    "73.mat": lambda path, a: save_mat73(path, raw=a.T),
    "a.h5": lambda path, a: save_hdf5(path, a, compression="gzip"),
    "a.tif": lambda path, a: tifffile.imwrite(path, a, photometric="minisblack"),
    "zip.tif": lambda path, a: tifffile.imwrite(path, a, photometric="minisblack", compression=8),
}


@pytest.fixture
def plain(export):
    def image(array, *flags):
        np.save("plain.npy", np.ascontiguousarray(array))
        return export("plain.npy", "--no-transpose", *flags)

    return image


@pytest.mark.parametrize("name", SAVERS)
def test_named_axes_in_any_order(export, plain, fv, name):
    random = np.random.default_rng(len(name))
    whole = random.integers(0, 100, (3, 2, 9, 32, 2))
    for dtype in ("u1", "i1", "u2", "f4", "i8"):
        order = random.permutation(5)
        SAVERS[name](name, whole.astype(dtype).transpose(order))
        flags = ("--axes", ",".join(NAMES[order]), "--channel", 1)
        want = plain(whole[..., 1].reshape(6, 9, 32).astype(dtype))
        assert_array_equal(export(name, *flags), want)
    assert info(fv, name, *flags)["repeats"] == 2


def test_named_axes_beside_other_flags(export, plain):
    np.save("a.npy", VOLUME.reshape(4, 3, 20, 96).transpose(3, 1, 0, 2).copy())
    flags = ("--crop-samples", "5:90", "--average-spectra", 2, "--output", "angio")
    want = plain(VOLUME, *flags, "--repeats", 3)
    assert_array_equal(export("a.npy", "--axes", "Samples, repeats, frames, lines", *flags), want)
    os.rename("exported.npy.settings.ini", "saved.ini")
    assert_array_equal(export("a.npy", "--settings", "saved.ini"), want)
    np.save("long.npy", VOLUME.reshape(-1, 96).T.copy())
    assert_array_equal(export("long.npy", "--axes=samples,lines", "--lines=20"), plain(VOLUME))


def test_axes_of_size_one(export, plain):
    np.save("a.npy", VOLUME[None, :, None])
    for flags in ((), ("--axes", "frames,lines,samples")):
        assert_array_equal(export("a.npy", *flags), plain(VOLUME))
    scipy.io.savemat("a.mat", {"raw": VOLUME[0]})
    assert_array_equal(export("a.mat", "--axes", "lines,samples,frames"), plain(VOLUME[0]))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "4 dimensions, 2 x 17 x 20 x 32; name each with --axes"),
        (("--axes", "frames,lines,samples"), "one name for each"),
        (("--axes", ",".join(NAMES)), "one name for each"),
        (("--axes", "frames,frames,lines,samples"), "each once"),
        (("--axes", "frames,repeats,lines,channels"), "expected samples"),
        (("--axes", "frames,repeats,lines,pixels"), "pixels"),
        (("--axes", "frames,channels,lines,samples"), "17 channels are past the limit of 16"),
        (("--axes", "channels,frames,lines,samples", "--channels", 4), "--channels is 4"),
    ],
)
def test_axes_that_do_not_fit(fv, flags, words):
    np.save("a.npy", np.ones((2, 17, 20, 32), "u2"))
    done = fv("info", "a.npy", *flags, status=None)
    assert done.returncode in (1, 2) and words in done.stderr


def test_axes_of_a_headerless_file_get_a_notice(fv):
    VOLUME.tofile("a.raw")
    assert "--axes is for" in fv("info", "a.raw", "--samples=96", "--axes=samples,lines").stderr


@pytest.mark.parametrize("name", SAVERS)
def test_spectra_are_found_on_any_axis(export, plain, fv, name):
    want = plain(SCAN)
    usual = (2, 1, 0) if name.endswith(".mat") else (0, 1, 2)
    for order in ((0, 1, 2), (2, 1, 0), tuple({2: 1, 1: 2, 0: 0}[axis] for axis in usual)):
        SAVERS[name](name, SCAN.transpose(order))
        names = ",".join(NAMES[[0, 2, 3]][[*order]])
        said = fv("info", name).stderr
        assert said == "" if order == usual else f"guessed --axes {names}," in said
        assert_array_equal(export(name), want)


def test_flags_stop_the_guess(fv):
    np.save("a.npy", SCAN[0].T.copy())
    assert info(fv, "a.npy")["samples"] == 256
    for flags in (["--axes", "lines,samples"], ["--no-transpose"], ["--samples", 40]):
        assert info(fv, "a.npy", *flags)["samples"] == 40
    assert info(fv, "a.npy", "--transpose")["samples"] == 256


def test_one_guess_serves_a_folder(export, plain, fv, tmp_path):
    (tmp_path / "scan").mkdir()
    for number, frame in enumerate(SCAN):
        scipy.io.savemat(f"scan/{number}.mat", {"raw": frame})
    assert fv("info", "scan").stderr.count("guessed") == 1
    assert_array_equal(export("scan"), plain(SCAN))


def test_guess_stays_with_its_recording(export, plain):
    np.save("turned.npy", SCAN.T.copy())
    np.save("usual.npy", SCAN)
    export("turned.npy")
    os.rename("exported.npy.settings.ini", "saved.ini")
    for name in ("turned.npy", "usual.npy"):
        assert_array_equal(export(name, "--settings", "saved.ini"), plain(SCAN))


def test_data_without_a_source_is_left_alone(fv):
    random = np.random.default_rng(0)
    across = np.sin(np.linspace(0, np.pi, 300))[:, None]
    fringes = np.cos(np.linspace(0, 40, 256) + random.uniform(0, 7, (4, 300, 1)))
    still = np.cos(np.linspace(0, 40, 256) + 3 * across) + np.zeros((4, 1, 1))
    ramp = np.arange(fringes.size).reshape(fringes.shape)
    for array, order in itertools.product((fringes * across**8, still, ramp, 0 * ramp), "CF"):
        np.save("a.npy", array.astype("f4", order=order))
        assert fv("info", "a.npy").stderr == ""
    scipy.io.savemat("a.mat", {"raw": np.tile(fringes[:, :50], (4, 1, 1))})
    assert "only 16 samples" in fv("info", "a.mat").stderr


def test_real_scan_in_every_order(fv, recordings):
    scan = np.stack([np.load(path) for path in sorted((recordings / "volume").glob("*.npy"))])
    for order in itertools.permutations(range(3)):
        np.save("a.npy", scan.transpose(order).copy())
        assert info(fv, "a.npy")["samples"] == 1024


@pytest.mark.parametrize("room", [True, False])
def test_large_array_whose_frames_are_spread(fv, plain, tmp_path, room):
    if not room:
        only_posix("Wine sets TMP itself")
    volume = np.random.default_rng(0).integers(0, 4096, (67, 131, 2048), "u2")
    np.save("a.npy", np.asfortranarray(volume))
    flags = ("--depth", "100:104", "--backend", "cpu")
    (tmp_path / "scratch").mkdir()
    env = os.environ | {"TMPDIR": str(tmp_path / ("scratch" if room else "absent"))}
    said = fv("export", "a.npy", *flags, "-o", "out.npy", env=env).stderr
    assert ("set TMPDIR" in said) != room and not os.listdir("scratch")
    assert_array_equal(np.load("out.npy"), plain(volume, *flags))


BOTH = np.stack([VOLUME, VOLUME[::-1]]).reshape(2, 4, 3, 20, 96)  # as CTZYX


@pytest.mark.parametrize("more", [{}, {"compression": "zlib"}, {"byteorder": ">"}])
@pytest.mark.parametrize(
    ("name", "axes"),
    [("a.tif", "TZCYX"), ("a.ome.tif", "TZCYX"), ("a.ome.tif", "TCZYX"), ("a.ome.tif", "CTZYX")],
)
def test_tiff_channels(export, plain, fv, name, axes, more):
    stored = BOTH.transpose(["CTZYX".index(axis) for axis in axes])
    kind = {"imagej": True} if name == "a.tif" else {"photometric": "minisblack"}
    tifffile.imwrite(name, stored, metadata={"axes": axes}, **kind, **more)
    assert "2 channels; this is --channel 0" in fv("info", name).stderr
    assert_array_equal(export(name), plain(VOLUME))
    crop = ("--crop-samples", "3:80")
    assert_array_equal(export(name, "--channel", 1, *crop), plain(VOLUME[::-1], *crop))


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_tiff_whose_only_axis_is_called_channels(export, plain, fv, kind):
    tifffile.imwrite("a.tif", VOLUME[:2], metadata={"axes": "CYX"}, **{kind: True})
    assert "give --channels and --channel" in fv("info", "a.tif").stderr
    assert_array_equal(export("a.tif"), plain(VOLUME[:2]))
    assert_array_equal(export("a.tif", "--channel", 1), plain(VOLUME[1]))


@pytest.mark.parametrize(
    "pages",
    [
        '<TiffData IFD="1" FirstC="0" FirstZ="1"/>',
        "".join(f'<TiffData><UUID FileName="{name}.tif"/></TiffData>' for name in "ab"),
    ],
)
def test_ome_pages_that_lie_otherwise(fv, pages):
    sizes = 'DimensionOrder="XYCZT" SizeC="2" SizeZ="6" SizeT="1"'
    text = f"<OME><Image><Pixels {sizes}>{pages}</Pixels></Image></OME>"
    tifffile.imwrite("a.tif", VOLUME, description=text, metadata=None)
    assert "each page is read as a frame" in fv("info", "a.tif").stderr
    assert "--channels is 1" in fv("info", "a.tif", "--channel", 1, status=None).stderr

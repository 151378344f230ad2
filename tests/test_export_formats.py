"""Each format of `export`, read back by a tool that is not ours."""

import nibabel
import numpy as np
import pytest
import scipy.io
import tifffile
from PIL import Image

SPACING = ("--depth-step", 3.3, "--line-step", 12.5, "--frame-step", 40, "--refractive-index", 1.5)


@pytest.fixture
def scan(tmp_path):
    """3 frames of 9 lines. With its 35 depths no size is even, so padding shows."""
    raw = np.random.default_rng(1).integers(0, 4096, (3, 9, 70), dtype=np.uint16)
    np.save(tmp_path / "scan.npy", raw)
    return "scan.npy"


@pytest.fixture
def write(fv, scan, tmp_path):
    def run(name, *flags):
        fv("export", scan, "--backend", "cpu", "-o", name, *flags)
        assert (tmp_path / f"{name}.settings.ini").is_file()
        return tmp_path / name

    return run


def read_tiff(path):
    with tifffile.TiffFile(path) as tiff:
        return np.stack([page.asarray() for page in tiff.pages])


READERS = {
    "tif": read_tiff,
    "TIFF": read_tiff,
    "nii": lambda path: np.asarray(nibabel.load(path).dataobj).T,
    "mat": lambda path: scipy.io.loadmat(path)["image"].transpose(2, 0, 1),
}


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize("flags", [(), ("--frames", "1:2", "--output", "amplitude")])
def test_values_equal_those_of_npy(write, export, scan, ending, flags):
    want = export(scan, *flags)
    got = READERS[ending](write(f"out.{ending}", *flags))
    assert want.dtype == got.dtype == np.float32 and want.shape[1:] == (35, 9)
    np.testing.assert_array_equal(got, want)


def test_tiff_is_an_imagej_stack_with_spacing(write, export, scan):
    with tifffile.TiffFile(write("out.tif", *SPACING, "--depth", "4:")) as tiff:
        stack, about = tiff.series[0], tiff.imagej_metadata
        assert (stack.kind, stack.axes) == ("imagej", "ZYX")
        assert stack.dataoffset is not None, "ImageJ needs the pages to follow with no gaps"
        np.testing.assert_array_equal(stack.asarray(), export(scan, "--depth", "4:"))
        assert tiff.pages[0].resolution == pytest.approx((1 / 12.5, 1 / 2.2))
    assert (about["unit"], about["spacing"], about["yorigin"]) == ("micron", 40, -4)


def test_tiff_gives_no_unit_to_an_unknown_spacing(write):
    with tifffile.TiffFile(write("out.tif", "--depth-step", 3)) as tiff:
        about = tiff.imagej_metadata
    assert (about["unit"], about["yunit"], about["zunit"]) == ("pixel", "micron", "pixel")


def test_nifti_has_spacing_in_millimetres(write):
    volume = nibabel.load(write("out.nii", *SPACING, "--depth", "4:"))
    assert volume.shape == (9, 31, 3)
    assert volume.header.get_xyzt_units()[0] == "mm"
    assert volume.header.get_zooms() == pytest.approx((0.0125, 0.0022, 0.04))
    assert volume.affine @ [1, 0, 2, 1] == pytest.approx([0.0125, 4 * 0.0022, 0.08, 1])
    np.testing.assert_allclose(volume.get_qform(), volume.get_sform())


def test_nifti_names_the_spacing_that_it_lacks(fv, scan, write):
    done = fv("export", scan, "-o", "out.nii", "--line-step", 5, "--depth-step", 2)
    assert "give --frame-step" in done.stderr
    assert nibabel.load(write("bare.nii")).header.get_xyzt_units()[0] == "unknown"


def test_matlab_has_spacing_in_the_order_of_its_axes(write):
    spacing = scipy.io.loadmat(write("out.mat", *SPACING[:4]))["spacing_um"]
    np.testing.assert_array_equal(spacing.ravel(), [3.3, 12.5, np.nan])


def test_complex_goes_where_it_fits(fv, write, export, scan, tmp_path):
    field = export(scan, "--output", "complex")
    assert field.dtype == np.complex64 and np.abs(field.imag).max() > 0
    np.testing.assert_allclose(np.abs(field), export(scan, "--output", "amplitude"), rtol=1e-5)
    for ending in ("nii", "mat"):
        got = READERS[ending](write(f"out.{ending}", "--output", "complex"))
        assert got.dtype == np.complex64
        np.testing.assert_array_equal(got, field)
    assert not list(tmp_path.glob(".*"))
    for name in ("out.tif", "out.png"):
        assert ".npy" in fv("export", scan, "--output", "complex", "-o", name, status=2).stderr


def test_png_is_a_file_for_each_frame(write, export, scan, tmp_path):
    write("out.png", "--range", "30:55")
    pictures = sorted(tmp_path.glob("*.png"))
    assert [p.name for p in pictures] == ["out_0000.png", "out_0001.png", "out_0002.png"]
    want = np.clip((export(scan).astype(float) - 30) / 25, 0, 1) * 255
    np.testing.assert_allclose([np.asarray(Image.open(p)) for p in pictures], want, atol=0.501)


def test_png_of_one_frame_takes_the_name_as_typed(write):
    assert Image.open(write("one.png", "--frames", "2:3")).size == (9, 35)


def test_png_tells_of_pictures_left_from_a_longer_export(fv, write, scan):
    write("out.png")
    assert "out_0002.png" in fv("export", scan, "-o", "out.png", "--frames", "0:2").stderr


def test_png_takes_its_contrast_from_the_first_frame_with_any(write, scan, tmp_path):
    raw = np.load(tmp_path / scan)
    write("plain.png", "--frames", "1:2")
    raw[0] = 0
    np.save(tmp_path / scan, raw)
    write("late.png")
    assert (tmp_path / "late_0001.png").read_bytes() == (tmp_path / "plain.png").read_bytes()
    assert np.asarray(Image.open(tmp_path / "late_0000.png")).max() == 0


@pytest.mark.parametrize("name", ["layers", "pdms", "wood"])
def test_png_of_a_real_recording_is_bright_on_black(fv, recordings, tmp_path, name):
    fv("export", recordings / "spectral-radar" / f"{name}.raw", "-o", "out.png")
    grey = np.asarray(Image.open(tmp_path / "out.png"))
    assert grey.shape == (512, 1024) and np.median(grey) == 0
    assert (grey > 200).mean() > 0.002 > (grey[10:] == 255).mean()


def test_png_is_not_dimmed_by_a_background_that_was_left_in(fv, recordings, tmp_path):
    fv("export", recordings / "spectral-radar" / "layers.raw", "--background=none", "-o", "out.png")
    assert np.asarray(Image.open(tmp_path / "out.png"))[100:].max() == 255


@pytest.mark.parametrize("name", ["out.jpg", "out", "out.nii.gz"])
def test_unknown_ending_lists_the_known_ones(fv, scan, name):
    assert ".npy, .tif, .png, .nii or .mat" in fv("export", scan, "-o", name, status=2).stderr


@pytest.mark.parametrize(
    ("ending", "output"),
    [("npy", "db"), ("tif", "db"), ("nii", "db"), ("mat", "db"), ("mat", "complex")],
)
def test_skipped_frames_leave_a_header_that_fits(fv, export, scan, tmp_path, ending, output):
    (tmp_path / "frames").mkdir()
    for number, frame in enumerate(np.load(tmp_path / scan)):
        np.save(tmp_path / "frames" / f"{number}.npy", frame)
    short = tmp_path / "frames" / "1.npy"
    short.write_bytes(short.read_bytes()[:-10])
    fv("export", "frames", "--skip-bad", "--backend=cpu", "--output", output, "-o", f"out.{ending}")
    got = READERS.get(ending, np.load)(tmp_path / f"out.{ending}")
    np.testing.assert_array_equal(got, export(scan, "--output", output)[[0, 2]])

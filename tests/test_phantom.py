"""The phantom: that its spectra hold what it says they do."""

import numpy as np
import optics
import pytest

CLEAR, TISSUE, PIGMENT, ARTERY, VEIN = range(5)
SMALL = ("--samples", 256, "--lines", 64)


@pytest.fixture
def phantom(fv, tmp_path):
    def write(*flags):
        fv("phantom", "-o", "p.npy", *flags)
        return np.load(tmp_path / "p.npy")

    return write


@pytest.mark.parametrize("samples", [1024, 1001])
def test_mirrors_lie_at_their_depths(phantom, export, backend, tmp_path, samples):
    depths = [40, 173.5, 300]
    raw = phantom("--mirrors", "40,173.5,300", "--samples", samples, "--frames", 1, "--lines", 8)
    line = raw[0, 0].astype(float)
    ours = optics.amplitudes(line, *optics.saved(tmp_path / "p.npy.fringeview.ini"), 8)
    exported = export("p.npy", "--fft-size", 8 * samples, backend=backend)[0, :, 0]
    for depth in depths:
        near = slice(int(8 * depth) - 80, int(8 * depth) + 80)
        assert ours[near].argmax() == exported[near].argmax() == 80
    assert optics.width_of(ours, 8) <= 2.3
    assert optics.width(line) >= 5, "the chirp and the dispersion blur"


def test_an_ideal_instrument_needs_no_settings(phantom):
    line = phantom("--mirrors=-200", "--ideal", "--frames", 1, "--lines", 1)[0, 0].astype(float)
    assert 20 + optics.amplitudes(line)[20:].argmax() == 200 and optics.width(line) <= 2.3


@pytest.mark.parametrize(("samples", "um_per_bin"), [(1024, 2), (2048, 1)])
def test_the_pigment_layer_is_40_um_thick(phantom, export, tmp_path, samples, um_per_bin):
    phantom("--frames", 2, "--samples", samples, "--labels", "labels.npy")
    assert f"depth-step = {um_per_bin}\n" in (tmp_path / "p.npy.fringeview.ini").read_text()
    power = 10 ** (export("p.npy").transpose(0, 2, 1) / 10)
    pigment = np.load(tmp_path / "labels.npy").transpose(0, 2, 1) == PIGMENT
    lines = pigment.any(2)
    assert set(pigment.sum(2)[lines]) == {40 // um_per_bin}
    # The mean profile, aligned on the layer's top, from 10 um above it to 10 um below the layer.
    depths = pigment.argmax(2)[lines, None] + np.arange(-10 // um_per_bin, 50 // um_per_bin)
    profile = np.take_along_axis(power[lines], depths, 1).mean(0)
    assert np.sum(profile > 0.55 * profile.max()) * um_per_bin == pytest.approx(40, abs=2)


def test_the_spectra_fill_12_bits_without_clipping(phantom):
    raw = phantom("--frames", 4)
    assert (raw.dtype, raw.shape) == (np.uint16, (4, 512, 1024))
    assert 0 < raw.min() and 3000 < raw.max() < 4095


def test_labels_mark_what_is_bright(phantom, export, tmp_path):
    phantom("--frames", 4, "--labels", "labels.npy")
    labels, image = np.load(tmp_path / "labels.npy"), export("p.npy")
    level = [np.median(image[labels == label]) for label in range(5)]
    assert level[CLEAR] + 15 < level[TISSUE] < min(level[ARTERY], level[VEIN]) < level[PIGMENT]


def test_a_seed_repeats_and_another_differs(phantom):
    first = phantom(*SMALL, "--frames", 2, "--seed", 7)
    assert np.array_equal(phantom(*SMALL, "--frames", 2, "--seed", 7), first)
    assert np.mean(phantom(*SMALL, "--frames", 2, "--seed", 8) == first) < 0.1


def test_there_are_128_places_by_default(phantom):
    assert len(phantom("--samples", 16, "--lines", 1, "--repeats", 3)) == 3 * 128


def test_a_headerless_file_opens_by_its_sidecar(phantom, fv, export, tmp_path):
    raw = phantom(*SMALL, "--frames", 3)
    fv("phantom", "-o", "p.raw", *SMALL, "--frames", 3)
    assert (tmp_path / "p.raw").read_bytes() == raw.tobytes()
    assert np.array_equal(export("p.raw"), export("p.npy"))


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        ("", 2, "needs a file to write"),
        ("-o p.npy --mirrors 512", 2, "depths below 512"),
        ("-o p.npy --mirrors 1,2,3,4,5", 2, "--mirrors"),
        ("-o p.npy --frames 5 --repeats 2", 2, "multiple of 2"),
        ("-o p.npy --motion 2", 2, "add --repeats"),
        ("-o p.npy --repeats 2 --motion 513", 2, "0 to 512 bins"),
        ("-o p.npy --labels p.npy", 2, "a name of their own"),
        ("-o p.npy --labels labels.tif", 2, "ends in .npy"),
        ("-o p.tif --frames 1", 2, "end its name in .npy or .raw"),
        ("-o p.npy --frames 1 --labels absent/labels.npy", 1, "absent"),
    ],
)
def test_refusals_leave_no_file(fv, tmp_path, args, status, words):
    assert words in fv("phantom", *args.split(), status=status).stderr
    assert not list(tmp_path.iterdir())

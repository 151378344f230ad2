"""`to_xarray` and the napari reader: each pixel lies where its coordinates say, and none is made
before it is asked for."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from package import fringeview

pytest.importorskip("xarray")

SPACED = {"depth_step": 4, "line_step": 7, "frame_step": 11}
BIN, BASE = 40, 20000


def marked(places, **keywords):
    """A mirror at BIN whose amplitude is BASE plus each (frame, line)'s place."""
    fringe = np.cos(2 * np.pi * BIN * np.arange(256) / 256)
    np.save("scan.npy", np.multiply.outer(BASE + np.broadcast_to(places, (24, 18)), fringe))
    keywords = {"output": "amplitude", "background": "none", "backend": "cpu"} | keywords
    return fringeview.open("scan.npy", **keywords)


def places_in(image):
    return (image.max("depth") if "depth" in image.dims else image).values - BASE


@pytest.fixture
def made(monkeypatch):
    """The number of frames or images in each call that reads a recording."""
    counts, call = [], fringeview._native.call

    def count(name, *arguments):
        if name == "fv_recording_read":
            counts.append(arguments[2])
        if name == "fv_recon_fill_skipping":
            counts.append(arguments[2]._obj.job.images)
        call(name, *arguments)

    monkeypatch.setattr(fringeview._native, "call", count)
    return counts


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"crop_lines": (3, None), "average_spectra": 2, "average_lines": 3},
        {"crop_lines": (2, 16), "flip": True, "average_lines": 4, "frames": (3, None)},
        {"crop_lines": (5, None), "enface": "max"},
    ],
)
def test_a_line_lies_at_its_coordinate(keywords):
    places = np.tile(7.0 * np.arange(18), (24, 1))
    if "flip" in keywords:
        places[1::2] = places[1::2, ::-1]
    image = marked(places, **SPACED).to_xarray(**keywords)
    assert image.line.units == "µm"
    found = places_in(image)
    assert_allclose(found, np.broadcast_to(image.line, found.shape), atol=0.1)


@pytest.mark.parametrize(
    "keywords",
    [
        {"frames": (5, None), "average": 3},
        {"repeats": 4},
        {"repeats": 4, "average": 2, "frames": (4, 20)},
        {"repeats": 2, "average": 4, "frames": (1, None)},
        {"repeats": 2, "average": 2, "volume_frames": 5},
        {"repeats": 2, "average": 2, "volume_frames": 3, "frames": (6, None), "enface": "max"},
    ],
)
def test_a_frame_lies_at_its_coordinate(keywords):
    volume = keywords.get("volume_frames", 24) * keywords.get("average", 1)
    places = 11.0 * (np.arange(24) % volume // keywords.get("repeats", 1))
    image = marked(places[:, None], **SPACED).to_xarray(**keywords)
    assert image.frame.units == "µm"
    found = places_in(image)[..., 0]
    assert_allclose(found, np.broadcast_to(image.frame, found.shape), atol=0.1)
    first, each = keywords.get("frames", (0,))[0], keywords.get("average", 1)
    assert_array_equal(image.recorded_frame.values.ravel(), first + each * np.arange(found.size))
    if "volume_frames" in keywords:
        assert_array_equal(np.unique(image.volume), [0, 1, 2])


def test_repeats_that_make_one_image_are_one_step():
    image = marked(0, **SPACED).to_xarray(output="angio", repeats=4, frames=(8, None))
    assert image.name == "angio" and "units" not in image.attrs
    assert_array_equal(image.frame, [22, 33, 44, 55])


@pytest.mark.parametrize(
    "keywords",
    [
        {"depth": (30, 60)},
        {"fft_size": 1024, "depth": (100, None), "refractive_index": 1.6},
        {"crop_samples": (64, 192), "refractive_index": 1.25, "depth": (3, None)},
    ],
)
def test_a_mirror_lies_at_its_depth(keywords):
    fringeview.Settings(SPACED).save("lab.ini")
    recording = marked(0)
    image = recording.to_xarray(settings="lab.ini", **keywords)
    assert image.dims == ("frame", "depth", "line") and image.depth.units == "µm"
    assert image[0, :, 0].idxmax() == pytest.approx(4 * BIN / keywords.get("refractive_index", 1))
    assert image.bin[0] == keywords["depth"][0]
    assert_array_equal(image, recording.reconstruct("lab.ini", **keywords))


def test_an_unknown_spacing_is_a_count():
    keywords = {"frames": (2, 8), "average": 2, "crop_lines": (1, 10), "average_lines": 3}
    image = marked(0).to_xarray(depth=(7, 10), output="db", **keywords)
    assert image.units == "dB"
    assert {dim: (image[dim].units, *image[dim].values) for dim in image.dims} == {
        "frame": ("frames", 2, 4, 6),
        "depth": ("bins", 7, 8, 9),
        "line": ("lines", 1, 4, 7),
    }
    partly = marked(0, line_step=7).to_xarray(sinusoidal=True, crop_lines=(2, 5))
    assert [partly[dim].units for dim in partly.dims] == ["frames", "bins", "µm"]
    assert list(partly.line) == [0, 7, 14] and "recorded_line" not in partly.coords


def test_the_lines_of_a_parked_beam_are_times():
    recording = marked(0, **SPACED, line_rate=2000, average_spectra=2)
    image = recording.to_xarray(output="phase", crop_lines=(4, 10))
    assert (image.units, image.line.units) == ("rad", "ms")
    assert_allclose(image.line, [2.25, 3.25, 4.25])


@pytest.mark.parametrize(
    ("enface", "dim", "maps"), [("surface", "boundary", 3), ("thickness", "layer", 2)]
)
@pytest.mark.parametrize(("spacing", "unit"), [(SPACED, "µm"), ({}, "bins")])
def test_surfaces_have_an_axis_of_their_own(enface, dim, maps, spacing, unit):
    np.save("scan.npy", fringeview.open(samples=512, lines=32)[60:66])
    recording = fringeview.open("scan.npy", enface=enface, surfaces=3, volume_frames=3, **spacing)
    image = recording.to_xarray()
    assert (image.name, image.units) == (enface, unit)
    assert list(image.sizes.items()) == [("volume", 2), (dim, maps), ("frame", 3), ("line", 32)]
    assert np.isfinite(image).any()
    assert_array_equal(image.values.reshape(-1, 3, 32), recording.reconstruct())


def test_nothing_is_read_until_it_is_asked_for(made):
    image = marked(0, **SPACED).to_xarray(2)
    part = image.sel(frame=slice(22, 55), depth=slice(100, 200)).mean("line")
    repr(image), image.coords.to_dataset().load()
    assert made == []
    assert part.values.shape == (4, 26) and made == [2, 2]


# ---- napari ----


@pytest.fixture
def npe2():
    npe2 = pytest.importorskip("npe2")
    manager = npe2.PluginManager.instance()
    if "fringeview" in manager:  # an installed one
        manager.unregister("fringeview")
    manifest = Path(fringeview.__file__).resolve().with_name("napari.yaml")
    manager.register(npe2.PluginManifest.from_file(manifest))
    yield npe2
    manager.unregister("fringeview")


def is_offered(npe2, name):
    readers = npe2.PluginManager.instance().iter_compatible_readers([str(name)])
    return "fringeview" in {reader.plugin_name for reader in readers}


def dropped(npe2, *names):
    ((data, layer, kind),) = npe2.read(list(names), stack=len(names) > 1, plugin_name="fringeview")
    assert kind == "image"
    return data, layer


def test_napari_gets_a_lazy_image_with_its_scale_and_the_programs_range(npe2, fv, made):
    recording = fringeview.phantom("Retina.RAW", samples=256, lines=32, frames=9)
    data, layer = dropped(npe2, "Retina.RAW")
    assert made == [1] and data.chunksize == (1, 128, 32)
    assert_array_equal(data, recording.reconstruct())
    steps = [recording.settings[f"{axis}_step"] for axis in layer["axis_labels"]]
    assert layer["scale"] == pytest.approx(steps) and layer["units"] == ("µm",) * 3
    assert (layer["name"], layer["colormap"]) == ("Retina.RAW", "gray")
    fv("export", "Retina.RAW", "--frames", "4:5", "-o", "middle.png")
    want = fringeview.Settings("middle.png.settings.ini")["range"]
    assert layer["contrast_limits"] == pytest.approx(want, abs=0.11)


def test_napari_follows_saved_settings_and_claims_no_unknown_spacing(npe2):
    keywords = {"depth": (10, 60), "crop_lines": (4, None), "range": (1, 9), "colormap": "ember"}
    recording = marked(0, depth_step=4, line_step=7, skip_bad=True, **keywords)
    recording.save_settings("scan.npy.fringeview.ini")
    data, layer = dropped(npe2, "scan.npy.fringeview.ini")
    assert_array_equal(data, fringeview.open("scan.npy").reconstruct())
    assert (layer["scale"], layer["translate"]) == ((1, 4, 7), (0, 40, 28))
    assert (layer["units"], layer["contrast_limits"]) == (("pixel", "µm", "µm"), (1, 9))
    assert layer["colormap"]["name"] == "fringeview ember"
    assert layer["colormap"]["colors"].shape == (256, 3)


@pytest.mark.parametrize(
    ("saved", "labels"),
    [("output = complex", "frame depth line"), ("enface = max", "map frame line")],
)
def test_napari_gets_real_values_of_a_stack_of_files(npe2, saved, labels):
    for name in ("a.bin", "b.bin"):
        fringeview.phantom(name, samples=128, lines=8, frames=2)
        with open(f"{name}.fringeview.ini", "a") as file:
            print(saved, file=file)
    data, layer = dropped(npe2, "a.bin", "b.bin")
    assert_array_equal(data, fringeview.open(["a.bin", "b.bin"]).reconstruct(output="db"))
    assert layer["axis_labels"] == tuple(labels.split())


def test_napari_keeps_its_own_pictures(npe2):
    pictures = "a.png a.jpg a.tif a.tiff a.npy a.npz a.h5 a.nii a.nii.gz a.csv a.gif a.mp4 ."
    assert not [name for name in pictures.split() if is_offered(npe2, name)]
    assert all(is_offered(npe2, name) for name in ("a.oct", "scan/Header.xml", "a.1.raw.gz"))
    marked(0).export("images.mat")
    with pytest.raises(ValueError, match="images.mat"):
        dropped(npe2, "images.mat")


def test_napari_shows_why_a_recording_does_not_open(npe2):
    Path("other.oct").write_bytes(bytes(range(256)))
    with pytest.raises(fringeview.DataError, match="other.oct.*Bioptigen"):
        dropped(npe2, "other.oct")

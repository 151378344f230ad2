"""Each command from Python gives the program's numbers and files."""

import dataclasses
import json
import pickle
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import optics
import pytest
from numpy.testing import assert_array_equal
from package import fringeview

DEVICE = optics.instrument(256, dispersion=(20, 2))
RAW = np.random.default_rng(3).integers(0, 4000, (6, 20, 128), np.uint16)
CPU = {"backend": "cpu"}


def flags_of(keywords):
    return [f"--{word.replace('_', '-')}={value}" for word, value in keywords.items()]


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def assert_same_report(ours, printed):
    """JSON has 12 digits, and lists for tuples."""
    if dataclasses.is_dataclass(ours):
        ours = {key: getattr(ours, key) for key in printed}
    if isinstance(printed, dict):
        assert ours.keys() == printed.keys()
        ours, printed = [ours[key] for key in printed], list(printed.values())
    if isinstance(printed, list):
        for pair in zip(ours, printed, strict=True):
            assert_same_report(*pair)
    else:
        assert ours == (
            pytest.approx(printed, rel=1e-10) if isinstance(printed, float) else printed
        )


@pytest.fixture
def scan(tmp_path):
    for folder in ("ours", "theirs"):
        Path(folder).mkdir()
    np.save("scan.npy", RAW)
    np.savetxt("curve.txt", np.linspace(0, 1, 128) ** 1.1)
    Path("scan.npy.fringeview.ini").write_text("line-step = 7\nframe-step = 11\n")
    Path("lab.ini").write_text("chirp = curve.txt\ndispersion = 9,1\ndepth-step = 3\n")
    return tmp_path / "scan.npy"


@pytest.fixture
def layers(tmp_path):
    rng = np.random.default_rng(0)
    DEVICE.record(optics.layers(DEVICE, rng, 64), rng, 0.1).astype("f4").tofile("layers.raw")
    Path("layers.raw.fringeview.ini").write_text("line-step = 7\ndepth-step = 3\n")
    return tmp_path / "layers.raw", {"samples": 256, "lines": 32, "type": "f32", **CPU}


# ---- export ----

CROPS = {"crop_samples": "8:120", "crop_lines": "2:", "average_spectra": 2, "average": 2}


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("a.npy", {"output": "complex", "frames": "1:"}),
        ("a.tif", {"settings": "lab.ini", **CROPS, "refractive_index": 1.4}),
        ("a.nii", {"settings": "lab.ini", "depth": "5:40", "flip": True}),
        ("a.mat", {"enface": "max", "slab": "4:30", "volume_frames": 3}),
        ("a.png", {"settings": "lab.ini", "colormap": "ember", "true_aspect": True}),
        ("a.gif", {"range": "20:50", "fps": 5}),
        ("a.mp4", {"colormap": "ocean"}),
    ],
)
def test_export_writes_the_programs_files(fv, scan, name, keywords):
    if name[-3:] in ("gif", "mp4") and not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    keywords = keywords | CPU
    fv("export", scan, "-o", f"theirs/{name}", *flags_of(keywords))
    for write in (
        lambda path: fringeview.export(scan, path, **keywords),
        lambda path: fringeview.open(scan).export(path, **keywords),
        lambda path: fringeview.open(scan, **keywords).export(path),
    ):
        write(Path("ours", name))
        assert files_in("ours") == files_in("theirs")
        shutil.rmtree("ours")
        Path("ours").mkdir()


def test_an_exported_array_keeps_its_spacing(fv, scan):
    keywords = {"settings": "lab.ini", **CROPS, **CPU}
    fv("export", scan, "-o", "a.tif", *flags_of(keywords))
    recording = fringeview.open(scan, **keywords)
    fringeview.export(recording[:], "b.tif", recording.settings)
    fringeview.export(RAW, "c.tif", line_step=7, frame_step=11, **keywords)
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes() == Path("c.tif").read_bytes()


def test_none_takes_out_what_the_files_say(scan):
    Path("scan.npy.fringeview.ini").write_text("dispersion = 9,1\n")
    fringeview.export(scan, "a.npy", dispersion=None, **CPU)
    assert_array_equal(np.load("a.npy"), fringeview.reconstruct(RAW, **CPU))


def test_no_input_is_written(scan, monkeypatch):
    np.save("curve.npy", np.loadtxt("curve.txt"))
    fringeview.export(scan, "a.npy", window="tukey")
    before = {name: Path(name).read_bytes() for name in ("scan.npy", "curve.npy", "lab.ini")}
    kept = pickle.loads(pickle.dumps(fringeview.Settings(chirp="curve.npy")))
    lab = fringeview.open(scan, "lab.ini")
    monkeypatch.chdir("ours")
    for write in (
        lambda: fringeview.export(scan, scan),
        lambda: fringeview.export(RAW, "../curve.npy", kept, flip=True),
        lambda: fringeview.export(scan, "../a.npy", "../a.npy.settings.ini", flip=True),
        lambda: fringeview.calibrate(lab, out="../lab.ini"),
        lambda: fringeview.calibrate_mirrors([RAW, scan], out=scan),
        lambda: lab.save_settings("../lab.ini"),
    ):
        with pytest.raises(fringeview.FileError, match="input"):
            write()
    assert before == {name: Path("..", name).read_bytes() for name in before}


@pytest.fixture
def long_scan():
    Path("out").mkdir()
    with open("long.raw", "wb") as file:
        file.truncate(256 << 20)
    return fringeview.open("long.raw", samples=1024, lines=512, depth=(0, 4), **CPU)


def test_progress_counts_up_to_all_images_from_any_thread(long_scan):
    steps = []
    keywords = {"frames": (0, 9), "progress": lambda *step: steps.append(step)}
    thread = threading.Thread(target=long_scan.export, args=["a.npy"], kwargs=keywords)
    thread.start()
    thread.join()
    assert len(steps) > 1 and steps == sorted(steps) and steps[-1] == (9, 9)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_an_exception_stops_an_export_and_leaves_nothing(long_scan, error):
    """The main thread gets the signal, whichever thread is writing."""
    handled, steps = threading.Event(), []

    def interrupt(*_):
        handled.set()
        raise KeyboardInterrupt

    def progress(done, total):
        steps.append(done)
        if error is not KeyboardInterrupt:
            raise error
        signal.raise_signal(signal.SIGINT)
        assert handled.wait(30)

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(error):
            long_scan.export("out/a.npy", progress=progress)
        assert signal.getsignal(signal.SIGINT) is interrupt
    finally:
        signal.signal(signal.SIGINT, usual)
    assert steps[-1] < len(long_scan) and not files_in("out")


# ---- Bad frames ----


@pytest.fixture
def damaged():
    """Frame 2 has no clock."""
    clock = 2000 + 1000 * np.cos(np.arange(128) * 0.9)
    raw = np.stack([RAW, np.broadcast_to(clock, RAW.shape).astype("u2")], -1).reshape(6, 20, 256)
    raw[2, :, 1::2] = 0
    np.save("damaged.npy", raw)
    return raw, {"channels": 2, "kclock": 1, **CPU}


@pytest.mark.parametrize(
    ("keywords", "images"),
    [
        ({"skip_bad": True}, 5),
        ({"keep_bad": True}, 6),
        ({"skip_bad": True, "average": 2, "flip": True}, 2),
        ({"skip_bad": True, "enface": "mean"}, 1),
    ],
)
def test_bad_frames_are_skipped_or_kept(export, damaged, keywords, images):
    raw, keywords = damaged[0], damaged[1] | keywords
    want = export("damaged.npy", *flags_of(keywords))
    assert len(want) == images
    assert_array_equal(fringeview.open("damaged.npy").reconstruct(**keywords), want, strict=True)
    assert_array_equal(fringeview.reconstruct(raw, **keywords), want)
    fringeview.export("damaged.npy", "a.npy", **keywords)
    assert_array_equal(np.load("a.npy"), want)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({}, "frame 2"),
        ({"skip_bad": True, "frames": "2:3"}, "every frame is bad"),
        ({"skip_bad": True, "keep_bad": True}, "exclude each other"),
    ],
)
def test_bad_frames_are_otherwise_errors(damaged, keywords, words):
    recording = fringeview.open("damaged.npy", **damaged[1], **keywords)
    for make in (recording.reconstruct, lambda: recording.export("a.npy")):
        with pytest.raises(fringeview.Error, match=words):
            make()


# ---- calibrate and auto ----


@pytest.mark.parametrize(
    "more", [{}, {"crop_samples": "20:240", "average_lines": 2, "dispersion": "3,0"}]
)
def test_auto_is_the_programs(fv, scan, layers, more):
    path, keywords = layers[0], layers[1] | more
    fv("export", path, "--auto", "-o", "theirs/a.npy", *flags_of(keywords))
    want = np.load("theirs/a.npy")
    fringeview.export(path, "ours/a.npy", auto=True, **keywords)
    assert files_in("ours") == files_in("theirs")
    recording = fringeview.open(path, **keywords)
    assert not np.allclose(recording.reconstruct(), want, atol=3)
    assert_array_equal(recording.reconstruct(auto=True), want)
    assert_array_equal(fringeview.reconstruct(np.fromfile(path, "f4"), auto=True, **keywords), want)
    sharp = pickle.loads(pickle.dumps(fringeview.open(path, auto=True, **keywords)))
    assert_array_equal(sharp.to_dask().compute(scheduler="synchronous"), want)


@pytest.mark.parametrize(
    "more", [{}, {"crop_samples": "20:240", "background": "rolling", "settings": "wide.ini"}]
)
def test_calibrate_gives_the_programs_report_and_file(fv, layers, more):
    Path("wide.ini").write_text("window = tukey\nwavelengths = 800:900\nline-rate = 1000\n")
    path, keywords = layers[0], layers[1] | more
    printed = json.loads(fv("calibrate", path, "--json", "-o", "a.ini", *flags_of(keywords)).stdout)
    for found in (
        fringeview.calibrate(path, out="b.ini", **keywords),
        fringeview.calibrate(fringeview.open(path, **keywords), out="c.ini"),
    ):
        fields = vars(found) | {"dispersion": found["dispersion"][:2]}
        assert_same_report({key: fields[key] for key in printed}, printed)
    assert Path("a.ini").read_text() == Path("b.ini").read_text() == Path("c.ini").read_text()


def test_a_none_that_measuring_cannot_obey_is_not_silent(layers, caplog):
    Path("layers.raw.fringeview.ini").write_text("wavelengths = 800:900\n")
    recording = fringeview.open(layers[0], **layers[1])
    images = recording.reconstruct(auto=True, wavelengths=None)
    assert "wavelengths=None is ignored" in caplog.text
    assert_array_equal(images, recording.reconstruct(auto=True))


# ---- Mirrors ----


@pytest.fixture
def mirrors(tmp_path):
    rng, paths = np.random.default_rng(0), []
    for depth in (60, 25, 100):
        paths.append(tmp_path / f"mirror{depth}.npy")
        np.save(paths[-1], DEVICE.mirror(depth, rng, 8, amplitude=10 ** (-depth / 150)))
    for i in range(3):
        np.save(f"dark{i}.npy", DEVICE.background * (1 + i / 1000))
    np.savetxt("chirp.txt", DEVICE.chirp)
    Path("lab.ini").write_text("chirp = chirp.txt\ndispersion = 20,2\ndepth-step = 4\n")
    return paths


DARKS = ["dark0.npy", "dark1.npy", "dark2.npy"]
MEASURED = {"crop_samples": "16:240", "average_spectra": 2, "center_wavelength": 850}


@pytest.mark.parametrize(
    ("count", "darks", "keywords"),
    [
        (1, None, {}),
        (2, None, {"sides": "same", "distance": 140, "background": "dark0.npy"}),
        (3, DARKS, {"settings": "lab.ini", "distance": 300, **MEASURED}),
    ],
)
def test_mirrors_give_the_programs_calibration(fv, mirrors, count, darks, keywords):
    paths, flags = mirrors[:count], [f"--background={dark}" for dark in darks or ()]
    done = fv("calibrate", "--mirror", *paths, "--json", "-o", "a.ini", *flags, *flags_of(keywords))
    printed = json.loads(done.stdout)
    found = fringeview.calibrate_mirrors(paths, backgrounds=darks, out="b.ini", **keywords)
    fields = vars(pickle.loads(pickle.dumps(found))) | {"dispersion": found["dispersion"][:2]}
    assert_same_report({key: fields[key] for key in printed}, printed)
    assert Path("a.ini").read_text() == Path("b.ini").read_text()
    assert "background" not in found
    recording = fringeview.open(paths[0], background="none")
    assert_array_equal(recording.reconstruct(found), recording.reconstruct("a.ini"))
    arrays = fringeview.calibrate_mirrors(map(np.load, paths), backgrounds=darks, **keywords)
    assert arrays == found


@pytest.mark.parametrize(
    ("count", "darks", "keywords"),
    [
        (1, None, {"chirp": "chirp.txt", "dispersion": "-20,-2", "window": "rect"}),
        (3, DARKS, {"settings": "lab.ini", "attenuator": 40, "refractive_index": 1.3, **MEASURED}),
    ],
)
def test_psf_gives_the_programs_report(fv, mirrors, count, darks, keywords):
    paths, flags = mirrors[:count], [f"--background={dark}" for dark in darks or ()]
    printed = json.loads(fv("psf", *paths, "--json", *flags, *flags_of(keywords)).stdout)
    del printed["definitions"]
    report = fringeview.psf(paths if darks else paths[0], backgrounds=darks, **keywords)
    assert_same_report(report, printed)
    assert fringeview.psf(map(fringeview.open, paths), backgrounds=darks, **keywords) == report
    arrays = fringeview.psf(map(np.load, paths), backgrounds=darks, **keywords)
    assert arrays.roll_off == report.roll_off and (count == 1 or report.roll_off.down_6db_um > 0)
    for peak in report.mirrors:
        top = np.argmax(peak.profile_db)
        assert report.profile_px[top] == pytest.approx(peak.depth_px, abs=0.2)
        assert peak.profile_db[top] == pytest.approx(peak.peak_db, abs=0.2)


# ---- info and phantom ----


def test_info_and_saved_settings_are_the_programs(fv, scan, layers):
    for path, keywords in [
        (scan, {"settings": "lab.ini", **CROPS, "repeats": 2, "line_rate": 5e4}),
        (scan, {"wavelengths": "800:900", "lines": 16, "background_lines": 4, "big_endian": True}),
        (scan, {"resample": "none", "type": "mono12p", "center_wavelength": 850}),
        (scan, {"resample": "positions.txt"}),
        (layers[0], {}),
    ]:
        np.savetxt("positions.txt", np.arange(128) * 0.99)
        done = fv("info", path, "--json", "--save-settings", "a.ini", *flags_of(keywords))
        recording = fringeview.open(path, **keywords)
        assert_same_report(recording.info(), json.loads(done.stdout))
        recording.save_settings("b.ini")
        assert Path("a.ini").read_text() == Path("b.ini").read_text()


@pytest.mark.parametrize(
    "keywords",
    [{"scene": scene} for scene in fringeview._phantom._SCENES[1:]]
    + [{"mirrors": (9, -20.5), "ideal": True}, {"repeats": 2, "motion": 1.5, "seed": 2**32 - 1}],
    ids=str,
)
def test_phantom_writes_the_programs_files(fv, scan, keywords):
    keywords = keywords | {"samples": 128, "lines": 8, "frames": 4}
    ours, theirs = (
        {"labels": f"{folder}/labels.npy"} if "seed" in keywords else {}
        for folder in ("ours", "theirs")
    )
    flags = [flag.replace("(", "").replace(")", "") for flag in flags_of(keywords | theirs)]
    fv("phantom", "-o", "theirs/p.raw", *flags)
    assert fringeview.phantom("ours/p.raw", **keywords, **ours).shape == (4, 8, 128)
    assert files_in("ours") == files_in("theirs")


def test_display_settings_are_keywords():
    shown = {"colormap": "ember", "fps": 12.5, "volume": True, "camera": (30, -20)}
    shown |= {"cursor": (3,), "zoom_depths": (2.5, 40), "enface_range": (-1, 5)}
    fringeview.Settings(shown).save("a.ini")
    assert dict(fringeview.Settings("a.ini")) == shown
    assert_array_equal(fringeview.reconstruct(RAW, "a.ini"), fringeview.reconstruct(RAW))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fringeview.export(RAW, "a.jpg"), "names no format"),
        (lambda: fringeview.export(RAW, None), "no name"),
        (lambda: fringeview.export(RAW, "a.npy", progress=True), "progress"),
        (lambda: fringeview.psf([]), "mirrors is empty"),
        (lambda: fringeview.psf(RAW, attenuator=float("nan")), "attenuator"),
        (lambda: fringeview.psf([RAW, RAW], backgrounds=["none"]), "one for each"),
        (lambda: fringeview.psf([RAW], backgrounds=["none"], background="none"), "either"),
        (lambda: fringeview.calibrate_mirrors([RAW, RAW], sides="both"), "same, opposite"),
        (lambda: fringeview.calibrate_mirrors([RAW, RAW], distance=0), "distance"),
        (lambda: fringeview.phantom("p.raw", frames=3, repeats=2), "multiple of 2"),
        (lambda: fringeview.phantom("p.raw", mirrors=range(1, 6)), "5 mirrors"),
        (lambda: fringeview.phantom("p.raw", seed=-1), "seed"),
        (lambda: fringeview.phantom("p.raw", scene="moon"), "retina"),
    ],
)
def test_wrong_arguments_are_named(call, words):
    with pytest.raises(fringeview.ArgumentError, match=words):
        call()
    assert not files_in(".")

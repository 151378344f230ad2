"""The Python package on the host. `export` is the reference throughout."""

import ctypes
import inspect
import io
import itertools
import multiprocessing
import pickle
import re
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_array_equal
from package import fringeview

RAW = np.random.default_rng(3).integers(0, 4096, (6, 20, 128), np.uint16)
CURVE = np.linspace(0, 1, 128) ** 1.1


def reconstruct(raw, *args, **keywords):
    return fringeview.reconstruct(raw, *args, backend="cpu", **keywords)


@pytest.fixture
def scan(tmp_path):
    np.save(tmp_path / "scan.npy", RAW)
    np.save(tmp_path / "curve.npy", CURVE)
    return tmp_path / "scan.npy"


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, ""),
        ({"dispersion": (4.5, -1.5), "window": "tukey"}, "--dispersion 4.5,-1.5 --window tukey"),
        (
            {"dispersion": np.float32([3, 0.5]), "fft_size": np.int64(256)},
            "--dispersion 3,0.5 --fft-size 256",
        ),
        (
            {"chirp": CURVE, "background": CURVE.tolist()},
            "--chirp curve.npy --background curve.npy",
        ),
        ({"wavelengths": (800, 900), "depth": slice(5, None)}, "--wavelengths 800:900 --depth 5:"),
        ({"frames": range(1, 6), "average": 2, "flip": True}, "--frames 1:6 --average 2 --flip"),
        ({"output": "complex", "resample": None}, "--output complex"),
        ({"output": "angio", "repeats": 3}, "--output angio --repeats 3"),
        ({"background_lines": 4, "lines": 16}, "--background-lines 4 --lines 16"),
        ({"crop_samples": (8, 120), "chirp": CURVE}, "--crop-samples 8:120 --chirp curve.npy"),
        ({"channels": 2, "channel": 1, "shift": 2}, "--channels 2 --channel 1 --shift 2"),
        ({"average_spectra": 2, "crop_lines": "2:"}, "--average-spectra 2 --crop-lines 2:"),
    ],
)
def test_keywords_are_the_flags(scan, export, keywords, flags):
    expected = export(scan, *flags.split())
    for images in (
        reconstruct(RAW, **keywords),
        reconstruct(fringeview.open(scan), **keywords),
        fringeview.open(scan, **keywords).reconstruct(backend="cpu"),
        reconstruct(RAW, scan.with_name("exported.npy.settings.ini")),
    ):
        assert images.dtype == expected.dtype
        assert_array_equal(images, expected)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda raw: raw.astype(">u2"),
        lambda raw: raw.astype(np.int64),
        lambda raw: np.repeat(raw, 2, axis=2)[..., ::2],
        lambda raw: np.frombuffer(b"x" + raw.tobytes(), np.uint16, offset=1).reshape(raw.shape),
        np.ndarray.tolist,
    ],
)
def test_an_array_may_lie_in_memory_in_any_way(form):
    np.testing.assert_allclose(reconstruct(form(RAW)), reconstruct(RAW), atol=0.01)


def test_wide_whole_numbers_keep_their_values():
    assert_array_equal(
        reconstruct(RAW.astype(np.int64) << 4, shift=4), reconstruct(RAW.astype("i4"))
    )
    large = RAW.astype(np.uint64) << 30
    assert_array_equal(reconstruct(large), reconstruct(large.astype(float)))


def test_keywords_supply_the_axes_that_an_array_lacks():
    assert reconstruct(RAW[0, 0]).shape == (1, 64, 1)
    assert_array_equal(reconstruct(RAW[2]), reconstruct(RAW)[2:3])
    assert_array_equal(reconstruct(RAW.ravel(), samples=128, lines=20), reconstruct(RAW))
    assert_array_equal(reconstruct(RAW.reshape(-1, 128), lines=20), reconstruct(RAW))


@pytest.mark.parametrize(
    ("raw", "keywords", "error", "words"),
    [
        (RAW, {"windw": "hann"}, fringeview.ArgumentError, "did you mean 'window'"),
        (RAW, {"windw": None}, fringeview.ArgumentError, "did you mean 'window'"),
        (RAW, {"window": "han"}, ValueError, "expected hann|hamming"),
        (RAW, {"window": "hann\0x"}, ValueError, "NUL"),
        (RAW, {"window_width": float("nan")}, ValueError, "--window-width is 'nan'"),
        (RAW, {"depth": slice(0, 9, 2)}, ValueError, "has a step"),
        (RAW, {"chirp": CURVE, "resample": "none"}, ValueError, "both give the resampling"),
        (RAW, {"chirp": CURVE[:100]}, fringeview.DataError, "100"),
        (RAW, {"chirp": RAW}, ValueError, "one value for each sample"),
        (RAW, {"chirp": 5}, ValueError, "chirp is 5"),
        (RAW, {"chirp": "missing.txt"}, OSError, "missing.txt: no such file"),
        (RAW, {"settings": 5}, ValueError, "expected a path or a mapping"),
        (RAW, {"header": 512}, ValueError, "header describes a file"),
        (RAW, {"type": "i16"}, ValueError, "raw is uint16"),
        (RAW, {"samples": 64}, fringeview.DataError, "does not fit samples=64"),
        (RAW, {"background_lines": 20}, fringeview.DataError, "does not fit"),
        (RAW, {"frames": (2, 7)}, fringeview.DataError, "there are 0:6"),
        (RAW, {"average": 7}, fringeview.DataError, "an image takes 7 frames"),
        (RAW, {"settings": {1: 2}}, ValueError, "unknown key '1'"),
        (RAW[:0], {}, ValueError, "at least one line"),
        (RAW[None], {}, ValueError, "raw.reshape(-1, *raw.shape[-2:])"),
        (RAW.T, {}, ValueError, "put the samples last"),
        (RAW.tobytes(), {}, ValueError, "numpy.frombuffer"),
        (RAW * 1j, {}, ValueError, "real numbers"),
        ("scan.raw", {}, ValueError, "fringeview.open(path)"),
    ],
)
def test_errors_are_exceptions_that_name_the_cause(raw, keywords, error, words):
    with pytest.raises(error, match=re.escape(words)) as caught:
        reconstruct(raw, **keywords)
    assert isinstance(caught.value, fringeview.Error)
    assert reconstruct(RAW).shape == (6, 64, 20)


def test_an_exception_has_the_message_of_the_program(fv, tmp_path):
    with pytest.raises(fringeview.FileError) as caught:
        fringeview.open(tmp_path / "missing.raw")
    assert fv("info", tmp_path / "missing.raw", status=1).stderr == f"fringeview: {caught.value}\n"


@pytest.mark.parametrize("path", [[], "", 5, RAW, ["scan.npy", None], io.BytesIO(b"scan.npy")])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(fringeview.ArgumentError, match="expected a file's or a folder's name"):
        fringeview.open(path)


def test_a_notice_is_logged_once(scan, caplog):
    scan.write_bytes(scan.read_bytes()[:-10])
    for _ in range(3):
        fringeview.open(scan)
    assert len(caplog.records) == 1


def test_a_changed_curve_is_never_answered_from_memory(tmp_path):
    curve = CURVE.copy()
    for power in (1, 2):
        curve **= power
        np.save(tmp_path / "curve.npy", curve)
        fringeview.clear_cache()
        expected = reconstruct(RAW, chirp=curve.copy())
        reconstruct(RAW)
        assert_array_equal(reconstruct(RAW, chirp=tmp_path / "curve.npy"), expected)
        assert_array_equal(reconstruct(RAW, chirp=curve), expected)
    assert not np.array_equal(expected, reconstruct(RAW, chirp=CURVE))


def test_settings_are_a_mapping_that_survives_a_file_and_a_pickle(tmp_path):
    settings = fringeview.Settings(
        chirp=CURVE, dispersion=(1, 2), depth=(3, None), flip=True, fft_size=256
    )
    assert settings["dispersion"] == (1.0, 2.0) and settings["depth"] == (3, None)
    assert "window" not in settings and "chirp=<128 values>" in repr(settings)
    assert_array_equal(settings["chirp"], CURVE)
    settings.save(tmp_path / "s.ini")
    assert fringeview.Settings(tmp_path / "s.ini") == settings
    assert fringeview.Settings(**settings) == pickle.loads(pickle.dumps(settings)) == settings
    changed = fringeview.Settings(settings, resample="none", flip=None)
    assert set(changed) == {"resample", "dispersion", "depth", "fft_size"}
    assert "rolling_width" in fringeview.Settings.__doc__


def test_a_recording_is_indexed_like_an_array(scan):
    recording = fringeview.open(scan)
    parts = [2, np.int64(-1), np.s_[1:5:2], np.s_[::-1], np.s_[4:2], ..., None, True, [4, 0, 4]]
    parts += [[[1], [3]], np.arange(6) % 2 == 0, RAW[..., 0] > 2000, RAW[0] > 2000]
    for count in range(4):
        for index in itertools.product(parts, repeat=count):
            try:
                expected = RAW[index]
            except IndexError:
                with pytest.raises(IndexError):
                    recording[index]
            else:
                assert_array_equal(recording[index], expected, str(index), strict=True)
    assert_array_equal(list(recording), RAW)
    assert (recording.size, recording.nbytes) == (RAW.size, RAW.nbytes)


@pytest.mark.parametrize(
    "index", [np.s_[:, 3], np.s_[..., 7], np.s_[:, [1, 2]], np.s_[[*range(99)], 1]]
)
def test_a_cut_through_all_frames_does_not_hold_them_all(tmp_path, index):
    np.save(tmp_path / "long.npy", np.tile(RAW, (20, 4, 1)))
    recording = fringeview.open(tmp_path / "long.npy")
    tracemalloc.start()
    recording[index]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < recording.nbytes / 10


def test_a_long_recording_is_reconstructed_in_batches(scan):
    keywords = {"average": 2, "flip": True, "memory": 1}
    assert_array_equal(reconstruct(fringeview.open(scan), **keywords), reconstruct(RAW, **keywords))


def test_a_closed_recording_holds_no_file(scan):
    def is_open():
        return any(link.resolve() == scan for link in Path("/proc/self/fd").iterdir())

    with fringeview.open(scan) as recording:
        recording[0]
        assert is_open()
    assert not is_open() and recording.shape == RAW.shape
    with pytest.raises(ValueError, match="is closed"):
        recording[0]


def test_a_recording_reads_only_the_frames_that_are_named(scan, caplog):
    scan.write_bytes(scan.read_bytes()[:-10])
    recording = fringeview.open(scan)
    assert "cut off" in caplog.text
    assert (recording.shape, recording.dtype, len(recording)) == (RAW.shape, RAW.dtype, 6)
    assert_array_equal(recording[:5], RAW[:5])
    with pytest.raises(fringeview.FrameError, match="frame 5"):
        np.asarray(recording)
    with pytest.raises(IndexError):
        recording[6]


def test_the_right_value_of_a_real_recording(recordings, backend):
    recording = fringeview.open(recordings / "spectral-radar" / "layers.raw", backend=backend)
    assert recording.shape == (1, 1024, 1024)
    assert recording.reconstruct()[0, 352, 700] == pytest.approx(29.232, abs=0.01)
    by_hand = fringeview.reconstruct(
        recording[0], recording.settings, background=recording.background_lines(0)
    )
    assert by_hand[0, 352, 700] == pytest.approx(29.232, abs=0.01)


def test_calibrate_finds_the_phantoms_dispersion(export, tmp_path):
    phantom = fringeview.open(lines=512, backend="cpu")
    raw, chirp = phantom[0], phantom.settings["chirp"]
    found = fringeview.calibrate(raw, chirp=chirp, backend="cpu")
    assert found.verdict == "calibrated" and found.sharpness_after > found.sharpness_before
    assert found["dispersion"][:2] == pytest.approx(phantom.settings["dispersion"][:2], abs=1.5)
    found.save(tmp_path / "found.ini")
    np.save(tmp_path / "raw.npy", raw)
    assert_array_equal(
        fringeview.reconstruct(raw, **found), export("raw.npy", "--settings", "found.ini")
    )
    assert pickle.loads(pickle.dumps(found)).summary == found.summary


def test_calibrate_changes_nothing_on_noise(scan, caplog):
    found = fringeview.calibrate(fringeview.open(scan, shift=1), backend="cpu")
    assert found.verdict in ("kept", "no-signal") and dict(found) == {"backend": "cpu"}
    assert found.summary in caplog.text


def test_threads_with_different_settings_do_not_mix():
    def job(d2):
        return reconstruct(RAW, dispersion=(d2 % 5, 0))

    expected = [job(d2) for d2 in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(job, range(40))), expected)


def test_other_threads_run_during_a_reconstruction():
    """With no forced switches, this thread runs again only when the worker gives up the GIL."""
    raw, seen = np.tile(RAW, (8, 8, 8)), set()
    worker = threading.Thread(target=reconstruct, args=(raw,), kwargs={"interpolation": "sinc"})
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker.start()
        while frame := sys._current_frames().get(worker.ident):
            seen.add(frame.f_code.co_name == "call" and frame.f_locals["name"])
            time.sleep(1e-4)
    finally:
        sys.setswitchinterval(interval)
    assert "fv_recon_process" in seen


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_go_on(scan):
    recording = fringeview.open(scan, backend="cpu", threads=2)
    expected = recording.reconstruct()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_array_equal(recording.reconstruct(), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_structures_match_the_header(tmp_path):
    native, claims = fringeview._native, []
    for name, mirror in inspect.getmembers(native, inspect.isclass):
        if name.startswith("fv_"):
            claims.append(f"sizeof({name}) == {ctypes.sizeof(mirror)}")
            for field, kind in mirror._fields_:
                claims.append(f"offsetof({name}, {field}) == {getattr(mirror, field).offset}")
                claims.append(f"sizeof((({name} *)0)->{field}) == {ctypes.sizeof(kind)}")
    claims += [
        f"FV_{name} == {value}"
        for name, value in vars(native).items()
        if name.isupper() and isinstance(value, int)
    ]
    claims += [f"FV_{name.upper()} == {at}" for at, name in enumerate(fringeview._frames.TYPES)]
    assert len(claims) > 100
    headers = "fringeview.h", "calibrate/roll_off.h", "settings/colormap.h"
    source = [f'#include "{header}"' for header in headers]
    source += [f'_Static_assert({claim}, "");' for claim in claims]
    (tmp_path / "claims.c").write_text("\n".join(source))
    folders = [f"-I{ROOT / folder}" for folder in (".", "app", "app/include")]
    subprocess.run(["cc", "-fsyntax-only", *folders, tmp_path / "claims.c"], check=True)


def test_the_module_is_the_command(fv):
    folder = Path(fringeview.__file__).parent.parent
    done = subprocess.check_output(
        [sys.executable, "-m", "fringeview", "--version"], cwd=folder, text=True
    )
    assert done == fv("--version").stdout == f"fringeview {fringeview.__version__}\n"

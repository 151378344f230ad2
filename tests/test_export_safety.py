"""An export appears whole or not at all, and never in the place of an input."""

import contextlib
import fcntl
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, only_posix, preloading
from processes import interrupt

ENDINGS = ["npy", "tif", "png", "nii", "mat"]

COUNTING_DISK = """
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
static _Atomic long looks;
int stat(const char *path, struct stat *out) { return looks++, fstatat(AT_FDCWD, path, out, 0); }
__attribute__((destructor)) static void tell(void) { printf("%ld", (long)looks); }
"""


@pytest.fixture
def scan(tmp_path):
    raw = np.random.default_rng(2).integers(0, 4096, (4, 64, 256), dtype=np.uint16)
    np.save(tmp_path / "scan.npy", raw)
    return "scan.npy"


@pytest.fixture
def long_scan(tmp_path):
    """The arguments for 64 GiB of zeros, which take no room."""
    with open(tmp_path / "long.raw", "wb") as file:
        file.truncate(1 << 36)
    return "long.raw", "--samples", "1024", "--lines", "512", "--backend", "cpu"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("ending", ENDINGS)
def test_full_disk_keeps_the_earlier_export(fv, scan, tmp_path, ending):
    fv("export", scan, "-o", f"out.{ending}")
    before = contents(tmp_path)
    flags = ("-o", f"out.{ending}", "--range", "0:60", "--window", "rect")
    done = fv("export", scan, *flags, status=1, preexec_fn=limit_files_to(2000))
    assert "out" in done.stderr and "free some space" in done.stderr
    assert contents(tmp_path) == before


def test_no_room_for_the_settings_leaves_no_image(fv, scan, tmp_path):
    np.savetxt(tmp_path / "chirp.txt", np.arange(256) ** 1.01)
    before = contents(tmp_path)
    flags = ("--chirp", "chirp.txt", "--depth", "0:1", "-o", "out.npy")
    done = fv("export", scan, *flags, status=1, preexec_fn=limit_files_to(2000))
    assert "out.npy.settings.ini" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("room", [100, 24 << 20])
def test_full_disk_under_matlab_73_is_one_message(fv, long_scan, tmp_path, room):
    done = fv("export", *long_scan, "-o", "out.mat", status=1, preexec_fn=limit_files_to(room))
    assert "free some space" in done.stderr and "HDF5" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["long.raw"]


@pytest.mark.parametrize("ending", ["npy", "png", "mat"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt_leaves_nothing(long_scan, tmp_path, ending, stop):
    command = [PROGRAM, "export", *long_scan, "--depth", "0:32", "-o", f"out.{ending}"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(tmp_path.glob(".*")):
            time.sleep(0.005)
        interrupt(process, stop)
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "interrupted" in message
    assert [path.name for path in tmp_path.iterdir()] == ["long.raw"]


def has_open(process, path):
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # it was closed meanwhile
            if os.path.realpath(descriptor) == str(path):
                return True
    return False


@contextlib.contextmanager
def waiting_for_its_turn(folder, *args, **more):
    """An export that has done all but name its files, and does that when the block ends."""
    only_posix("its turn is no flock; test_platform.c has the turns")
    lock = folder / ".fringeview.lock"
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        command = [PROGRAM, "export", *args, "--backend", "cpu"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **more)
        while not has_open(process, lock):
            assert process.poll() is None
            time.sleep(0.005)
        lock.unlink()  # so that other exports go first
        yield process
    process.message = process.communicate(timeout=60)[1]


@pytest.mark.parametrize("ending", ["npy", "png"])
def test_of_two_exports_to_one_name_the_later_leaves_image_and_settings(fv, scan, tmp_path, ending):
    first, second = ((scan, "-o", f"out.{ending}", "--window", name) for name in ("rect", "hann"))
    fv("export", *first, "--backend", "cpu")
    alone = contents(tmp_path)
    with waiting_for_its_turn(tmp_path, *first) as process:
        fv("export", *second)
        assert all(contents(tmp_path)[name] != alone[name] for name in alone.keys() - {scan})
    assert process.returncode == 0 and contents(tmp_path) == alone


def test_a_repeated_export_sees_that_another_has_replaced_its_settings(fv, scan, tmp_path):
    fv("export", scan, "-o", "out.npy", "--window", "rect", "--backend", "cpu")
    again = (scan, "-o", "out.npy", "--settings", "out.npy.settings.ini")
    with waiting_for_its_turn(tmp_path, *again) as process:
        fv("export", scan, "-o", "out.npy")
        other = {name: held for name, held in contents(tmp_path).items() if name[0] != "."}
    assert process.returncode == 1 and "other settings" in process.message
    assert contents(tmp_path) == other


def test_pictures_that_another_export_left_are_named(fv, scan):
    assert "not part" not in fv("export", scan, "-o", "out.png").stderr
    assert "out_0000.png and" in fv("export", scan, "-o", "out.png", "--frames", "0:1").stderr
    fewer = fv("export", scan, "-o", "out.png", "--frames", "0:2").stderr
    assert "out_0002.png and" in fewer and "out.png is not part" in fewer


def test_an_export_under_nohup_outlasts_a_hangup(long_scan, tmp_path):
    command = ["nohup", PROGRAM, "export", *long_scan, "--depth", "0:1", "--frames", "0:200"]
    with subprocess.Popen([*command, "-o", "out.npy"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(tmp_path.glob(".*")):
            time.sleep(0.005)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and len(np.load("out.npy")) == 200


def test_an_input_is_never_replaced(fv, scan, tmp_path):
    np.save(tmp_path / "dark.npy", np.zeros(256))
    (tmp_path / "link.npy").symlink_to(scan)
    (tmp_path / "twin.npy").hardlink_to(tmp_path / scan)
    (tmp_path / "settings.mat").write_text("window = rect\n")
    np.savetxt(tmp_path / "out_0002.png", np.arange(256))
    before = contents(tmp_path)
    inputs = ("--background", "dark.npy", "--settings", "settings.mat", "--chirp", "out_0002.png")
    for out in (tmp_path / scan, "link.npy", "twin.npy", "dark.npy", "settings.mat", "out.png"):
        assert "input" in fv("export", scan, *inputs, "-o", out, status=1).stderr
        assert contents(tmp_path) == before


def test_replacing_pictures_looks_at_each_input_once_more(fv, tmp_path):
    files = 100
    (tmp_path / "scan").mkdir()
    for number in range(files):
        np.save(f"scan/{number}.npy", np.arange(128, dtype=np.uint16).reshape(2, 64))
    env = preloading(COUNTING_DISK)
    command = ("export", "scan", "--backend", "cpu", "-o", "out.png")
    first, second = (int(fv(*command, env=env).stdout) for _ in range(2))
    assert files < first and second <= first + files + 10

    (tmp_path / "out_0077.png").unlink()
    (tmp_path / "out_0077.png").hardlink_to("scan/31.npy")
    assert "out_0077.png: it is one of the inputs" in fv(*command, status=1).stderr


def test_a_place_that_cannot_be_written_is_named(fv, scan, tmp_path):
    (tmp_path / "folder.npy").mkdir()
    (tmp_path / "out.npy.settings.ini").mkdir()
    before = contents(tmp_path)
    for out in ("missing/out.npy", "missing/out.png", "folder.npy", "out.npy"):
        assert out[:-4] in fv("export", scan, "-o", out, status=1).stderr
        assert contents(tmp_path) == before


@pytest.mark.parametrize("ending", ENDINGS)
def test_its_settings_file_repeats_an_export_and_is_left_alone(fv, scan, tmp_path, ending):
    np.savetxt(tmp_path / "chirp.txt", np.arange(256) ** 1.01)
    out, flags = ("-o", f"out.{ending}"), ("--frames", "1:3", "--dispersion", "3,1")
    fv("export", scan, *out, *flags, "--chirp", "chirp.txt", "--crop-samples", "8:200")
    (tmp_path / "chirp.txt").unlink()
    settings = tmp_path / f"out.{ending}.settings.ini"
    settings.write_text(settings.read_text() + "; a remark of the user's\n")
    before = contents(tmp_path)
    for image in tmp_path.glob(f"out*.{ending}"):
        image.unlink()
    fv("export", scan, *out, "--settings", settings)
    assert contents(tmp_path) == before
    done = fv("export", scan, *out, "--settings", settings, "--window", "rect", status=1)
    assert "it is an input" in done.stderr
    assert contents(tmp_path) == before


def test_its_settings_file_is_never_loaded_unasked(fv, export, scan):
    plain = export(scan)
    assert not np.array_equal(export(scan, "--window", "rect"), plain)
    np.testing.assert_array_equal(export(scan), plain)

"""The Windows program under Wine: beside Linux's, and in what only Windows has. See tests/wine."""

import contextlib
import functools
import gzip
import os
import select
import shutil
import subprocess
import uuid
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from conftest import LINUX_PROGRAM, PROGRAM, ROOT, WINDOWS, run_program
from numpy.testing import assert_array_equal
from processes import interrupt, wait_for
from test_viewer_window import Window, display  # noqa: F401
from viewing import Shown, save, stairs, view

if not WINDOWS:
    pytest.skip("tests/wine runs these", allow_module_level=True)

EXE = ROOT / "build-windows" / "fringeview.exe"
FOLDER = "Messung ä 测试"
linux = functools.partial(run_program, program=LINUX_PROGRAM)


def exported(run, *args):
    run("export", *args, "--backend", "cpu", "--output", "complex", "-o", "exported.npy")
    return np.load("exported.npy")


def assert_agree(got, want):
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= 1e-5 * np.linalg.norm(want) > 0


def on_drive_z(path):
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


# ---- Beside Linux ----


@pytest.mark.parametrize(
    "names", [["spectral-radar/layers.raw"], ["volume", "--chirp", "chirp.txt"]], ids=str
)
def test_a_real_recording_gives_linuxs_values(fv, recordings, names):
    shutil.copytree(recordings, FOLDER, copy_function=shutil.copyfile)
    args = [name if name.startswith("-") else f"{FOLDER}/{name}" for name in names]
    want = exported(linux, *args, "--dispersion", "4.5,-1.5")
    backslashed = [arg.replace("/", "\\") for arg in args]
    assert_agree(exported(fv, *backslashed, "--dispersion", "4.5,-1.5"), want)


@pytest.mark.parametrize("made_on_windows", [True, False])
def test_settings_and_a_recording_open_on_the_other_system(fv, made_on_windows):
    here, there = (fv, linux) if made_on_windows else (linux, fv)
    frames = stairs(4)
    Path(FOLDER).mkdir()
    frames[0].tofile(f"{FOLDER}/dark.raw")
    frames.tofile("stream")
    flags = ("--samples", 256, "--lines", 48, "--dispersion", "3,1", "--backend", "cpu")
    dark = ("--background", f"{FOLDER}/dark.raw")
    with open("stream") as stream:
        here("-", "--headless", *flags, *dark, "--record", f"{FOLDER}/live.raw", stdin=stream)
    here("info", "stream", *flags, *dark, "--save-settings", f"{FOLDER}/saved.ini")
    want = exported(here, "stream", *flags, *dark)

    Path(FOLDER).rename("copied")  # as to another machine
    for name in ("saved.ini", "live.raw.fringeview.ini"):  # as Notepad saves them
        path = Path("copied", name)
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert_agree(exported(there, "copied/live.raw"), want)
    assert_agree(exported(there, "stream", "--settings", "copied/saved.ini"), want)


def test_a_full_path_of_linux_is_sought_beside_the_settings(fv):
    np.save("dark.npy", stairs(1))
    Path("s.ini").write_text("background = /home/nobody/oct/dark.npy\n")
    name = save(Path(), stairs(2))
    assert "a path of another system" in fv("info", name, "--settings", "s.ini").stderr
    want = exported(linux, name, "--background", "dark.npy")
    assert_agree(exported(fv, name, "--settings", "s.ini"), want)


def test_a_stepped_window_looks_as_on_linux(tmp_path, display, monkeypatch):  # noqa: F811
    name, screens = save(tmp_path, stairs()), []
    for program in (PROGRAM, LINUX_PROGRAM):
        monkeypatch.setattr("test_viewer_window.PROGRAM", program)
        with Window(display, tmp_path, name, "--backend", "cpu") as window:
            window.xdotool("mousemove", 1279, 799)
            found = window.wait_for_title("frame 0 of 24")
            window.xdotool("key", "Right", "Right", "Next", "Left")
            window.wait_for_title("frame 11 of")
            on_display = window.grab(found)[:480, :640]
            window.xdotool("key", "Escape")
            screens.append((window.result(), on_display))
    (got, got_display), (want, want_display) = screens
    assert (got["frame"], got["areas"]) == (11, want["areas"])
    assert np.abs(got.area("bscan") - want.area("bscan")).max() <= 1 < want.grey().std()
    # Letters may differ a little, by the version of FreeType.
    for ours, theirs in ((got.screen, want.screen), (got_display, want_display)):
        assert (np.abs(ours - theirs).max(axis=2) > 8).mean() < 0.002


def test_a_file_over_4_gib_steps_to_its_last_frame(tmp_path):
    last = stairs(1, 64, 1024)
    frames = (5 << 30) // last.nbytes
    with open("long.raw", "wb") as file:  # which leaves a hole
        file.seek((frames - 1) * last.nbytes)
        file.write(last)
    shown = view(tmp_path, "long.raw", "--samples", 1024, "--lines", 64, keys="End Left Right")
    assert shown["frame"] == frames - 1
    linux("export", save(tmp_path, last), "--backend", "cpu", "-o", "last.npy")
    shown.assert_bscan(np.load("last.npy")[0])


# ---- Paths ----


def test_drives_shares_and_the_long_form(fv, tmp_path):
    long = Path(*[FOLDER * 3] * 10)
    long.mkdir(parents=True)
    want = exported(linux, save(tmp_path, stairs(2)))
    save(long, stairs(2))
    server = Path(os.environ["WINEPREFIX"], "dosdevices", "unc", uuid.uuid4().hex)
    server.mkdir(parents=True)
    (server / "share").symlink_to(tmp_path)
    share = rf"\\{server.name}\share"
    for path in (
        on_drive_z("scan.npy"),
        f"z:{tmp_path}\\SCAN.NPY",
        "Z:scan.npy",
        "Z:sc*.NPY",
        rf"\\?\{on_drive_z(long)}\*.npy",
        rf"{share}\scan.npy",
        f"{share}\\{long}\\",
        f"//{server.name}/share/{long}/scan.npy",
    ):
        assert_agree(exported(fv, path), want)
    fv("export", "scan.npy", "--output", "complex", "-o", rf"{share}\{long}\out.npy")
    assert_agree(np.load(long / "out.npy"), want)
    assert "input" in fv("export", "scan.npy", "-o", rf"{share}\SCAN.npy", status=1).stderr


def test_paths_need_no_utf8_code_page(tmp_path):
    """As in Python's process, whose manifest is not ours."""
    for library in EXE.parent.glob("*.dll"):
        Path(library.name).symlink_to(library)
    Path("legacy.exe").write_bytes(EXE.read_bytes().replace(b">UTF-8<", b">en-US<"))
    legacy = functools.partial(run_program, "./legacy.exe", program="wine")
    assert "code page 1252" in legacy("doctor").stdout
    frames, folder = stairs(2), Path(FOLDER)
    folder.mkdir()
    want = exported(linux, save(tmp_path, frames))
    np.savez(folder / "试.npz", frames)
    tifffile.imwrite(folder / "试.tif", frames, photometric="minisblack")
    (folder / "试.gz").write_bytes(gzip.compress(Path("scan.npy").read_bytes()))
    with h5py.File(folder / "试.h5", "w") as file:
        file["spectra"] = frames
    for path in list(folder.iterdir()):
        assert_agree(exported(legacy, path), want)
    legacy("export", "scan.npy", "-o", folder / "测.png")
    assert (folder / "测_0001.png").is_file()


@pytest.mark.parametrize(
    ("name", "words"),
    [("12:30.npy", "leave < > :"), ("a?.npy", "leave < > :"), ("NUL.npy", "device")],
)
def test_a_name_that_windows_cannot_hold_is_refused(fv, tmp_path, name, words):
    assert words in fv("export", save(tmp_path, stairs(1)), "-o", name, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["scan.npy"]


def test_an_output_that_another_program_has_open_is_left_as_it_is(fv, tmp_path):
    fv("export", save(tmp_path, stairs(1)), "-o", "out.npy")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    command = f"{on_drive_z(EXE)} export scan.npy --window rect -o out.npy <out.npy"
    said = run_program("cmd", "/c", command, program="wine", status=1).stderr
    assert "out.npy: cannot replace it: it is in use; close it" in said
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


# ---- The terminal and the desktop ----


def test_a_pipe_between_two_windows_programs_keeps_every_byte(tmp_path):
    frames = np.random.default_rng(1).choice([0x0A0D, 0x0D0A, 0x1A1A, 10], (40, 32, 256))
    program = on_drive_z(EXE)
    send = f"{program} send {save(tmp_path, frames.astype(np.uint16))} --to - --rate 0"
    take = f"{program} - --headless --samples 256 --lines 32 --record live.raw"
    windows_python = Path(os.environ["FRINGEVIEW_WINDOWS"], "python", "python.exe")
    script = (  # Wine's cmd joins two programs by a file, and not by a pipe
        f"from subprocess import *; import sys; sender = Popen({send!r}, stdout=PIPE); "
        f"sys.exit(call({take!r}, stdin=sender.stdout) or sender.wait())"
    )
    run_program(windows_python, "-c", script, program="wine", stdin=subprocess.DEVNULL)
    assert_array_equal(np.fromfile("live.raw", np.uint16), frames.ravel())


def test_a_terminal_shows_an_error_in_any_script():
    ours, theirs = os.openpty()
    said = b""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["wine", "cmd", "/c", on_drive_z(EXE), "ä测试.oct"]
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        while "ä测试.oct:".encode() not in said and select.select([ours], [], [], 60)[0]:
            said += os.read(ours, 4096)
        assert process.wait(60) == 1
    os.close(ours)
    os.close(theirs)
    assert "ä测试.oct:".encode() in said


def shown(title):
    """The windows on screen with such a title."""
    command = ["xdotool", "search", "--onlyvisible", "--name", title]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


@contextlib.contextmanager
def double_clicked(*args):
    """Started with a console of its own, as by Explorer."""
    with subprocess.Popen(["wine", "start", "/wait", on_drive_z(EXE), *args]) as starter:
        try:
            yield starter
        finally:
            starter.kill()


def press(window, *keys):
    subprocess.run(["xdotool", "windowfocus", "--sync", window, "key", *keys], check=True)


def test_a_double_click_leaves_no_console(tmp_path, display):  # noqa: F811
    with double_clicked(on_drive_z(save(tmp_path, stairs())), *Shown.OUTPUTS) as starter:
        (window,) = wait_for(lambda: shown("scan.npy - frame 0 of 24"))
        wait_for(lambda: shown(".") == [window])
        press(window, "End", "Escape")
        assert starter.wait(120) == 0
    assert Shown(tmp_path)["frame"] == 23


def test_an_error_with_no_console_is_a_message_box(display):  # noqa: F811
    with double_clicked("missing.oct") as starter:
        (box,) = wait_for(lambda: shown("^fringeview$"))
        press(box, "Return")
        assert starter.wait(120) == 1


def test_the_dialogs_open_save_and_end_with_the_viewer(tmp_path, display, export):  # noqa: F811
    def answer(key, title, name):
        press(viewer, key)
        (dialog,) = wait_for(lambda: shown(title))
        window.grab(dialog)
        if name:
            press(dialog, "Home", "shift+End")
            window.xdotool("type", name)
            window.xdotool("key", "Return")

    save(tmp_path, stairs(2), "other.npy")
    with Window(display, tmp_path, save(tmp_path, stairs()), "--no-auto") as window:
        viewer = window.wait_for_title("scan.npy - frame 0")
        answer("ctrl+o", "^Open", on_drive_z("other.npy"))
        window.wait_for_title("other.npy - frame 0 of 2")
        answer("ctrl+e", "^Export", "out.npy")
        window.wait_for(Path("out.npy.settings.ini").exists)
        answer("ctrl+o", "^Open", None)
        interrupt(window.process)
        window.result()
    assert_array_equal(np.load("out.npy"), export("other.npy"))


def test_a_window_follows_the_displays_scaling(tmp_path, display):  # noqa: F811
    def scale_to(dots_per_inch):
        value = ("/v", "LogPixels", "/t", "REG_DWORD", "/d", dots_per_inch, "/f")
        run_program("reg", "add", r"HKCU\Control Panel\Desktop", *value, program="wine")

    name, reports = save(tmp_path, stairs(2)), []
    try:
        for dots_per_inch in (96, 144):
            scale_to(dots_per_inch)
            with Window(display, tmp_path, name, "--keys", "settle Escape") as window:
                reports.append(window.result())
    finally:
        scale_to(96)
    assert [report["size"] for report in reports] == [[640, 480], [960, 720]]
    usual, scaled = (report["areas"]["bscan"] for report in reports)
    assert scaled == pytest.approx([1.5 * pixels for pixels in usual], rel=0.1)


def test_a_build_with_cuda_starts_with_no_driver_and_says_so(fv, tmp_path):
    said = fv("export", save(tmp_path, stairs(1)), "-o", "out.npy").stderr
    if "was made without it" in said:
        pytest.skip("this build has no CUDA")
    assert "using the CPU" in said and "driver" in said
    assert "driver" in fv("export", "scan.npy", "--backend", "cuda", "-o", "a.npy", status=1).stderr


def test_the_program_asks_for_the_discrete_card_and_declares_its_manners():
    program = EXE.read_bytes()
    for words in (b"NvOptimusEnablement\0", b"PerMonitorV2", b">UTF-8</activeCodePage>"):
        assert words in program

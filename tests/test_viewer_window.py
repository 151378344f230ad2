"""A real window, driven by xdotool. FRINGEVIEW_DISPLAY names a display; else Xvfb gives one."""

import os
import shutil
import subprocess
import time

import numpy as np
import pytest
from conftest import PROGRAM, run_program
from PIL import ImageGrab
from processes import interrupt
from viewing import Shown, blurred, require_viewer, save, stairs, view


@pytest.fixture(scope="module")
def display():
    require_viewer(run_program("--size", "none", status=None))
    if not shutil.which("xdotool") or not shutil.which("Xvfb"):
        pytest.skip("xdotool or Xvfb is missing")
    if "FRINGEVIEW_DISPLAY" in os.environ:
        yield os.environ | {"DISPLAY": os.environ["FRINGEVIEW_DISPLAY"]}
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield os.environ | {"DISPLAY": ":" + server.stdout.readline().strip()}
        finally:
            server.terminate()


class Window:
    """A viewer whose user's state folder lies in `folder`."""

    def __init__(self, env, folder, *args, state=("--state", "state")):
        self.env, self.folder = env | {"XDG_STATE_HOME": str(folder / "own")}, folder
        command = [PROGRAM, *args, *state, "--size", "640x480", *Shown.OUTPUTS]
        with open(folder / "stderr.txt", "w") as stderr:
            self.process = subprocess.Popen(command, cwd=folder, env=self.env, stderr=stderr)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def xdotool(self, *args):
        command = ["xdotool", *map(str, args)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        return done.stdout.strip()

    def notices(self):
        return (self.folder / "stderr.txt").read_text(errors="replace")

    def wait_for(self, look):
        deadline = time.monotonic() + 120
        while not (found := look()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.notices()
            time.sleep(0.05)
        return found

    def wait_for_notice(self, words):
        self.wait_for(lambda: words in self.notices())

    def wait_for_title(self, pattern):
        found = self.wait_for(lambda: self.xdotool("search", "--onlyvisible", "--name", pattern))
        self.xdotool("windowfocus", "--sync", found)
        return found

    def end(self, *keys):
        """What it shows after these keys and a step to the last frame of three."""
        self.xdotool("key", *keys, "End")
        self.wait_for_title("frame 2 of 3")
        interrupt(self.process)
        return self.result()

    def grab(self, found):
        """The display's pixels from the window's corner on, once they stand still."""
        geometry = self.xdotool("getwindowgeometry", "--shell", found).split()
        x, y = (int(dict(row.split("=") for row in geometry)[side]) for side in "XY")
        before, now = None, ImageGrab.grab(xdisplay=self.env["DISPLAY"])
        while now != before:
            time.sleep(0.2)
            before, now = now, ImageGrab.grab(xdisplay=self.env["DISPLAY"])
        return np.asarray(now).astype(float)[y:, x:]

    def result(self):
        assert self.process.wait(120) == 0, self.notices()
        return Shown(self.folder, self.notices())


def test_a_window_is_stepped_pointed_at_resized_and_closed(tmp_path, display, export, backend):
    name = save(tmp_path, stairs())
    with Window(display, tmp_path, name, "--backend", backend, "--no-auto") as window:
        found = window.wait_for_title(f"scan.npy - frame 0 of 24 - {backend.upper()}")
        window.xdotool("key", "Right", "Right", "Next", "Left", "d", "d", "d", "shift+d")
        window.wait_for_title("frame 11 of")
        window.xdotool("keydown", "Right")  # which repeats while it is held
        window.wait_for_title("frame 23 of")
        window.xdotool("keyup", "Right", "windowsize", "--sync", found, 900, 700)
        window.xdotool("mousemove", "--window", found, 300, 200, "key", "Prior")
        window.wait_for_title("frame 13 of")
        on_display = window.grab(found)
        window.xdotool("key", "Escape")
        shown = window.result()
    image = export(name, "--dispersion", "1,0")[13]
    assert (shown["frame"], shown["size"], shown["backend"]) == (13, [900, 700], backend)
    shown.assert_bscan(image)
    shown.screen = on_display
    shown.assert_bscan(image)
    x, y, width, height = shown["areas"]["bscan"]
    depth, line = int((200.5 - y) / height * 128), int((300.5 - x) / width * 48)
    assert shown["cursor"]["value"] == pytest.approx(image[depth, line], abs=0.01)


def test_an_idle_window_draws_nothing_and_ends_on_a_signal(tmp_path, display):
    name = save(tmp_path, stairs())
    keys = "wait:0.3 mark wait:0.5 mark End"
    with Window(display, tmp_path, name, "--backend", "cpu", "--keys", keys) as window:
        window.wait_for_title("frame 23 of")
        interrupt(window.process)
        shown = window.result()
    assert shown.marks[1]["draws"] - shown.marks[0]["draws"] <= 1


def test_a_window_takes_keys_while_a_slow_stage_runs(tmp_path, display, fv):
    fv("phantom", "-o", "eye.npy", "--frames", 24, "--lines", 2048)
    flags = ("--despeckle", "1", "--backend", "cpu", "--threads", "1")
    with Window(display, tmp_path, "eye.npy", *flags) as window:
        window.wait_for_title("frame 0 of 24 - computing")
        window.xdotool("key", "Next")
        window.wait_for_title("frame 10 of 24 - computing")
        window.xdotool("key", "Escape")
        assert window.process.wait(120) == 0


def test_a_blurred_recording_is_sharp_at_once(tmp_path, display, export, backend):
    name = save(tmp_path, blurred())
    with Window(display, tmp_path, name, "--backend", backend) as window:
        window.wait_for_title("scan.npy - frame 0")
        window.wait_for_notice("S keeps it, and Ctrl+Z undoes it")
        window.xdotool("key", "ctrl+z", "Right")
        window.wait_for_title("frame 1 of")
        window.xdotool("key", "s")
        window.wait_for_notice("scan-001.ini")
        window.xdotool("key", "ctrl+y")
        window.wait_for_notice("redone")
        shown = window.end("s")
    assert np.array_equal(export(name, "--settings", "scan-001.ini"), export(name))
    assert shown["calibration"] == shown["panel"]["resampling"] == "calibrated"
    assert shown["panel"]["d2"] == pytest.approx(15, abs=1.5) and shown["banner"] is None
    sharp = export(name, "--settings", "scan-002.ini")[2]
    shown.assert_bscan(sharp)
    assert sharp[10:].max() > export(name)[2, 10:].max() + 4


def test_an_ambiguous_calibration_waits_for_enter(tmp_path, display):
    name = save(tmp_path, blurred([40], tilt=0))
    for key, resampling in ("Escape", "none"), ("Return", "calibrated"):
        with Window(display, tmp_path, name, "--backend", "cpu") as window:
            window.wait_for_title("scan.npy - frame 0")
            window.wait_for_notice("Enter uses it")
            shown = window.end("backslash", key)
        assert (shown["panel"]["resampling"], shown["banner"]) == (resampling, None)
        assert (shown["panel"]["d2"] != 0) == (key == "Return") and shown["comparison"]


def test_calibrating_by_itself_leaves_what_the_user_has_tuned(tmp_path, display):
    name = save(tmp_path, blurred(lines=512))
    with Window(display, tmp_path, name, "--backend", "cpu", "--threads", "1") as window:
        window.wait_for_title("scan.npy - frame 0")
        window.xdotool("key", "--delay", 0, "d", "w", "Right")
        window.wait_for_title("frame 1 of")
        if "Calibrated from" in window.notices():
            pytest.skip("the calibration was quicker than the keys")
        window.wait_for_notice("Sharpness")
        shown = window.end()
    assert (shown["banner"], shown["panel"]["d2"], shown["panel"]["window"]) == (
        "offer",
        0.5,
        "hamming",
    )


@pytest.mark.parametrize(
    "flags",
    ["--no-auto", "--keys Right", "--settings look.txt", "--resample none", ""],
)
def test_nothing_is_calibrated_against_the_users_word(tmp_path, display, flags):
    name = save(tmp_path, blurred())
    (tmp_path / ("look.txt" if flags else "scan.npy.fringeview.ini")).write_text("window = hann\n")
    with Window(display, tmp_path, name, "--backend", "cpu", *flags.split()) as window:
        window.wait_for_title("scan.npy - frame")
        shown = window.end()
    assert shown["calibration"] is None and shown["panel"]["d2"] == 0


@pytest.mark.posix("the state folder is found by XDG_STATE_HOME")
def test_only_a_users_own_runs_are_remembered(tmp_path, display):
    name, own = save(tmp_path, blurred()), tmp_path / "own"
    view(tmp_path, name, keys="D Ctrl+R", env=display | {"XDG_STATE_HOME": str(own)})
    with Window(display, tmp_path, name, "--keys", "D H Escape", state=()) as window:
        window.result()
    assert not own.exists()
    with Window(display, tmp_path, name, "--no-auto", state=()) as window:
        window.wait_for_title("scan.npy - frame 0")
        window.end("d", "d")
    with Window(display, tmp_path, name, state=()) as window:
        window.wait_for_title("scan.npy - frame 0")
        window.xdotool("key", "Return")
        window.wait_for_notice("the tuning is back")
        assert window.end()["panel"]["d2"] == 1
    assert len(list((own / "fringeview").iterdir())) == 2


# X11's numbers for the keys of Z, W and M in each layout. D is 40 and R is 27 in all.
@pytest.mark.parametrize(
    ("layout", "z", "w", "m"), [("ru", 52, 25, 58), ("fr", 25, 52, 47), ("de", 29, 25, 58)]
)
def test_letter_keys_on_other_layouts(tmp_path, display, layout, z, w, m):
    if not shutil.which("setxkbmap") or "FRINGEVIEW_DISPLAY" in os.environ:
        pytest.skip("there is no setxkbmap, or the display is not the test's own")
    subprocess.run(["setxkbmap", layout], env=display, check=True)
    try:
        with Window(display, tmp_path, save(tmp_path, blurred()), "--no-auto") as window:
            window.wait_for_title("scan.npy - frame 0")
            window.xdotool("key", z, f"shift+{w}", m, 40, "Right")
            window.wait_for_title("frame 1 of")
            window.xdotool("key", 40, "Left")
            window.wait_for_title("frame 0 of")
            shown = window.end(f"ctrl+{z}", "ctrl+27")
    finally:
        subprocess.run(["setxkbmap", "us"], env=display, check=True)
    panel = shown["panel"]
    assert (panel["pixels"], panel["window"], panel["colormap"]) == (
        "smooth",
        "flattop",
        "inverted",
    )
    assert panel["d2"] == 0.5 and len(shown["recent"]) == 1


def test_a_window_follows_the_scaling_and_stays_on_the_screen(tmp_path, display):
    if not shutil.which("xprop") or "FRINGEVIEW_DISPLAY" in os.environ:
        pytest.skip("there is no xprop, or the display is not the test's own")
    xprop = ["xprop", "-root", "-f", "RESOURCE_MANAGER", "8s"]
    subprocess.run([*xprop, "-set", "RESOURCE_MANAGER", "Xft.dpi: 168"], env=display, check=True)
    try:
        with Window(display, tmp_path, save(tmp_path, stairs(1)), "--keys", "Escape") as window:
            assert window.result()["size"] == [640 * 1.75, 800]
    finally:
        subprocess.run([*xprop, "-remove", "RESOURCE_MANAGER"], env=display, check=True)


@pytest.mark.posix("the dialog is zenity")
def test_the_systems_dialog_opens_and_exports(tmp_path, display, export):
    if not shutil.which("zenity"):
        pytest.skip("zenity is missing")
    save(tmp_path, stairs(1))
    save(tmp_path, blurred(), "two words.npy")
    quiet = {"HOME": str(tmp_path), "NO_AT_BRIDGE": "1", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    with Window(display | quiet, tmp_path, "scan.npy", "--backend", "cpu") as window:

        def answer(key, title, name):
            window.xdotool("key", key)
            window.grab(window.wait_for_title(title))
            window.xdotool("key", "ctrl+l", "ctrl+a")
            window.xdotool("type", tmp_path / name)
            window.grab(window.wait_for_title(title))
            window.xdotool("key", "Return")

        window.wait_for_title("scan.npy - frame 0")
        answer("ctrl+o", "^Open a recording", "two words.npy")
        window.wait_for_title("two words.npy - frame 0")
        window.wait_for_notice("Calibrated from the data")
        answer("ctrl+e", "^Export the frames", "sharp.npy")
        window.wait_for_notice("exported")
        window.wait_for_title("two words.npy - frame 0")
        window.xdotool("key", "ctrl+o")
        window.wait_for_title("^Open a recording")
        interrupt(window.process)
        assert window.result()["banner"] == "dialog"
    assert np.array_equal(np.load("sharp.npy"), export("two words.npy", "--auto"))


@pytest.mark.gpu
def test_a_window_registers_its_buffer_once(tmp_path, display, export, cuda):
    name = save(tmp_path, stairs())
    keys = "Right*20 Left*20 " * 25 + "size:700x500 D V settle V End"
    with Window(display, tmp_path, name, "--interop", "on", "--keys", keys + " Escape") as window:
        shown = window.result()
    assert (shown["backend"], shown["fft"], shown["frame"]) == ("cuda", "cufft", 23)
    assert shown["interop"] and shown["registrations"] == 1 and shown["draws"] > 1000
    shown.assert_bscan(export(name, "--dispersion", "0.5,0")[23])


def test_doctor_tries_the_window_and_no_second_context(fv, display):
    text = fv("doctor", env=display).stdout
    assert "in a window" in text and text.count("renderer") == 1


def test_a_slow_stage_is_kept_for_a_comparison(display, tmp_path, export):
    scan = save(tmp_path, stairs(3, 256))
    (tmp_path / "plain.ini").write_text("despeckle = 0\n")
    keys = ("--keys", "\\ drop:plain.ini End")
    with Window(display, tmp_path, scan, "--despeckle", "1", "--backend", "cpu", *keys) as window:
        window.wait_for_title("frame 2 of 3 - CPU")
        shown = window.end()
    pixel = 2, shown["cursor"]["depth"], shown["cursor"]["line"]
    assert shown["cursor"]["value"] == pytest.approx(export(scan)[pixel], abs=0.01)
    kept = export(scan, "--despeckle", "1")[pixel]
    assert shown["comparison"]["value"] == pytest.approx(kept, abs=0.01)

"""Colour maps, true aspect and movies, as Pillow and ffmpeg read them back."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, WINDOWS
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from processes import interrupt

RANGE = ("--range", "30:55")
BLUE, GREY = (48, 96, 176), (128, 128, 128)
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
runs_ffmpeg = pytest.mark.posix("the ffmpeg here is not a Windows program")


@pytest.fixture
def scan():
    """4 frames of 9 lines and 35 depths, so both sides are odd."""
    np.save("scan.npy", np.random.default_rng(1).integers(0, 4096, (4, 9, 70), dtype=np.uint16))
    return "scan.npy"


@pytest.fixture
def draw(fv):
    def run(*args):
        for old in Path().glob("drawn*.png"):
            old.unlink()
        fv("export", *args, "--backend=cpu", "-o", "drawn.png")
        return np.array([Image.open(path) for path in sorted(Path().glob("drawn*.png"))])

    return run


def levels(values, low, high):
    return np.floor(np.clip((values.astype(float) - low) / (high - low), 0, 1) * 255 + 0.5)


def wheel(level):
    stops = [0xE8746C, 0xB8A038, 0x4CB46C, 0x28B0C0, 0x7094F0, 0xCC78D0, 0xE8746C]
    parts = [[stop >> shift & 255 for stop in stops] for shift in (16, 8, 0)]
    return np.stack([np.interp(level, np.linspace(0, 255, 7), part) for part in parts], -1)


def frames_of(path):
    """The frames, and their rate."""
    url = f"file:{path}"
    asked = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", url]
    stream = json.loads(subprocess.check_output(asked))["streams"][0]
    asked = ["ffmpeg", "-v", "error", "-i", url, "-vsync", "0", "-sws_flags", "accurate_rnd"]
    pixels = subprocess.check_output([*asked, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, stream["height"], stream["width"], 3)
    return frames, stream["r_frame_rate"]


def test_a_colour_map_colours_each_level(draw, export, scan):
    want = levels(export(scan), 30, 55)
    assert_allclose(draw(scan, *RANGE, "--colormap=wheel"), wheel(want), atol=0.501)
    assert_array_equal(draw(scan, *RANGE, "--colormap=inverted")[..., 1], 255 - want)
    ember = draw(scan, *RANGE, "--colormap=ember")
    assert {tuple(pixel) for pixel in ember[want == 0]} == {(0x04, 0x03, 0x0C)}
    assert {tuple(pixel) for pixel in ember[want == 255]} == {(0xFC, 0xFB, 0xC4)}


@pytest.mark.parametrize("name", ["grey", "inverted", "amber", "ember", "ocean", "flow", "wheel"])
def test_nan_is_far_from_every_colour_of_the_map(draw, name):
    Path("frames").mkdir()
    for number in range(2):
        np.save(f"frames/{number}.npy", np.random.default_rng(2).normal(0, 30, (64, 256)))
    os.truncate("frames/1.npy", 1000)
    good, bad = draw("frames", "--keep-bad", "--range=-5:12", "--colormap", name).astype(int)
    nothing = BLUE if name in ("grey", "inverted") else GREY
    assert (bad == nothing).all() and len(np.unique(good.reshape(-1, 3), axis=0)) > 200
    assert np.linalg.norm(good - nothing, axis=-1).min() > 45


def test_the_wheel_spans_a_whole_cycle_and_wraps_into_a_range(draw, export, scan):
    flags = (scan, "--output=phase", "--flow-threshold=-50", "--depth=1:")
    phase = export(*flags)
    assert np.isfinite(phase).all() and phase.min() < -3
    assert_allclose(draw(*flags, "--colormap=wheel"), wheel(levels(phase, -np.pi, np.pi)), atol=0.6)
    turned = draw(*flags, "--colormap=wheel", "--range", f"0:{2 * np.pi}")
    assert_allclose(turned, wheel(levels(phase % (2 * np.pi), 0, 2 * np.pi)), atol=0.6)


def test_true_aspect_stretches_the_coarser_axis(draw, scan):
    flags = (scan, *RANGE, "--true-aspect")
    plain = draw(scan, *RANGE)
    wide = draw(*flags, "--depth-step=6", "--refractive-index=1.5", "--line-step=12")
    assert_array_equal(wide, plain.repeat(3, axis=2))
    assert_array_equal(draw(*flags, "--depth-step=6", "--line-step=3"), plain.repeat(2, axis=1))
    uneven = draw(*flags, "--depth-step=3", "--line-step=7")
    assert_array_equal(uneven, plain[:, :, ((np.arange(21) + 0.5) * 9 / 21).astype(int)])
    fewer = draw(*flags, "--depth-step=2", "--line-step=2", "--average-lines=3", "--depth=5:25")
    assert fewer.shape == (4, 20, 9)


def test_true_aspect_names_the_spacing_that_it_lacks(fv, scan):
    def refusal(*flags):
        return fv("export", scan, "--true-aspect", *flags, "-o", "a.png", status=1).stderr

    assert "give --line-step and --depth-step in" in refusal()
    assert "give --depth-step in" in refusal("--line-step=3")
    assert "give --frame-step in" in refusal("--line-step=3", "--depth-step=3", "--enface=max")
    assert "past the limit" in refusal("--line-step=1e6", "--depth-step=1e-6")
    assert os.listdir() == [scan]


def test_a_thickness_map_has_colours_aspect_and_a_range_of_its_own(fv, draw, export):
    fv("phantom", "--samples=512", "--lines=40", "--frames=6", "-o", "eye.raw")
    flags = ("eye.raw", "--enface=thickness", "--line-step=10", "--frame-step=30")
    thickness = export(*flags)
    low, high = np.ceil(np.nanmin(thickness)) - 1, np.ceil(np.nanmax(thickness))
    want = np.where(np.isnan(thickness)[..., None], GREY, wheel(levels(thickness, low, high)))
    assert_allclose(draw(*flags, "--colormap=wheel", "--true-aspect"), want.repeat(3, 1), atol=0.6)
    assert "cuts off" not in fv("export", *flags, "-o", "a.png").stderr
    assert "range 0:1 cuts off 100%" in fv("export", *flags, "--range=0:1", "-o", "a.png").stderr


def test_a_range_from_a_dim_first_frame_gets_a_notice(fv, scan):
    np.save(scan, np.load(scan) * np.array([1e-3, 1, 1, 1])[:, None, None])
    assert "widen it with --range" in fv("export", scan, "-o", "a.png").stderr
    assert "widen" not in fv("export", scan, "--range=0:1", "-o", "b.png").stderr


@pytest.mark.parametrize("ending", ["npy", "tif", "nii", "mat"])
def test_the_settings_of_a_picture_leave_values_alone(fv, scan, ending):
    shown = ("--colormap=ember", "--true-aspect", "--fps=100", *RANGE, "--save-settings=s.ini")
    fv("export", scan, *RANGE, "-o", f"plain.{ending}")
    fv("export", scan, *shown, "-o", "first.npy")
    fv("export", scan, "--settings=s.ini", "-o", f"again.{ending}")
    assert Path(f"again.{ending}").read_bytes() == Path(f"plain.{ending}").read_bytes()


@needs_ffmpeg
@runs_ffmpeg
class TestMovies:
    def test_a_gif_has_the_pixels_of_the_pictures(self, fv, draw, scan):
        flags = (scan, "--colormap=ember", "--backend=cpu")
        fv("export", *flags, "--fps=5", "-o", "a.gif")
        frames, rate = frames_of("a.gif")
        assert rate == "5/1"
        assert_allclose(frames, draw(*flags).astype(int), atol=1)

    def test_a_series_of_maps_plays(self, fv, export, scan):
        flags = (scan, "--enface=max", "--volume-frames=2", "--range=55:80", "--backend=cpu")
        fv("export", *flags, "-o", "a.GIF")
        want = levels(export(*flags), 55, 80)[..., None].repeat(3, -1)
        assert want.shape == (2, 2, 9, 3) and want.std() > 10
        assert_allclose(frames_of("a.GIF")[0], want, atol=1)

    def test_an_mp4_of_odd_sides_keeps_order_range_and_colours(self, fv, draw):
        """Each frame is flat, at a level of its own: a pulse has the same size at every depth."""
        raw = np.zeros((5, 49, 70))
        raw[:, :, 35] = 35 * 10 ** (np.array([35, 50, 40, 53, 32]) / 20)[:, None]
        np.save("steps.npy", raw)
        flags = ("steps.npy", "--background=none", "--colormap=ember", *RANGE)
        fv("export", *flags, "-o", "a.mp4")
        frames, rate = frames_of("a.mp4")
        want = draw(*flags).astype(int)
        assert (frames.shape, want.shape, rate) == ((5, 36, 50, 3), (5, 35, 49, 3), "30/1")
        assert np.abs(np.diff(want[:, 0, 0], axis=0)).max(1).min() > 50
        assert_allclose(frames[:, :30, :44], want[:, :30, :44], atol=5)

    def test_an_mp4_keeps_speckle(self, fv, draw, scan):
        fv("export", scan, *RANGE, "-o", "a.mp4")
        miss = frames_of("a.mp4")[0][:, :35, :9, 0] - draw(scan, *RANGE).astype(float)
        assert miss.std() < 6

    @pytest.mark.parametrize(
        "name", ["-y.mp4", "=a'b\" $(c);%d.gif", "pipe:1/%03d.mp4", "-i/a.gif"]
    )
    def test_a_name_stays_text(self, fv, scan, name):
        Path(name).parent.mkdir(exist_ok=True)
        fv("export", scan, f"--out={name}")
        assert len(frames_of(name)[0]) == 4
        files = {str(path) for path in Path().rglob("*") if path.is_file()}
        assert files == {scan, name, f"{name}.settings.ini"}

    def test_refusals_leave_nothing(self, fv, scan):
        assert "at most 50" in fv("export", scan, "--fps=60", "-o", "a.gif", status=2).stderr
        assert ".mat" in fv("export", scan, "--output=complex", "-o", "a.mp4", status=2).stderr
        assert os.listdir() == [scan]

    def test_ctrl_c_stops_ffmpeg_and_keeps_the_earlier_movie(self):
        with open("long.raw", "wb") as file:
            file.truncate(1 << 32)
        Path("a.mp4").write_text("earlier")
        flags = ["--samples=64", "--lines=64", "--backend=cpu", "-o", "a.mp4"]
        with subprocess.Popen([PROGRAM, "export", "long.raw", *flags]) as process:
            while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".*")):
                time.sleep(0.01)
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            ffmpeg = children.read_text().split() if children.exists() else []
            interrupt(process)
        assert process.returncode == 1 and not any(Path("/proc", pid).exists() for pid in ffmpeg)
        assert sorted(os.listdir()) == ["a.mp4", "long.raw"]
        assert Path("a.mp4").read_text() == "earlier"


def test_a_missing_ffmpeg_is_named_with_the_cure(fv, scan, monkeypatch, tmp_path):
    if not WINDOWS:  # Wine has a PATH of its own, with no ffmpeg
        monkeypatch.setenv("PATH", str(tmp_path))
    assert "install ffmpeg" in fv("export", scan, "-o", "a.mp4", status=1).stderr
    assert os.listdir() == [scan]


@pytest.mark.posix("the mock of ffmpeg is a shell script")
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo \"[fatal] Unknown encoder 'libx264'\" >&2; exit 1", "lacks the encoder"),
        ("head -c 10 >/dev/null; kill -9 $$", "was killed"),
        ("cat >$out; echo '[error] No space left on device' >&2", "No space left"),
        ("cat >$out; exit 3", "status 3"),
        ("cat >/dev/null", "ffmpeg failed"),
    ],
)
def test_a_failing_ffmpeg_leaves_the_earlier_movie(fv, monkeypatch, tmp_path, script, message):
    np.save("scan.npy", np.zeros((4, 300, 256), np.uint8))  # more than a pipe holds
    Path("ffmpeg").write_text(f"#!/bin/sh\nfor out; do :; done; out=${{out#file:}}\n{script}\n")
    Path("ffmpeg").chmod(0o755)
    Path("a.mp4").write_text("earlier")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert message in fv("export", "scan.npy", "-o", "a.mp4", status=1).stderr
    assert sorted(os.listdir()) == ["a.mp4", "ffmpeg", "scan.npy"]
    assert Path("a.mp4").read_text() == "earlier"

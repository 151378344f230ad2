"""Colour bars, scale bars, views saved alone, maps over the structure, and the 3D view's turn."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from test_export_pictures import frames_of, needs_ffmpeg, runs_ffmpeg
from test_polarisation import SHORT, scene
from test_surfaces import MIDDLE, SCANNER, TOP, layers, recording, spectra
from viewing import refusal, resized, save, stairs, view

SPACING = ("--depth-step", 4, "--line-step", 10, "--frame-step", 30)
STEP_UM = {"depth": 4, "line": 10, "frame": 30}
SIDES = {"bscan": ("line", "depth"), "section": ("frame", "depth"), "enface": ("line", "frame")}


def cut(screen, area):
    x, y, width, height = area
    return screen[y : y + height, x : x + width]


def at_middles(picture, shape):
    """The screen's pixels at the middles of the pixels of an image that it shows enlarged."""
    rows, columns = (
        (np.arange(n) + 0.5) * m // n for n, m in zip(shape, picture.shape, strict=False)
    )
    return picture[np.ix_(rows.astype(int), columns.astype(int))]


def read_off(screen, legend, colours):
    """The values that a reader finds for these colours on the view's bar."""
    bar = cut(screen, legend["colorbar"])[::-1, 0]
    distances = np.abs(colours[..., None, :] - bar).sum(axis=-1)
    assert distances.min(axis=-1).max() <= 12
    return np.interp(distances.argmin(axis=-1) + 0.5, [0, len(bar)], legend["range"])


def assert_true_bar(screen, legend, values):
    """Its colours give the view's values, and its ticks are at round ones. For a figure."""
    low, high = legend["range"]
    known = np.isfinite(values)
    read = read_off(screen, legend, at_middles(cut(screen, legend["area"]), values.shape)[known])
    assert np.abs(read - values[known].clip(low, high)).max() <= 0.02 * (high - low)
    x, y, width, height = legend["colorbar"]
    rows = np.flatnonzero(screen[y : y + height, x + width + 2, 0] < 128)
    ticks = high - (rows[np.diff(rows, prepend=-9) > 1] + 0.5) / height * (high - low)
    steps = np.outer(10.0 ** np.arange(-3, 4), [1, 2, 5]).ravel()
    step = steps[np.abs(steps + np.diff(ticks).mean()).argmin()]
    wanted = step * np.arange(np.floor(high / step), np.ceil(low / step) - 1, -1)
    assert ticks == pytest.approx(wanted, abs=1.01 * (high - low) / height)


@pytest.mark.parametrize(
    ("flags", "unit", "enface_unit"),
    [
        ("--enface mean", "dB", "dB"),
        ("--enface max --output doppler --slab 60:80", "rad", "rad"),
        ("--enface thickness --output doppler", "rad", "µm"),
    ],
)
def test_each_colour_bar_is_true_of_its_own_view(
    tmp_path, export, backend, flags, unit, enface_unit
):
    scan = (*recording(), "--depth", "40:110")
    keys = "V F" + " M" * 3 * (unit == "dB")
    shown = view(tmp_path, *scan, *flags.split(), keys=keys, size="800x600", backend=backend)
    views = shown["views"]
    assert [each["unit"] for each in views.values()] == [unit, unit, enface_unit, unit]
    assert views["enface"]["range"] != views["bscan"]["range"] == views["3d"]["range"]
    assert_true_bar(
        shown.screen, views["enface"], export(*scan, *flags.split(), backend=backend)[0]
    )
    if unit == "dB":  # where no slab and no surface is drawn on the other two
        volume = export(*scan, backend=backend)
        assert_true_bar(shown.screen, views["bscan"], volume[0])
        assert_true_bar(shown.screen, views["section"], volume[..., 45].T)


def test_the_en_face_range_can_be_set(tmp_path, export):
    name = save(tmp_path, stairs(6))
    shown = view(tmp_path, name, "--enface-range", "-9:-3", "--screenshot-view", "enface")
    assert shown["saved_view"]["enface"]["range"] == [-9, -3]
    assert_true_bar(shown.screen, shown["saved_view"]["enface"], export(name).mean(axis=1))


def ink_length(screen, bar):
    """Of the dark stroke that starts at the bar's corner, to the right or upwards."""
    x, y = map(int, bar["from"])
    run = screen[y - 1, x:] if bar["to"][0] > x else screen[y - 1 :: -1, x]
    return np.argmax(run[:, 0] > 128)


def labelled(bar, axis):
    """The pixels of the images that the label stands for."""
    number, unit = bar["label"].split()
    per_pixel = {"µm": STEP_UM[axis], "mm": STEP_UM[axis] / 1000}.get(unit, 1)
    return float(number) / per_pixel


@pytest.mark.parametrize(
    ("spacing", "keys", "units"),
    [
        (SPACING, "bscan:20,60 + Y", ["µm", "µm"]),
        (SPACING, "T", ["µm"]),
        (SPACING[:2], "T", ["lines", "µm"]),
        ((), "", ["lines", "px"]),
    ],
)
def test_scale_bars_are_as_long_as_they_say(tmp_path, spacing, keys, units):
    shown = view(tmp_path, save(tmp_path, stairs()), *spacing, keys=f"F {keys} V")
    bars = shown["views"]["bscan"]["scale_bars"]
    assert [bars[axis]["label"].split()[1] for axis in SIDES["bscan"] if axis in bars] == units
    for name, axes in SIDES.items():
        legend = shown["views"][name]
        for axis, bar in legend["scale_bars"].items():
            each = legend["area"][2 + axes.index(axis)] / np.ptp(shown["zoom"][axis])
            assert ink_length(shown.screen, bar) == pytest.approx(
                labelled(bar, axis) * each, abs=0.5
            )
        assert axes[0] in legend["scale_bars"]


def margins(screen):
    inked = (screen != screen[0, 0]).any(axis=2)
    lines = (inked.any(axis=0), inked.any(axis=1))
    return [np.argmax(line[::way]) for line in lines for way in (1, -1)]


def test_the_3d_view_alone_has_true_bars(tmp_path, export, backend):
    line = 100 * np.cos(2 * np.pi * 12 * np.arange(64) / 64)
    flags = (save(tmp_path, np.tile(line, (8, 40, 1))), "--background", "none", "--fft-size", 256)
    alone = ("--screenshot-view", "3d", "--view-size", "500x500", "--range", "0:40")
    shown = view(tmp_path, *flags, *SPACING, *alone, keys="K", backend=backend)
    legend = shown["saved_view"]["3d"]
    picture = cut(shown.screen, legend["area"])
    brightest = picture[len(picture) // 2 - 5, picture.shape[1] // 2]
    assert read_off(shown.screen, legend, brightest) == pytest.approx(export(*flags).max(), abs=0.5)
    assert shown.screen.shape[1] == 500 and max(margins(shown.screen)) <= 8

    # The box of 400 by 240 µm is turned by 28 degrees and tilted by 27.
    turn, tilt = np.radians([28, 27])
    each = picture.shape[1] / (400 * np.cos(turn) + 240 * np.sin(turn))
    assert (picture[:, [1, -2], 0] < 255).any(axis=0).all()
    shortened = {
        "depth": np.cos(tilt),
        "line": np.hypot(np.cos(turn), np.sin(turn) * np.sin(tilt)),
        "frame": np.hypot(np.sin(turn), np.cos(turn) * np.sin(tilt)),
    }
    assert set(legend["scale_bars"]) == set(shortened)
    for axis, bar in legend["scale_bars"].items():
        wanted = float(bar["label"].removesuffix(" µm")) * each * shortened[axis]
        start, end = np.array([bar["from"], bar["to"]])
        along = (end - start) / np.linalg.norm(end - start)
        x, y = (start + np.arange(-5, wanted + 5)[:, None] * along).astype(int).T
        assert (shown.screen[y, x, 0] < 224).sum() == pytest.approx(wanted, abs=2)


def test_a_view_alone_has_every_pixel_in_true_aspect(tmp_path, export, backend):
    name = save(tmp_path, stairs(2, lines=1100))
    flags = ("--depth-step", 4, "--line-step", 8, "--screenshot-view", "bscan")
    shown = view(tmp_path, name, *flags, keys="Right", backend=backend)
    picture = cut(shown.screen, shown["saved_view"]["bscan"]["area"])[..., 0]
    assert picture.shape == (128, 2200)
    assert np.abs(picture - shown.levels(export(name)[1]).repeat(2, axis=1)).max() <= 1
    assert max(margins(shown.screen)) <= 0.008 * shown.screen.shape[1]


def test_the_key_saves_the_view_that_it_is_in_at_any_size(tmp_path):
    flags = (save(tmp_path, stairs()), *SPACING)
    keys = "V U Ctrl+P settle mark enface:3,3 Ctrl+P mark move:300,220 Ctrl+P mark"
    small = view(tmp_path, *flags, "--view-size", "450x300", keys=keys)
    assert [list(mark["saved_view"]) for mark in small.marks] == [["section"], ["enface"], ["3d"]]
    files = [np.asarray(Image.open(tmp_path / f"scan-00{i}.png"), float) for i in (1, 2, 3)]
    for pixels in files:
        assert max(pixels.shape[0] / 300, pixels.shape[1] / 450) == 1 and max(margins(pixels)) <= 7
    _, _, width, height = small.marks[1]["saved_view"]["enface"]["area"]
    assert width == pytest.approx(height * 480 / 720, abs=1)

    def text_height(size):
        shown = view(tmp_path, *flags, "--view-size", size, "--screenshot-view", "enface")
        x, y, _, _ = shown["saved_view"]["enface"]["area"]
        numbers = shown.screen[y + 30 : -200, x // 2 : x * 5 // 6, 0].min(axis=1) < 128
        return np.median([len(run) for run in "".join(" #"[int(n)] for n in numbers).split()])

    assert text_height("1600x1600") == pytest.approx(2 * text_height("800x800"), abs=2)


def flowing():
    """Two repeats of still tissue, with a patch whose speckle changes."""
    patch = np.zeros((8, 90, 1))
    patch[1::2, 30:60] = 3
    rng = np.random.default_rng(5)
    blood = SCANNER.fringes(*SCANNER.tissue(rng, 60, 80, (8, 90), 2))
    still = layers().sum(axis=0).repeat(2, axis=0)
    return SCANNER.save("in.npy", SCANNER.record(still + patch * blood, rng, 30))


@pytest.mark.parametrize("more", ["", "--flatten --average 2 --average-lines 2"])
def test_flow_lies_in_colour_over_the_structure(tmp_path, export, backend, more):
    flags = (*flowing(), "--repeats", 2, "--depth", "4:80", *more.split())
    angio = (*flags, "--output", "angio", "--range", "0:1")
    keys = "Right mark Ctrl+U V F settle bscan:20,50"
    shown = view(tmp_path, *angio, keys=keys, size="800x600", backend=backend)
    assert shown.marks[0]["structure_frames"] == 0 < shown["structure_frames"]
    flow = export(*angio, backend=backend)
    structure = export(*flags, "--average", 4 if more else 2, backend=backend)
    assert shown["cursor"]["value"] == pytest.approx(flow[1, 50, 20], abs=1e-3)
    line = flow.shape[2] // 2
    planes = {
        "bscan": lambda volume: volume[1],
        "section": lambda volume: volume[..., line].T,
        "enface": lambda volume: np.nanmean(volume, axis=1),
    }
    for name, plane in planes.items():
        legend, values = shown["views"][name], plane(flow)
        colours = at_middles(shown.area(name), values.shape)
        level = np.interp(values, legend["range"], [0, 1])
        still, strong = level < 0.14, level > 0.41
        grey = np.interp(plane(structure), legend["structure_range"], [0, 255])
        agrees = np.abs(colours - grey[..., None]).max(axis=2)[still] <= 1.5
        assert agrees.mean() > (0.95 if more else 0.999)  # the top surface is drawn on it
        assert grey[still].std() > 10
        read = read_off(shown.screen, legend, np.median(colours[strong][:1], axis=0))
        assert read == pytest.approx(min(values[strong][0], legend["range"][1]), abs=0.02)
        assert (np.ptp(colours[strong], axis=1) > 40).all()


def test_live_flow_lies_over_the_structure_as_a_recordings_does(tmp_path, backend):
    name, *given = flowing()
    given += ["--output", "angio", "--repeats", 2, "--range", "0:1"]
    given += ["--screenshot-view", "bscan", "--view-size", "200x200"]
    recorded = view(tmp_path, name, *given, keys="End Ctrl+U", size="60x40", backend=backend)
    np.load(tmp_path / name).astype("<f4").tofile(tmp_path / "in.raw")
    layout = ("--samples", SCANNER.samples, "--lines", 90, "--type", "f32")
    with open(tmp_path / "in.raw", "rb") as stream:
        more = {"size": "60x40", "backend": backend, "stdin": stream}
        live = view(tmp_path, "-", *layout, *given, keys="received:8 Ctrl+U", **more)
    assert live["structure_frames"] > 0 and np.abs(live.screen - recorded.screen).max() <= 2


@pytest.mark.parametrize("output", ["phase", "doppler --sinusoidal"])
def test_a_structure_that_would_not_line_up_is_left_out(tmp_path, output):
    shown = view(tmp_path, *recording(), "--output", *output.split(), "--register", "--underlay")
    assert "the structure is left out: --register" in shown["notices"][-1]
    assert shown["views"]["bscan"]["structure_range"] is None


def test_an_axis_near_90_degrees_keeps_its_colour_when_reduced(tmp_path, export, backend):
    flags = (*SHORT.save("in.npy", scene(45, 90), "none"), "--channels=2", "--output", "axis")
    flags += ("--depth", "30:90")
    axis = export(*flags)
    assert np.nanmin(np.abs(axis)) > 80 and 0.2 < (axis > 0).mean() < 0.8
    red = np.array([0xE8, 0x74, 0x6C])
    shrunk = view(tmp_path, *flags, size="20x20", backend=backend)
    assert np.abs(shrunk.screen - red).max() < 25
    keys = "V Z F settle section:0,30"
    reduced = view(tmp_path, *flags, "--volume-memory", 0.003, keys=keys, backend=backend)
    assert reduced["volume"]["reduced"]["depth"] > 1 and abs(reduced["cursor"]["value"]) > 80
    assert reduced["views"]["enface"]["range"] == [-90, 90]
    for name in SIDES:
        assert np.abs(reduced.area(name) - red).max() < 25
    block = reduced.area("3d")
    assert (block[..., 1] <= block[..., 0] + 15).all() and (block[..., 0] > 2 * block[..., 2]).any()


def bead(folder):
    spectra = np.zeros((16, 16, 64), np.float32)
    spectra[6:10, 12:15] = 100 * np.cos(2 * np.pi * 16 * np.arange(64) / 64)
    return save(folder, spectra), "--background", "none", "--range", "0:30"


@needs_ffmpeg
@runs_ffmpeg
def test_a_turn_takes_a_bead_once_round_while_keys_work(tmp_path, backend):
    flags = (*bead(tmp_path), "--view-size", "65x65", "--fps", 12)
    shown = view(tmp_path, *flags, keys="K Ctrl+T Right mark", size="60x40", backend=backend)
    assert shown.marks[0]["frame"] == 1 and shown.marks[0]["turn_percent"] < 50
    assert shown["volume"]["turn"] == -28 and shown["turn_percent"] is None
    frames, rate = frames_of(tmp_path / "scan-001.mp4")
    assert rate == "12/1"
    assert frames.shape[0] == 120 and max(frames.shape[1:3]) == 64
    bright = frames[..., 0] > 150
    across = (bright.sum(axis=1) @ (np.arange(frames.shape[2]) + 0.5)) / bright.sum(axis=(1, 2))
    width = frames.shape[2]
    radius = (13.5 - 8) / 16 * width / np.sqrt(2)
    wanted = width / 2 + radius * np.cos(np.radians(-28 + 3 * np.arange(120)))
    assert np.abs(across - wanted).max() < 1.5


@needs_ffmpeg
@runs_ffmpeg
def test_escape_cancels_a_turn_and_leaves_nothing(tmp_path):
    keys = "Ctrl+Shift+T Right*3 mark Escape Right"
    shown = view(tmp_path, *bead(tmp_path), "--view-size", "64x64", keys=keys, size="60x40")
    assert shown.marks[0]["turn_percent"] > 0 and shown["frame"] == 4
    assert "cancelled" in shown["notices"][-1]
    assert {path.name for path in tmp_path.iterdir()} == {"scan.npy", "report.json", "screen.png"}


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--turn turn.avi", 2, ".mp4 or .gif"),
        ("--turn turn.gif", 1, "needs the program ffmpeg"),
        ("--screenshot-view enface", 2, "add --screenshot"),
        ("--view-size 500", 2, "expected WxH"),
    ],
)
def test_refusals(tmp_path, monkeypatch, flags, status, words):
    name = save(tmp_path, stairs(1))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert words in refusal(tmp_path, name, "--headless", *flags.split(), status=status)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def walk_through(fv, heading, *more):
    """Runs the commands under that heading of the manual, with `more` after the viewer's."""
    page = (ROOT / "docs/viewer/figures.md").read_text(encoding="utf-8")
    text = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    commands = [shlex.split(line)[1:] for line in text.replace("\\\n", "").splitlines()]
    assert len(commands) <= 5
    for words in commands:
        fv(*words, *(more if "--headless" in words else ()))


def test_from_a_headerless_file_to_a_figure(tmp_path, fv, export):
    fv("phantom", "-o", "true.raw", "--frames", 1, "--lines", 64)
    shutil.copy(tmp_path / "true.raw", tmp_path / "scan.raw")
    walk_through(fv, "From a headerless file to a figure", "--report", "report.json")
    figure = np.asarray(Image.open(tmp_path / "figure.png"), float)
    legend = json.loads((tmp_path / "report.json").read_text())["saved_view"]["bscan"]
    picture = cut(figure, legend["area"])[..., 0]
    assert picture.shape == (2 * 512, 2 * 64 * 12 // 2)

    def likeness(name):
        levels = np.interp(export(name)[0], legend["range"], [0, 255])
        shifted = (np.roll(resized(picture, levels.shape), by, axis=0) for by in range(-20, 21))
        return max(np.corrcoef(levels.ravel(), each.ravel())[0, 1] for each in shifted)

    assert likeness("true.raw") > max(0.9, likeness("scan.raw") + 0.05)


@needs_ffmpeg
@runs_ffmpeg
def test_from_a_volume_to_a_thickness_map_and_a_movie(tmp_path, fv):
    flags = SCANNER.save("volume.npy", spectra())
    fv("info", *flags, "--save-settings", "volume.npy.fringeview.ini")
    heading = "From a volume to a thickness map and a movie"
    walk_through(fv, heading, "--view-size", "64x64")
    thickness = np.asarray(Image.open(tmp_path / "thickness.tif"))
    assert np.sqrt(np.mean((thickness / SCANNER.bin_um - (MIDDLE - TOP)) ** 2)) < 1.5
    figure = np.asarray(Image.open(tmp_path / "thickness.png"), float).sum(axis=2)
    assert np.corrcoef(figure.ravel(), resized(thickness, figure.shape).ravel())[0, 1] > 0.95
    frames = frames_of(tmp_path / "turn.mp4")[0].astype(float)
    assert len(frames) == 120 and np.abs(frames[0] - frames[30]).mean() > 2

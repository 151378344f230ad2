"""The figures of rulers and boxes, the noise, and their tables, against NumPy on `export`."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_surfaces import recording
from viewing import SAMPLES, save, stairs, view

STEPS = ("--depth-step", 4, "--line-step", 10, "--frame-step", 25)


def drag(start, end, pane="bscan"):
    return f"{pane}:{start[0]},{start[1]} press {pane}:{end[0]},{end[1]} release"


def table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(rows, name, **where):
    chosen = [row for row in rows if all(row[key] == str(word) for key, word in where.items())]
    return np.array([float(row[name] or "nan") for row in chosen])


def inside(image, box, down="depths", across="lines"):
    return image[slice(*map(int, box[down])), slice(*map(int, box[across]))].astype(float)


def noise_db(values):
    return np.sort(values, axis=None)[(values.size - 1) // 2] - 10 * np.log10(np.log(2))


def assert_box(box, values, noise):
    snr = 10 * np.log10((10 ** (values / 10)).mean()) - noise
    found = [box["mean"], box["deviation"], box["snr_db"]]
    assert_allclose(found, [values.mean(), values.std(), snr], atol=0.01)


def test_no_crop_changes_a_box(tmp_path, export, backend):
    name = save(tmp_path, stairs(2))
    crops = ["10:60", "25:128", "70:90", "0:128"]
    for crop in crops:
        (tmp_path / f"{crop[:1]}.ini").write_text(f"depth = {crop}\n")
    drops = " ".join(f"drop:{crop[:1]}.ini mark" for crop in crops)
    moved = f"{drag((5, 100), (40, 110))} Ctrl+N drop:1.ini Left"
    keys = f"X {drag((4, 15), (30, 40))} Right {drops} {moved}"
    shown = view(tmp_path, name, keys=keys, backend=backend)
    images = export(name).astype(float)
    for crop, mark in zip(crops, shown.marks, strict=True):
        first = int(crop.split(":")[0])
        assert mark["box"]["depths"] == [15 - first, 41 - first]
        assert mark["noise"]["depths"] == [96 - first, 128 - first]
        assert mark["measurements"][0]["note"] == ("beyond --depth" if first > 15 else None)
        assert_box(mark["box"], images[1, 15:41, 4:31], noise_db(images[1, 96:]))
    assert_box(shown["box"], images[0, 15:41, 4:31], noise_db(images[0, 100:111, 5:41]))


def test_marks_follow_the_sample_through_saved_settings(tmp_path, export, backend):
    name = save(tmp_path, stairs(2))
    changes = "fft-size = 512\ndepth = 20:120\ncrop-lines = 4:44\nrefractive-index = 1.25\n"
    (tmp_path / "other.ini").write_text(changes)
    marks = f"X {drag((8, 15), (30, 40))} R {drag((6, 20), (36, 50))}"
    keys = f"{marks} mark drop:other.ini S Ctrl+M Ctrl+G"
    shown = view(tmp_path, name, *STEPS, keys=keys, backend=backend)
    box, ruler = shown["measurements"]
    assert (box["depths"], box["lines"]) == ([10, 62], [4, 27])
    assert (ruler["depths"], ruler["lines"]) == ([20, 80], [2, 32])
    assert shown.marks[0]["ruler"]["um"] == pytest.approx(np.hypot(300, 120))
    assert ruler["um"] == pytest.approx(np.hypot(300, 96))
    image = export(name, "--settings", "scan-001.ini")[0]
    noise = noise_db(export(name, "--settings", "scan-001.ini", "--depth", "192:256")[0])
    assert_box(box, inside(image, box), noise)

    rows = table("scan-001.marks.csv")
    assert [row["kind"] for row in rows] == ["box", "ruler", "noise", "peak"]
    assert {(row["file"], row["frame"], row["unit"]) for row in rows} == {(name, "0", "dB")}
    saved = [column(rows, name, mark=1)[0] for name in ("value", "deviation", "snr_db", "pixels")]
    assert_allclose(saved, [box["mean"], box["deviation"], box["snr_db"], 52 * 23], rtol=1e-7)
    assert column(rows, "length_um", mark=2) == pytest.approx(ruler["um"])

    rows = table("scan-001.plots.csv")
    lines = np.floor(np.linspace(2, 32, 61) + 0.5).astype(int)
    assert_allclose(column(rows, "value", mark=2), image[np.arange(20, 81), lines], atol=0.01)
    assert_allclose(column(rows, "x", mark=2), np.linspace(0, ruler["um"], 61))
    line = shown["cursor"]["line"]
    assert_allclose(column(rows, "value", plot="ascan"), image[:, line], atol=0.01)
    assert_allclose(column(rows, "x", plot="ascan"), np.arange(20, 120) * 1.6)
    spectra = stairs(2)[0, 4:44]
    assert_allclose(column(rows, "value", plot="spectrum"), spectra[line])
    fringe = spectra[line] - spectra.mean(axis=0)
    assert_allclose(column(rows, "value", plot="fringe"), fringe, atol=0.01)
    units = {row["plot"]: (row["x_unit"], row["unit"]) for row in rows}
    assert units["ascan"] == units["profile"] == ("um", "dB")


@pytest.mark.parametrize(
    "flags", ["--average 2", "--average 4 --average-lines 2", "--despeckle 1", "--sinusoidal"]
)
def test_a_box_of_noise_reads_0_db_however_it_is_smoothed(tmp_path, export, flags):
    name = save(tmp_path, np.random.default_rng(3).normal(0, 6, (4, 128, SAMPLES)))
    flags = (*flags.split(), "--output", "amplitude", "--depth", "20:90")
    box = view(tmp_path, name, *flags, keys=f"X {drag((0, 0), (63, 69))}")["box"]
    assert abs(box["snr_db"]) < 0.4
    assert box["mean"] == pytest.approx(inside(export(name, *flags)[0], box).mean(), rel=1e-4)


def test_a_long_profile_runs_either_way(tmp_path, export, backend):
    name = save(tmp_path, stairs(1, lines=200))
    keys = f"R {drag((190, 3), (2, 97))} {drag((50, 120), (60, 0))} Ctrl+G"
    shown = view(tmp_path, name, keys=keys, size="800x600", backend=backend)
    rows, image = table("scan-001.plots.csv"), export(name)[0]
    for mark, ends, count in ((1, [(3, 190), (97, 2)], 189), (2, [(120, 50), (0, 60)], 121)):
        pixels = np.array([column(rows, axis, mark=mark) for axis in ("depth", "line")], int)
        assert np.abs(pixels.T - np.linspace(*ends, count)).max() <= 0.5 + 1e-9
        assert_allclose(column(rows, "value", mark=mark), image[tuple(pixels)], atol=0.01)
    plot = shown.area("fringe")
    across = np.nonzero(plot[..., 1] - np.maximum(plot[..., 0], plot[..., 2]) > 30)
    highest = (across[1][across[0].argmin()] - across[1].min()) / np.ptp(across[1])
    assert highest == pytest.approx(column(rows, "value", mark=2).argmax() / 120, abs=0.03)


def test_the_volumes_views_are_measured_as_shown(tmp_path, export, backend):
    name = save(tmp_path, stairs(12))
    boxes = f"X {drag((3, 1), (40, 4), 'enface')} {drag((1, 10), (4, 70), 'section')}"
    keys = f"V settle {boxes} R {drag((44, 0), (0, 5), 'enface')} End settle Ctrl+G mark V"
    flags = (name, *STEPS, "--volume-frames", 6)
    shown = view(tmp_path, *flags, keys=keys, size="800x600", backend=backend)
    above, beside, ruler = shown.marks[0]["measurements"]
    volume = export(name).astype(float)
    enface = volume.mean(axis=1)
    assert above["frames"] == beside["frames"] == [7, 11]
    for box, values in ((above, enface[7:11, 3:41]), (beside, volume[7:11, 10:71, 24])):
        assert_allclose([box["mean"], box["deviation"]], [values.mean(), values.std()], atol=0.01)
        assert box["snr_db"] is box["note"] is None
    rows = table("scan-001.plots.csv")
    pixels = tuple(column(rows, axis, mark=3).astype(int) for axis in ("frame", "line"))
    assert_allclose(column(rows, "value", mark=3), enface[pixels], atol=0.01)
    assert ruler["um"] == pytest.approx(np.hypot(440, 125)) and len(pixels[0]) == 45
    assert (shown["box"]["mean"], shown["measurements"][0]["note"]) == (None, "no volume")

    small = view(tmp_path, *flags, "--volume-memory", 0.03, keys=f"V settle {boxes}")
    assert small["measurements"][0]["note"] == "reduced volume"


def test_a_box_on_a_map_is_in_the_maps_unit(tmp_path, export):
    flags = (*recording(), "--enface", "thickness", "--output", "phase")
    keys = f"V settle X {drag((10, 1), (60, 3), 'enface')} Ctrl+M"
    view(tmp_path, *flags, keys=keys, size="640x480")
    row, values = table("in-001.marks.csv")[0], export(*flags)[0, 1:4, 10:61]
    assert (row["quantity"], row["snr_db"]) == ("thickness", "") and row["unit"] in ("um", "bins")
    assert float(row["value"]) == pytest.approx(np.nanmean(values), abs=0.01)


def test_what_cannot_be_right_is_left_out(tmp_path, export):
    name = save(tmp_path, stairs(1))
    corner = f"X {drag((0, 127), (2, 127))} Ctrl+N"
    keys = f"{corner} {drag((8, 90), (40, 127))} R {drag((3, 9), (9, 30))} mark O*2"
    shown = view(tmp_path, name, "--flatten", keys=keys)
    flat, (box, ruler) = export(name, "--flatten")[0], shown.marks[0]["measurements"]
    assert np.isnan(inside(flat, shown.marks[0]["noise"])).all()
    assert box["snr_db"] is None and shown.marks[0]["noise"]["note"] == "no values"
    assert box["mean"] == pytest.approx(np.nanmean(inside(flat, box)), abs=0.01)
    assert (box["note"], ruler["note"]) == ("has gaps", "as flattened")
    assert shown["panel"]["output"] == "doppler" and shown["noise"] is None

    blank = save(tmp_path, np.zeros((1, 48, SAMPLES), np.uint16))
    assert view(tmp_path, blank, keys="X Enter Enter")["box"]["snr_db"] is None


def test_a_vibration_is_saved_against_time(tmp_path, export):
    phase = np.pi + 0.5 * np.sin(2 * np.pi * np.arange(64) / 8)[:, None]
    name = save(tmp_path, 300 * np.cos(2 * np.pi * 40 * np.arange(SAMPLES) / SAMPLES + phase))
    flags = (name, *STEPS, "--line-rate", 8000, "--output", "phase", "--flow-threshold", -200)
    keys = f"X {drag((0, 40), (63, 40))} R {drag((0, 60), (16, 60))} bscan:9,40 Ctrl+G Ctrl+M"
    shown = view(tmp_path, *flags, keys=keys)
    rows, values = table("scan-001.plots.csv"), export(*flags)[0, 40]
    assert_allclose(column(rows, "value", plot="trace"), values, atol=1e-4)
    assert_allclose(column(rows, "x", plot="trace"), np.arange(64) / 8)
    assert column(rows, "x", plot="tones")[column(rows, "value", plot="tones").argmax()] == 1000
    assert shown["ruler"]["um"] is None
    assert column(table("scan-001.marks.csv"), "length_ms", mark=2) == 2
    assert values.std() > 2 and abs(shown["box"]["mean"]) == pytest.approx(np.pi, abs=0.01)
    assert shown["box"]["deviation"] == pytest.approx(0.5 / np.sqrt(2), abs=0.01)


def test_live_input_is_measured_beyond_its_crop(tmp_path, export, backend):
    stairs(3).tofile(tmp_path / "in.raw")
    flags = ("--samples", SAMPLES, "--lines", 48)
    keys = f"X {drag((4, 5), (30, 30))} received:3 wait:0.1 Ctrl+M"
    with open(tmp_path / "in.raw", "rb") as stream:
        more = {"keys": keys, "stdin": stream, "backend": backend}
        shown = view(tmp_path, "-", *flags, "--depth", "10:60", **more)
    images = export("in.raw", *flags).astype(float)
    assert_box(shown["box"], images[2, 15:41, 4:31], noise_db(images[2, 96:]))
    row = table("live-001.marks.csv")[0]
    assert float(row["value"]) == pytest.approx(images[int(row["frame"]), 15:41, 4:31].mean(), 1e-3)


@pytest.mark.parametrize(
    "stem",
    ["=1+1", "-x", "@a, 'é'"],
)
def test_a_files_name_stays_text(tmp_path, stem):
    name = save(tmp_path, stairs(1), f"{stem}.npy")
    (tmp_path / f"{stem}-001.marks.csv").write_text("kept")
    view(tmp_path, f"./{name}", keys="X Enter Enter Ctrl+M", size="60x40")
    row = table(f"./{stem}-002.marks.csv")[0]
    assert row["file"] == f"'{name}" and float(row["noise_db"]) < 0
    assert (tmp_path / f"{stem}-001.marks.csv").read_text() == "kept"

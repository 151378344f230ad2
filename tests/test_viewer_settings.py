"""The viewer's settings: saved with the display, undone and redone, and compared."""

import random

import numpy as np
import pytest
from conftest import run_program
from PIL import Image
from viewing import blurred, move, resized, save, stairs, view

SPACING = ("--depth-step", "4", "--line-step", "10", "--frame-step", "20")


def exported(folder, name, *args):
    run_program("export", name, *args, "--backend", "cpu", "-o", "images.npy", cwd=folder)
    return np.load(folder / "images.npy")


def pictures(shown):
    return [
        shown.area(name) for name in ("bscan", "section", "enface", "3d") if shown["areas"][name]
    ]


def rows_of(report):
    """The en face view's levels mean nothing until it has been computed."""
    computed = report["volume"] and report["volume"]["complete"]
    return {k: v for k, v in report["panel"].items() if computed or not k.startswith("enface_")}


def assert_same_picture(a, b):
    assert rows_of(a) == rows_of(b)
    for field in ("zoom", "areas", "frame", "cursor"):
        assert a[field] == b[field], field
    for one, other in zip(pictures(a), pictures(b), strict=True):
        assert one.std() > 3
        assert np.array_equal(one, other)


# ---- Saving ----


@pytest.mark.parametrize(
    ("flags", "keys"),
    [
        ((), "M*2 ]*3 Z G T Right*3 ,*3 + Y"),
        (("--depth", "10:100"), "V M*3 J K Alt+Left*2 > . L Enter .*2 Enter L Right +"),
        (("--volume-frames", "4"), "V F End U + U U"),
        (("--surfaces", "1", "--slab-surface", "0"), "V settle L Enter . Enter L"),
        (("--output", "doppler", "--underlay"), "M"),
        ((), "V Q settle Tab*{rows} N 1 Enter Q"),
    ],
)
def test_saved_settings_bring_back_the_picture(tmp_path, backend, flags, keys):
    name = save(tmp_path, stairs(8, 24))
    how = {"size": "640x520", "backend": backend}
    if "{rows}" in keys:  # to the en face view's black level
        rows = list(view(tmp_path, name)["panel"])
        keys = keys.format(rows=rows.index("colormap") - rows.index("refractive_index") - 1)
    tuned = view(tmp_path, name, *SPACING, *flags, keys=f"{keys} settle S", **how)
    assert_same_picture(tuned, view(tmp_path, name, "--settings", "scan-001.ini", **how))
    other = "M*4 Z T G*2 V K + PageDown [*9 >"
    assert_same_picture(tuned, view(tmp_path, name, keys=f"{other} drop:scan-001.ini", **how))


def test_each_choice_has_a_flag(tmp_path):
    name = save(tmp_path, stairs(8, 24))
    flags = (
        "--colormap ember --pixels smooth --volume --projection max --rendering max --opacity 0.3 "
        "--slab 20:60 --range 10:70 --enface-range 30:60 --camera 10,40 --cursor 5,7,33 "
        "--plots off --zoom-depths 20:50 --zoom-lines 4:12 --zoom-frames 2:99 --depth 10:"
    )
    shown = view(tmp_path, name, *flags.split(), size="640x520")
    wanted = {"colormap": "ember", "pixels": "smooth", "projection": "maximum", "opacity": 0.3}
    wanted |= {"rendering": "maximum", "slab_from": 10, "slab_to": 50, "black": 10, "white": 70}
    assert wanted | {"enface_black": 30, "enface_white": 60} == {
        key: shown["panel"][key] for key in [*wanted, "enface_black", "enface_white"]
    }
    assert [shown["zoom"][a] for a in ("depth", "line", "frame")] == [[10, 40], [4, 12], [2, 8]]
    assert [shown["cursor"][a] for a in ("frame", "line", "depth")] == [5, 7, 23]
    assert (shown["volume"]["turn"], shown["volume"]["tilt"]) == (10, 40)
    assert shown["areas"]["ascan"] is None


def test_a_saved_display_changes_no_exported_value(tmp_path):
    name = save(tmp_path, stairs(8, 24))
    view(tmp_path, name, keys="V J T F + Right L Enter . Enter S")
    saved = ("--settings", "scan-001.ini")
    assert np.array_equal(exported(tmp_path, name, *saved), exported(tmp_path, name))
    depths = exported(tmp_path, name)[:, 64:75]
    assert np.array_equal(exported(tmp_path, name, *saved, "--enface", "max")[0], depths.max(1))
    run_program("export", name, *saved, *SPACING, "--frames", "0:1", "-o", "a.png", cwd=tmp_path)
    assert Image.open(next(tmp_path.glob("a*.png"))).mode == "L"


def test_a_calibration_that_is_dropped_leaves_the_display_alone(tmp_path):
    name = save(tmp_path, stairs(8, 24))
    (tmp_path / "sharp.ini").write_text("[fringeview]\nversion = 1\ndispersion = 3,0\n")
    shown = view(tmp_path, name, "--colormap", "amber", "--volume", keys="M V End drop:sharp.ini")
    assert (shown["panel"]["colormap"], shown["panel"]["d2"]) == ("ember", 3)
    assert (shown["volume"], shown["frame"]) == (None, 7)


def test_places_of_a_larger_recording_keep_within_this_one(tmp_path):
    places = ("--cursor", "900,900,-5", "--zoom-lines", "500:600", "--projection", "thickness")
    shown = view(tmp_path, save(tmp_path, stairs(8, 24)), *places)
    assert [shown["cursor"][a] for a in ("frame", "line", "depth")] == [7, 23, 0]
    assert (shown["zoom"]["line"], shown["panel"]["projection"]) == ([0, 24], "mean")
    assert "needs --surfaces 2" in shown.stderr


# ---- Undo and redo ----


def test_undo_and_redo_retrace_random_events(tmp_path, backend):
    name = save(tmp_path, stairs(4, 16, 128))
    (tmp_path / "crop.ini").write_text("[fringeview]\nversion = 1\ncrop-samples = 16:112\n")
    (tmp_path / "pad.ini").write_text("[fringeview]\nversion = 1\nfft-size = 256\ndepth = 8:\n")
    words = "D Shift+E W O Shift+O B ] { A M Z T G F V J K Q Up Up Down Tab Tab Shift+Tab".split()
    words += ["Ctrl+U", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "\\", "|", "drop:crop.ini", "drop:pad.ini"]
    rng = random.Random(3)
    script = " ".join(f"{rng.choice(words)} mark" for _ in range(90))
    back, forth = "Ctrl+Z mark " * 90, "Ctrl+Shift+Z mark " * 90
    keys = f"mark {script} {back} {forth}"
    marks = view(tmp_path, name, "--cursor", "0,0,20", keys=keys, backend=backend).marks
    steps = {}
    for report in marks[:91]:
        steps[report["undo"]] = report
    assert marks[90]["undo"] > 30
    assert (marks[180]["undo"], marks[-1]["redo"]) == (0, 0)
    for report in marks[91:]:
        then = steps[report["undo"]]
        now, before = rows_of(report), rows_of(then)
        assert all(now[row] == before[row] for row in now.keys() & before.keys())
        assert (report["volume"] is None) == (then["volume"] is None)
        assert (report["areas"]["ascan"] is None) == (then["areas"]["ascan"] is None)
        if report["cursor"]["line"] == then["cursor"]["line"]:
            assert report["peak"] == then["peak"]


def test_undo_takes_back_a_calibration_a_background_and_a_layout(tmp_path, backend):
    name = save(tmp_path, blurred())
    (tmp_path / "crop.ini").write_text("[fringeview]\nversion = 1\ncrop-samples = 32:224\n")
    changes = "S C settle S B S Right B Left S drop:crop.ini S "
    keys = changes + "Ctrl+Z S " * 4 + "Ctrl+Y S " * 4
    assert view(tmp_path, name, keys=keys, backend=backend)["undo"] == 4
    files = [path.read_text() for path in sorted(tmp_path.glob("scan-*.ini"))]
    assert len(files) == 13 and len(set(files[:5])) == 5
    assert files[5:] == files[3::-1] + files[1:5]


def test_a_drag_is_one_step_and_a_change_ends_what_could_be_redone(tmp_path):
    name = save(tmp_path, stairs(4, 16))
    first = view(tmp_path, name, size="800x600")
    places = [move(first["areas"]["histogram"], across, 0.5) for across in (0.1, 0.15, 0.2)]
    keys = f"{places[0]} press {places[1]} {places[2]} release mark Ctrl+Z mark D mark Ctrl+Z*2"
    shown = view(tmp_path, name, keys=keys, size="800x600")
    assert [(m["undo"], m["redo"]) for m in shown.marks] == [(1, 0), (0, 1), (1, 0)]
    assert rows_of(shown) == rows_of(first) != rows_of(shown.marks[0])
    assert shown["notices"][-2:] == ["undone: Dispersion d2 is 0 again", "there is nothing to undo"]


def test_the_oldest_steps_give_way_and_another_recording_has_none(tmp_path):
    name = save(tmp_path, stairs(2, 2, 64))
    shown = view(tmp_path, name, keys=f"size:0x0 D*300 Ctrl+Z*300 mark Ctrl+Y drop:{name}")
    assert shown.marks[0]["panel"]["d2"] == 0.5 * (300 - 255)
    assert (shown["undo"], shown["redo"]) == (0, 0)


# ---- Comparing ----


def assert_part(shown, area, image, columns):
    x, y, width, height = area
    grey = shown.screen[y : y + height, x : x + width, 0]
    wanted = resized(shown.levels(image), grey.shape)
    below_caption = np.s_[40:, columns]
    assert wanted[below_caption].std() > 5
    assert np.abs(grey - wanted)[below_caption].max() <= 1.5


def test_a_divider_has_the_kept_settings_at_its_left(tmp_path, backend):
    name = save(tmp_path, stairs())
    area = view(tmp_path, name, size="800x600")["areas"]["bscan"]
    drag = f"{move(area, 0.5, 0.5)} press {move(area, 0.3, 0.5)} release Ctrl+."
    shown = view(tmp_path, name, keys=f"\\ D*40 Right*2 {drag}", size="800x600", backend=backend)
    kept, now = exported(tmp_path, name)[2], exported(tmp_path, name, "--dispersion", "20,0")[2]
    assert shown["comparison"]["divider"] == pytest.approx(0.35, abs=0.003)
    at = round(0.35 * area[2])
    assert_part(shown, area, kept, np.s_[: at - 4])
    assert_part(shown, area, now, np.s_[at + 4 :])
    pixel = shown["cursor"]["depth"], shown["cursor"]["line"]
    values = shown["comparison"]["value"], shown["cursor"]["value"]
    assert values == pytest.approx((kept[pixel], now[pixel]), abs=0.05)


def test_sides_may_differ_in_averages_padding_and_file(tmp_path, backend):
    name = save(tmp_path, stairs())
    (tmp_path / "b.ini").write_text("[fringeview]\nversion = 1\naverage = 2\nfft-size = 512\n")
    flags = ("--average", "3", "--cache", "0.2")
    keys = "\\ \\ drop:b.ini End Left*2 settle"
    shown = view(tmp_path, name, *flags, keys=keys, size="900x600", backend=backend)
    assert shown["cached_frames"] == 6
    now = exported(tmp_path, name, "--settings", "b.ini")[9]
    assert_part(shown, shown["areas"]["bscan"], now, np.s_[:])
    # A bin of the kept image is two of these, and its middle is that of the first.
    kept = np.repeat(exported(tmp_path, name, *flags[:2])[6], 4, axis=0)
    assert_part(shown, shown["comparison"]["area"], np.vstack([kept[1:], kept[-1:]]), np.s_[:])


def test_what_cannot_share_the_axes_and_the_colour_bar_is_not_drawn(tmp_path):
    name = save(tmp_path, stairs(4, 16))
    (tmp_path / "all.ini").write_text("[fringeview]\nversion = 1\ndepth = 0:\n")
    (tmp_path / "crop.ini").write_text("[fringeview]\nversion = 1\ncrop-lines = 2:\n")
    keys = "\\ O mark Ctrl+Z mark drop:all.ini mark | mark drop:crop.ini"
    shown = view(tmp_path, name, "--depth", "0:64", keys=keys)
    obstacles = ["another output", None, "a smaller part of the frame", None]
    assert [m["comparison"]["obstacle"] for m in shown.marks] == obstacles
    assert [m["comparison"]["value"] is None for m in shown.marks] == [True, False] * 2
    assert shown["comparison"] is None


@pytest.mark.parametrize("flags", [(), ("--volume-frames", "4", "--flatten")])
def test_live_input_is_compared_and_undone(tmp_path, backend, flags):
    stairs(4).tofile(tmp_path / "in.raw")
    flags += ("--samples", "256", "--lines", "48")
    keys = "received:4 wait:0.1 \\ D*20 B W Ctrl+Z*2 bscan:10,26 settle S"
    with open(tmp_path / "in.raw", "rb") as stream:
        shown = view(tmp_path, "-", *flags, keys=keys, stdin=stream, backend=backend)
    kept = exported(tmp_path, "in.raw", *flags)[3, 26, 10]
    now = exported(tmp_path, "in.raw", *flags, "--dispersion", "10,0")[3, 26, 10]
    assert abs(kept - now) > 1
    values = shown["comparison"]["value"], shown["cursor"]["value"]
    assert values == pytest.approx((kept, now), abs=0.05)
    assert "cursor" not in (tmp_path / "live-001.ini").read_text()

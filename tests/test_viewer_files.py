"""Opening and exporting from the viewer, its recent recordings, and tuning that was not saved."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import run_program
from PIL import Image
from viewing import Shown, blurred, refusal, require_viewer, save, stairs
from viewing import view as view_at

STATE = ("--state", "state")
SLOW = ("--despeckle", "1", "--threads", "1")


def view(*args, size="96x96", **more):
    """A small window is quick to draw."""
    return view_at(*args, size=size, **more)


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def recent(shown):
    return [os.path.basename(entry["file"].replace("\\", "/")) for entry in shown["recent"]]


def test_with_no_window_there_is_no_calibrating_and_no_dialog(tmp_path):
    flags = (save(tmp_path, blurred()), "--headless", "--size", "64x64", *Shown.OUTPUTS)
    require_viewer(run_program(*flags, status=None))
    assert Shown(tmp_path)["calibration"] is None
    notices = view(tmp_path, flags[0], keys="Ctrl+O Ctrl+E")["notices"]
    assert "open:FILE" in notices[-2] and "export:FILE" in notices[-1]


def test_a_screenshots_ending_is_refused_before_any_work(tmp_path):
    flags = ("absent.raw", "--headless", "--screenshot", "picture.jpg")
    assert "picture.jpg: a screenshot is written as PNG" in refusal(tmp_path, *flags, status=2)


def test_escape_closes_a_list_before_it_quits(tmp_path):
    shown = view(tmp_path, save(tmp_path, stairs(3)), keys="H mark Escape Ctrl+R mark Escape End")
    assert [report["card"] for report in (*shown.marks, shown)] == ["keys", "recent", None]
    assert shown["frame"] == 2


@pytest.mark.parametrize("live", [False, True])
def test_a_saved_file_replaces_the_whole_recipe(tmp_path, live):
    (tmp_path / "more.ini").write_text("despeckle = 1\n" + "crop-lines = 4:60\n" * (not live))
    (tmp_path / "scan.raw").write_bytes(blurred(frames=1).tobytes())
    saved = "live-001.ini" if live else "scan-001.ini"
    keys = f"D S mark B C settle drop:more.ini mark drop:{saved}"
    flags = ("-" if live else "scan.raw", "--samples", 256, "--lines", 64)
    with open("scan.raw", "rb") as pipe:
        shown = view(tmp_path, *flags, keys=keys, stdin=pipe)
    before, changed = shown.marks
    assert changed["panel"]["despeckle"] == 1 and changed["panel"]["resampling"] != "none"
    assert shown["panel"] == before["panel"] and shown["cursor"] == before["cursor"]


def test_an_export_has_the_settings_in_force(tmp_path, export, backend):
    name, flags = save(tmp_path, stairs(6)), ("--average", 2, "--depth", "5:100")
    view(tmp_path, name, *flags, keys='D*2 W V export:"a b.npy" export:c.png', backend=backend)
    wanted = export(name, *flags, "--dispersion", "1,0", "--window", "hamming", backend=backend)
    assert np.array_equal(np.load("a b.npy"), wanted)
    assert np.array_equal(
        export(name, "--settings", "a b.npy.settings.ini", backend=backend), wanted
    )
    assert len(list(tmp_path.glob("c_*.png"))) == 3


def test_an_exported_picture_has_the_range_on_screen(tmp_path, export):
    name = save(tmp_path, stairs(1))
    shown = view(tmp_path, name, keys="]*5 {*9 T export:frame.png")
    picture = np.asarray(Image.open("frame.png").convert("L"))
    assert np.abs(picture - shown.levels(export(name)[0])).max() <= 1


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is missing")
@pytest.mark.posix("it needs an ffmpeg of the program's own system")
def test_an_exported_movie_has_the_colours_and_the_aspect_on_screen(tmp_path, fv):
    name, spacing = save(tmp_path, stairs(3)), ("--depth-step", 2, "--line-step", 6)
    panel = view(tmp_path, name, *spacing, keys="M M T export:seen.gif")["panel"]
    look = ("--colormap", "amber", "--true-aspect", f"--range={panel['black']}:{panel['white']}")
    fv("export", name, *spacing, *look, "--backend", "cpu", "-o", "typed.gif")
    assert (Image.open("seen.gif").size, Image.open("seen.gif").n_frames) == ((144, 128), 3)
    assert (tmp_path / "seen.gif").read_bytes() == (tmp_path / "typed.gif").read_bytes()


def test_in_the_en_face_view_its_map_is_exported(tmp_path, export):
    name, crop = save(tmp_path, stairs(8)), ("--depth", "10:100")
    slab = "L bscan:5,12 press bscan:5,29 release U U"
    shown = view(
        tmp_path, name, *crop, keys=f"{slab} J export:map.npy export:map.png", size="800x600"
    )
    wanted = export(name, *crop, "--enface", "max", "--slab", "22:40")
    assert np.array_equal(np.load("map.npy"), wanted) and wanted.shape == (1, 8, 48)
    levels = np.interp(wanted[0], shown["volume"]["enface_range"], [0, 255])
    assert np.abs(np.asarray(Image.open("map.png").convert("L")) - levels).max() <= 1


def test_maps_that_follow_the_surfaces_are_exported(tmp_path, fv, export):
    fv("phantom", "--frames", 4, "--lines", 64, "-o", "eye.npy")
    flags = ("eye.npy", "--surfaces", 2, "--slab-surface", 0)
    view(tmp_path, *flags, keys="V U U export:slab.npy J*3 export:thickness.npy")
    assert np.array_equal(np.load("slab.npy"), export(*flags, "--enface", "mean", "--slab", "0:20"))
    assert np.array_equal(np.load("thickness.npy"), export("eye.npy", "--enface", "thickness"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("open:other.npy export:other.npy", "never written"),
        ("export:scan.jpg", "its ending names no format"),
        ("open:absent.npy export:out.npy", "absent.npy"),
    ],
)
def test_a_script_ends_at_a_file_that_fails(tmp_path, keys, words):
    name, _ = save(tmp_path, stairs(1)), save(tmp_path, stairs(2), "other.npy")
    assert words in refusal(tmp_path, name, "--headless", "--keys", keys, status=1)
    assert files_in(tmp_path) == ["other.npy", "scan.npy"]
    assert np.array_equal(np.load(name), stairs(1)) and len(np.load("other.npy")) == 2


def test_an_export_goes_on_beside_the_window_and_outlasts_its_recording(tmp_path, export):
    name, long = save(tmp_path, stairs(2)), save(tmp_path, stairs(30, 512), "long.npy")
    keys = f"open:{long} start-export:out.npy open:{name} D Right"
    shown = view(tmp_path, name, "--threads", 1, keys=keys)
    assert (shown["exports"], shown["banner"], shown["frame"]) == (1, None, 1)
    assert np.array_equal(np.load("out.npy"), export(long))


@pytest.mark.parametrize("keys", ["Escape settle Home", "Escape"])
def test_a_cancelled_export_leaves_the_earlier_file(tmp_path, keys):
    name = save(tmp_path, stairs(400, 24))
    save(tmp_path, stairs(2), "out.npy")
    keys = f"start-export:out.npy mark drop:out.npy start-export:second.npy Home {keys}"
    shown = view(tmp_path, name, *SLOW, keys=keys)
    assert shown.marks[0]["banner"] == "export" and "still being exported" in shown.stderr
    assert "about to replace it" in shown.stderr and "export was cancelled" in shown.stderr
    assert files_in(tmp_path) == ["out.npy", "report.json", "scan.npy", "screen.png"]
    assert np.array_equal(np.load("out.npy"), stairs(2))


def test_recent_recordings_are_picked_by_key_or_click(tmp_path):
    names = [save(tmp_path, stairs(n + 1), f"{n} ; é=#.npy") for n in range(11)]
    opens = " ".join(f'wait:0.02 open:"{name}"' for name in names[1:])
    shown = view(tmp_path, names[0], *STATE, keys=f"{opens} Ctrl+R")
    assert recent(shown) == names[:1:-1]

    (tmp_path / names[8]).unlink()
    (tmp_path / "elsewhere").mkdir()
    picks = ["Enter", "Down Down Enter", "3", "move:400,300 click", "Delete"]
    keys = " ".join(f"wait:0.02 Ctrl+R {pick} mark" for pick in picks)
    shown = view(tmp_path / "elsewhere", "--state", "../state", keys=keys, size="800x600")
    assert [mark["frames"] for mark in shown.marks] == [11, 8, 10, 7, 7]
    assert [entry["missing"] for entry in shown.marks[0]["recent"]].index(True) == 2
    assert names[9] not in recent(shown) and len(recent(shown)) == 9


@pytest.mark.posix("Windows allows no such name")
def test_any_name_is_remembered(tmp_path):
    name = os.fsdecode(b'-a\n"\xff\\.npy')
    save(tmp_path, stairs(5), name)
    view(tmp_path, f"./{name}", *STATE, keys="D")
    shown = view(tmp_path, *STATE, keys="Ctrl+R 1 Enter")
    assert (shown["frames"], shown["panel"]["d2"]) == (5, 0.5)


def test_viewers_share_the_state_folder_which_stays_small(tmp_path):
    def tune(name, count):
        folder = tmp_path / name
        folder.mkdir()
        names = [save(folder, stairs(1, 4), f"{name}{n}.npy") for n in range(count)]
        keys = " ".join(f"open:{name} D" for name in names)
        return view(folder, "--state", "../state", keys=keys + " Ctrl+R")

    with ThreadPoolExecutor() as pool:
        list(pool.map(tune, "ab", (4, 4)))
    (tmp_path / "state" / "0123456789abcdef.recent").write_bytes(b"damaged")
    (tmp_path / "state" / "notes.txt").write_text("not ours")
    assert sorted(recent(tune("c", 1))) == [f"{name}{n}.npy" for name in "ab" for n in range(4)] + [
        "c0.npy"
    ]
    tune("d", 32)
    assert len(files_in(tmp_path / "state")) == 30 + 30 + 1


def test_unsaved_tuning_is_offered_until_it_is_saved(tmp_path):
    name = save(tmp_path, stairs(4))
    tuned = view(tmp_path, name, *STATE, keys=f"Right A D Shift+D open:{name} mark B D*3 W ]*4")
    assert tuned.marks[0]["banner"] is None

    later = view(tmp_path, name, *STATE, keys="mark N 2 Enter mark Shift+D*4 Escape Right")
    assert [mark["banner"] for mark in later.marks] == ["tuning", "tuning"]
    assert later.marks[1]["panel"]["d2"] == 2 and later["banner"] is None

    restored = view(tmp_path, name, *STATE, "--flip", keys="Enter")
    assert restored["panel"] == tuned["panel"]
    assert np.array_equal(restored.grey(), tuned.grey())
    assert view(tmp_path, name, *STATE, keys="mark Enter S").marks[0]["banner"] == "tuning"
    saved = view(tmp_path, name, *STATE, keys=f"mark drop:scan-001.ini open:{name}")
    assert saved.marks[0]["banner"] is None and saved["banner"] is None


def test_tuning_is_forgotten_on_request_or_with_its_file(tmp_path):
    (tmp_path / "series").mkdir()
    name = save(tmp_path, stairs(1), "series/0.npy")
    keys = f"D open:series E open:{name} mark Shift+Delete open:series mark open:{name}"
    shown = view(tmp_path, name, *STATE, keys=keys)
    assert [report["banner"] for report in (*shown.marks, shown)] == ["tuning", "tuning", None]
    view(tmp_path, name, *STATE, keys="D")
    save(tmp_path, stairs(1) + 1, name)
    shown = view(tmp_path, name, *STATE, keys="mark open:series")
    assert shown.marks[0]["banner"] is None and shown["banner"] is None


def test_a_state_folder_that_cannot_be_written_costs_only_a_notice(tmp_path):
    name = save(tmp_path, stairs(1))
    assert "save it with S" in view(tmp_path, name, "--state", name, keys="D").stderr

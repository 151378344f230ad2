"""`export --each`: many recordings with one recipe."""

import csv
import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import PROGRAM, ROOT
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from processes import interrupt


def record(*paths, shape=(3, 9, 70)):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            np.save(file, np.random.default_rng(list(bytes(path))).integers(0, 4096, shape, "u2"))


def files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def each(fv):
    """Gives the rows of the table, by their recording's path."""

    def run(*args, to="out/{name}.npy", status=0):
        done = fv("export", "--each", "--json", "--backend=cpu", "-o", to, *args, status=status)
        table = json.loads(done.stdout)
        results = [row["result"] for row in table["recordings"]]
        for result in ("exported", "skipped", "failed", "interrupted"):
            assert table[result] == results.count(result)
        return {row["recording"]: row for row in table["recordings"]}

    return run


def results(rows):
    return [row["result"] for row in rows.values()]


def test_one_recipe_and_each_recordings_own_layout(fv, export, backend):
    record("a.npy")
    record("b.npy", shape=(2, 5, 128))
    for name in ("c.raw", "d.raw"):
        fv("phantom", "--samples=512", "--lines=64", "--frames=2", "-o", name)
    Path("d.raw.fringeview.ini").unlink()
    Path("recipe.ini").write_text("[fringeview]\nwindow = blackman\ndepth = 2:30\n")
    names, recipe = (
        ["a.npy", "b.npy", "c.raw", "d.raw"],
        ["--settings=recipe.ini", "--average-lines=2"],
    )
    to = ("-o", "new/out/{name}.tif", "--backend", backend)
    table = fv("export", "--each", *names, *recipe, *to).stdout.splitlines()
    for name, line in zip(names, table[1:5], strict=True):
        out = f"new/out/{name[0]}.tif"
        assert_array_equal(tifffile.imread(out), export(name, *recipe, backend=backend).squeeze())
        assert re.fullmatch(rf"exported +{name} +\d+ x \d+ x \d+( guessed)? +[\d.]+ +{out}", line)
        assert ("guessed" in line) == (name == "d.raw")
    assert table[5:] == ["4 exported, 0 skipped, 0 failed"]


def test_each_is_calibrated_alone_and_then_counts_as_done(fv, each, export):
    fv("phantom", "--samples=512", "--lines=48", "--frames=1", "-o", "a.npy")
    fv("phantom", "--samples=512", "--lines=48", "--frames=1", "--ideal", "-o", "b.npy")
    for name in "ab":
        Path(f"{name}.npy.fringeview.ini").unlink()
    each("a.npy")
    blurred = np.load("out/a.npy")
    rows = each("b.npy", "a.npy", "--auto", "--skip-done")
    assert results(rows) == ["exported"] * 2 and rows["a.npy"]["verdict"] != "kept"
    assert_array_equal(np.load("out/a.npy"), export("a.npy", "--auto"))
    assert np.abs(np.load("out/a.npy") - blurred).mean() > 1
    assert results(each("a.npy", "--auto", "--skip-done")) == ["skipped"]
    assert results(each("a.npy", "--skip-done")) == ["exported"]


def test_a_calibration_that_changes_nothing_leaves_it_done(fv, each):
    fv("phantom", "--samples=512", "--lines=48", "--frames=1", "-o", "a.npy")
    for result in ("exported", "skipped"):
        [row] = each("a.npy", "--auto", "--skip-done").values()
        assert (row["result"], row["verdict"]) == (result, "kept")


def test_it_goes_on_past_a_bad_one(each):
    record("a.npy", "d.npy")
    record("shallow.npy", shape=(1, 4, 32))
    Path("b.npy").write_bytes(b"")
    rows = each("a.npy", "b.npy", "c.npy", "shallow.npy", "d.npy", "--depth=20:30", status=1)
    assert results(rows) == ["exported", "failed", "failed", "failed", "exported"]
    assert "empty" in rows["b.npy"]["cause"] and "No such file" in rows["c.npy"]["cause"]
    assert rows["d.npy"]["layout"] == {"frames": 3, "lines": 9, "samples": 70, "guessed": False}
    assert {name[0] for name in os.listdir("out")} == {"a", "d"}


def test_the_back_end_is_settled_once(fv, cuda_problem):
    record("a.npy", "b.npy")
    flags = ("export", "--each", "a.npy", "b.npy", "-o", "out/{name}.npy")
    if cuda_problem:
        assert fv(*flags, "--backend=cuda", status=1).stdout == "" and not Path("out").exists()
    assert fv(*flags).stderr.count("using the CPU") == bool(cuda_problem)


@pytest.mark.parametrize("ending", ["tif", "png"])
def test_only_what_is_up_to_date_is_skipped(each, ending):
    names = [f"{name}.npy" for name in "abcde"]
    record(*names, "other/e.npy")
    to = f"out/{{name}}.{ending}"
    each(*names[:4], "other/e.npy", to=to)
    [kept, *_] = sorted(Path("out").glob(f"a*.{ending}"))
    kept.write_text("untouched")
    Path(f"out/b.{ending}.settings.ini").unlink()
    for path in Path("out").glob(f"c*.{ending}"):
        path.unlink()
    written = Path(f"out/d.{ending}.settings.ini").stat().st_mtime
    os.utime("d.npy", (written + 2, written + 2))
    assert results(each(*names, "--skip-done", to=to)) == ["skipped"] + ["exported"] * 4
    assert kept.read_text() == "untouched"
    recipe = f"--settings=out/a.{ending}.settings.ini"
    assert results(each("a.npy", recipe, "--skip-done", "--threads=1", to=to)) == ["skipped"]
    assert results(each("a.npy", "--skip-done", "--window=rect", to=to)) == ["exported"]
    assert results(each("b.npy", to=to)) == ["exported"]


@pytest.mark.parametrize("ending", ["tif", "png"])
def test_a_range_that_is_added_or_dropped_is_another_setting(each, ending):
    record("a.npy")
    for flags in ([], ["--range=10:20"], []):
        for result in ("exported", "skipped"):
            rows = each("a.npy", "--skip-done", *flags, to=f"out/{{name}}.{ending}")
            assert results(rows) == [result]


@pytest.mark.parametrize(
    ("names", "flags", "message"),
    [
        ("x/a.npy y/a.npy", "-o out/{name}.tif", "x/a.npy and y/a.npy would both go to out/a.tif"),
        ("a.npy ./a.npy", "-o out/{name}.tif", "named twice"),
        ("a.npy a.raw.gz", "-o out/{name}.tif", "would both go"),
        ("x/a.npy y/A.npy", "-o out/{name}.tif", "letter case"),
        ("x/глаз-é.npy y/ГЛАЗ-É.npy", "-o out/{name}.tif", "letter case"),
        ("a.npy a_0001.npy", "-o out/{name}.png", "numbered pictures of a.npy"),
        ("first.dat a.npy", "-o {name}.npy", "a.npy: it is an input"),
        (
            "a.dat x/a.npy.dat",
            "-o new/../x/./{name}.npy --chirp x/A.npy",
            "x/A.npy: it is an input",
        ),
        ("a.npy a_db.npy", "-o {name}_db.npy", "a_db.npy: it is an input"),
        ("a.npy", "-o {name}.tif --settings a.tif.settings.ini", "settings.ini: it is an input"),
        ("a.npy b.csv", "-o {name}.tif --table b.csv", "b.csv: it is an input"),
        ("a.npy", "-o out/{nmae}.tif", "needs {name}"),
        ("a.npy", "-o out/{name}", "names no format"),
        ("a.npy", "-o {name}.tif --table t.txt", "end its name in .csv"),
        ("a.npy", "-o {name}.tif --save-settings s.ini", "for one recording"),
    ],
)
def test_refusals_come_before_any_work(fv, names, flags, message):
    record(*names.split())
    record("x/A.npy" if "--chirp" in flags else "unused.npy", shape=(70,))
    if "--settings" in flags:
        Path("a.tif.settings.ini").write_text("[fringeview]\nwindow = rect\n")
    before = files()
    assert message in fv("export", "--each", *names.split(), *flags.split(), status=2).stderr
    assert files() == before and not Path("out").exists()


def test_what_another_recording_reads_is_an_input_too(fv):
    record("dark.dat", "scan.dat")
    record("dark.npy", shape=(70,))
    Path("scan.dat.fringeview.ini").write_text("[fringeview]\nbackground = dark.npy\n")
    before = files()
    done = fv("export", "--each", "dark.dat", "scan.dat", "-o", "{name}.npy", status=2)
    assert "dark.npy: it is an input" in done.stderr and files() == before


@pytest.mark.posix("it makes a link")
def test_a_link_hides_no_input(fv):
    record("raw/a.npy")
    Path("out").symlink_to("raw")
    done = fv("export", "--each", "raw", "-o", "out/{name}.npy", status=2)
    assert "raw/a.npy: it is an input" in done.stderr


def test_the_folder_tells_equal_names_apart(each):
    record("left/scan.npy", "right/scan.npy")
    rows = each("left", "right/scan.npy", to="out/{folder}-{name}.npy")
    assert [row["output"] for row in rows.values()] == ["out/left-scan.npy", "out/right-scan.npy"]


def test_a_folder_stands_for_its_recordings_also_a_second_time(each, export):
    record("study/eye10.npy", "study/eye2.npy", "study/skin.dat")
    record("study/2024.5/0.npy", "study/2024.5/1.npy", shape=(9, 70))
    record("study/dark.npy", shape=(70,))
    Path("study/notes.txt").write_text("Left eye first.\n" * 1000)
    Path("study/eye2.npy.fringeview.ini").write_text("[fringeview]\nwindow = rect\n")
    want = ["study/2024.5", "study/eye2.npy", "study/eye10.npy", "study/skin.dat"]
    for _ in range(2):
        assert list(each("study/", "--background=study/dark.npy", to="study/{name}.tif")) == want
    frames = export("study/2024.5", "--background=study/dark.npy")
    assert_array_equal(tifffile.imread("study/2024.5.tif"), frames)
    named = [path for path in Path("study").iterdir() if path.stem not in ("notes", "dark")]
    assert {name.replace("\\", "/") for name in each(*named)} == set(want)


def test_numbered_files_are_frames_only_beside_other_names(each):
    record("x/1.npy", "x/2.npy", shape=(9, 70))
    record("y/eye1.npy", "y/eye2.npy")
    Path("empty").mkdir()
    assert list(each("x")) == ["x/1.npy", "x/2.npy"]
    rows = each("x", "y", "empty", "out", status=1)
    assert list(rows) == ["x", "y/eye1.npy", "y/eye2.npy", "empty"]
    assert rows["x"]["layout"]["frames"] == 2 and "empty of recordings" in rows["empty"]["cause"]


@pytest.mark.parametrize("flag", ["--skip-done", "--json", "--table=t.csv"])
def test_a_forgotten_each_joins_nothing(fv, flag):
    record("a.npy", "b.npy")
    assert "give --each" in fv("export", "a.npy", "b.npy", "-o", "c.tif", flag, status=2).stderr


def test_a_name_in_braces_is_only_a_name_without_each(fv):
    record("a.npy", "b.npy")
    assert "give --each" in fv("export", "a.npy", "b.npy", "-o", "{name}.tif").stderr
    assert Path("{name}.tif").exists()


def test_names_stay_text(each):
    names = ["=1+1.npy", "-a, 'b'.npy", "{folder} 100%s.npy"]
    record(*names)
    rows = each("--table=out/all.csv", "--", *names, "@gone.npy", status=1)
    assert all(Path("out", name).is_file() for name in names) and list(rows)[:3] == names
    with open("out/all.csv", newline="", encoding="utf-8-sig") as file:
        table = list(csv.DictReader(file))
    assert [row["recording"].lstrip("'") for row in table] == list(rows)
    assert not [text for row in table for text in row.values() if text.startswith(("=", "-", "@"))]
    assert [row["samples"] for row in table] == ["70", "70", "70", ""]


def test_ctrl_c_keeps_what_is_done_and_gives_the_table():
    for name, size in (("a", 1 << 14), ("b", 1 << 34), ("c", 1 << 14)):
        with open(f"{name}.raw", "wb") as file:
            file.truncate(size)
    flags = ["--samples=1024", "--lines=8", "--depth=0:2", "--backend=cpu", "-o", "{name}.npy"]
    command = [PROGRAM, "export", "--each", "a.raw", "b.raw", "c.raw", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not Path("a.npy.settings.ini").exists():
            time.sleep(0.005)
        interrupt(process)
        table = process.stdout.read()
    assert process.returncode == 1 and "1 exported, 0 skipped, 0 failed, 2 interrupted" in table
    assert sorted(os.listdir()) == ["a.npy", "a.npy.settings.ini", "a.raw", "b.raw", "c.raw"]


def test_the_manuals_walk_from_a_folder_to_en_face_maps(fv, export):
    page = (ROOT / "docs" / "export.md").read_text(encoding="utf-8")
    script = page.split("## From a folder")[1].split("```")[1].replace("\\\n", " ")
    commands = [shlex.split(line, comments=True) for line in script.splitlines()[1:]]
    assert 2 <= len(commands) <= 5
    for program, *args in commands:
        if program == "mkdir":
            Path(*args).mkdir()
        else:
            assert program == "fringeview"
            done = fv(*args)
    assert "2 exported, 0 skipped, 0 failed" in done.stdout
    for name in ("left", "right"):
        want = export(f"study/{name}.raw", "--enface=mean", "--slab=100:200")[0]
        assert_allclose(tifffile.imread(f"maps/{name}.tif"), want, atol=0.01)
        with tifffile.TiffFile(f"maps/{name}.tif") as tiff:
            across, down = tiff.pages[0].resolution
        picture = Image.open(f"maps/{name}.png")
        assert picture.mode == "RGB" and np.asarray(picture).std() > 10
        aspect = want.shape[1] / across / (want.shape[0] / down)
        assert picture.width / picture.height == pytest.approx(aspect, rel=0.01)

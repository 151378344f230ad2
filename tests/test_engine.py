"""Stripes found once, mirrored frames, the median, bad frames, and how the work is cut."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from viewing import save, stairs, view


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--flip --average 3 --depth 9:200",
        "--fixed-pattern --sinusoidal --output complex",
        "--fixed-pattern --stripes-from 3:31 --flip-even --average 2",
        "--output doppler --flip --average-lines 2",
        "--output angio --repeats 2 --fixed-pattern --flow-threshold -20 --enface max",
        "--background median --interpolation sinc --enface mean --volume-frames 7",
    ],
)
def test_the_result_does_not_depend_on_the_cuts(export, backend, tmp_path, flags):
    scan = save(tmp_path, stairs(42, 61, 512))
    whole = export(scan, *flags.split(), backend=backend)
    assert np.isfinite(whole).all() and whole.std() > 0
    assert_array_equal(export(scan, *flags.split(), "--memory", 1, backend=backend), whole)


def test_a_stage_that_cannot_fit_in_memory_says_what_it_needs(fv, tmp_path):
    flags = ("export", save(tmp_path, stairs(4, 200, 1024)), "--output=angio", "--repeats=4")
    said = fv(*flags, "--memory", 2, "-o", "out.npy", status=1).stderr
    needed = int(re.search(r"--output angio cannot fit in --memory 2: it needs (\d+) MiB", said)[1])
    fv(*flags, "--memory", needed - 1, "-o", "out.npy", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scan.npy"]
    fv(*flags, "--memory", needed, "-o", "out.npy")


def stripes_of(z):
    """For (depth, lines): the mean of whichever of 9 groups of lines varies least."""
    groups = z[:, : z.shape[1] // 9 * 9].reshape(len(z), 9, -1)
    return np.take_along_axis(groups.mean(2), groups.var(2).argmin(1)[:, None], 1)


def test_stripes_are_found_in_the_named_frames_alone(fv, export, backend, tmp_path):
    spectra = stairs(8, 50, 512).astype("f4")
    spectra += np.arange(8)[:, None, None] * 20 * np.cos(np.arange(512))
    flags = (save(tmp_path, spectra), "--background", "none")
    z = export(*flags, "--output", "complex").astype(complex)
    wanted = abs(z - stripes_of(np.hstack(z[2:5])))
    flags += ("--fixed-pattern", "--stripes-from", "2:5", "--output", "amplitude")
    assert_allclose(export(*flags, "--frames", "6:", backend=backend), wanted[6:], atol=0.01)
    shown = view(tmp_path, *flags, keys="End bscan:9,81", backend=backend)
    assert shown["cursor"]["value"] == pytest.approx(wanted[7, 81, 9], abs=0.01)
    said = fv("export", *flags, "--stripes-from", "6:9", "-o", "out.npy", status=1).stderr
    assert "--stripes-from is 6:9, but the frames are 0:8" in said


def test_flip_even_mirrors_the_other_frames(export, backend, tmp_path):
    scan = save(tmp_path, stairs(5))
    wanted = export(scan, backend=backend)
    wanted[::2] = wanted[::2, :, ::-1].copy()
    assert_allclose(
        export(scan, "--flip-even", "--frames", "1:", backend=backend), wanted[1:], 0, 1e-3
    )
    shown = view(tmp_path, scan, "--flip-even", keys="bscan:3,20", backend=backend)
    assert shown["signal"]["line"] == 44


def test_the_median_leaves_a_level_reflector_where_it_is(export, backend, tmp_path):
    spectra = stairs(2, 90, 512).astype("f4")
    spectra[:, :30] += 200 * np.cos(2 * np.pi * 150 * np.arange(512) / 512)
    np.save("median.npy", np.median(spectra[1], axis=0))
    flags = (save(tmp_path, spectra), "--output", "amplitude", "--background")
    images = export(*flags, "median", backend=backend)
    assert_allclose(images[1], export(*flags, "median.npy")[1], atol=0.01)
    shown = view(tmp_path, *flags, "median", keys="Right D Shift+D bscan:60,150", backend=backend)
    assert shown["panel"]["background"] == "median"
    assert shown["cursor"]["value"] == pytest.approx(images[1, 150, 60], abs=0.01)


@pytest.mark.parametrize("flags", [(), ("--average", 2), ("--output", "complex")])
def test_keep_bad_keeps_frames_in_their_places(fv, export, backend, tmp_path, flags):
    (tmp_path / "scan").mkdir()
    for number, frame in enumerate(stairs(6)):
        np.save(f"scan/{number}.npy", frame)
    wanted = export("scan", *flags, backend=backend)
    wanted[len(wanted) // 3] = np.nan
    with open("scan/2.npy", "r+b") as file:
        file.truncate(1000)
    assert_array_equal(export("scan", *flags, "--keep-bad", backend=backend), wanted)
    said = fv("export", "scan", "--keep-bad", "--frames", "2:3", "-o", "o.npy", status=1).stderr
    assert "filled with NaN: frame 2" in said and "every frame is bad" in said
    said = fv("export", "scan", "--keep-bad", "--skip-bad", "-o", "o.npy", status=2).stderr
    assert "exclude each other" in said


@pytest.mark.parametrize(
    ("frames", "output", "words"),
    [
        ("1:7", "angio", "splits a group of 3 repeats, so images mix different places"),
        ("3:8", "db", "splits a group of 3 repeats;"),
        ("3:9", "angio", None),
        ("3:", "db", None),
    ],
)
def test_frames_that_split_a_group_of_repeats_get_a_notice(fv, tmp_path, frames, output, words):
    flags = ("--repeats", 3, "--frames", frames, "--output", output, "-o", "out.npy")
    said = fv("export", save(tmp_path, stairs(10)), *flags).stderr
    assert words in said if words else "splits" not in said


def test_dropped_settings_change_the_layout_and_keep_the_tuning(export, tmp_path):
    scan = save(tmp_path, stairs(samples=512))
    other = save(tmp_path, stairs(9, samples=512)[::-1], "other.npy")
    (tmp_path / "s.ini").write_text("average-spectra = 4\ncrop-samples = 64:448\n")
    keys = f"W Right*3 drop:s.ini bscan:5,30 mark drop:{other} Right drop:s.ini bscan:5,30 mark"
    shown = view(tmp_path, scan, keys=keys)
    wanted = export(scan, "--settings", "s.ini", "--window", "hamming")[3, 30, 5]
    assert shown.marks[0]["zoom"]["line"] == [0, 12]
    assert shown.marks[0]["cursor"]["value"] == pytest.approx(wanted, abs=0.01)
    wanted = export(other, "--settings", "s.ini")[1, 30, 5]
    assert shown.marks[1]["cursor"]["value"] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("stage", ["--flatten", "--register", "--despeckle=1"])
def test_a_part_that_stands_for_the_volume_gets_a_notice(fv, stage):
    fv("phantom", "-o", "v.npy", "--frames", 6, "--lines", 32, "--samples", 256)
    command = ("export", "v.npy", "--backend", "cpu", "-o", "part.npy")
    assert "as the whole volume" in fv(*command, stage, "--frames", "2:4").stderr
    for quiet in (
        [stage, "--frames=0:"],
        [stage, "--frames=2:4", "--volume-frames=2"],
        ["--frames=2:4"],
    ):
        assert "whole volume" not in fv(*command, *quiet).stderr

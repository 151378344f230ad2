"""The en face view, the section along the slow axis, and the 3D view."""

import numpy as np
import pytest
from viewing import resized, save, stairs, view

SLAB = "L bscan:5,60 press bscan:5,20 release L"


def away_from_marks(difference):
    """The largest difference outside the few rows and columns that cross-hairs and slab cover."""
    marked = np.abs(difference) > 1.5
    rows, columns = marked.mean(axis=1) > 0.5, marked.mean(axis=0) > 0.25
    assert rows.sum() <= 3 and columns.sum() <= 4
    return np.abs(difference[~rows][:, ~columns]).max()


@pytest.mark.parametrize(("key", "project"), [("", np.mean), ("J", np.max)])
def test_en_face_is_numpys_projection(tmp_path, export, backend, key, project):
    name = save(tmp_path, stairs(samples=512))
    spots = [(0, 0), (47, 23), (13, 7), (30, 16)]
    reads = " ".join(f"enface:{line},{frame} mark" for line, frame in spots)
    keys = f"V {SLAB} {key} D settle {reads} F"
    shown = view(tmp_path, name, keys=keys, size="640x480", backend=backend)
    wanted = project(export(name, "--dispersion", "0.5,0")[:, 20:61], axis=1)
    for mark, (line, frame) in zip(shown.marks, spots, strict=True):
        assert mark["cursor"]["value"] == pytest.approx(wanted[frame, line], abs=0.01)
    black, white = shown["volume"]["enface_range"]
    assert [black, white] == pytest.approx(np.percentile(wanted, [0.5, 99.5]), abs=0.3)
    levels = 255 * np.clip((wanted - black) / (white - black), 0, 1)
    assert np.abs(shown.grey("enface") - resized(levels, shown.grey("enface").shape)).max() <= 1.5
    assert shown["volume"]["fft"] == {"cpu": "cpu", "cuda": "fused"}[backend]


def test_the_cross_hairs_link_the_views(tmp_path, export, backend):
    name = save(tmp_path, stairs())
    keys = "V settle enface:11,17 click mark section:4,90 click mark move:0,0"
    shown = view(tmp_path, name, "--cache", 0.1, keys=keys, size="640x480", backend=backend)
    volume = export(name)
    assert [mark["frame"] for mark in shown.marks] == [17, 4]
    for report in (shown.marks[1], shown.report):
        cursor = report["cursor"]
        assert (cursor["frame"], cursor["depth"], cursor["line"]) == (4, 90, 11)
        assert cursor["value"] == pytest.approx(volume[4, 90, 11], abs=0.01)
    section = shown.grey("section")
    assert away_from_marks(section - resized(shown.levels(volume[..., 11].T), section.shape)) <= 1.5


def test_the_slab_is_dragged_by_its_edges_and_as_a_whole(tmp_path):
    edge = "bscan:30,60 press bscan:30,70 release mark"
    whole = "bscan:0,40 press bscan:0,50 mark bscan:0,500 release"
    shown = view(tmp_path, save(tmp_path, stairs()), keys=f"{SLAB} {edge} {whole}", size="640x480")
    panels = [mark["panel"] for mark in shown.marks] + [shown["panel"]]
    assert [(p["slab_from"], p["slab_to"]) for p in panels] == [(20, 71), (30, 81), (77, 128)]


def test_a_volume_past_its_memory_is_reduced(tmp_path, export, backend):
    name = save(tmp_path, stairs())
    keys = "V settle enface:13,7"
    shown = view(tmp_path, name, "--volume-memory", 0.02, keys=keys, backend=backend)
    by = shown["volume"]["reduced"]
    assert min(by.values()) > 1
    assert (
        4 * np.prod(np.ceil([128 / by["depth"], 48 / by["line"], 24 / by["frame"]])) < 0.02 * 2**20
    )
    first = 13 - 13 % by["line"]
    profile = export(name)[7 - 7 % by["frame"], :, first : first + by["line"]].mean(axis=1)
    voxels = [part.mean() for part in np.split(profile, range(by["depth"], 128, by["depth"]))]
    assert shown["cursor"]["value"] == pytest.approx(np.mean(voxels), abs=0.01)


def test_the_cpu_fills_the_volume_while_it_takes_keys(tmp_path):
    shown = view(tmp_path, "--lines", 64, keys="V Right mark")
    assert not shown.marks[0]["volume"]["complete"] and shown.marks[0]["frame"] == 1
    assert shown["volume"]["complete"]


def brightest_spot(shown):
    """Its place in the 3D view, from the middle, to the right and down."""
    block = shown.area("3d")
    rows, columns = np.nonzero((np.ptp(block, axis=2) < 10) & (block[..., 0] > 128))
    return np.array([columns.mean() - block.shape[1] / 2, rows.mean() - block.shape[0] / 2])


@pytest.mark.parametrize("rendering", ["", "K"])
def test_the_3d_view_shows_a_bead_where_it_is_and_turns(tmp_path, backend, rendering):
    spectra = np.zeros((16, 16, 64), np.float32)
    spectra[1:4, 11:14] = 100 * np.cos(2 * np.pi * 24 * np.arange(64) / 64)
    flags = (save(tmp_path, spectra), "--background", "none", "--range", "0:30")

    def look(keys):
        return view(tmp_path, *flags, keys=f"V {rendering} {keys}", size="640x480", backend=backend)

    start = look("")
    x, y, _, _ = start["areas"]["3d"]
    level = f"move:{x + 99},{y + 99} press move:{x + 99 - 56 * 0.75},{y + 99 - 54 * 0.75} release"
    side, above = look(level), look(f"{level} Alt+Down*9")
    assert (side["volume"]["turn"], side["volume"]["tilt"]) == pytest.approx((0, 0), abs=1e-6)
    assert above["volume"]["tilt"] == pytest.approx(90)
    # The bead is right of the middle, deep, and in an early frame.
    assert np.array_equal(np.sign(brightest_spot(side)), [1, 1])
    across, down = brightest_spot(above)
    assert down / across == pytest.approx((2.5 - 8) / (12.5 - 8), rel=0.1)


def test_the_3d_maximum_keeps_a_thin_layer_of_a_deep_volume(tmp_path, backend):
    line = 100 * np.cos(2 * np.pi * 1003 * np.arange(4096) / 4096)
    flags = (save(tmp_path, np.tile(line, (2, 2, 1))), "--background", "none", "--range", "0:30")
    block = view(tmp_path, *flags, keys="V K", backend=backend).grey("3d")
    assert (block > 100).mean() > 0.02


def test_the_keys_reach_every_view(tmp_path, export):
    name = save(tmp_path, stairs())
    keys = "V settle U Shift+Right*2 mark U R Enter Shift+Down*3 < Shift+Right*6 Enter"
    shown = view(tmp_path, name, "--line-step", 10, "--frame-step", 10, keys=keys)
    volume = export(name)
    assert shown.marks[0]["cursor"]["view"] == "section"
    assert shown.marks[0]["cursor"]["value"] == pytest.approx(volume[2, 64, 24], abs=0.01)
    assert (shown["frame"], shown["ruler"]["um"]) == (5, 50)
    assert shown["cursor"]["value"] == pytest.approx(volume[5, :, 20].mean(), abs=0.01)


def test_a_dropped_file_of_the_same_size_replaces_the_3d_view(tmp_path):
    name, other = save(tmp_path, stairs(4)), save(tmp_path, stairs()[20:], "other.npy")
    dropped = view(tmp_path, name, "--range", "0:40", keys=f"V settle drop:{other}")
    opened = view(tmp_path, other, "--range", "0:40", keys="V")
    assert np.array_equal(dropped.area("3d"), opened.area("3d"))

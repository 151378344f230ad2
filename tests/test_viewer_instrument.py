"""What is read off the screen, the side panel, and what the viewer saves and opens."""

import numpy as np
import pytest
from PIL import Image
from viewing import SAMPLES, move, save, stairs, view

PANEL = "800x600"


def test_the_readout_is_the_exported_value_at_any_zoom(tmp_path, export, backend):
    name = save(tmp_path, stairs())
    image = export(name)[1]
    views = ["", "wheel:3", "press-right move:200,150 release", "+ + Ctrl+Down", "T", "wheel:40"]
    keys = "Right " + " ".join(f"move:233,141 {step} move:221,163 mark" for step in views) + " 0"
    shown = view(tmp_path, name, keys=keys, backend=backend)
    for mark in shown.marks:
        (x, y, width, height), zoom = mark["areas"]["bscan"], mark["zoom"]
        line = int(np.interp(221, [x, x + width], zoom["line"]))
        depth = int(np.interp(163, [y, y + height], zoom["depth"]))
        assert (mark["cursor"]["line"], mark["cursor"]["depth"]) == (line, depth)
        assert mark["cursor"]["value"] == pytest.approx(image[depth, line], abs=0.01)
    assert len({str(mark["zoom"]) for mark in shown.marks}) == 5
    assert shown["zoom"]["depth"] == [0, SAMPLES // 2]


def test_zoom_keeps_the_pixel_under_the_pointer(tmp_path):
    shown = view(tmp_path, save(tmp_path, stairs(1)), keys="bscan:30,90 wheel:2*4 mark wheel:-3")
    for report in (shown.marks[0], shown.report):
        assert (report["cursor"]["line"], report["cursor"]["depth"]) == (30, 90)
    assert np.ptp(shown.marks[0]["zoom"]["depth"]) == pytest.approx(128 / 1.25**8)


def test_true_aspect_follows_the_spacing(tmp_path):
    spacing = ("--depth-step", 3, "--line-step", 4)
    _, _, width, height = view(tmp_path, save(tmp_path, stairs(1)), *spacing, keys="T")["areas"][
        "bscan"
    ]
    assert width / height == pytest.approx(48 * 4 / (128 * 3), rel=0.02)


def test_a_thin_layer_survives_shrinking(tmp_path):
    line = 2000 + 300 * np.cos(2 * np.pi * 701 * np.arange(4096) / 4096)
    name = save(tmp_path, np.tile(line, (4, 1)))
    grey = view(tmp_path, name, "--background", "none", "--range", "0:40", size="20x100").grey()
    assert grey[5:, 0].argmax() + 5 == 701 * 100 // 2048 and grey[5:, 0].max() > 25


def test_smooth_pixels_are_linearly_interpolated(tmp_path, export):
    name = save(tmp_path, stairs(1, lines=10))
    shown = view(tmp_path, name, keys="Z", size="80x128")
    across = (np.arange(80) + 0.5) / 8 - 0.5
    wanted = [np.interp(across, np.arange(10), row) for row in shown.levels(export(name)[0])]
    assert np.abs(shown.grey() - wanted).max() <= 1.5


def test_the_peak_is_not_what_is_left_of_the_background(tmp_path):
    turns = 2 * np.pi * np.arange(2048) / 2048
    name = save(tmp_path, 500 * np.cos(6 * turns) + 20 * np.cos(300 * turns))
    shown = view(tmp_path, name, "--background", "none", keys="mark Y*9 Ctrl+Up*400", size="9x9")
    assert (shown.marks[0]["peak"]["depth"], shown["peak"]["depth"]) == (300, 6)


def test_one_line_gets_large_plots_that_zoom_into_its_fringe(tmp_path):
    name = save(tmp_path, 100 * np.cos(2 * np.pi * 64 * np.arange(1024) / 1024))
    keys = f"move:700,330 wheel:{np.log(8) / np.log(1.25)}"
    shown = view(tmp_path, name, "--background", "none", keys=keys, size="1100x700")
    assert np.ptp(shown["zoom"]["sample"]) == pytest.approx(128)
    plot = shown.area("fringe")
    blue = plot[len(plot) // 2, :, 2] - plot[len(plot) // 2, :, 0] > 60
    assert len(plot) > 150 and (np.diff(blue.astype(int)) > 0).sum() == pytest.approx(16, abs=1)


def test_the_peak_and_its_width(tmp_path):
    name = save(tmp_path, stairs(1))
    flags = ("--background", "none", "--fft-size", 8 * SAMPLES)
    peak = view(tmp_path, name, *flags, keys="bscan:20,600 wheel:0.5 Ctrl+Down")["peak"]
    assert peak["depth"] == 8 * 22
    assert peak["value"] == pytest.approx(20 * np.log10(300), abs=0.1)
    assert peak["width_px"] == pytest.approx(8 * 2, rel=0.02)  # Hann's is two bins


def test_saturation_is_shown_for_the_recorded_line_of_a_flipped_frame(tmp_path, backend):
    spectra = stairs(2)
    spectra[1, 5, 100:107] = 4095
    name = save(tmp_path, spectra)
    keys = "bscan:42,9 settle mark Right"
    shown = view(tmp_path, name, "--flip", keys=keys, size=PANEL, backend=backend)
    assert shown.marks[0]["signal"]["clipped_in_frame"] == 0
    assert (shown["signal"]["line"], shown["signal"]["clipped_in_line"]) == (5, 7)
    plot = shown.area("spectrum")
    assert ((plot[..., 0] > 200) & (plot[..., 1] < 140)).sum() > 50


def test_the_ruler_gives_the_phantoms_layer(tmp_path, fv, export):
    fv("phantom", "--frames", 1, "-o", "retina.npy", "--labels", "labels.npy")
    rows = np.flatnonzero(np.load(tmp_path / "labels.npy")[0, :, 230] == 2)
    near = export("retina.npy")[0, :, 225:236].mean(axis=1)
    assert near[rows].mean() > near[rows[0] - 6 : rows[0]].mean() + 6
    drag = f"R bscan:230,{rows[0]} press bscan:230,{rows[-1] + 1} release mark"
    shown = view(tmp_path, "retina.npy", keys=f"{drag} Tab*5 N 1 . 2 5 Enter")
    assert shown.marks[0]["ruler"]["um"] == pytest.approx(40)
    assert shown["ruler"]["um"] == pytest.approx(40 / 1.25)


def test_the_ruler_by_keyboard_and_without_a_spacing(tmp_path):
    keys = "R Enter Shift+Right*3 Shift+Down*4 Enter Shift+Down mark Delete"
    shown = view(tmp_path, save(tmp_path, stairs(1)), "--depth-step", 2, keys=keys)
    assert shown.marks[0]["ruler"] == {"px": 5, "um": None} and shown["ruler"] is None


def test_the_box_follows_the_frame(tmp_path, export, backend):
    name = save(tmp_path, stairs(2))
    keys = "X bscan:30,40 press bscan:4,10 release Right"
    box = view(tmp_path, name, keys=keys, backend=backend)["box"]
    image = export(name)[1].astype(float)
    inside, noise = image[10:41, 4:31], 10 ** (np.median(image[96:]) / 10) / np.log(2)
    assert (box["depths"], box["lines"]) == ([10, 41], [4, 31])
    assert box["mean"] == pytest.approx(inside.mean(), abs=0.01)
    assert box["deviation"] == pytest.approx(inside.std(), abs=0.01)
    snr = 10 * np.log10((10 ** (inside / 10)).mean() / noise)
    assert box["snr_db"] == pytest.approx(snr, abs=0.02)


def test_each_setting_shows_in_the_next_frame(tmp_path, export, backend):
    name = save(tmp_path, stairs(4))
    changes = [
        ("D*3", ("--dispersion", "1.5,0")),
        ("Shift+E", ("--dispersion", "1.5,-0.5")),
        ("W W", ("--window", "blackman")),
        ("Shift+Tab Down", ("--interpolation", "linear")),
        ("Shift+Tab Up", ("--resample", "none")),
        ("Shift+Tab Up", ("--background", "rolling")),
        ("Tab*6 Up", ("--average", 2)),
        ("O", ("--output", "amplitude")),
    ]
    flags = {"--resample-poly": "0,250,5,0"}
    keys = "bscan:9,17 " + " ".join(f"{typed} mark" for typed, _ in changes)
    shown = view(tmp_path, name, *next(iter(flags.items())), keys=keys, backend=backend)
    for mark, (_, (flag, value)) in zip(shown.marks, changes, strict=True):
        if flag == "--resample":
            del flags["--resample-poly"]
        flags[flag] = value
        image = export(name, *[word for pair in flags.items() for word in pair])[0]
        assert mark["cursor"]["value"] == pytest.approx(image[17, 9], abs=0.01)
    shown.assert_bscan(image)


def test_a_refused_setting_is_explained_and_undone(tmp_path):
    shown = view(tmp_path, save(tmp_path, stairs(2)), keys="Tab*2 Up Up mark Tab Down mark Down")
    assert shown.marks[0]["panel"]["average"] == 2 and "needs 3 frames" in shown.stderr
    assert shown.marks[1]["panel"]["output"] == "db" and "--repeats" in shown.stderr
    assert shown["panel"]["output"] == "doppler"


def test_flow_gets_a_fitting_colour_map(tmp_path, fv, export, backend):
    fv("phantom", "--frames", 4, "--repeats", 2, "--samples", 512, "--lines", 128, "-o", "flow.npy")
    doppler = export("flow.npy", "--output", "doppler")[0]
    depth, line = np.unravel_index(doppler.argmax(), doppler.shape)
    keys = f"bscan:{line},{depth} mark O"
    shown = view(tmp_path, "flow.npy", "--output", "doppler", keys=keys, backend=backend)
    first = shown.marks[0]
    assert first["panel"]["colormap"] == "flow"
    assert first["panel"]["black"] == -first["panel"]["white"]
    assert first["cursor"]["value"] == pytest.approx(doppler.max(), rel=1e-3)
    assert (shown["panel"]["output"], shown["panel"]["colormap"]) == ("angio", "ember")
    assert shown["frames"] == 2 and 0 <= shown["panel"]["black"] < shown["panel"]["white"] <= 1


def test_the_panel_sets_the_repeats_for_angiography(tmp_path, export):
    name = save(tmp_path, stairs(6))
    shown = view(tmp_path, name, keys="Tab*4 Up*2 Shift+O M Shift+M*4")
    assert (shown["frames"], shown["panel"]["colormap"]) == (2, "grey")
    shown.assert_bscan(export(name, "--repeats", 3, "--output", "angio")[0])


def test_a_figure_is_saved_without_notices(tmp_path):
    (tmp_path / "my.study").mkdir()
    save(tmp_path / "my.study", stairs(1))
    plain, noticed = (view(tmp_path, "my.study/", keys=keys) for keys in ("F", "F P drop:absent"))
    assert np.array_equal(noticed.screen, plain.screen) and plain.screen[-30:, -35:].min() == 255
    assert np.array_equal(np.asarray(Image.open(tmp_path / "my-001.png")), plain.screen)


def test_contrast_by_keys_and_by_the_histograms_handles(tmp_path, export):
    name = save(tmp_path, stairs(1))
    areas = view(tmp_path, name, size=PANEL)["areas"]
    drag = (
        f"{move(areas['histogram'], 0.7, 0.5)} press {move(areas['histogram'], 0.9, 0.5)} release"
    )
    shown = view(tmp_path, name, "--range", "0:40", keys=f"] ] {{ mark {drag} M", size=PANEL)
    assert (shown.marks[0]["panel"]["black"], shown.marks[0]["panel"]["white"]) == (2, 39)
    assert shown["panel"]["white"] == pytest.approx(-24 + 0.9 * 80)
    inverted = 255 - shown.grey()
    shown.grey = lambda: inverted
    shown.assert_bscan(export(name)[0])


def test_the_slider_picks_the_frame(tmp_path):
    name = save(tmp_path, stairs(21))
    slider = view(tmp_path, name)["areas"]["slider"]
    keys = f"{move(slider, 0.25, 0.5)} press mark move:9999,0 release"
    shown = view(tmp_path, name, keys=keys)
    assert (shown.marks[0]["frame"], shown["frame"]) == (5, 20)


def test_a_frame_becomes_the_background_and_saved_files_reproduce_it(tmp_path, export, backend):
    spectra = stairs(3)
    name = save(tmp_path, spectra)
    for kept in ("scan-001.ini", "scan-001.png"):
        (tmp_path / kept).write_text("mine")
    shown = view(tmp_path, name, keys="Right B Right D ] P S", backend=backend)
    assert (tmp_path / "scan-001.ini").read_text() == (tmp_path / "scan-001.png").read_text()
    assert (tmp_path / "scan-001.ini").read_text() == "mine"
    background = save(tmp_path, spectra[1].mean(axis=0), "dark.npy")
    image = export(name, "--background", background, "--dispersion", "0.5,0")
    shown.assert_bscan(image[2])
    np.testing.assert_allclose(export(name, "--settings", "scan-002.ini"), image, atol=1e-3)
    x, y, width, height = shown["areas"]["bscan"]
    pressed = np.asarray(Image.open(tmp_path / "scan-002.png"))
    assert np.array_equal(pressed[y : y + height, x : x + width], shown.area("bscan"))
    assert view(tmp_path, name, keys="drop:scan-002.ini")["panel"] == shown["panel"]


def test_dropping_opens_a_good_file_and_keeps_the_recording_after_a_bad_one(
    tmp_path, export, backend
):
    name, other = save(tmp_path, stairs()), save(tmp_path, stairs(3, 20, 128), "é b.npy")
    (tmp_path / "bad.npy").write_bytes(b"\x93NUMPY")
    keys = f'End V drop:bad.npy mark drop:"{other}" V Right'
    shown = view(tmp_path, name, keys=keys, backend=backend)
    kept = shown.marks[0]
    assert (kept["file"], kept["frame"]) == (name, 23) and "bad.npy" in kept["notices"][-1]
    assert (shown["file"], shown["frames"]) == (other, 3) and "bad.npy" in shown.stderr
    assert shown["registrations"] == shown["interop"]
    shown.assert_bscan(export(other)[1])


@pytest.mark.parametrize("keys", ["H", "I", "drop:absent.npy"])
def test_help_and_errors_show_in_the_window_until_dismissed(tmp_path, keys):
    name = save(tmp_path, stairs(1))
    plain, shown, dismissed = (
        view(tmp_path, name, keys=typed).screen[:-35] for typed in ("", keys, f"{keys} click")
    )
    assert (shown != plain).mean() > 0.02 and np.array_equal(dismissed, plain)


def test_calibration_runs_beside_the_window(tmp_path, fv, backend):
    fv("phantom", "--frames", 2, "--lines", 256, "-o", "retina.npy")
    blurred = ("retina.npy", "--dispersion", "0,0")
    shown = view(tmp_path, *blurred, keys="C mark Right", backend=backend)
    assert shown.marks[0]["calibration"] == "running" and shown["frame"] == 1
    assert shown["calibration"] == "calibrated" and shown["notices"][-1] in shown.stderr
    assert shown["panel"]["d2"] == pytest.approx(18, abs=1.5)

    (tmp_path / "retina.npy.fringeview.ini").unlink()
    automatic = ("--auto", "--save-settings", "found.ini")
    found = view(tmp_path, "retina.npy", *automatic, keys="Escape", backend=backend)
    again = view(tmp_path, "retina.npy", "--settings", "found.ini", backend=backend)
    assert found["panel"]["resampling"] == "calibrated"
    assert again["cursor"]["value"] == pytest.approx(found["cursor"]["value"], abs=1e-3)

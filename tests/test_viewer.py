"""The headless viewer: stepping, the picture's pixels, large and damaged files, and refusals."""

import os
import zipfile

import numpy as np
import pytest
from conftest import run_program
from viewing import SAMPLES, Shown, refusal, require_viewer, resized, save, stairs, view


def test_keys_step_and_stop_at_the_ends(tmp_path, backend):
    steps = {
        "Left": 0,
        "Right Right": 2,
        "PageDown": 12,
        "PageDown*2": 23,
        "Right": 23,
        "PageUp Left": 12,
        "Home": 0,
        "End": 23,
    }
    keys = " mark ".join([*steps, "Escape Home"])
    shown = view(tmp_path, save(tmp_path, stairs()), keys=keys, backend=backend)
    assert [mark["frame"] for mark in shown.marks] == list(steps.values())
    assert (shown["frame"], shown["frames"], shown["backend"]) == (23, 24, backend)
    assert shown["fft"] == {"cpu": "cpu", "cuda": "cufft"}[backend]
    assert shown["gl_renderer"]


@pytest.mark.parametrize("size", ["60x40", "901x613"])
def test_the_screenshot_holds_that_frame_the_right_way_up(tmp_path, export, backend, size):
    name = save(tmp_path, stairs())
    shown = view(tmp_path, name, keys="Right Right PageDown", size=size, backend=backend)
    assert shown.screen.shape[1::-1] == tuple(map(int, size.split("x")))
    shown.assert_bscan(export(name)[12])


def test_space_plays_round_and_pauses(tmp_path):
    keys = "End Space wait:0.3 mark Space mark wait:0.2"
    shown = view(tmp_path, save(tmp_path, stairs()), keys=keys, size="60x40")
    assert shown.marks[0]["playing"] and shown.marks[0]["frame"] < 23
    assert not shown["playing"] and shown["frame"] == shown.marks[1]["frame"]


@pytest.mark.parametrize("gain", [1e-6, 1e5])
def test_contrast_comes_from_the_data_whatever_its_units(tmp_path, gain):
    grey = view(tmp_path, save(tmp_path, (stairs(1) * gain).astype(np.float32))).grey()
    assert np.median(grey) < 30 and grey.max() > 240


def test_a_blank_first_frame_does_not_set_the_contrast(tmp_path):
    spectra = stairs(2)
    spectra[0] = 0
    grey = view(tmp_path, save(tmp_path, spectra), keys="Right").grey()
    assert np.median(grey) < 30 and grey.max() > 240


def test_a_real_recording_shows_its_right_value(tmp_path, recordings, backend):
    path = recordings / "spectral-radar" / "layers.raw"
    shown = view(tmp_path, path, keys="bscan:700,352", backend=backend)
    assert shown["cursor"]["value"] == pytest.approx(29.232, abs=0.01)


def test_a_small_cache_gives_the_same_frames(tmp_path, export, backend):
    name = save(tmp_path, stairs())
    order = np.random.default_rng(2).choice(["Right", "Left", "PageDown", "PageUp", "Home"], 40)
    keys = "bscan:7,40 " + " mark ".join([*order, "End", "Tab Tab Up Up", ""])
    shown = view(tmp_path, name, "--cache", 0.1, keys=keys, backend=backend)
    plain, averaged = export(name), export(name, "--average", 3)
    assert shown.marks[0]["cached_frames"] == 4 and shown.marks[-2]["frame"] == 23
    for mark in shown.marks[:-1]:
        assert mark["cursor"]["value"] == pytest.approx(plain[mark["frame"], 40, 7], abs=0.01)
    assert (shown["frames"], shown["cached_frames"]) == (8, 3)
    shown.assert_bscan(averaged[shown["frame"]])


def test_a_file_over_4_gib_steps_to_its_end_in_bounded_memory(tmp_path, export, backend):
    last = stairs(1, lines=1024, samples=2048)
    frames = (4 << 30) // last.nbytes + 8
    with open(tmp_path / "long.raw", "wb") as file:
        file.write(last[0, ::-1].tobytes())
        file.seek((frames - 1) * last.nbytes)
        file.write(last.tobytes())
    bare = view(tmp_path, save(tmp_path, stairs()), size="60x40", backend=backend)
    layout = ("--samples", 2048, "--lines", 1024)
    keys = "PageDown*12 End"
    shown = view(tmp_path, "long.raw", *layout, keys=keys, size="60x40", backend=backend)
    assert shown["frame"] == frames - 1
    shown.assert_bscan(export(save(tmp_path, last))[0])
    assert shown["peak_memory_bytes"] - bare["peak_memory_bytes"] < 512 << 20


def test_an_image_past_the_texture_and_the_buffer_is_reduced_until_zoomed(
    tmp_path, export, backend
):
    name = save(tmp_path, stairs(1, lines=520))
    padding = ("--fft-size", 32768)
    image = export(name, *padding)[0]
    whole = view(tmp_path, name, *padding, size="130x128", backend=backend)
    halved = whole.levels(image.reshape(-1, 2, 520).mean(axis=1))
    assert np.abs(whole.grey() - resized(halved, (128, 130))).max() <= 1.5
    keys = f"move:0,0 wheel:{np.log(4) / np.log(1.25)}"
    view(tmp_path, name, *padding, keys=keys, size="130x128", backend=backend).assert_bscan(
        image[:4096, :130]
    )


def test_a_line_of_nan_spoils_only_itself(tmp_path, export, backend):
    spectra = stairs(1).astype(np.float32)
    spectra[0, 10, 5] = np.nan
    name = save(tmp_path, spectra)
    shown = view(tmp_path, name, keys="bscan:10,20", size="48x128", backend=backend)
    assert shown["cursor"]["value"] is None and shown["signal"]["junk_lines"] == 1
    difference = shown.grey() - shown.levels(export(name)[0])
    assert np.abs(np.delete(difference, 10, axis=1)).max() <= 1.5


def test_a_bad_frame_is_marked_and_the_others_show(tmp_path, export, backend):
    spectra = stairs(4)
    header = f"""<Ocity><DataFiles><DataFile Type="Raw" SizeZ="{SAMPLES}" SizeX="48"
        BytesPerPixel="2">data\\Spectral0.data</DataFile></DataFiles>
        <Image><SizePixel><SizeY>4</SizeY></SizePixel></Image></Ocity>"""
    with zipfile.ZipFile(tmp_path / "scan.oct", "w") as archive:
        archive.writestr("Header.xml", header)
        for i, frame in enumerate(spectra):
            archive.writestr(f"data/Spectral{i}.data", frame.tobytes()[: 100 if i == 2 else None])
    keys = "Right*2 mark V enface:5,2 settle mark enface:5,3 mark V Right"
    shown = view(tmp_path, "scan.oct", keys=keys, backend=backend)
    bad, gap, beside = shown.marks
    assert bad["bad_frame"] and "Spectral2" in bad["notices"][-1] and "Spectral2" in shown.stderr
    assert gap["cursor"]["value"] is None and beside["cursor"]["value"] is not None
    assert not shown["bad_frame"]
    shown.assert_bscan(export(save(tmp_path, spectra))[3])
    red = shown.area("slider")[0, :, 0] > 200
    assert np.flatnonzero(red).mean() / len(red) == pytest.approx(2 / 3, abs=0.02)


def test_tiny_and_minimised_windows_and_one_line_do_no_harm(tmp_path, export, backend):
    name = save(tmp_path, stairs(1, lines=1))
    busy = "V + + Right R move:0,0 press move:9,9 release X Enter Shift+Down Enter T H"
    keys = f"{busy} size:800x600 size:0x0 mark {busy} mark size:480x360 H 0 Delete"
    shown = view(tmp_path, name, keys=keys, size="1x1", backend=backend)
    assert shown.marks[0]["draws"] == shown.marks[1]["draws"]
    shown.assert_bscan(export(name)[0])


def test_auto_falls_back_with_the_cure_and_names_do_not(tmp_path, cuda_problem):
    if not cuda_problem:
        pytest.skip("this machine has CUDA")
    name = save(tmp_path, stairs(1))
    shown = view(tmp_path, name, backend="auto")
    assert (shown["backend"], shown["interop"], shown["registrations"]) == ("cpu", False, 0)
    assert shown.stderr.count("using the CPU") == 1 and "using the CPU" in shown["notices"][0]
    for flags in (("--backend", "cuda"), ("--interop", "on"), ("--fft", "fused")):
        assert "CUDA is not available" in refusal(tmp_path, name, "--headless", *flags, status=1)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (("--keys", "Right Rihgt"), 2, "'Rihgt'"),
        (("--keys", "@absent.txt"), 1, "absent.txt"),
        (("--size", "800"), 2, "expected WxH"),
        (("--size", "0x5"), 2, "expected WxH"),
        (("--interop", "on", "--backend", "cpu"), 2, "--interop on needs CUDA"),
        (("--report", "scan.npy"), 1, "scan.npy"),
        (("--report", "absent/report.json"), 1, "absent/report.json"),
        (("--report", "a.png", "--screenshot", "a.png"), 2, "both name it"),
        (("--average", "2", "--backend", "cpu"), 1, "needs 2 frames"),
    ],
)
def test_refusals(tmp_path, flags, status, words):
    name = save(tmp_path, stairs(1))
    before = (tmp_path / name).read_bytes()
    assert words in refusal(tmp_path, name, "--headless", *flags, status=status)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes() == before


def test_a_failure_of_live_input_is_printed_once_and_shown(tmp_path):
    flags = ("-", "--headless", "--samples", 64, "--lines", 8, *Shown.OUTPUTS)
    done = require_viewer(run_program(*flags, cwd=tmp_path, input="abc", status=1))
    assert done.stderr.count(Shown(tmp_path)["notices"][-1]) == 1
    assert "standard input ended" in Shown(tmp_path)["notices"][-1]


def test_with_no_display_it_names_headless(tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.endswith("DISPLAY")}
    done = require_viewer(run_program(cwd=tmp_path, env=env, status=1))
    assert "--headless" in done.stderr


def test_doctor_tries_everything(fv, cuda_problem):
    text = fv("doctor").stdout
    assert all(word in text for word in ("driver", "runtime", "architectures", "OpenGL"))
    assert ("CUDA is not available" in text) == bool(cuda_problem)
    assert "no viewer" in text or ("renderer" in text and "sharing" in text)

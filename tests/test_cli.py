"""The command line's errors and notices, and the benchmark."""

import json

import numpy as np
import pytest


@pytest.fixture
def scan(tmp_path):
    rng = np.random.default_rng(0)
    depth = rng.uniform(0.05, 0.4, (6, 20, 1))
    spectra = (2000 + 500 * np.cos(2 * np.pi * depth * np.arange(256))).astype(np.uint16)
    np.save(tmp_path / "scan.npy", spectra)
    return spectra


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        ("export scan.npy -o o.npy --windw hann", 2, "did you mean --window?"),
        ("export scan.npy -o o.npy --window", 2, "--window needs a value"),
        ("export scan.npy --window --flip -o o.npy", 2, "--window needs a value"),
        ("export scan.npy -o o.npy --window han", 2, "hann|hamming"),
        ("export scan.npy -o o.npy --resample none --wavelengths 8:9", 2, "keep one"),
        ("export scan.npy -o o.npy --backend cpu --fft fused", 2, "runs on the GPU"),
        ("export scan.npy", 2, "-o image.npy"),
        ("export -o o.npy", 2, "no file is named"),
        ("exprot scan.npy", 2, "did you mean 'export'?"),
        ("bench extra", 2, "unexpected argument 'extra'"),
        ("bench --only recon,nothing", 2, "'nothing'"),
        ("export scan.npy -o o.npy --backend cpu --frames 2:7", 1, "frames are 0:6"),
        ("export scan.npy -o o.npy --backend cpu --average 7", 1, "needs 7 frames"),
        ("export scan.npy -o o.npy --chirp absent.txt", 1, "absent.txt"),
    ],
)
def test_one_message_and_no_output(fv, scan, tmp_path, args, status, words):
    done = fv(*args.split(), status=status)
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [p.name for p in tmp_path.iterdir()] == ["scan.npy"]


def test_help_lists_the_commands_and_their_options(fv):
    assert all(name in fv("--help").stdout for name in ("export", "info", "bench", "--headless"))
    assert "--dispersion D2,D3[,D1]" in fv("export", "--help").stdout


def test_cuda_by_name_never_falls_back_and_auto_says_so(fv, scan, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for flag in ("--backend=cuda", "--fft=cufft"):
        assert (
            "CUDA is not available"
            in fv("export", "scan.npy", flag, "-o", "o.npy", status=1).stderr
        )
    notices = fv("export", "scan.npy", "-o", "o.npy").stderr.splitlines()
    assert len(notices) == 1
    assert "using the CPU" in notices[0]


def test_frames_and_threads_change_no_value(export, backend, tmp_path):
    rng = np.random.default_rng(1)
    np.save(tmp_path / "in.npy", rng.integers(0, 4000, (90, 129, 1024), np.uint16))
    whole = export("in.npy", "--flip", "--threads", 5, backend=backend)
    part = export("in.npy", "--flip", "--threads", 1, "--frames", "7:83", backend=backend)
    assert np.array_equal(part, whole[7:83])


def test_a_still_mirror_gets_advice_and_a_sample_none(fv, scan, tmp_path):
    noise = np.random.default_rng(2).normal(0, 3, (20, 256))
    np.save(tmp_path / "mirror.npy", scan[0, 0] + noise)
    flags = ("--backend", "cpu", "-o", "o.npy")
    assert "--background rolling" in fv("export", "mirror.npy", *flags).stderr
    assert fv("export", "mirror.npy", "--background", "rolling", *flags).stderr == ""
    assert fv("export", "scan.npy", *flags).stderr == ""


def test_the_real_volume_gets_no_advice(fv, recordings):
    assert fv("export", recordings / "volume", "--backend", "cpu", "-o", "o.npy").stderr == ""


@pytest.mark.parametrize(
    ("dtype", "limit"), [("u2", 4095), ("u2", 65520), ("i2", 32767), ("i2", -32768), ("u4", 4095)]
)
def test_junk_lines_and_clipped_samples_are_counted(fv, scan, tmp_path, dtype, limit):
    spectra = scan.astype(dtype)
    spectra[:, 0] = limit
    spectra[4, 19] = 0
    spectra[1, 5, 100:107] = spectra[3, 9, 30:32] = limit
    np.save(tmp_path / "in.npy", spectra)
    notices = fv("export", "in.npy", "--backend", "cpu", "-o", "o.npy").stderr
    assert "7 junk lines" in notices
    assert f"9 clipped samples at {limit}" in notices


def test_bench_reports_each_figure_with_its_baseline(fv, backend):
    args = ("--quick", "--json", "--only", "recon,export", "--backend", backend, "--threads", 2)
    report = json.loads(fv("bench", *args).stdout)
    figures = {figure["name"]: figure for figure in report["figures"]}
    assert report["backend"] == backend
    assert {"cpu.threads.1", "export.npy", "export.threads.2"} <= set(figures)
    assert ("fused.1024" in figures) == (backend == "cuda")
    assert all(f["min"] <= f["median"] <= f["max"] and f["counted"] for f in figures.values())
    two, one = figures["cpu.threads.2"], figures["cpu.threads.1"]
    assert two["ratio"] == pytest.approx(two["median"] / one["median"])


@pytest.mark.parametrize(("saved", "status"), [("o.npy", 2), ("scan.npy", 1), ("missing/s.ini", 1)])
def test_settings_that_cannot_be_saved_leave_no_export(fv, scan, tmp_path, saved, status):
    done = fv("export", "scan.npy", "-o", "o.npy", "--save-settings", saved, status=status)
    assert saved in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["scan.npy"]


def test_export_of_a_pipe_names_the_way(fv):
    assert "--record" in fv("export", "-", "-o", "o.npy", status=2).stderr


@pytest.mark.parametrize("command", [["--help"], ["export", "--help"], ["manual"]])
def test_each_heading_of_the_options_stands_once(fv, command):
    lines = fv(*command).stdout.splitlines()
    assert sum(line in ("Reconstruction:", ".SS Reconstruction") for line in lines) == 1

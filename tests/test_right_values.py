"""The values that the real recordings' README gives, on every engine."""

import numpy as np
import pytest

ENGINES = {"cpu": ("cpu", "auto"), "cufft": ("cuda", "cufft"), "fused": ("cuda", "fused")}


@pytest.fixture(
    params=["cpu", *(pytest.param(e, marks=pytest.mark.gpu) for e in ("cufft", "fused"))]
)
def image(request, export):
    backend, fft = ENGINES[request.param]
    if backend == "cuda":
        request.getfixturevalue("cuda")
    return lambda *args: export(*args, "--fft", fft, backend=backend)


def sharpness(db):
    intensity = 10 ** (db[0, 20:].astype(float) / 10)
    return np.mean((intensity**2).sum(axis=0) / intensity.sum(axis=0) ** 2)


@pytest.mark.parametrize(
    ("name", "depth", "value", "dispersed", "mean", "blurred", "sharp"),
    [
        ("layers", 352, 29.232, 30.112, -9.703, 0.0315, 0.1161),
        ("pdms", 250, 17.155, 18.672, -11.379, 0.0434, 0.0997),
        ("wood", 76, 22.840, 24.060, -10.279, 0.0195, 0.0226),
    ],
)
def test_spectral_radar(image, recordings, name, depth, value, dispersed, mean, blurred, sharp):
    path = recordings / "spectral-radar" / f"{name}.raw"
    db = image(path)
    assert (db.shape, db.dtype) == ((1, 512, 1024), np.float32)
    assert db[0, depth, 700] == pytest.approx(value, abs=0.01)
    assert db.mean(dtype=float) == pytest.approx(mean, abs=0.01)
    assert sharpness(db) == pytest.approx(sharp, abs=1e-4)
    assert sharpness(image(path, "--resample", "none")) == pytest.approx(blurred, abs=1e-4)
    db = image(path, "--dispersion", "4.5,-1.5")
    assert db[0, depth, 700] == pytest.approx(dispersed, abs=0.01)


def test_volume(image, recordings):
    db = image(recordings / "volume", "--chirp", recordings / "chirp.txt")
    assert db.shape == (16, 512, 100)
    assert db[3, 51, 50] == pytest.approx(-40.797, abs=0.01)
    assert db.mean(dtype=float) == pytest.approx(-82.855, abs=0.01)


@pytest.mark.parametrize(("mirror", "blurred", "sharp"), [(1, 7.4, 2.4), (2, 15.0, 2.5)])
def test_mirror_width(export, backend, recordings, tmp_path, mirror, blurred, sharp):
    folder = recordings / "mirror"
    dark = {n: np.load(folder / f"dark_{n}.npy") for n in ("ref", "not", f"sample{mirror}")}
    np.save(tmp_path / "dark.npy", dark["ref"] + dark[f"sample{mirror}"] - dark["not"])

    def width(*flags):
        common = ("--background", "dark.npy", "--fft-size", 8192)
        db = export(folder / f"mirror{mirror}.npy", *common, *flags, backend=backend)[0, 160:, 0]
        return np.count_nonzero(db >= db.max() - 20 * np.log10(2)) / 8

    # Counting bins of the padded transform resolves an eighth of a bin.
    assert width() == pytest.approx(blurred, abs=0.125)
    assert width("--chirp", recordings / "chirp.txt") == pytest.approx(sharp, abs=0.125)

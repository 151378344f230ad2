"""Retardance, axis and DOPU, against Jones matrices on simulated scatterers."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from package import fringeview
from scatterers import Scanner
from viewing import view

OUTPUTS = ("retardance", "axis", "dopu")
SHORT = Scanner(256)
INSIDE = np.s_[:, 30:90]


def jones(retardance, axis):
    """H and V of circular light that goes through a retarder and back."""
    delta, theta = np.radians(retardance), np.radians(axis)
    turn = np.array([[np.cos(theta), -np.sin(theta)], [np.sin(theta), np.cos(theta)]])
    twice = turn @ np.diag(np.exp([1j * delta, -1j * delta])) @ turn.T
    return np.array([[-1j, 1], [1, -1j]]) @ twice @ [1, 1j] / 2


@functools.cache
def scene(retardance=30, axis=20, scanners=(SHORT, SHORT), depolarised=False, frames=2):
    rng = np.random.default_rng(1)
    points = [SHORT.tissue(rng, 20, 100, (frames, 48)) for _ in range(2)]
    channels = [
        scanner.record(scanner.fringes(depths, weights * element), rng, 23)  # 20 dB for the two
        for scanner, element, (depths, weights) in zip(
            scanners, jones(retardance, axis), [points[0], points[depolarised]], strict=True
        )
    ]
    return np.stack(channels, -1).reshape(frames, 48, -1)


def axis_miss(image, retardance, axis):
    h, v = jones(retardance, axis)
    return rms((image[INSIDE] - np.angle(h * v.conj(), deg=True) / 2 + 90) % 180 - 90)


def rms(values):
    return np.sqrt(np.nanmean(values**2)) if np.isfinite(values).mean() > 0.98 else np.inf


@pytest.fixture
def measure(export, backend):
    def run(output, spectra, *flags, scanner=SHORT, background="none", on=backend):
        saved = scanner.save("in.npy", spectra, background)
        return export(*saved, "--channels=2", "--output", output, *flags, backend=on)

    return run


@pytest.mark.parametrize(
    ("retardance", "axis", "falling"), [(10, 20, False), (45, 88, False), (75, -50, True)]
)
def test_a_retarder_is_measured(measure, retardance, axis, falling):
    scanner = Scanner(256, falling=falling)
    of = functools.partial(
        measure, spectra=scene(retardance, axis, (scanner,) * 2), scanner=scanner
    )
    assert rms(of("retardance")[INSIDE] - retardance) <= 1
    assert axis_miss(of("axis"), retardance, axis) <= 3
    assert np.nanmean(of("dopu")[INSIDE]) > 0.9


def test_depolarised_light_has_a_low_dopu_and_noise_none(measure):
    image = measure("dopu", scene(45, depolarised=True))
    assert np.nanmean(image[INSIDE]) < 0.3 and np.isnan(image[:, 110:]).all()


@pytest.mark.parametrize("crop", [(), ("--crop-samples=40:230",)])
def test_the_second_camera_has_its_own_chirp_and_background(
    measure, export, backend, tmp_path, crop
):
    second = Scanner(256, bend=-0.02)
    np.savetxt("second.txt", second.wavenumbers)
    dark = np.random.default_rng(2).uniform(50, 100, 512).astype(np.float32)
    np.save("dark.npy", np.tile(dark, (4, 1)))
    spectra = scene(scanners=(SHORT, second)) + dark
    image = measure("axis", spectra, "--second-chirp=second.txt", *crop, background="dark.npy")
    assert axis_miss(image[:, :70], 30, 20) <= 3
    saved = (tmp_path / "exported.npy.settings.ini").rename(tmp_path / "saved.ini")
    assert_allclose(export("in.npy", "--settings", saved, backend=backend), image, atol=0.01)
    assert_allclose(fringeview.reconstruct(spectra, saved, backend=backend), image, atol=0.01)
    if backend == "cpu":
        pytest.importorskip("dask.array")
        lazy = fringeview.open("in.npy", saved).to_dask(1, backend=backend)
        assert_allclose(lazy.compute(scheduler="synchronous"), image, atol=0.01)


def test_it_holds_beside_flip_crops_averages_and_memory(measure):
    spectra = scene(frames=8)
    flags = ("--average=2", "--average-lines=2", "--fixed-pattern", "--stripes-from=0:8")
    whole = measure("retardance", spectra, *flags, background="mean")
    assert rms(whole[INSIDE] - 30) <= 1
    cut = measure("retardance", spectra, *flags, "--memory=1", "--depth=33:70", background="mean")
    assert_array_equal(cut, whole[:, 33:70])
    mirrored = spectra.copy()
    mirrored[1::2] = spectra[1::2, ::-1]
    assert_allclose(measure("dopu", mirrored, "--flip"), measure("dopu", spectra), atol=1e-4)


def test_the_viewer_and_live_input_agree(measure, backend, tmp_path):
    image = measure("axis", scene())
    flags = ("--settings", "exported.npy.settings.ini")
    shown = view(tmp_path, "in.npy", *flags, keys="bscan:9,50", backend=backend)
    assert shown["cursor"]["value"] == pytest.approx(image[0, 50, 9], rel=1e-3)
    scene()[:1].tofile(tmp_path / "stream")
    layout = ("--samples=256", "--lines=48", "--type=f32")
    with open(tmp_path / "stream") as stream:
        live = view(
            tmp_path, "-", *layout, *flags, keys="bscan:9,50", backend=backend, stdin=stream
        )
    assert live["cursor"]["value"] == shown["cursor"]["value"]


@pytest.mark.gpu
@pytest.mark.usefixtures("cuda")
@pytest.mark.parametrize("output", OUTPUTS)
def test_the_back_ends_agree(export, output):
    flags = (*SHORT.save("in.npy", scene()), "--channels=2", "--output", output, "--flip")
    cpu, cuda = export(*flags), export(*flags, backend="cuda")
    assert np.isclose(cuda, cpu, 1e-3, 1e-3, equal_nan=True).mean() >= 0.998


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ((), "--channels 2"),
        (("--channels=2", "--channel=1"), "--channels 2"),
        (("--channels=2", "--enface=mean"), "wraps round"),
        (("--channels=2", "--register"), "--register"),
        (("--channels=2", "--background=one.txt"), "--second-background"),
    ],
)
def test_what_cannot_be_done_is_named(fv, flags, named):
    np.save("in.npy", scene())
    np.savetxt("one.txt", np.ones(256))
    flags = ("--output=axis", "--backend=cpu", *flags)
    assert named in fv("export", "in.npy", *flags, "-o", "o.npy", status=2).stderr


def test_a_missing_channel_is_named_before_its_background(fv):
    fv("phantom", "-o", "v.npy", "--frames", 1, "--lines", 16, "--samples", 256)
    refusal = fv("export", "v.npy", "--output", "axis", "-o", "a.npy", status=None)
    assert refusal.returncode and "--channels" in refusal.stderr
    assert "background" not in refusal.stderr

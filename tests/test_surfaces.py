"""Surfaces, thickness, flattening and slabs that follow, on layers between known curves."""

import functools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scatterers import Scanner

SCANNER = Scanner(samples=384, index=1.25)
FRAMES, LINES, DEPTH = 4, 90, 192
_LINE, _FRAME = np.arange(LINES), np.arange(FRAMES)[:, None]
TOP = 45 + 12 * np.sin(_LINE / 25 + _FRAME)
MIDDLE = TOP + 42 + 8 * np.cos(_LINE / 31 + _FRAME)
BOTTOM = MIDDLE + 35
CURVES = np.stack([TOP, MIDDLE, BOTTOM])
SURFACE = ("--enface", "surface")


@functools.cache
def layers():
    """The fringes of the tissue between the curves, and of that below them."""
    rng = np.random.default_rng(2)
    ends = zip(CURVES, [MIDDLE, BOTTOM, DEPTH - 1 + 0 * TOP], strict=True)
    return np.stack([SCANNER.fringes(*SCANNER.tissue(rng, a, b, TOP.shape, 2)) for a, b in ends])


def spectra(levels_db=(0, 10, 10), snr_db=20, repeats=1, extra=0):
    fringes = np.tensordot(10 ** (np.array(levels_db) / 20), layers(), 1) + extra
    return SCANNER.record(fringes.repeat(repeats, axis=0), np.random.default_rng(3), snr_db)


def recording(*args, **more):
    return SCANNER.save("in.npy", spectra(*args, **more))


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def nearest(depths_um):
    return np.floor(depths_um / SCANNER.bin_um + 0.5)


def taken(images, rows):
    """Each line's values at its own (frames, depth, lines) rows, and NaN where there is none."""
    within = (rows >= 0) & (rows < images.shape[1])
    values = np.take_along_axis(images, np.where(within, rows, 0).astype(int), axis=1)
    return np.where(within, values, np.nan)


def flattened(images, top):
    level = np.nanquantile(top, 0.5, method="lower")
    return taken(images, np.arange(images.shape[1])[:, None] + top[:, None] - level)


@pytest.mark.parametrize("snr_db", [10, 20])
@pytest.mark.parametrize(
    ("levels_db", "thickness_bound"),
    [((0, 10, 10), 1.5), ((0, 20, 20), 1.5), ((10, 0, 0), 1.5), ((0, -99, -99), 2)],
    ids=["brighter below", "far brighter below", "darker below", "film"],
)
def test_surfaces_and_thickness_are_accurate(export, backend, snr_db, levels_db, thickness_bound):
    flags = recording(levels_db, snr_db)
    found = export(*flags, *SURFACE, "--surfaces", 2, backend=backend)
    thickness = export(*flags, "--enface", "thickness", backend=backend)
    assert found.shape == (2, FRAMES, LINES)
    assert_allclose(thickness, np.diff(found, axis=0), atol=1e-3)
    assert max(map(rms, found / SCANNER.bin_um - CURVES[:2])) <= 2
    assert rms(thickness / SCANNER.bin_um - (MIDDLE - TOP)) <= thickness_bound
    if backend == "cuda":
        assert np.mean(np.abs(found - export(*flags, *SURFACE, "--surfaces", 2)) < 0.01) > 0.99


def test_they_come_from_the_top_and_one_that_is_not_there_is_nan(export, backend):
    flags = recording((0, -12, 12), 25)
    found = export(*flags, *SURFACE, "--surfaces", 4, backend=backend)
    assert max(map(rms, found[:3] / SCANNER.bin_um - CURVES)) <= 2
    assert np.isnan(found[3]).all()
    assert_array_equal(export(*flags, *SURFACE, backend=backend), found[:1])


def uneven(usual_db, odd_db):
    """Twelve frames, of which every fourth has layers of other brightness."""
    raw = spectra(usual_db, 25, repeats=3)
    raw[3::4] = spectra(odd_db, 25, repeats=3)[3::4]
    return (*SCANNER.save("in.npy", raw), "--enface", "thickness")


def thickness_and_notice(fv, *flags, backend="cpu"):
    done = fv("export", *flags, "--backend", backend, "-o", "map.npy")
    return np.load("map.npy"), [line for line in done.stderr.splitlines() if "jumps" in line]


def test_a_surface_falls_in_all_frames_if_it_does_in_most(fv, export, backend):
    flags = uneven((12, 0, 12), (7, 0, 15))
    wanted = (MIDDLE - TOP).repeat(3, axis=0)
    alone = export(*flags, "--volume-frames", 1, backend=backend)[:, 0] / SCANNER.bin_um
    assert (np.nanmedian(alone - wanted, axis=1) > 30).any()
    maps, notices = thickness_and_notice(fv, *flags, "--surfaces", 3, backend=backend)
    errors = np.abs(maps / SCANNER.bin_um - [wanted, 35 + 0 * wanted])
    assert (np.mean(errors < 4, axis=2) > 0.8).all() and not notices
    assert_array_equal(export(*flags, "--surfaces", 3, "--memory", 1, backend=backend), maps)


def test_a_jump_that_remains_gets_a_notice_whose_remedy_works(fv, backend):
    flags = uneven((0, 12, 24), (0, 0, 24))
    _, (notice,) = thickness_and_notice(fv, *flags, backend=backend)
    assert "surface 1" in notice and "5 of a volume's 12 frames, first in its frame 3" in notice
    assert "--layer-range" in notice
    maps, notices = thickness_and_notice(fv, *flags, "--layer-range", "60:", backend=backend)
    assert rms(maps / SCANNER.bin_um - (BOTTOM - TOP).repeat(3, axis=0)) <= 1.5 and not notices
    maps, notices = thickness_and_notice(fv, *flags, "--layer-range", ":60", backend=backend)
    assert np.isnan(maps[0, 3::4]).all() and np.isfinite(maps[0, ::4]).all() and not notices


def test_the_retina_gives_its_nerve_fibres_in_every_frame(fv, export, backend):
    fv("phantom", "-o", "retina.npy", "--frames", 16)
    x, y = (np.arange(512) + 0.5) * 6 / 512, (np.arange(16)[:, None] + 0.5) * 6 / 16
    fovea, disc = np.hypot(x - 2.3, y - 3.0), np.hypot(x - 5.15, 0.9 * (y - 2.8))
    share = (1 - np.exp(-((fovea / 1.5) ** 2))) * (0.25 + 0.75 * np.exp(-((disc / 1.9) ** 2)))
    thickness = export("retina.npy", "--enface", "thickness", backend=backend)[0]
    assert np.isfinite(thickness).mean() > 0.9
    assert np.nanmedian(np.abs(thickness - (6 + 85 * share)), axis=1).max() < 10


@pytest.mark.parametrize("shape", [(6, 200, 512), (40, 21, 512), (80, 6, 256), (200, 1, 256)])
def test_noise_alone_has_no_surface(export, backend, shape):
    np.save("noise.npy", np.random.default_rng(5).standard_normal(shape, np.float32))
    flags = ("noise.npy", "--background", "none")
    assert np.isnan(export(*flags, *SURFACE, "--surfaces", 2, backend=backend)).all()
    assert np.isnan(export(*flags, "--flatten", backend=backend)).all()


def test_there_is_none_past_the_samples_end(export, backend):
    flags = recording(
        extra=-np.tensordot([1, 10**0.5, 10**0.5], layers(), 1) * (_LINE >= 50)[:, None]
    )
    top = export(*flags, *SURFACE, backend=backend)[0] / SCANNER.bin_um
    assert rms((top - TOP)[:, :48]) <= 2
    assert np.isnan(top[:, 55:]).all()


def test_a_range_passes_over_a_cover_glass(export, backend):
    flags = (*recording(extra=SCANNER.fringes(17 * SCANNER.bin_um, 5)), *SURFACE)
    assert rms(export(*flags, backend=backend) / SCANNER.bin_um - 17) <= 2
    found = export(*flags, "--surface-range", "25:", backend=backend)
    assert rms(found / SCANNER.bin_um - TOP) <= 2


def resonant(raw):
    """Recorded as a resonant scanner would, of the same places."""
    return raw[:, np.rint((1 - np.cos(np.pi * _LINE / (LINES - 1))) / 2 * (LINES - 1)).astype(int)]


def zigzag(raw):
    raw[1::2] = raw[1::2, ::-1]
    return raw


@pytest.mark.parametrize(
    ("flags", "scanned", "wanted"),
    [
        ("--flip", zigzag, CURVES),
        ("--flip --output doppler", zigzag, CURVES),
        ("--sinusoidal", resonant, CURVES),
        ("--output amplitude --depth 100:150", None, CURVES),
        ("--output complex --flatten", None, CURVES),
        ("--fft-size 1536", None, CURVES),
        ("--crop-samples 48:336 --depth-step 5.3333", None, CURVES),
        ("--crop-lines 7:70 --frames 1:", None, CURVES[:, 1:, 7:70]),
        ("--average 2", lambda raw: raw.repeat(2, axis=0), CURVES),
        ("--average-lines 2 --output doppler", None, (CURVES[..., ::2] + CURVES[..., 1::2]) / 2),
        ("--despeckle 1 --volume-frames 1", None, CURVES),
        (
            "--register --repeats 2 --output angio --volume-frames 1",
            lambda raw: raw.repeat(2, 0),
            CURVES,
        ),
    ],
)
def test_they_hold_beside_other_settings(export, backend, flags, scanned, wanted):
    given = SCANNER.save("in.npy", (scanned or np.asarray)(spectra()))
    found = export(*given, *flags.split(), *SURFACE, "--surfaces", 2, backend=backend)
    if "--volume-frames" in flags:
        found = found.reshape(FRAMES, 2, LINES).swapaxes(0, 1)
    assert max(map(rms, found / SCANNER.bin_um - wanted[:2])) <= 2


@pytest.mark.parametrize(
    "output", ["db", "complex", "angio --repeats 2 --flow-threshold -20", "phase --flip"]
)
def test_flattening_moves_any_output_by_the_structures_top(export, backend, output):
    repeats = 2 if "angio" in output else 1
    given = (*recording(repeats=repeats), *output.split()[1:])
    top = nearest(export(*given, "--average", repeats, *SURFACE, backend=backend)[0])
    flags = (*given, "--output", output.split()[0])
    images = export(*flags, backend=backend)
    wanted = flattened(images, top)
    flat = export(*flags, "--flatten", backend=backend)
    assert np.isnan(flat).any() and np.nanstd(flat) > 0
    assert_allclose(flat, wanted, atol=2e-3)
    cropped = export(*flags, "--flatten", "--depth", "30:77", backend=backend)
    assert_array_equal(cropped, flat[:, 30:77])


def test_each_volume_has_its_own_level_whatever_the_memory(export, backend):
    flags = (*recording(repeats=6), "--volume-frames", 12)
    images, tops = export(*flags, backend=backend), export(*flags, *SURFACE, backend=backend)
    wanted = [flattened(images[12 * i : 12 * i + 12], nearest(tops[i])) for i in range(2)]
    flat = export(*flags, "--flatten", backend=backend)
    assert_allclose(flat, np.concatenate(wanted), atol=2e-3)
    assert_array_equal(export(*flags, "--flatten", "--memory", 1, backend=backend), flat)
    slab = (*flags, "--flatten", "--enface", "max", "--slab-surface", 1, "--output", "doppler")
    assert_array_equal(
        export(*slab, "--memory", 1, backend=backend), export(*slab, backend=backend)
    )


@pytest.mark.filterwarnings("ignore:.*(All-NaN|empty slice)")
@pytest.mark.parametrize(
    ("word", "surface", "ends", "flags"),
    [
        ("mean", 0, (-5, 40), ""),
        ("max", 1, (-30, -2), "--flatten"),
        ("mean", 1, (3, None), "--depth 20:95"),
        ("mean", 0, (2, 30), "--output angio --flow-threshold -20"),
    ],
)
def test_a_slab_follows_its_surface(export, backend, word, surface, ends, flags):
    given = (*recording(repeats=2), "--repeats", 2)
    found = export(*given, "--average", 2, *SURFACE, "--surfaces", 2, backend=backend)
    given += tuple(flags.split()) + (() if "angio" in flags else ("--average", 2))
    images = export(*(flag for flag in given if flag != "--flatten"), backend=backend)
    rows = nearest(found[surface])[:, None] + np.arange(ends[0], ends[1] or DEPTH)[:, None]
    slab = taken(images, rows - (20 if "--depth" in flags else 0))
    wanted = {"mean": np.nanmean, "max": np.nanmax}[word](slab, axis=1)
    given += ("--enface", word, "--slab-surface", surface, "--slab", f"{ends[0]}:{ends[1] or ''}")
    made = export(*given, backend=backend)
    assert_allclose(made, [wanted], atol=2e-3)
    again = export("in.npy", "--settings", "exported.npy.settings.ini", backend=backend)
    assert_array_equal(again, made)


def test_a_bad_frame_stays_in_its_place(export, backend):
    raw = spectra()
    _, *flags = SCANNER.save("in.npy", raw)
    images, top = export("in.npy", *flags), export("in.npy", *flags, *SURFACE)
    Path("scan").mkdir()
    for number, frame in enumerate(raw):
        np.save(f"scan/{number}.npy", frame)
    with open("scan/2.npy", "r+b") as file:
        file.truncate(1000)
    top[:, 2] = np.nan
    flags = ("scan", *flags, "--keep-bad")
    found = export(*flags, *SURFACE, backend=backend)
    assert_allclose(found, top, atol=0.05)
    wanted = flattened(images, nearest(found[0]))
    assert_allclose(export(*flags, "--flatten", backend=backend), wanted, atol=0.05)


def test_maps_are_in_bins_with_no_step_and_share_one_range_of_greys(fv, export):
    flags = [flag for flag in recording() if "depth-step" not in flag]
    flags += [*SURFACE, "--surfaces", 2, "--volume-frames", 2]
    maps = export(*flags)
    assert rms(maps - CURVES[:2].reshape(2, 2, 2, LINES).swapaxes(0, 1).reshape(maps.shape)) <= 2
    fv("export", *flags, "--backend", "cpu", "-o", "map.png")
    low, high = np.floor(maps[:2].min()), np.ceil(maps[:2].max())
    for number, depths in enumerate(maps):
        greys = 255 * np.clip((depths - low) / (high - low), 0, 1)
        assert_allclose(Image.open(f"map_000{number}.png"), greys, atol=0.51)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--enface thickness --surfaces 1", 2, "thickness needs 2 surfaces, but --surfaces is 1"),
        ("--enface max --slab-surface 2 --surfaces 2", 2, "counts from 0, needs 3 surfaces"),
        ("--enface max --slab -4:9", 2, "to count from a surface, give --slab-surface"),
        ("--enface max --slab-surface 0 --slab 4:-9", 2, "with A below B"),
        ("--flatten --surface-range -4:9", 2, "--surface-range is '-4:9'"),
        ("--flatten --surface-range 20:200", 1, "--surface-range"),
        ("--flatten --surface-range 189:", 1, "widen --surface-range"),
        ("--surfaces 2 --layer-range :10", 2, "at least 10 bins apart"),
        ("--surfaces 0", 2, "from 1 to 8"),
    ],
)
def test_what_cannot_be_done_gets_a_message(fv, flags, status, words):
    done = fv("export", *recording(), *flags.split(), "-o", "out.npy", status=status)
    assert words in done.stderr


def test_the_two_long_interfaces_of_a_real_frame_are_followed(export, backend, recordings):
    flags = (recordings / "spectral-radar" / "layers.raw", "--depth-step", 1)
    image = export(*flags, backend=backend)[0, :, 280:]
    found = export(*flags, *SURFACE, "--surfaces", 2, backend=backend)[:, 0, 280:]
    lines = np.arange(image.shape[1])
    for depths, (first, end) in zip(found, [(40, 240), (260, 440)], strict=True):
        peaks = first + image[first:end].argmax(axis=0)
        flank = np.polyval(np.polyfit(lines, peaks, 2), lines) - 2  # they are 4 bins thick
        assert np.mean(np.abs(depths - flank) < 4) > 0.95


def test_the_real_volume_is_flattened(export, backend, recordings):
    flags = (recordings / "volume", "--chirp", recordings / "chirp.txt", "--fixed-pattern")

    def spread(images):
        """Of the depths where each line first comes within 15 dB of the sample's level."""
        first = (images[:, 25:] > -62).argmax(axis=1)
        return np.subtract(*np.percentile(first, [75, 25]))

    assert spread(export(*flags, backend=backend)) >= 8
    assert spread(export(*flags, "--flatten", backend=backend)) <= 4

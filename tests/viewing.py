"""What the viewer's tests share: small recordings, headless runs, and their pixels."""

import json

import numpy as np
import pytest
from conftest import run_program
from PIL import Image

SAMPLES = 256


def stairs(frames=24, lines=48, samples=SAMPLES):
    """Spectra of a slanted mirror that lies three bins deeper in each frame, with noise."""
    depth = 12 + 3 * np.arange(frames)[:, None] + np.arange(lines)[None, :] / 2
    phase = 2 * np.pi * depth[..., None] * np.arange(samples) / samples
    noise = np.random.default_rng(1).normal(0, 6, phase.shape)
    return np.round(2000 + 300 * np.cos(phase) + noise).astype(np.uint16)


def blurred(depths=(25, 48, 70, 90), tilt=3, frames=3, lines=64):
    """Spectra of tilted layers, with a chirp and dispersion. One layer cannot tell those apart."""
    rng = np.random.default_rng(1)
    k = np.linspace(-1, 1, SAMPLES)
    k += 0.06 * (k**2 - 1)
    spectra = 2000 + rng.normal(0, 6, (frames, lines, SAMPLES))
    for depth in depths:
        phase = np.pi * (depth + np.linspace(0, tilt, lines)[:, None]) * k + 15 * k**2
        spectra += 150 * np.cos(phase + rng.uniform(0, 2 * np.pi, (frames, lines, 1)))
    return np.round(spectra).astype(np.uint16)


def save(folder, spectra, name="scan.npy"):
    np.save(folder / name, spectra)
    return name


def require_viewer(done):
    if "this build has no viewer" in done.stderr:
        pytest.skip("this build has no viewer")
    return done


def refusal(folder, *args, status):
    """The message of a viewer that must fail."""
    done = require_viewer(run_program(*args, cwd=folder, status=None))
    assert done.returncode == status, done.stderr
    return done.stderr


class Shown:
    """What a viewer left in `folder`: its report, and its screenshot as RGB."""

    OUTPUTS = ("--report", "report.json", "--screenshot", "screen.png")

    def __init__(self, folder, stderr=""):
        self.report = json.loads((folder / "report.json").read_text())
        self.marks = self.report["marks"]
        self.screen = np.asarray(Image.open(folder / "screen.png").convert("RGB")).astype(float)
        self.stderr = stderr

    def __getitem__(self, field):
        return self.report[field]

    def area(self, name):
        x, y, width, height = self["areas"][name]
        return self.screen[y : y + height, x : x + width]

    def grey(self, name="bscan"):
        return self.area(name)[..., 0]

    def levels(self, values):
        """The greys that the panel's range gives to these values."""
        black, white = self["panel"]["black"], self["panel"]["white"]
        return 255 * np.clip((values - black) / (white - black), 0, 1)

    def assert_bscan(self, image):
        wanted = resized(self.levels(image), self.grey().shape)
        assert wanted.std() > 5
        assert np.abs(self.grey() - wanted).max() <= 1.5


def view(folder, *args, keys="", size="480x360", backend="cpu", **more):
    options = ("--headless", "--keys", keys, "--size", size, "--backend", backend, *Shown.OUTPUTS)
    done = require_viewer(run_program(*args, *options, cwd=folder, status=None, **more))
    assert done.returncode == 0, done.stderr
    return Shown(folder, done.stderr)


def resized(image, shape):
    """Each new pixel is the mean of the area of `image` that it covers."""
    for size in shape:
        edges = np.linspace(0, len(image), size + 1)
        running = np.vstack([np.zeros(image.shape[1]), np.cumsum(image, axis=0, dtype=float)])
        whole = np.minimum(edges.astype(int), len(image) - 1)
        at_edges = running[whole] + (edges - whole)[:, None] * image[whole]
        image = (np.diff(at_edges, axis=0) * size / len(image)).T
    return image


def move(area, across, down):
    """The script's word for moving the pointer to these fractions of an area."""
    x, y, width, height = area
    return f"move:{x + across * width},{y + down * height}"

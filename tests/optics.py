"""Seeded simulated instruments and samples, written apart from the product, in float64."""

import re
from dataclasses import dataclass

import numpy as np


@dataclass
class Instrument:
    chirp: np.ndarray  # each pixel's wavenumber, from 0 to samples - 1
    dispersion: tuple
    source: np.ndarray

    @property
    def samples(self):
        return len(self.chirp)

    def phase(self, depths):
        """Of the fringe from each depth, in bins; a negative one lies beyond zero delay."""
        u = 2 * self.chirp / (self.samples - 1) - 1
        turns = np.multiply.outer(depths, self.chirp) / self.samples
        return 2 * np.pi * turns + self.dispersion[0] * u**2 + self.dispersion[1] * u**3

    def record(self, fringes, rng, noise):
        """Spectra with the source as their background. `noise` is against a fringe of 1."""
        return 100 * (self.source * (20 + fringes) + noise * rng.standard_normal(fringes.shape))

    def mirror(self, depth, rng, lines=1, noise=0.003, amplitude=1.0):
        fringe = amplitude * np.cos(self.phase(depth))
        return self.record(np.tile(fringe, (lines, 1)), rng, noise)


def instrument(samples=1024, bend=0.04, skew=0.005, dispersion=(30, -5), center=0.0, width=0.6):
    """`bend` and `skew` are the quadratic and cubic part of the chirp, as shares of the line."""
    u = np.linspace(-1, 1, samples)
    chirp = np.arange(samples) + samples * (1 - u**2) * (bend + skew * u)
    return Instrument(chirp, dispersion, np.exp(-(((u - center) / width) ** 2)))


def random_instrument(rng, samples, most_d2=150, most_bend=0.1):
    bend = rng.uniform(-most_bend, most_bend)
    d2 = rng.uniform(-most_d2, most_d2)
    found = instrument(
        samples,
        bend,
        rng.uniform(-0.015, 0.015),
        (d2, rng.uniform(-1, 1) * (5 + 0.2 * abs(d2))),
        rng.uniform(-0.15, 0.15),
        rng.uniform(0.5, 1),
    )
    if rng.random() < 0.5:  # the positions are the cubic, and the chirp is its inverse
        found.chirp = positions(found.chirp)
    return found


def layers(device, rng, lines=96, count=3):
    """Fringes of thin wavy layers, of which the brightest has amplitude 1."""
    x = np.linspace(0, 1, lines)
    fringes = np.zeros((lines, device.samples))
    tops = 0.1 + 0.55 * (np.arange(count) + rng.uniform(0.1, 0.9, count)) / count
    for top, amplitude in zip(tops, 0.6 ** rng.permutation(count), strict=True):
        depths = (top + 0.02 * np.sin(rng.uniform(2, 6) * x + 9 * top)) * device.samples / 2
        fringes += amplitude * np.cos(device.phase(depths) + rng.uniform(0, 7, (lines, 1)))
    return fringes


def speckle(device, rng, lines=96, count=2):
    """Fringes of scattering slabs that fade with depth, of about the same power as a layer's."""
    bins = device.samples // 2
    z = np.arange(bins * 3 // 4)
    surface = 0.03 * np.sin(rng.uniform(2, 6) * np.linspace(0, 1, lines))[:, None]
    power = np.zeros((lines, len(z)))
    for top in 0.12 + 0.45 * (np.arange(count) + rng.uniform(0.1, 0.9, count)) / count:
        below = z / bins - top - surface
        power += rng.uniform(0.3, 1) * (below > 0) * np.exp(-abs(below) / rng.uniform(0.01, 0.06))
    field = np.sqrt(power / power.sum(1, keepdims=True) / 2)
    phase = device.phase(z + 0.37)
    parts = rng.standard_normal((2, *field.shape)) * field
    return parts[0] @ np.cos(phase) + parts[1] @ np.sin(phase)


def positions(chirp):
    return np.interp(np.linspace(chirp[0], chirp[-1], len(chirp)), chirp, np.arange(len(chirp)))


def sharpness(decibels):
    """Of an exported array."""
    power = 10 ** (decibels[:, 20:].astype(float) / 10)
    return np.nanmean((power**2).sum(1) / power.sum(1) ** 2)


def saved_chirp(path):
    return np.array(re.search(r"^chirp =\n((?:[ \t].*\n)+)", path.read_text(), re.M)[1].split(), float)

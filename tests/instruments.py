"""Seeded recordings of simulated instruments, for the tests of the readers."""

import numpy as np

RANGES = {"u1": (0, 255), "u2": (0, 4095), "i2": (-8192, 8191), "f4": (0, 1)}


def scattering(rng, frames, lines, samples):
    """Fringes of unit RMS from speckle under a tilted surface. Neighbouring lines share speckle."""
    depth = np.arange(samples // 2 + 1) / (samples // 2)
    field = rng.normal(size=(frames, lines, depth.size, 2)).view(complex)[..., 0]
    memory = rng.choice([0, 0.5, 0.9])
    for line in range(1, lines):
        field[:, line] = memory * field[:, line - 1] + np.sqrt(1 - memory**2) * field[:, line]
    below = depth - np.linspace(rng.uniform(0.05, 0.2), rng.uniform(0.35, 0.5), lines)[:, None]
    fringes = np.fft.irfft(field * (below > 0) * np.exp(-np.abs(below) / 0.1), samples)
    return fringes / fringes.std()


def mirror(rng, frames, lines, samples):
    """Fringes of unit RMS from one chirped reflector, whose phase drifts, steps or is random."""
    t = np.linspace(0, 1, samples)
    along = rng.uniform(0.02, 0.4) * samples * (t + rng.choice([0, 0.05]) * t * (1 - t))
    steps = [rng.normal(0, 0.05, frames * lines), np.pi / 2, rng.uniform(0, 7, frames * lines)]
    phase = np.cumsum(np.broadcast_to(steps[rng.integers(3)], frames * lines))
    return np.sqrt(2) * np.cos(2 * np.pi * along + phase.reshape(frames, lines, 1))


def record(seed, samples, dtype, frames=3, lines=64, scene=scattering, humps=1):
    """A volume of spectra. i16 comes from a balanced detector, so it has no background."""
    rng = np.random.default_rng(seed)
    u = np.linspace(-1, 1, samples) - rng.uniform(-0.15, 0.15)
    source = np.exp(-((u / rng.uniform(0.4, 1.0)) ** 2)) * (
        1 + 0.03 * np.cos(rng.uniform(9, 60) * u)
    )
    if humps == 2:  # two diodes
        source = np.exp(-(((u - 0.45) / 0.3) ** 2)) + 0.93 * np.exp(-(((u + 0.45) / 0.3) ** 2))
    fringes = source * scene(rng, frames, lines, samples)
    low, high = RANGES[np.dtype(dtype).str[1:]]
    if low < 0:
        signal = rng.uniform(0.02, 0.2) * fringes
    else:
        signal = 0.05 + 0.55 * source + rng.choice([0.004, 0.02, 0.08]) * fringes
    values = high * (signal + rng.normal(0, rng.choice([0.001, 0.005]), signal.shape))
    return (values if high == 1 else np.clip(np.rint(values), low, high)).astype(dtype)


def pack(values, kind):
    """12-bit values as mono12p or mono12packed bytes."""
    flat = values.astype(np.uint16).ravel()
    a, b = np.append(flat, np.zeros(flat.size % 2, np.uint16)).reshape(-1, 2).T
    first, middle = (a & 255, a >> 8) if kind == "mono12p" else (a >> 4, a & 15)
    stored = np.stack([first, middle | (b & 15) << 4, b >> 4], 1).astype(np.uint8)
    return stored.tobytes()[: (3 * flat.size + 1) // 2]

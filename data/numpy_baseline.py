"""The benchmark's export in vectorised float32 NumPy and SciPy: IN.raw OUT.npy FRAMES."""

import sys

try:
    import numpy as np
    import scipy.fft
except ImportError:
    sys.exit(1)

SAMPLES, LINES = 1024, 512
BLOCK = 64  # lines at a time, which stay in the cache


def main(source: str, target: str, frames: int) -> None:
    t = np.linspace(0, 1, SAMPLES)
    position = (SAMPLES - 1) * t * (0.9 + 0.1 * t)
    index = position.astype(np.intp)
    f = position - index
    taps = [np.clip(index + k, 0, SAMPLES - 1) for k in (-1, 0, 1, 2)]
    cubic = [
        f * (f * (2 - f) - 1),
        2 + f * f * (3 * f - 5),
        f * (1 + f * (4 - 3 * f)),
        f * f * (f - 1),
    ]
    weights = (np.array(cubic) / 2).astype(np.float32)
    window = np.hanning(SAMPLES)
    phasor = (2 * window / window.sum() * np.exp(-20j * (2 * t - 1) ** 2)).astype(np.complex64)
    background = np.full(SAMPLES, 2048, np.float32)

    image = np.empty((SAMPLES // 2, LINES), np.float32)
    header = {"descr": "<f4", "fortran_order": False, "shape": (frames, *image.shape)}
    with open(source, "rb") as raw, open(target, "wb") as out:
        np.lib.format.write_array_header_1_0(out, header)
        for _ in range(frames):
            frame = np.fromfile(raw, np.uint16, LINES * SAMPLES).reshape(LINES, SAMPLES)
            for line in range(0, LINES, BLOCK):
                x = frame[line : line + BLOCK] - background
                r = x.take(taps[0], axis=1) * weights[0]
                for k in (1, 2, 3):
                    r += x.take(taps[k], axis=1) * weights[k]
                z = scipy.fft.fft(r * phasor, overwrite_x=True)[:, : SAMPLES // 2]
                image[:, line : line + BLOCK] = 20 * np.log10(np.maximum(np.abs(z), 1e-10)).T
            image.tofile(out)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))

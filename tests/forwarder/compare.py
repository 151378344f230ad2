"""Runs the Windows program on this machine's card, under Wine, and compares it with the Linux one.

It runs from the folder that `pack` makes. With a DISPLAY it tries the shared pixel buffer too.
`--backend cpu` rehearses it on a machine with no card.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
WINE = HERE / "usr/lib/wine/wine64"
WINDOWS = (WINE, HERE / "windows/fringeview.exe")
LINUX = (HERE / "linux/fringeview",)
ENVIRONMENT = os.environ | {
    "LD_LIBRARY_PATH": f"{HERE / 'linux'}:{os.environ.get('LD_LIBRARY_PATH', '')}",
    "WINEPREFIX": str(HERE / "prefix"),
    "WINESERVER": str(HERE / "usr/lib/wine/wineserver64"),
    "WINEDEBUG": os.environ.get("WINEDEBUG", "-all"),
    "WINEDLLOVERRIDES": "ucrtbase=n,b",
}

# The most that a value may differ, as a share of the largest.
BOUND = 1e-5
EXPORTS = {
    "fused": "retina.npy --output amplitude --fft fused",
    "cufft": "retina.npy --output amplitude --fft cufft",
    "complex": "retina.npy --output complex --dispersion 20,3 --interpolation sinc --fft-size 3000",
    "stages": "retina.npy --output amplitude --fixed-pattern --average 2 --sinusoidal --flip",
    "angio": "retina.npy --output angio --repeats 2",
    "kclock": "swept.npy --output amplitude --channels 2 --kclock 1 --background rolling",
}


def run(*command):
    """Its output goes to a file, since Wine's server would keep a pipe open."""
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        done = subprocess.run(
            command, env=ENVIRONMENT, stdout=printed, stderr=printed, timeout=90, check=False
        )
        printed.seek(0)
        assert done.returncode == 0, f"status {done.returncode}: {printed.read()[-1500:]}"


def make_recordings():
    run(*LINUX, "phantom", "-o", "retina.npy", "--frames", "8", "--repeats", "2", "--lines", "128")
    rng = np.random.default_rng(0)
    k = np.sin(1.8 * (np.linspace(-0.5, 0.5, 1024) + rng.normal(0, 0.002, (2, 32, 1))))
    both = np.stack([np.cos(1000 * k), np.cos(800 * k + 1)], -1) * np.exp(-2 * k**2)[..., None]
    np.save("swept.npy", (1000 * both + rng.normal(0, 20, both.shape)).reshape(2, 32, -1))


def check_export(name, backend):
    flags = EXPORTS[name].split()
    if backend == "cpu" and "--fft" in flags:
        flags[flags.index("--fft") + 1] = "auto"
    for system, program in (("windows", WINDOWS), ("linux", LINUX)):
        run(*program, "export", *flags, "--backend", backend, "-o", f"{name}-{system}.npy")
    ours, theirs = np.load(f"{name}-windows.npy"), np.load(f"{name}-linux.npy")
    assert ours.shape == theirs.shape and np.abs(theirs).max() > 0
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    assert error <= BOUND, f"it differs by {error:.1e}"
    return f"it differs by {error:.1e}"


def check_suite(program, *arguments):
    run(WINE, program, *arguments)
    return "its tests pass"


def check_viewer(backend):
    for way in ("auto", "off"):
        outputs = ("--report", f"{way}.json", "--screenshot", f"{way}.png")
        flags = ("--headless", "--backend", backend, "--interop", way, "--keys", "Right End V")
        run(*WINDOWS, "retina.npy", *flags, *outputs)
    report = json.loads(Path("auto.json").read_text())
    assert report["interop"] == (backend == "cuda"), f"interop is {report['interop']}"
    x, y, width, height = report["areas"]["bscan"]
    shared, copied = (
        np.asarray(Image.open(name))[y : y + height, x : x + width]
        for name in ("auto.png", "off.png")
    )
    assert shared.std() > 0 and np.array_equal(shared, copied), "the pictures differ"
    return f"interop is {report['interop']}, with the picture of the host's path"


def checks(backend):
    for name in EXPORTS:
        yield f"export {name}", check_export, (name, backend)
    if "DISPLAY" in os.environ:
        yield "viewer", check_viewer, (backend,)
    if backend == "cuda":
        for ending, ways in {"backends": ["cuda"], "engines": ["cufft", "fused"]}.items():
            for program in HERE.glob(f"windows/test_*_{ending}.exe"):
                yield from ((f"{program.stem} {way}", check_suite, (program, way)) for way in ways)
        for program in HERE.glob("windows/test_*_cuda.exe"):
            yield program.stem, check_suite, (program,)


def passes(check):
    name, function, arguments = check
    try:
        print(f"ok    {name}: {function(*arguments)}", flush=True)
    except (AssertionError, subprocess.TimeoutExpired) as failure:
        print(f"FAIL  {name}: {failure}", flush=True)
        return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    backend = parser.parse_args().backend
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.chdir(folder)
        make_recordings()
        subprocess.run([*WINDOWS, "doctor"], env=ENVIRONMENT, timeout=60, check=False)
        results = list(pool.map(passes, checks(backend)))
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())

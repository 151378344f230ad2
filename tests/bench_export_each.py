"""Checks and times `export --each` on 100 small files against 1, and counts the starts of CUDA.

    python tests/bench_export_each.py [cuda|cpu]

The count needs Linux and a C compiler. A preloaded `rename` notes the process and its CUDA context
whenever an output takes its name, and the driver never gives two contexts of a process one id.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PROGRAM = Path(__file__).resolve().parents[1] / os.environ.get("FRINGEVIEW_BUILD", "build")
PROGRAM /= "fringeview"
SPY = r"""
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int rename(const char *from, const char *to)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*get_id)(void *, unsigned long long *) = driver ? dlsym(driver, "cuCtxGetId") : NULL;
    unsigned long long id;
    if (get_id && get_id(NULL, &id) == 0)
        dprintf(2, "context %d %llu\n", getpid(), id);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


def export(*args, **environment):
    """Its seconds, and the context of each file that it wrote."""
    started = time.perf_counter()
    done = subprocess.run(
        [PROGRAM, "export", *args], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    contexts = [line for line in done.stderr.splitlines() if line.startswith("context ")]
    return time.perf_counter() - started, contexts


def main(backend):
    Path("study").mkdir()
    for number in range(100):
        raw = np.random.default_rng(number).integers(0, 4000, (2, 128, 1024), np.uint16)
        np.save(f"study/{number}.npy", raw)
    each = ("--each", "--backend", backend, "-o", "out/{name}.npy")
    export(*each, "study")
    for number in range(100):
        export(f"study/{number}.npy", "--backend=cpu", "-o", "alone.npy")
        got, want = (10 ** (np.load(path) / 20) for path in (f"out/{number}.npy", "alone.npy"))
        assert np.linalg.norm(got - want) <= 1e-4 * np.linalg.norm(want), number
    print("100 files of 2 x 128 x 1024 equal their single exports on the CPU")
    one, all_ = (min(export(*each, name)[0] for _ in range(3)) for name in ("study/0.npy", "study"))
    print(f"{backend}: 1 file {one:.3f} s, 100 files {all_:.3f} s, ", end="")
    print(f"each further one {(all_ - one) / 99 * 1000:.1f} ms (best of 3)")
    if backend == "cuda":
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-xc", "-", "-ospy.so"], input=SPY.encode(), check=True
        )
        spy = {"LD_PRELOAD": str(Path("spy.so").resolve())}
        together = export(*each, "study", **spy)[1]
        apart = {c for n in range(3) for c in export(*each, f"study/{n}.npy", **spy)[1]}
        print(f"CUDA contexts: {len(set(together))} for 100 files, {len(apart)} for 3 runs of 1")
        assert (len(together), len(set(together)), len(apart)) == (200, 1, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(sys.argv[1] if len(sys.argv) > 1 else "cuda")

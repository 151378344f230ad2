"""`fringeview.reconstruct` on a PyTorch tensor, against the bare library call on the same memory.

Needs a GPU: PYTHONPATH=build/python python3 tests/bench_python.py
"""

import ctypes
import statistics
import time

import fringeview
import torch
from fringeview import _engine, _frames, _native

LINES, FRAMES, CALLS, RUNS = 512, 256, 100, 7


def seconds_per_call(work, wait_for_each):
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(CALLS):
        work()
        if wait_for_each:
            torch.cuda.synchronize()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) / CALLS


def compare(samples):
    phantom = fringeview.open(samples=samples, lines=LINES, backend="cuda")
    keywords = dict(phantom.settings)
    raw = torch.from_numpy(phantom[:4].repeat(FRAMES // 4, axis=0)).cuda()
    image = torch.empty((FRAMES, LINES, samples // 2), device="cuda")
    engine = _engine.Engine(None, _frames.Shape(samples, LINES, 0, "uint16"), phantom.settings)
    job = _native.fv_job(
        raw.data_ptr(), image.data_ptr(), FRAMES, 0, _native.ORDER_LINES, True, True
    )
    arguments = (engine._handle, ctypes.byref(job), None)

    def library():
        assert _native.lib.fv_recon_process(*arguments) == 0

    ways = {
        "library": library,
        "settings": lambda: fringeview.reconstruct(raw, phantom.settings),
        "keywords": lambda: fringeview.reconstruct(raw, **keywords),
    }
    library()
    assert torch.equal(ways["settings"](), image.swapaxes(1, 2))
    assert torch.equal(ways["keywords"](), image.swapaxes(1, 2))
    for wait_for_each in (False, True):
        runs = [
            [seconds_per_call(way, wait_for_each) for way in ways.values()] for _ in range(RUNS)
        ]
        seconds = dict(zip(ways, map(statistics.median, zip(*runs, strict=True)), strict=True))
        print(f"{samples} samples, {'waiting for each call' if wait_for_each else 'calls queued'}:")
        for name, each in seconds.items():
            rate, share = FRAMES * LINES / each / 1e6, seconds["library"] / each
            print(f"  {name:9}{rate:7.1f} M lines/s, {each * 1e6:.0f} us a call, ratio {share:.3f}")


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, {FRAMES * LINES} lines a call, median of {RUNS} runs")
    compare(1024)
    compare(2048)

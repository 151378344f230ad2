"""Fixtures for the tests that drive the program. FRINGEVIEW_BUILD names the build folder.

tests/wine sets FRINGEVIEW_WINDOWS_PROGRAM to a script that runs the Windows program. The tests
themselves still run in Linux's Python.
"""

import functools
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("FRINGEVIEW_BUILD", "build")
SANITIZED = "FRINGEVIEW_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
LINUX_PROGRAM = BUILD / "fringeview"
PROGRAM = Path(os.environ.get("FRINGEVIEW_WINDOWS_PROGRAM", LINUX_PROGRAM))
WINDOWS = PROGRAM != LINUX_PROGRAM
# These test Linux's Python package and Linux's installations; tests/packages has those of Windows.
collect_ignore_glob = ["test_python*", "test_install.py"] if WINDOWS else []

# For the time that they take under Wine, tests/wine runs these only with --all.
SWEEPS = (
    "test_calibrate.py::test_clean_layers",
    "test_calibrate.py::test_fifty_instruments",
    "test_calibrate.py::test_troubled_retinas",
    "test_combinations.py::test_a_live_stream[1",
    "test_combinations.py::test_saved_settings[1",
    "test_combinations.py::test_the_viewer[1",
    "test_mirrors.py::test_a_series_gives_its_sides",
)

# Under nohup or in the background these are ignored, and the program would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def only_posix(why):
    if WINDOWS:
        pytest.skip(f"not on Windows: {why}")


def preloading(source):
    """An environment in which the C functions of `source` replace the system's."""
    only_posix("it has no LD_PRELOAD")
    Path("mock.c").write_text(source)
    subprocess.run(["cc", "-shared", "-fPIC", "mock.c", "-o", "mock.so"], check=True)
    env = os.environ | {"LD_PRELOAD": "./mock.so"}
    env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return env


def may_start_the_program(item):
    starters = ("PROGRAM", "run_program", "view")
    return "fv" in item.fixturenames or any(hasattr(item.module, name) for name in starters)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """For Windows, leaves out what tests Linux's library alone. Windows share one display."""
    if not WINDOWS:
        return
    config.hook.pytest_deselected(items=[item for item in items if not may_start_the_program(item)])
    items[:] = filter(may_start_the_program, items)
    # Wine 8's server spins for good on a socket that a killed program has left.
    items.sort(key=lambda item: item.path.name == "test_live.py")
    for item in items:
        if "display" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("display"))


def pytest_runtest_setup(item):
    is_sweep = f"{item.path.name}::{item.name}".startswith(SWEEPS)
    if WINDOWS and is_sweep and "FRINGEVIEW_WINDOWS_ALL" not in os.environ:
        pytest.skip("one of many seeded cases; tests/wine --all runs it")
    for mark in item.iter_markers("posix"):
        only_posix(mark.args[0])
    if "fringeview" in item.function.__code__.co_names:
        only_posix("the Python package here is Linux's, whose last bits differ")
    for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
        if value is signal.SIGTERM or value is signal.SIGHUP:
            only_posix("it has no SIGTERM or SIGHUP; Wine turns SIGINT into Ctrl-C")


def run_program(*args, status=0, cwd=None, timeout=300, program=PROGRAM, **more):
    """Runs the program, asserts its exit status unless that is None, and returns the process."""
    if "preexec_fn" in more:
        only_posix("it has no limits on a process's files")
    done = subprocess.run(
        [program, *map(str, args)],
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **more,
    )
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stderr
    return done


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fv(tmp_path):
    """The program, run in the test's own folder."""
    return functools.partial(run_program, cwd=tmp_path)


@pytest.fixture
def export(fv, tmp_path):
    """Exports to .npy, on the CPU unless told otherwise, and returns the array."""

    def run(*args, backend="cpu"):
        fv("export", *args, "--backend", backend, "-o", "exported.npy")
        return np.load(tmp_path / "exported.npy")

    return run


@pytest.fixture(scope="session")
def recordings():
    folder = ROOT.parent / "shared" / "recordings"
    if not folder.is_dir():
        pytest.skip("../shared/recordings is absent")
    return folder


@pytest.fixture(scope="session")
def cuda_problem(tmp_path_factory):
    """Why CUDA cannot be used here, or None. Any failure but a missing device fails the test."""
    folder = tmp_path_factory.mktemp("cuda")
    np.save(folder / "line.npy", np.arange(64, dtype=np.uint16))
    done = run_program(
        "export", "line.npy", "--backend", "cuda", "-o", "out.npy", cwd=folder, status=None
    )
    assert done.returncode == 0 or "CUDA is not available" in done.stderr, done.stderr
    return done.stderr.strip() if done.returncode else None


@pytest.fixture
def cuda(cuda_problem):
    if cuda_problem:
        pytest.skip(cuda_problem)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param

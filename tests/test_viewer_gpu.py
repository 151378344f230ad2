"""Sharing the pixel buffer between CUDA and GL, and doing without."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import run_program
from viewing import save, stairs, view

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("cuda")]

MESA = Path(os.environ.get("FRINGEVIEW_MESA_EGL", "/usr/share/glvnd/egl_vendor.d/50_mesa.json"))


def test_one_registration_lasts_and_gives_the_picture_of_the_host_path(tmp_path):
    name = save(tmp_path, stairs(samples=1024))
    keys = "Right*20 Left*20 " * 25 + "size:1000x700 D PageDown V F"
    shared, copied = (
        view(tmp_path, name, "--interop", way, keys=keys, backend="cuda") for way in ("on", "off")
    )
    assert (shared["backend"], shared["fft"], shared["volume"]["fft"]) == ("cuda", "cufft", "fused")
    assert (shared["interop"], shared["registrations"]) == (True, 1) and shared["draws"] > 1000
    assert (copied["interop"], copied["registrations"]) == (False, 0)
    assert np.array_equal(shared.screen, copied.screen)


def test_the_fused_kernel_can_draw_the_frame(tmp_path, export):
    name = save(tmp_path, stairs(2, samples=1024))
    shown = view(tmp_path, name, "--fft", "fused", keys="Right", backend="cuda")
    assert shown["fft"] == "fused"
    shown.assert_bscan(export(name)[1])


def test_on_mesa_cuda_computes_through_the_host(tmp_path, export):
    if not MESA.exists():
        pytest.skip("Mesa's EGL is missing")
    env = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(MESA)}
    name = save(tmp_path, stairs(2))
    shown = view(tmp_path, name, keys="Right", backend="auto", env=env)
    assert (shown["backend"], shown["interop"]) == ("cuda", False)
    assert "through the host" in shown.stderr and "__NV_PRIME_RENDER_OFFLOAD" in shown.stderr
    shown.assert_bscan(export(name)[1])
    named = run_program(name, "--headless", "--interop", "on", cwd=tmp_path, env=env, status=1)
    assert "cannot share" in named.stderr


def test_with_no_visible_device_the_cpu_computes(tmp_path):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    shown = view(tmp_path, save(tmp_path, stairs(1)), backend="auto", env=env)
    assert shown["backend"] == "cpu" and "using the CPU" in shown.stderr


def test_doctor_sees_sharing_work(fv):
    text = fv("doctor", "--headless").stdout
    assert "works" in text and "window" not in text

"""Runs the examples of docs/python.md and docs/clusters.md, less those of PyTorch and napari."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import BUILD, ROOT
from package import fringeview

PAGES = "".join((ROOT / "docs" / page).read_text() for page in ("python.md", "clusters.md"))


def examples(language, word):
    blocks = re.findall(rf"```{language}\n(.*?)```", PAGES, re.S)
    return [block for block in blocks if word in block]


@pytest.fixture
def retina(fv, tmp_path):
    fv("phantom", "-o", "retina.raw", "--frames", 5, "--lines", 16)
    return fringeview.open(tmp_path / "retina.raw")


def test_the_python_page():
    pytest.importorskip("xarray")
    page, names = (ROOT / "docs" / "python.md").read_text(), {}
    blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    exec("".join(block for block in blocks if "torch" not in block), names)
    assert names["images"].shape == (1, 512, 512)
    saved = fringeview.reconstruct(names["spectra"], "instrument.ini")
    np.testing.assert_array_equal(saved, names["images"])
    assert all(map(os.path.exists, ["retina.tif", "map.png", "retina.mean.tif"]))
    assert names["layer"].shape == (8, 64) and np.isfinite(names["layer"]).all()
    depths = [peak.depth_px for peak in names["report"].mirrors]
    assert depths == pytest.approx([80, 200, 320], abs=1)


def test_zarr(retina, tmp_path):
    zarr = pytest.importorskip("zarr")
    pytest.importorskip("distributed")
    script = examples("python", "to_zarr")[0].replace("=2)", "=2, dashboard_address=None)")
    (tmp_path / "study.py").write_text(script)
    env = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, "study.py"], cwd=tmp_path, env=env, check=True)
    stored = zarr.open(tmp_path / "retina.zarr")[:]
    np.testing.assert_array_equal(stored, retina.reconstruct(depth=(0, 400)))


def test_slurm(retina, tmp_path):
    env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_COUNT": "4"}
    for task in range(4):
        env["SLURM_ARRAY_TASK_ID"] = str(task)
        subprocess.run(["bash", "-c", *examples("sh", "SBATCH")], cwd=tmp_path, env=env, check=True)
    parts = [np.load(path) for path in sorted(tmp_path.glob("part_?.npy"))]
    np.testing.assert_array_equal(np.concatenate(parts), retina.reconstruct())

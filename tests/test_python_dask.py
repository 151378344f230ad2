"""`to_dask` against `export`, on worker processes."""

import os
import signal
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from package import fringeview

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def scan(tmp_path):
    raw = np.random.default_rng(5).integers(0, 4096, (49, 16, 128), np.uint16)
    np.save(tmp_path / "scan.npy", raw)
    return tmp_path / "scan.npy"


def test_two_workers_give_the_exported_array(client, scan, export, monkeypatch):
    monkeypatch.chdir(scan.parent)
    recording = fringeview.open("scan.npy", backend="cpu", flip=True)
    lazy = recording.to_dask(5, frames=(3, None), average=3, crop_lines=(1, 15))
    assert lazy.chunks == ((5, 5, 5), (64,), (14,))
    expected = export(scan, "--flip", "--frames", "3:", "--average", 3, "--crop-lines", "1:15")
    assert_array_equal(lazy.compute(), expected, strict=True)
    assert_array_equal(lazy[7, 3:].compute(), expected[7, 3:])


def test_a_worker_may_be_killed_on_the_way(client, scan, export):
    killed = scan.with_name("killed")

    def die_once(block, block_id):
        time.sleep(0.01)
        if block_id[0] == 12 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    lazy = fringeview.open(scan, backend="cpu").to_dask(2)
    assert_array_equal(lazy.map_blocks(die_once, meta=lazy._meta).compute(), export(scan))
    assert killed.exists()


def test_it_writes_to_zarr(client, scan, export):
    zarr = pytest.importorskip("zarr")
    store = str(scan.with_suffix(".zarr"))
    fringeview.open(scan, backend="cpu").to_dask(8, output="complex").to_zarr(store)
    assert_array_equal(zarr.open(store)[:], export(scan, "--output", "complex"), strict=True)


def test_a_worker_that_finds_other_data_says_so(client, scan):
    lazy = fringeview.open(scan, backend="cpu").to_dask()
    np.save(scan, np.load(scan)[:10])
    with pytest.raises(fringeview.DataError, match="not what to_dask saw"):
        lazy.compute()


@pytest.mark.parametrize(
    "keywords", [{"chunk_images": 0}, {"chunk_images": "2"}, {"skip_bad": True}]
)
def test_what_cannot_be_chunked_is_refused(scan, keywords):
    with pytest.raises(fringeview.ArgumentError, match=next(iter(keywords))):
        fringeview.open(scan).to_dask(**keywords)

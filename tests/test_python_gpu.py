"""PyTorch and CuPy arrays, which stay on the GPU and on their stream."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from package import fringeview

RAW = np.random.default_rng(9).integers(0, 4096, (6, 37, 1024)).astype(np.int16)
KEYWORDS = {"chirp": np.linspace(0, 1, 1024) ** 1.1, "dispersion": (4.5, -1.5)}


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.kind = self.module.Tensor

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def on_new_stream(self):
        self.module.cuda.synchronize()
        return self.module.cuda.stream(self.module.cuda.Stream())

    def is_busy(self):
        return not self.module.cuda.current_stream().query()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.kind = self.module.ndarray
        self.upload, self.download = self.module.asarray, self.module.asnumpy

    def on_new_stream(self):
        self.module.cuda.Device().synchronize()
        return self.module.cuda.Stream(non_blocking=True)

    def is_busy(self):
        return not self.module.cuda.get_current_stream().done


@pytest.fixture(params=[pytest.param(kind, marks=pytest.mark.gpu) for kind in (Torch, CuPy)])
def gpu(request, cuda):
    return request.param()


def through_host(raw, **keywords):
    return fringeview.reconstruct(raw, backend="cuda", **KEYWORDS, **keywords)


@pytest.mark.parametrize(
    ("dtype", "keywords"),
    [
        ("uint16", {}),
        ("float32", {"fft": "cufft"}),
        ("float64", {"output": "complex"}),
        ("int16", {"frames": (1, 6), "flip": True, "average": 2, "depth": (3, 400)}),
        ("int32", {"background_lines": 5}),
    ],
)
def test_the_values_are_those_of_the_library(gpu, dtype, keywords):
    images = fringeview.reconstruct(gpu.upload(RAW.astype(dtype)), **KEYWORDS, **keywords)
    assert isinstance(images, gpu.kind) and images.__dlpack_device__()[0] == 2
    expected = through_host(RAW.astype(dtype), **keywords)
    assert_array_equal(gpu.download(images), expected, strict=True)


@pytest.mark.parametrize("index", [np.s_[2], np.s_[::2], np.s_[:, 1:], np.s_[1, 2]])
def test_a_view_is_read_where_it_lies(gpu, index):
    images = fringeview.reconstruct(gpu.upload(RAW)[index], **KEYWORDS)
    assert_array_equal(gpu.download(images), through_host(RAW[index]))


@pytest.mark.parametrize("shape", [(61, 333, 1024), (2, 20011, 1024)])
def test_a_large_numpy_array_arrives_whole(gpu, shape):
    """From 8 MiB on, host memory travels in pieces."""
    raw = np.random.default_rng(1).integers(0, 4096, shape, np.int16)
    images = fringeview.reconstruct(gpu.upload(raw), background="none", **KEYWORDS)
    assert np.array_equal(gpu.download(images), through_host(raw, background="none"))


def test_an_array_may_start_at_any_sample(gpu):
    shifted = gpu.upload(np.r_[RAW.flat[:1], RAW.ravel()])[1:].reshape(RAW.shape)
    images = fringeview.reconstruct(shifted, output="amplitude", **KEYWORDS)
    np.testing.assert_allclose(
        gpu.download(images), through_host(RAW, output="amplitude"), atol=0.01
    )


def test_the_work_takes_its_turn_on_the_current_stream(gpu):
    expected, source = through_host(RAW), gpu.upload(RAW)
    raw, square = source * 0, gpu.upload(np.zeros((8192, 8192), np.float32))
    with gpu.on_new_stream():
        for _ in range(2):  # the first pass loads kernels and allocates, which may wait
            for _ in range(10):
                square @ square
            raw += source
            images = fringeview.reconstruct(raw, **KEYWORDS)
            queued = gpu.is_busy()
            raw *= 0
            assert_array_equal(gpu.download(images + 0), expected)
    assert queued


def test_new_settings_do_not_reach_work_that_is_queued(gpu):
    windows = ("hann", "rect", "tukey")
    expected = [through_host(RAW, window=window) for window in windows]
    raw, square = gpu.upload(RAW), gpu.upload(np.zeros((8192, 8192), np.float32))
    with gpu.on_new_stream():
        images = []
        for window in windows:
            square @ square
            images.append(fringeview.reconstruct(raw, window=window, **KEYWORDS))
        assert_array_equal([gpu.download(each) for each in images], expected)


@pytest.mark.gpu
def test_only_the_result_is_allocated(cuda):
    torch = pytest.importorskip("torch")
    raw = torch.from_numpy(RAW).cuda()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    images = fringeview.reconstruct(raw)
    assert torch.cuda.max_memory_allocated() - before == images.nbytes
    del raw, images
    assert torch.cuda.memory_allocated() == before - RAW.nbytes


@pytest.mark.gpu
@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_a_tensor_may_require_a_gradient(cuda, place):
    raw = pytest.importorskip("torch").from_numpy(RAW).float().to(place)
    assert fringeview.reconstruct(raw.clone().requires_grad_()).equal(fringeview.reconstruct(raw))


def test_calibrate_takes_an_array_on_the_gpu(gpu):
    raw = fringeview.open(lines=512)[0]
    found = fringeview.calibrate(gpu.upload(raw))
    assert found.sharpness_after > found.sharpness_before and found == fringeview.calibrate(raw)


def test_threads_on_their_own_streams_do_not_mix(gpu):
    raw = gpu.upload(RAW)

    def job(d2):
        with gpu.on_new_stream():
            return gpu.download(fringeview.reconstruct(raw, dispersion=(d2 % 3, 0)))

    expected = [job(d2) for d2 in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(job, range(24))), expected)


def test_a_tensor_on_the_host_gives_one():
    torch = pytest.importorskip("torch")
    images = fringeview.reconstruct(torch.from_numpy(RAW), backend="cpu")
    assert_array_equal(images.numpy(), fringeview.reconstruct(RAW, backend="cpu"))


@pytest.mark.parametrize(
    ("dtype", "keywords", "words"),
    [
        ("int64", {}, "raw is int64"),
        ("int16", {"backend": "cpu"}, "raw is on the GPU"),
        ("int16", {"crop_lines": (1, 9)}, "crop_lines is applied on the host"),
    ],
)
def test_what_the_gpu_cannot_do_is_refused(gpu, dtype, keywords, words):
    with pytest.raises(fringeview.ArgumentError, match=words):
        fringeview.reconstruct(gpu.upload(RAW.astype(dtype)), **keywords)


def test_a_capsule_is_read_as_numpy_wrote_it():
    for array, contiguous in ((RAW[1:], True), (RAW[:, :1][:1], True), (RAW[..., 1:], False)):
        view = fringeview._dlpack.view(array, None)
        assert (view.address, view.sizes) == (array.ctypes.data, array.shape)
        assert (view.dtype, view.contiguous) == ("int16", contiguous)

"""Spectra in cells, behind links, or packed; and what cannot be read beside them."""

import bz2
import gzip
import io
import lzma
import os
import resource
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import tifffile
from conftest import WINDOWS
from numpy.testing import assert_array_equal
from volumes import CHIRP, FRAMES, LAYOUT, VOLUME, info, save_mat73


@pytest.fixture
def whole(export):
    np.save("plain.npy", VOLUME)
    return export("plain.npy")


@pytest.fixture
def refusal(fv):
    return lambda *args, **more: fv("info", *args, status=1, **more).stderr


def cell_of(items):
    cell = np.empty(len(items), object)
    for number, item in enumerate(items):
        cell[number] = item
    return cell


def add_references(file, name, items, kind=None):
    """As MATLAB 7.3 stores a cell, or a field of a struct array."""
    references = []
    for item in items:
        store = file.require_group("#refs#")
        if isinstance(item, dict):
            target = store.create_group(str(len(store)))
            target.update(item)
        else:
            target = store.create_dataset(str(len(store)), data=item)
        references.append([target.ref])
    saved = file.create_dataset(name, data=references, dtype=h5py.ref_dtype)
    if kind:
        saved.attrs["MATLAB_class"] = np.bytes_(kind)


def save_frames(version, holder, frames):
    """Writes a.mat with a wavelength curve and these frames, and returns their variable's name."""
    if version == "7.3":
        save_mat73("a.mat", k=CHIRP)
        with h5py.File("a.mat", "r+") as file:
            if holder == "struct array":
                add_references(file, "scan/raw", frames)
            else:
                items = frames if holder == "cell" else [{"raw": frame} for frame in frames]
                add_references(file, "scan", items, "cell")
    else:
        scan = {
            "cell": lambda: cell_of([frame.T for frame in frames]),
            "cell of structs": lambda: cell_of([{"at": 1.5, "raw": frame.T} for frame in frames]),
            "struct array": lambda: np.array(
                [(1.5, f.T) for f in frames], [("at", "O"), ("raw", "O")]
            ),
        }[holder]()
        scipy.io.savemat("a.mat", {"scan": scan, "k": CHIRP}, do_compression=version == "7")
    return "scan" if holder == "cell" else "scan.raw"


@pytest.mark.parametrize("version", ["5", "7", "7.3"])
@pytest.mark.parametrize("holder", ["cell", "struct array", "cell of structs"])
def test_frames_in_cells(export, whole, refusal, version, holder):
    name = save_frames(version, holder, VOLUME)
    assert f"{name} (96 x 20 x 12)" in refusal("a.mat").replace("/", ".")
    assert_array_equal(export("a.mat", "--variable", name), whole)
    for one in (f"{name}{{3}}", name.replace("scan", "scan(3)")):
        assert_array_equal(export("a.mat", "--variable", one), whole[2:3])
    save_frames(version, holder, VOLUME[0][:, None])
    assert_array_equal(export("a.mat", "--variable", name), whole[:1])


@pytest.mark.parametrize("version", ["7", "7.3"])
@pytest.mark.parametrize("odd", [VOLUME[1, :5], VOLUME[1].astype("f4"), np.zeros((0, 0))])
def test_cells_that_differ(export, whole, refusal, version, odd):
    save_frames(version, "cell", [VOLUME[0], odd, VOLUME[2]])
    assert "scan{1} (96 x 20) and" in refusal("a.mat")
    assert "cells of 'scan' differ" in refusal("a.mat", "--variable", "scan")
    assert_array_equal(export("a.mat", "--variable", "scan{3}"), whole[2:3])


def test_cell_with_a_frame_that_cannot_be_read(refusal):
    holes = scipy.sparse.csc_matrix(VOLUME[1].astype(float))
    scipy.io.savemat("a.mat", {"scan": cell_of([VOLUME[0].T, holes])})
    assert "'scan' cannot be read: it is sparse" in refusal("a.mat", "--variable", "scan")


def test_only_array_in_a_cell(export, whole):
    scipy.io.savemat("a.mat", {"scan": cell_of(["a name", VOLUME.T, 3])})
    assert_array_equal(export("a.mat"), whole)


def test_links(export, whole, refusal, fv, tmp_path):
    (tmp_path / "in").mkdir()
    with h5py.File("in/far.h5", "w") as far, h5py.File("in/a.h5", "w") as near:
        far["scan/raw"], near["k"] = VOLUME, CHIRP
        far["scan/back"] = h5py.ExternalLink("a.h5", "/")
        near["scan"], near["alias"] = h5py.ExternalLink("far.h5", "scan"), h5py.SoftLink("/scan")
        near["itself"] = near
    assert ": k (96), scan/raw (12 x 20 x 96)\n" in refusal("in/a.h5")
    for name in ("scan/raw", "alias/raw"):
        assert_array_equal(export("in/a.h5", "--variable", name), whole)
    saving = ("--variable", "scan/raw", "--save-settings", "in/far.h5")
    assert "one of the inputs" in refusal("in/a.h5", *saving)
    os.remove("in/far.h5")
    for flags in ((), ("--variable", "scan/raw")):
        assert "'scan' cannot be read: it links to" in refusal("in/a.h5", *flags)
    assert info(fv, "in/a.h5", "--variable", "k")["samples"] == 96


@pytest.mark.parametrize(("name", "block"), [("a.raw", 1024), ("a", 1 << 16), ("a.h5", 1 << 21)])
def test_user_block(export, whole, fv, name, block):
    with h5py.File(name, "w", userblock_size=block) as file:
        file["raw"] = VOLUME
    with open(name, "r+b") as file:
        file.write(b"a note\n" * (block // 7))
    assert_array_equal(export(name), whole)
    assert info(fv, name)["format"] == "hdf5"


def save_with_unreadable(name, readable, size):
    values = np.random.default_rng(0).random((size, size))
    if name == "sparse.mat":
        scipy.io.savemat(name, {"odd": scipy.sparse.csc_matrix(values), "a": readable.T})
    elif name == "object.mat":
        fields = np.array([(values,)], [("values", "O")])
        odd = scipy.io.matlab.MatlabObject(fields, "thing")
        scipy.io.savemat(name, {"odd": odd, "a": readable.T}, do_compression=True)
    elif name == "table.mat":
        save_mat73(name, odd=np.ones(6, "u4"), a=readable)
        with h5py.File(name, "r+") as file:
            file["odd"].attrs["MATLAB_object_decode"] = 3
            file["#refs#/a"] = values
    elif name == "a.h5":
        with h5py.File(name, "w") as file:
            file["a"] = readable
            file.create_dataset("odd", (size,), h5py.vlen_dtype("f8"))[:] = values
    else:
        np.savez(name, odd=cell_of(values), a=readable)


@pytest.mark.parametrize("name", ["sparse.mat", "object.mat", "table.mat", "a.h5", "a.npz"])
def test_unreadable_variable_is_named(fv, refusal, name):
    save_with_unreadable(name, CHIRP, 100)
    for flags in ((), ("--variable", "odd")):
        assert "'odd' cannot be read: it " in refusal(name, *flags)
    assert fv("info", name, "--variable", "a").stderr == ""
    save_with_unreadable(name, VOLUME, 4)
    assert "'odd' cannot be read, and is smaller than 'a'" in fv("info", name).stderr


def test_variables_past_the_limit(refusal):
    scipy.io.savemat("a.mat", {"k": CHIRP, "s": {f"f{n}": 0 for n in range(4097)}})
    assert "limit of 4096" in refusal("a.mat")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(export, whole, fv, refusal, save):
    save("a.npz", raw=VOLUME, gain=2.0, note=np.array(["words"] * 20))
    os.rename("a.npz", "scan")
    assert_array_equal(export("scan"), whole)
    assert info(fv, "scan")["format"] == "npz"
    save("a.npz", raw=np.asfortranarray(VOLUME), k=CHIRP)
    assert "raw (12 x 20 x 96), k (96)" in refusal("a.npz")
    np.save("k.npy", CHIRP)
    want = export("plain.npy", "--chirp", "k.npy")
    assert_array_equal(export("a.npz", "--variable", "raw", "--chirp", "a.npz:k"), want)


def pack(name):
    Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), 1))
    os.remove(name)
    return f"{name}.gz"


def test_gzip_under_each_reader(export, whole):
    VOLUME.tofile("a.raw")
    assert_array_equal(export(pack("a.raw"), *LAYOUT), whole)
    np.save("a.npy", VOLUME)
    np.savez("a.npz", VOLUME)
    scipy.io.savemat("a.mat", {"raw": VOLUME.T})
    save_mat73("73.mat", raw=VOLUME)
    tifffile.imwrite("a.tif", VOLUME, compression="zlib")
    for name in ("a.npy", "a.npz", "a.mat", "73.mat", "a.tif"):
        assert_array_equal(export(pack(name)), whole)
    np.savetxt("a.csv", VOLUME[0], "%d", ",")
    assert_array_equal(export(pack("a.csv")), whole[:1])
    Path("joined.gz").write_bytes(b"".join(map(gzip.compress, [b"head", *map(bytes, VOLUME)])))
    assert_array_equal(export("joined.gz", *LAYOUT, "--header", 4), whole)


def test_folder_of_gzip_files(export, whole, tmp_path):
    (tmp_path / "scan").mkdir()
    for number in range(FRAMES):
        np.save(f"scan/{number}.npy", VOLUME[number])
        pack(f"scan/{number}.npy")
    assert_array_equal(export("scan"), whole)


def test_vendors_names_under_gzip(fv):
    VOLUME[0].tofile("00000_raw_us_96_20_1.bin")
    assert info(fv, pack("00000_raw_us_96_20_1.bin"))["format"] == "wasatch"
    tifffile.imwrite("raw_00003.tif", VOLUME[0])
    tifffile.imwrite("raw_bg_00000.tif", VOLUME[1, :3])
    pack("raw_bg_00000.tif")
    assert info(fv, pack("raw_00003.tif"))["background_lines"] == 3


@pytest.mark.parametrize("name", ["a.npy.gz", "a.npz"])
def test_packed_file_that_is_damaged(refusal, name):
    np.savez("a.npz", VOLUME)
    np.save("a.npy", VOLUME)
    pack("a.npy")
    sound = Path(name).read_bytes()
    if not WINDOWS:  # Wine sets TMP itself
        assert f"{name}: cannot write a temporary copy" in refusal(name, env={"TMPDIR": "absent"})
    Path(name).write_bytes(sound[:-3000])
    assert "cut off" in refusal(name)
    Path(name).write_bytes(sound[:9000] + bytes([sound[9000] ^ 1]) + sound[9001:])
    assert "damaged" in refusal(name)


def test_messages_name_the_packed_file(fv):
    np.save("a.npy", VOLUME)
    os.truncate("a.npy", 10000)
    assert (
        "frame 2: a.npy.gz: it ends" in fv("export", pack("a.npy"), "-o", "o.npy", status=1).stderr
    )


def test_endless_expansion_is_refused_early(refusal):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (260 << 20, 260 << 20))

    Path("a.gz").write_bytes(gzip.compress(bytes(1 << 20)) * 10000)
    assert "limit of 100 times" in refusal("a.gz", preexec_fn=limit_files)
    header = io.BytesIO()
    fields = {"descr": "<u2", "fortran_order": False, "shape": (4096, 1024, 1024)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile("a.npz", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("raw.npy", header.getvalue() + bytes(1000))
        file.filelist[0].file_size = 1 << 33
    assert "limit of 100 times" in refusal("a.npz")


def test_compression_that_is_lacking(refusal):
    for word, module in (("bzip2", bz2), ("xz", lzma)):
        Path("a.raw").write_bytes(module.compress(VOLUME.tobytes()))
        assert f"packed with {word}, a compression" in refusal("a.raw", *LAYOUT)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("raw", data=VOLUME, compression="lzf")
    assert "compression 'lzf' (filter 32000)" in refusal("a.h5", env={"HDF5_PLUGIN_PATH": "."})
    tifffile.imwrite("a.tif", VOLUME[0])
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(34712)
    assert "compression 'unknown' (number 34712)" in refusal("a.tif")
    with zipfile.ZipFile("a.npz", "w") as file:
        file.writestr("raw.npy", bytes(1000))
        file.filelist[0].compress_type = 98
    assert "'raw' cannot be read: it has a compression" in refusal("a.npz")

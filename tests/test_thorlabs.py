"""ThorImage's .oct in every variant, against the same lines in a plain array."""

import re
import zipfile

import numpy as np
import pytest
from conftest import WINDOWS
from numpy.testing import assert_array_equal
from volumes import (
    BACKGROUND_LINES,
    BACKGROUNDS,
    CHIRP,
    FRAMES,
    LINES,
    SAMPLES,
    VOLUME,
    WITH_BACKGROUND,
    data_file,
    info,
    save_folder,
    save_zip,
    thorimage_header,
    thorimage_members,
)


@pytest.fixture
def want(export, tmp_path):
    """The image of frames whose lines follow their background lines."""

    def image(frames=WITH_BACKGROUND, *flags):
        np.save(tmp_path / "plain.npy", frames)
        np.save(tmp_path / "k.npy", CHIRP)
        layout = ("--lines", LINES, "--background-lines", frames.shape[1] - LINES)
        return export("plain.npy", "--chirp", "k.npy", *layout, *flags)

    return image


@pytest.fixture
def got(export, tmp_path):
    def image(members, *flags, compression=zipfile.ZIP_STORED):
        save_zip(tmp_path / "a.oct", members, compression)
        return export("a.oct", *flags)

    return image


NAMES = {
    "slashes": lambda name: name,
    "backslashes": lambda name: name.replace("/", "\\"),
    "capitals": str.upper,
}


@pytest.mark.parametrize("names", NAMES)
def test_zip_and_folder(got, want, export, tmp_path, names):
    members = {NAMES[names](name): data for name, data in thorimage_members().items()}
    save_folder(tmp_path / "unpacked", members)
    image = want()
    assert_array_equal(got(members), image)
    assert_array_equal(got(members, "--threads", 4, compression=zipfile.ZIP_DEFLATED), image)
    if not (WINDOWS and names == "backslashes"):  # which no file's name holds there
        assert_array_equal(export("unpacked/"), image)


def test_folder_zipped_again_on_a_mac(got, want):
    members = {f"scan/{name}": data for name, data in thorimage_members().items()}
    members["__MACOSX/scan/._Header.xml"] = members["__MACOSX/scan/data/._Chirp.data"] = b"\0\5"
    assert_array_equal(got(members), want())


def test_signed(got, want):
    frames = WITH_BACKGROUND.astype("i2") - 1000
    assert_array_equal(got(thorimage_members(frames, signed=True)), want(frames))


def test_regions_with_lines_between(got, want):
    junk = np.full((FRAMES, 2, SAMPLES), 7, "u2")
    frames = np.concatenate([junk, VOLUME, junk, BACKGROUNDS, junk], axis=1)
    entries = [data_file(n, 29, (24, 27), (2, 22)) for n in range(FRAMES)]
    assert_array_equal(got(thorimage_members(frames, entries)), want())


def test_says_that_a_second_scan_region_is_left_out(fv, tmp_path):
    more = {"ScanRegionStart1": 13, "ScanRegionEnd1": 23}
    entries = [data_file(n, scan=(3, 13), **more) for n in range(FRAMES)]
    save_zip(tmp_path / "a.oct", thorimage_members(entries=entries))
    assert "only the first is read" in fv("info", "a.oct").stderr


@pytest.mark.parametrize("apo", [(0, BACKGROUND_LINES), None])
def test_first_member_is_the_background_of_all(got, want, apo):
    entries = [data_file(0, BACKGROUND_LINES, apo, None)]
    entries += [data_file(n + 1, LINES, None) for n in range(FRAMES)]
    frames = np.concatenate([BACKGROUNDS[[0] * FRAMES], VOLUME], axis=1)
    assert_array_equal(got(thorimage_members([BACKGROUNDS[0], *VOLUME], entries)), want(frames))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_members_with_several_frames(got, want, compression):
    members = thorimage_members([WITH_BACKGROUND[:5], WITH_BACKGROUND[5:]])
    assert_array_equal(got(members, compression=compression), want())
    assert_array_equal(got(members, "--frames", "8:", compression=compression), want()[8:])


@pytest.mark.parametrize("flags", [(), ("--background", "recorded")])
def test_apodization_spectrum(got, want, tmp_path, flags):
    electrons = (BACKGROUNDS[0, 0] * 540.5).astype("f4")
    members = thorimage_members(VOLUME, [data_file(n, LINES, None) for n in range(FRAMES)])
    members["data/ApodizationSpectrum.data"] = electrons.tobytes()
    np.save(tmp_path / "b.npy", BACKGROUNDS[0, 0])
    assert_array_equal(got(members, *flags), want(VOLUME, "--background", "b.npy"))


def test_averaging_and_spacing(got, want, fv):
    members = thorimage_members(repeats=3, spectra=2, ascans=5)
    image = want(WITH_BACKGROUND, "--average-spectra", 2, "--average-lines", 5)
    assert image.shape[2] == 2
    assert_array_equal(got(members), image)
    assert_array_equal(got(members, "--average-spectra", 1, "--average-lines", 1), want())
    found = info(fv, "a.oct")
    assert (found["format"], found["repeats"]) == ("thorlabs-oct", 3)
    assert [found[f"{axis}_step_um"] for axis in ("depth", "line", "frame")] == [3.5, 12.5, 25]
    assert found["center_wavelength_nm"] == 1300.5


HEADER = thorimage_header([data_file(n) for n in range(FRAMES)])
BODY = HEADER.split("\n", 1)[1]
SAVED_AS = {
    "crlf and mark": HEADER.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": HEADER.encode("utf-16"),
    "utf-16 declared only": HEADER.replace("utf-8", "utf-16").encode(),
    "windows-1252": HEADER.replace("<Image>", "<Name>rétine</Name><Image>").encode("cp1252"),
    "title and blank rows": f"Scan 3\n\n{HEADER}\n\n".encode(),
    "decimal commas": re.sub(r"(\d)\.(\d)", r"\1,\2", BODY).encode(),
    "lower case": BODY.lower().encode(),
    "padded": re.sub(r">([^<\s]+)<", r">\n  \1\n  <", HEADER).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_header_as_people_save_it(fv, tmp_path, form):
    save_zip(tmp_path / "a.oct", thorimage_members())
    clean = info(fv, "a.oct")
    save_zip(tmp_path / "a.oct", thorimage_members() | {"Header.xml": SAVED_AS[form]})
    assert info(fv, "a.oct") == clean


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ('SizeX="23"', 'SizeX="1,023"', "line 5: SizeX is '1,023'"),
        ('ScanRegionEnd0="23"', 'ScanRegionEnd0="24"', "regions outside"),
        ('SizeX="23"', 'SizeX="2000000000"', "limit"),
        ('SizeZ="96"', 'SizeZ="65537"', "limit"),
        (">False<", ">maybe<", "RawDataIsSigned is 'maybe'"),
        ("</Image>", "", "mismatched tag"),
        ("Spectral1.", "Spectral0.", "twice"),
        ("<Ocity>", '<!DOCTYPE a [<!ENTITY b "c">]><Ocity>', "entity"),
        ("<Image>", "<a>" * 100, "limit of 64 levels"),
    ],
)
def test_wrong_header(fv, tmp_path, before, after, words):
    header = HEADER.replace(before, after).encode()
    save_zip(tmp_path / "a.oct", thorimage_members() | {"Header.xml": header})
    message = fv("info", "a.oct", status=1).stderr
    assert "a.oct" in message and words in message


def test_only_finished_images(fv, tmp_path):
    members = {"Header.xml": thorimage_header([]), "data/Intensity.data": bytes(4096)}
    save_zip(tmp_path / "a.oct", members)
    message = fv("info", "a.oct", status=1).stderr
    assert "finished images" in message and "ThorImage to save raw data" in message


@pytest.mark.parametrize(("damage", "words"), [(0, "missing"), (1, "short"), (2, "CRC")])
def test_bad_frame_is_named_and_the_others_read(fv, export, want, tmp_path, damage, words):
    members = thorimage_members()
    frame = members.pop("data/Spectral7.data")
    if damage:
        members["data/Spectral7.data"] = frame[:-2] if damage == 1 else frame
    save_zip(tmp_path / "a.oct", members)
    stored = (tmp_path / "a.oct").read_bytes()
    (tmp_path / "a.oct").write_bytes(stored.replace(frame, frame[:99] + b"!" + frame[100:]))
    message = fv("export", "a.oct", "-o", "out.npy", status=1).stderr
    assert "frame 7: a.oct" in message and "Spectral7.data" in message and words in message
    assert_array_equal(export("a.oct", "--skip-bad"), np.delete(want(), 7, axis=0))


def test_crc_covers_the_first_frame_of_a_long_member(fv, tmp_path):
    save_zip(tmp_path / "a.oct", thorimage_members([WITH_BACKGROUND]))
    line = VOLUME[0, 0].tobytes()
    stored = (tmp_path / "a.oct").read_bytes()
    (tmp_path / "a.oct").write_bytes(stored.replace(line, line[::-1]))
    assert "CRC" in fv("export", "a.oct", "--frames", "0:1", "-o", "out.npy", status=1).stderr


def test_compression_that_we_lack_is_named(fv, tmp_path):
    save_zip(tmp_path / "a.oct", thorimage_members())
    stored = bytearray((tmp_path / "a.oct").read_bytes())
    stored[stored.rindex(b"PK\1\2") + 10] = 9  # Deflate64, which Windows takes for large files
    (tmp_path / "a.oct").write_bytes(stored)
    assert "compression (number 9) that libzip lacks" in fv("info", "a.oct", status=1).stderr


def test_members_are_never_outputs(fv, tmp_path):
    save_folder(tmp_path / "scan", thorimage_members())
    for name in ("Header.xml", "data/Chirp.data"):
        assert "inputs" in fv("info", "scan", "--save-settings", f"scan/{name}", status=1).stderr


def edited(members, *pairs):
    header = members["Header.xml"].decode()
    for before, after in pairs:
        assert before in header
        header = header.replace(before, after)
    return members | {"Header.xml": header.encode()}


FAST_AXIS = "</SlowAxis>", "</SlowAxis><FastAxis>2</FastAxis>"
B_SCANS = "</AScans>", "</AScans><BScans>3</BScans>"


def test_fast_axis_multiplies_the_averaged_lines(got, want, fv):
    members = thorimage_members(repeats=3, ascans=2)
    members = edited(members, FAST_AXIS, ("<SizeX>10<", "<SizeX>5<"))
    assert_array_equal(got(members), want(WITH_BACKGROUND, "--average-lines", 4))
    assert info(fv, "a.oct")["line_step_um"] == 250 / LINES
    assert fv("info", "a.oct").stderr == ""


@pytest.mark.parametrize(("slow_axis", "places", "repeats"), [(1, 4, 3), (3, 4, 3), (2, 2, 6)])
def test_repeats_as_b_scans(fv, tmp_path, slow_axis, places, repeats):
    members = thorimage_members(repeats=slow_axis)
    save_zip(tmp_path / "a.oct", edited(members, B_SCANS, ("<SizeY>4<", f"<SizeY>{places}<")))
    assert (info(fv, "a.oct")["repeats"], fv("info", "a.oct").stderr) == (repeats, "")


@pytest.mark.parametrize(
    ("repeats", "change", "words"),
    [
        (2, ("", ""), "holds 12 frames, but Header.xml counts 8"),
        (5, ("<SizeY>4</SizeY>", ""), "holds 12 frames, but Header.xml counts 5 at each place"),
        (3, ("<SizeX>20<", "<SizeX>5<"), "have 20 lines, but Header.xml counts 5"),
    ],
)
def test_says_when_the_counts_disagree(fv, tmp_path, repeats, change, words):
    save_zip(tmp_path / "a.oct", edited(thorimage_members(repeats=repeats), change))
    said = fv("info", "a.oct").stderr
    assert words in said and said.count("\n") == 1
    assert info(fv, "a.oct")["line_step_um"] == 250 / LINES


def test_float_spectra(got, want):
    lines = VOLUME[:1].astype("f4") / 3
    entry = data_file("Float", LINES, None, None, BytesPerPixel=4)
    members = thorimage_members([], [entry]) | {"data/SpectralFloat.data": lines.tobytes()}
    assert_array_equal(got(members), want(lines))
    numbered = thorimage_members(entries=[entry, *map(data_file, range(FRAMES))])
    assert_array_equal(got(members | numbered), want())


SECOND = WITH_BACKGROUND[::-1] + 5


def two_cameras(first=WITH_BACKGROUND, second=SECOND, entries=None):
    entries = entries or [data_file(n) for n in range(len(first))]
    entries = entries + [entry.replace(".data", "_Cam1.data") for entry in entries]
    members = {f"data/Spectral{n}_Cam1.data": array.tobytes() for n, array in enumerate(second)}
    return members | thorimage_members(first, entries, repeats=3)


@pytest.mark.parametrize(
    "flags", [(), ("--samples", SAMPLES, "--crop-samples", "8:80", "--average-spectra", 2)]
)
def test_second_camera_is_channel_1(got, want, flags):
    for members in (two_cameras(), two_cameras([WITH_BACKGROUND], [SECOND])):
        assert_array_equal(got(members, *flags), want(WITH_BACKGROUND, *flags))
        image = got(members, "--channel", 1, *flags, compression=zipfile.ZIP_DEFLATED)
        assert_array_equal(image, want(SECOND, *flags))


def test_second_camera_has_its_own_curves(got, want, export, fv, tmp_path):
    entries = [data_file(0, BACKGROUND_LINES, None, None), data_file(1, LINES, None)]
    members = two_cameras(*([f[0, :3], f[0, 3:]] for f in (WITH_BACKGROUND, SECOND)), entries)
    members["data/Chirp_Cam1.data"] = np.arange(SAMPLES, dtype="f4").tobytes()
    image = got(members, "--channel", 1)
    assert_array_equal(image, got(thorimage_members(SECOND[:1]), "--resample", "none"))
    assert_array_equal(got(members), want(WITH_BACKGROUND[:1]))
    np.savetxt("even.txt", np.arange(SAMPLES))
    np.savetxt("bent.txt", np.arange(SAMPLES) ** 1.01)
    axis = ("a.oct", "--output=axis", "--flow-threshold=0")
    assert_array_equal(export(*axis), export(*axis, "--second-chirp=even.txt"))
    assert not np.array_equal(export(*axis), export(*axis, "--second-chirp=bent.txt"), True)
    fv("info", "a.oct", "--channel", 1, "--save-settings", "s.ini")
    assert_array_equal(export("a.oct", "--settings", "s.ini"), image)
    assert_array_equal(export("a.oct", "a.oct", "--channel", 1), np.concatenate([image, image]))


def test_second_camera_that_cannot_be_read(got, want, fv):
    members = two_cameras()
    del members["data/Spectral7_Cam1.data"]
    assert_array_equal(got(members, "--channels", 1), want())
    message = fv("export", "a.oct", "--channel", 1, "-o", "out.npy", status=1).stderr
    assert "frame 7: a.oct: Spectral7_Cam1.data is missing" in message
    other = edited(two_cameras(), ('23">data\\Spectral2_', '22">data\\Spectral2_'))
    assert_array_equal(got(other), want())
    assert "only the first is read" in fv("info", "a.oct").stderr
    got(thorimage_members())
    assert "one camera's spectra" in fv("info", "a.oct", "--channels", 2, status=1).stderr

"""One volume, and writers that save it in each format with tools that are not ours."""

import json
import struct
import zipfile

import h5py
import numpy as np
from instruments import record

FRAMES, LINES, SAMPLES, BACKGROUND_LINES = 12, 20, 96, 3
VOLUME = record(1, SAMPLES, "u2", FRAMES, LINES)
BACKGROUNDS = record(2, SAMPLES, "u2", FRAMES, BACKGROUND_LINES)
WITH_BACKGROUND = np.concatenate([BACKGROUNDS, VOLUME], axis=1)
CHIRP = (np.arange(SAMPLES) + 4 * np.sin(np.linspace(0, np.pi, SAMPLES))).astype("f4")
LAYOUT = ("--samples", SAMPLES, "--lines", LINES)


def info(fv, *args):
    return json.loads(fv("info", "--json", *args).stdout)


def save_mat73(path, compression=None, **arrays):
    """Arrays in NumPy's order, which MATLAB sees with their axes reversed."""
    classes = {"float64": "double", "float32": "single"}
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            saved = file.create_dataset(name, data=array, compression=compression)
            saved.attrs["MATLAB_class"] = np.bytes_(classes.get(array.dtype.name, array.dtype.name))
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def spectral_radar(frames=WITH_BACKGROUND, swapped=False, claimed_frames=FRAMES):
    header = bytearray(b"SD01RAW2".ljust(512, b"\0"))
    lines, samples = (SAMPLES, LINES) if swapped else (LINES, SAMPLES)
    struct.pack_into("<3i8xi", header, 16, claimed_frames, lines, SAMPLES // 2, samples)
    struct.pack_into("<f4xf8xh18xf", header, 64, 930, 4, BACKGROUND_LINES, 0.003347)
    body = b"".join(b"\xee" * 40 + frame.tobytes() for frame in frames)
    return bytes(header) + body + bytes(4 * SAMPLES) + CHIRP.tobytes()


def data_file(number, lines=BACKGROUND_LINES + LINES, apo=(0, BACKGROUND_LINES), scan=..., **more):
    """One entry of a ThorImage header. The scan is by default all that follows the background."""
    scan = (apo[1] if apo else 0, lines) if scan is ... else scan
    fields = {"Type": "Raw", "SizeZ": SAMPLES, "SizeX": lines, "BytesPerPixel": 2, **more}
    for name, region in (("Apo", apo), ("Scan", scan)):
        if region:
            fields |= {f"{name}RegionStart0": region[0], f"{name}RegionEnd0": region[1]}
    attributes = " ".join(f'{key}="{value}"' for key, value in fields.items())
    return f"    <DataFile {attributes}>data\\Spectral{number}.data</DataFile>\n"


def thorimage_header(entries, signed=False, repeats=1, spectra=1, ascans=1):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<Ocity>
  <DataFiles>
    <DataFile Type="Real" SizeZ="{SAMPLES}" BytesPerPixel="4">data\\Chirp.data</DataFile>
{"".join(entries)}  </DataFiles>
  <Instrument>
    <RawDataIsSigned>{signed}</RawDataIsSigned>
    <CentralWavelength>1300.5</CentralWavelength>
    <BinaryToElectronCountScaling>540.5</BinaryToElectronCountScaling>
  </Instrument>
  <Image>
    <SizePixel>
      <SizeZ>{SAMPLES // 2}</SizeZ><SizeX>{LINES // spectra // ascans}</SizeX><SizeY>4</SizeY>
    </SizePixel>
    <SizeReal><SizeZ>0.168</SizeZ><SizeX>0.25</SizeX><SizeY>0.1</SizeY></SizeReal>
  </Image>
  <Acquisition>
    <SpeckleAveraging><SlowAxis>{repeats}</SlowAxis></SpeckleAveraging>
    <IntensityAveraging><Spectra>{spectra}</Spectra><AScans>{ascans}</AScans></IntensityAveraging>
  </Acquisition>
</Ocity>
"""


def thorimage_members(arrays=WITH_BACKGROUND, entries=None, **header):
    """The members of a .oct, with one SpectralN.data for each array."""
    entries = entries or [data_file(number) for number in range(len(arrays))]
    members = {f"data/Spectral{n}.data": array.tobytes() for n, array in enumerate(arrays)}
    members["data/Chirp.data"] = CHIRP.tobytes()
    members["Header.xml"] = thorimage_header(entries, **header).encode()
    return members


def save_zip(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name in sorted(members):
            file.writestr(name, members[name])


def save_folder(path, members):
    for name, content in members.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)

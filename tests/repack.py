"""Saves the spectra of a .npy as repacked.h5 and repacked.tif, compressed, for tests/packages."""

import sys

import h5py
import numpy as np
import tifffile

spectra = np.load(sys.argv[1])
with h5py.File("repacked.h5", "w") as file:
    file.create_dataset("spectra", data=spectra, compression="gzip", shuffle=True)
tifffile.imwrite("repacked.tif", spectra, photometric="minisblack", compression="zlib")

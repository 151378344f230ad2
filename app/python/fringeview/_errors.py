"""One exception for each status of the library."""


class Error(Exception):
    """Any failure of fringeview. Its text names the cause and the remedy."""


class ArgumentError(Error, ValueError):
    """A wrong argument, keyword or value."""


class FileError(Error, OSError):
    """A file cannot be opened, read or written."""


class DataError(Error, ValueError):
    """The data is wrong, or does not fit the settings."""


class FrameError(DataError):
    """One frame is missing or damaged; the others may be fine."""


class UnavailableError(Error, RuntimeError):
    """This machine or build lacks what was asked for."""


class DeviceError(Error, RuntimeError):
    """CUDA or cuFFT failed."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory."""


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: FileError,
    3: DataError,
    4: FrameError,
    5: UnavailableError,
    6: DeviceError,
    7: OutOfMemoryError,
}

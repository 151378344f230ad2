"""Reads a DLPack capsule, as dlpack.h lays it out."""

import ctypes
from dataclasses import dataclass
from typing import Any

CUDA, CUDA_MANAGED = 2, 13
NO_WAIT = -1  # in place of a stream

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


class _DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


_open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass
class Tensor:
    """Valid while it lives: the capsule is never consumed, so its end calls the deleter."""

    capsule: object
    address: int
    sizes: tuple[int, ...]
    dtype: str
    contiguous: bool


def _is_contiguous(sizes: tuple[int, ...], strides: list[int]) -> bool:
    expected = 1
    for size, stride in zip(reversed(sizes), reversed(strides), strict=True):
        if size > 1 and stride != expected:
            return False
        expected *= size
    return True


def view(array: Any, stream: int | None) -> Tensor:
    capsule = array.__dlpack__(stream=stream)
    tensor = _open_capsule(capsule, b"dltensor").contents
    sizes = tuple(tensor.shape[: tensor.ndim])
    return Tensor(
        capsule,
        (tensor.data or 0) + tensor.byte_offset,
        sizes,
        f"{_KINDS.get(tensor.code, 'opaque')}{tensor.bits * tensor.lanes}",
        not tensor.strides or _is_contiguous(sizes, tensor.strides[: tensor.ndim]),
    )

"""The Python package of the build under test. Importing this skips a module that cannot have it."""

import os
import sys

import pytest
from conftest import BUILD, SANITIZED

if SANITIZED:
    if "libasan" not in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("a sanitized library needs LD_PRELOAD=libasan.so", allow_module_level=True)

sys.path.insert(0, str(BUILD / "python"))

import fringeview  # noqa: E402

__all__ = ["fringeview"]

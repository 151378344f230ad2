"""The `fringeview` command: it becomes the program that the package carries."""

import os
import signal
import sys
from typing import NoReturn

from ._native import built_file


def main() -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    program = built_file("fringeview")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()

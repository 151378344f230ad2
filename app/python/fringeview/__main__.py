"""The `fringeview` command: it becomes the program that the package carries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    program = str(Path(__file__).with_name("fringeview"))
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()

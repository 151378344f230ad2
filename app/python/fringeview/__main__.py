"""The `fringeview` command: it becomes the program that the package carries."""

import os
import signal
import subprocess
import sys
from typing import NoReturn

from ._native import built_file


def main() -> NoReturn:
    if sys.platform == "win32":  # whose exec would return to the shell at once
        signal.signal(signal.SIGINT, lambda *_: None)  # the program gets Ctrl-C too, and decides
        sys.exit(subprocess.call([built_file("fringeview.exe"), *sys.argv[1:]], close_fds=False))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    program = built_file("fringeview")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()

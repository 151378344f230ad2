"""Waiting for a program that is running, and stopping it."""

import ctypes
import os
import re
import signal
import time
from pathlib import Path

from conftest import WINDOWS

WAITING_CALLS = ("0", "17", "202")  # read, pread and futex on x86-64


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def can_take_ctrl_c(thread):
    blocked = int(re.search(r"SigBlk:\s*(\w+)", (thread / "status").read_text())[1], 16)
    call = (thread / "syscall").read_text().split()[0]
    return call in WAITING_CALLS and not blocked & (1 << (signal.SIGINT - 1))


def offer_ctrl_c(pid):
    """Whether a thread took it, or the process has ended. It stands still during the choice."""
    os.kill(pid, signal.SIGSTOP)
    try:
        change = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if change.si_code != os.CLD_STOPPED:
            return True
        thread = next(filter(can_take_ctrl_c, Path(f"/proc/{pid}/task").iterdir()), None)
        return thread and ctypes.CDLL(None).tgkill(pid, int(thread.name), signal.SIGINT) == 0
    finally:
        os.kill(pid, signal.SIGCONT)


def interrupt(process, stop=signal.SIGINT):
    """Sends the signal, by default that of Ctrl-C.

    Wine's handler of SIGINT starts a thread, and hangs if it has interrupted Linux's malloc. So
    there the signal goes to a thread that is waiting. Windows itself interrupts no thread.
    """
    if WINDOWS and stop == signal.SIGINT:
        wait_for(lambda: process.poll() is not None or offer_ctrl_c(process.pid))
    else:
        process.send_signal(stop)

"""Live input: real sender processes and a headless viewer, over a pipe, loopback and a ring."""

import contextlib
import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, PROGRAM, ROOT, WINDOWS, only_posix, preloading
from processes import interrupt, wait_for

LAYOUT = ["--samples", "256", "--lines", "32"]
FRAME_BYTES = 256 * 32 * 2
VIEWER = ["--headless", "--size", "320x240", "--report", "report.json"]

STALLING_DISK = f"""
#include <sys/syscall.h>
#include <unistd.h>
ssize_t write(int file, const void *data, size_t bytes) {{
    while (bytes == {FRAME_BYTES} && access("stalled", F_OK) == 0)
        usleep(1000);
    return syscall(SYS_write, file, data, bytes);
}}
"""

STALLING_MACHINE = """
#include <sys/syscall.h>
#include <unistd.h>
ssize_t read(int file, void *data, size_t bytes) {
    if (file == 0)
        usleep(300000);
    return syscall(SYS_read, file, data, bytes);
}
"""


class Lab:
    """Starts the program in a folder, and ends whatever is still running at the end."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.ring = f"shm:test-{uuid.uuid4().hex}"
        self.ring_file = Path(f"/dev/shm/fringeview-{os.geteuid()}-{self.ring[4:]}")
        self.frames = np.random.default_rng(7).integers(0, 4096, (40, 32, 256), np.uint16)
        np.save(folder / "scan.npy", self.frames)

    def start(self, log, *args, **more):
        with open(self.folder / log, "w") as stderr:
            command = [PROGRAM, *map(str, args)]
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=stderr, **more))
        return self.processes[-1]

    def view(self, *args, backend="cpu", **more):
        self.viewer = self.start("viewer.log", *VIEWER, "--backend", backend, *args, **more)

    def listen(self, *args, endpoint="0", **more):
        self.view("--listen", endpoint, *args, **more)
        return wait_for(lambda: re.search(r"listening on (\S+)", self.log(running=True)))[1]

    def send(self, endpoint, *args, **more):
        return self.start("sender.log", "send", "scan.npy", "--to", endpoint, *args, **more)

    def log(self, running=False):
        text = (self.folder / "viewer.log").read_text()
        assert not running or self.viewer.poll() is None, text
        return text

    def recorded(self):
        path = self.folder / "live.raw"
        return path.read_bytes() if path.exists() else b""

    def end(self, stop=None, status=0):
        if stop:
            interrupt(self.viewer, stop)
        assert self.viewer.wait(120) == status, self.log()
        assert "Sanitizer" not in self.log()
        if status == 0:
            self.report = json.loads((self.folder / "report.json").read_text())
            counts = self.report["live"]
            assert counts["received"] == counts["shown"] + counts["dropped"]
            return counts


@pytest.fixture
def lab(tmp_path, fv):
    if "has no viewer" in fv("--help").stdout:
        pytest.skip("built without the viewer")
    lab = Lab(tmp_path)
    yield lab
    for process in lab.processes:
        with process:
            process.kill()
    lab.ring_file.unlink(missing_ok=True)


@pytest.fixture(params=["socket", "ring"])
def endpoint(request, lab):
    """What to listen on."""
    return lab.ring if request.param == "ring" else "0"


@contextlib.contextmanager
def zmq_socket(kind):
    zmq = pytest.importorskip("zmq")
    with zmq.Context() as context, context.socket(getattr(zmq, kind)) as made:
        made.linger = made.sndtimeo = made.rcvtimeo = 60_000
        yield made


def test_a_pipe_is_recorded_byte_for_byte(lab, export, backend):
    sender = lab.send("-", "--rate", 20000, stdout=subprocess.PIPE)
    lab.view(
        "-",
        *LAYOUT,
        "--window",
        "tukey",
        "--record",
        "live.raw",
        stdin=sender.stdout,
        backend=backend,
    )
    counts = lab.end()
    assert sender.wait() == 0
    assert lab.recorded() == lab.frames.tobytes()
    assert (counts["received"], counts["recorded"], counts["rejected"]) == (40, 40, 0)
    assert (
        counts["shown"] >= 1 and 0 < counts["latency_ms"]["median"] <= counts["latency_ms"]["p99"]
    )
    np.testing.assert_array_equal(export("live.raw"), export("scan.npy", "--window", "tukey"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_loopback_is_recorded_byte_for_byte(lab, stop):
    endpoint = lab.listen(*LAYOUT, "--record", "live.raw")
    assert endpoint.startswith("tcp://127.0.0.1:")
    assert lab.send(endpoint.split(":")[-1], "--rate", 0, "--count", 1200).wait(120) == 0
    if WINDOWS:  # Wine may need longer for the system's buffers than a viewer that quits gives it
        wait_for(lambda: len(lab.recorded()) == 1200 * FRAME_BYTES)
    counts = lab.end(stop)
    assert lab.recorded() == lab.frames.tobytes() * 30
    assert (counts["received"], counts["recorded"], counts["rejected"]) == (1200, 1200, 0)


def test_the_layout_flags_apply_and_the_recording_keeps_them(lab, export, tmp_path):
    stored = [b"head" + (frame << 4).astype(">u2").tobytes() for frame in lab.frames]
    (tmp_path / "stream").write_bytes(b"x" * 100_001 + b"".join(stored) + b"cut")
    flags = ["--header", 100_001, "--frame-header", 4, "--big-endian", "--shift", 4]
    with open(tmp_path / "stream") as stream:
        lab.view("-", *LAYOUT, *flags, "--crop-lines", "2:30", "--record", "live.raw", stdin=stream)
    assert lab.end()["rejected"] == 1
    assert "3 bytes left over" in lab.log()
    assert lab.recorded() == b"".join(stored)
    np.testing.assert_array_equal(export("live.raw"), export("scan.npy", "--crop-lines", "2:30"))


def test_a_message_of_the_wrong_size_is_counted_and_skipped(lab):
    endpoint = lab.listen(*LAYOUT, "--record", "live.raw")
    with zmq_socket("PUSH") as push:
        push.connect(endpoint)
        for message in (lab.frames[0], b"short", b"", lab.frames[1:3], lab.frames[3]):
            push.send(message)
    counts = lab.end(signal.SIGINT)
    assert (counts["received"], counts["rejected"]) == (2, 3)
    assert lab.recorded() == lab.frames[[0, 3]].tobytes()
    assert lab.log().count(f"a message has 5 bytes, but a frame has {FRAME_BYTES}") == 1


def test_a_message_past_the_limit_is_refused(lab):
    endpoint = lab.listen(*LAYOUT)
    assert lab.send(endpoint).wait(120) == 0
    wait_for(lambda: "a sender left" in lab.log(running=True))
    with zmq_socket("PUSH") as push:
        push.connect(endpoint)
        push.send(bytes((64 << 20) + 1))
        wait_for(lambda: "refused for a message over 64 MiB (2 so far)" in lab.log(running=True))
    assert lab.send(endpoint).wait(120) == 0
    counts = lab.end(signal.SIGINT)
    assert (counts["received"], counts["rejected"]) == (80, 0)
    assert "not as a ZeroMQ PUSH socket" not in lab.log()


def test_the_manuals_sender_is_received(lab):
    pytest.importorskip("zmq")
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "live.md").read_text(), re.S)[1]
    endpoint = lab.listen("--samples", 1024, "--lines", 512)
    exec(script.replace("tcp://127.0.0.1:5555", endpoint))
    assert lab.end(signal.SIGINT)["received"] == 100


def test_a_sender_of_the_wrong_kind_is_named(lab):
    endpoint = lab.listen(*LAYOUT)
    with zmq_socket("PUB") as publisher:
        publisher.connect(endpoint)
        wait_for(lambda: "not as a ZeroMQ PUSH socket" in lab.log(running=True))
    assert "a sender left" not in lab.log()
    assert lab.send(endpoint).wait(120) == 0
    assert lab.end(signal.SIGINT)["received"] == 40


def test_a_sender_that_dies_and_comes_back_is_picked_up(lab, endpoint):
    if endpoint != lab.ring:
        only_posix("Wine 8 keeps a killed program's connection open")
    endpoint = lab.listen(*LAYOUT, "--record", "live.raw", endpoint=endpoint)
    first = lab.send(endpoint, "--loop", "--rate", 3000)
    wait_for(lambda: len(lab.recorded()) >= 3 * FRAME_BYTES)
    first.kill()
    wait_for(lambda: "a sender left" in lab.log(running=True))
    assert lab.send(endpoint).wait(120) == 0
    before = lab.end(signal.SIGINT)["recorded"] - 40
    assert before >= 3
    assert lab.recorded() == lab.frames[np.r_[:before, :40] % 40].tobytes()


def test_a_killed_viewer_leaves_every_whole_frame_readable(lab, export):
    lab.send(lab.listen(*LAYOUT, "--record", "live.raw"), "--loop")
    wait_for(lambda: len(lab.recorded()) >= 50 * FRAME_BYTES)
    lab.end(signal.SIGKILL, status=-signal.SIGKILL)
    whole = len(lab.recorded()) // FRAME_BYTES
    np.testing.assert_array_equal(export("live.raw"), export("scan.npy")[np.arange(whole) % 40])


@pytest.fixture
def stalled(lab, tmp_path, endpoint):
    """The endpoint of a viewer whose disk takes nothing while the file `stalled` exists."""
    env = preloading(STALLING_DISK)
    (tmp_path / "stalled").touch()
    return lab.listen(*LAYOUT, "--record", "live.raw", endpoint=endpoint, env=env)


def test_a_slow_disk_makes_the_sender_wait_and_loses_nothing(lab, stalled, tmp_path):
    sender = lab.send(stalled, "--rate", 0, "--count", 6000)
    wait_for(lambda: "waiting for a receiver" in (tmp_path / "sender.log").read_text())
    assert sender.poll() is None and not lab.recorded()
    (tmp_path / "stalled").unlink()
    assert sender.wait(120) == 0
    assert lab.end(signal.SIGINT)["recorded"] == 6000
    assert lab.recorded() == lab.frames.tobytes() * 150


def test_quitting_still_records_what_is_queued(lab, stalled, tmp_path):
    assert lab.send(stalled, "--rate", 0, "--count", 1200).wait(120) == 0
    interrupt(lab.viewer)
    time.sleep(0.5)
    (tmp_path / "stalled").unlink()
    assert lab.end()["recorded"] == 1200
    assert lab.recorded() == lab.frames.tobytes() * 30


@pytest.mark.parametrize(("count", "whole"), [(5, True), (400, False)])
def test_quitting_outlasts_stalls_or_says_that_it_did_not(lab, tmp_path, count, whole):
    sent = (lab.frames.tobytes() * 10)[: count * FRAME_BYTES]
    (tmp_path / "stream").write_bytes(sent)
    env = preloading(STALLING_MACHINE)
    with open(tmp_path / "stream") as stream:
        lab.view("-", *LAYOUT, "--record", "live.raw", stdin=stream, env=env)
    wait_for(lab.recorded)
    recorded = lab.end(signal.SIGINT)["recorded"]
    assert lab.recorded() == sent[: recorded * FRAME_BYTES]
    assert (recorded == count) == whole
    assert (f"at the quit; the recording has the first {recorded}\n" in lab.log()) != whole


@pytest.mark.posix("it has no limits on a process's files")
def test_a_full_disk_is_an_error_that_keeps_the_whole_frames(lab, export, endpoint):
    endpoint = lab.listen(*LAYOUT, "--record", "live.raw", endpoint=endpoint)
    resource.prlimit(lab.viewer.pid, resource.RLIMIT_FSIZE, (600 * FRAME_BYTES + 9,) * 2)
    lab.send(endpoint, "--loop", "--rate", 0)
    lab.end(status=1)
    assert "live.raw: cannot write it" in lab.log() and "after 600 whole frames" in lab.log()
    assert len(export("live.raw")) == 600


def test_with_no_frame_nothing_is_recorded(lab, tmp_path):
    lab.listen(*LAYOUT, "--record", "live.raw")
    wait_for(lambda: not [*tmp_path.glob(".*.part")])  # so a kill leaves nothing either
    counts = lab.end(signal.SIGINT)
    assert counts["received"] == 0 and counts["latency_ms"]["p99"] is None
    assert not [*tmp_path.glob("live*")]


def test_a_name_that_is_taken_before_the_first_frame_is_not_replaced(lab, tmp_path):
    endpoint = lab.listen(*LAYOUT, "--record", "live.raw")
    (tmp_path / "live.raw").write_text("another session")
    lab.send(endpoint)
    lab.end(status=1)
    assert "replaces nothing" in lab.log() and lab.recorded() == b"another session"


def test_send_describes_what_it_sends(lab, export):
    flags = ["--crop-samples", "0:128", "--background-lines", 2, "--lines", 30]
    sender = lab.send("-", *flags, "--save-settings", "sent.ini", stdout=subprocess.PIPE)
    wait_for(lambda: "sending" in (lab.folder / "sender.log").read_text())
    told = (lab.folder / "sender.log").read_text()
    assert "--samples 128 --lines 30 --type u16 --background-lines 2" in told
    lab.view("-", "--settings", "sent.ini", "--record", "live.raw", stdin=sender.stdout)
    lab.end()
    np.testing.assert_array_equal(export("live.raw"), export("scan.npy", *flags))


def test_send_is_never_ahead_of_its_rate(lab):
    with zmq_socket("PULL") as pull:
        port = pull.bind_to_random_port("tcp://127.0.0.1")
        started = time.monotonic()
        lab.send(f"localhost:{port}", "--rate", 3200)
        for number, frame in enumerate(lab.frames):
            assert pull.recv() == frame.tobytes()
            assert time.monotonic() - started >= number * 0.01


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (["-", "--samples", 256], 2, "give --samples and --lines"),
        (["-", *LAYOUT], 1, "ended after 0 of the first frame's 16384 bytes"),
        (["-", "scan.npy", *LAYOUT], 2, "stands alone"),
        (["-", "--listen", 0, *LAYOUT], 2, "stands alone"),
        (["scan.npy", "--record", "live.raw"], 2, "--record needs live input"),
        (["-", *LAYOUT, "--record", "live.npy"], 2, "end the name in .raw"),
        (["-", *LAYOUT, "--record", ""], 2, "--record"),
        (["-", *LAYOUT, "--record", "precious"], 1, "replaces nothing"),
        (["-", *LAYOUT, "--record", "no/live.raw"], 1, "no/live.raw: cannot write"),
        (["--listen", 0, "--samples", 65536, "--lines", 9999], 1, "live input on 0: a frame of"),
        (["--listen", 0, *LAYOUT, "--header", 4], 2, "use --frame-header"),
        *((["--listen", bad, *LAYOUT], 2, "is no endpoint") for bad in ("65536", "x", "ipc://a:5")),
        *(
            (["--listen", f"shm:{bad}", *LAYOUT], 2, "names no ring")
            for bad in ("", "../a", "a" * 101)
        ),
    ],
)
def test_wrong_live_input_is_refused(lab, fv, tmp_path, args, status, words):
    (tmp_path / "precious").write_text("data")
    assert words in fv("--headless", *args, status=status, stdin=subprocess.DEVNULL).stderr
    assert (tmp_path / "precious").read_text() == "data"


def test_a_port_in_use_is_named(lab, fv):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        done = fv("--headless", "--listen", port, *LAYOUT, status=1)
    assert f"127.0.0.1:{port}" in done.stderr and "choose another port" in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "needs a receiver"),
        (["--to", 0], "is no endpoint"),
        (["--rate", -1], "--rate is"),
        (["--to", 1, "--no-wait"], "needs a ring"),
        (["--to", "shm:"], "names no ring"),
    ],
)
def test_send_refuses_wrong_usage(fv, args, words):
    assert words in fv("send", *args, status=2).stderr


# ---- The ring in shared memory ----


def manuals_example(language, lab):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "live.md").read_text(), re.S)
    return next(block for block in blocks if "shm:oct" in block).replace("shm:oct", lab.ring)


@pytest.fixture
def fringeview():
    only_posix("Linux's Python cannot reach its shared memory; test_live.c has a sender")
    from package import fringeview

    return fringeview


def test_a_ring_is_recorded_byte_for_byte(lab, backend):
    sender = lab.send(lab.ring, "--rate", 0, "--count", 4000)  # it may come first
    lab.listen(*LAYOUT, "--record", "live.raw", endpoint=lab.ring, backend=backend)
    assert WINDOWS or lab.ring_file.stat().st_mode & 0o777 == 0o600
    assert sender.wait(120) == 0
    counts = lab.end(signal.SIGINT)
    assert lab.recorded() == lab.frames.tobytes() * 100
    assert (counts["received"], counts["recorded"], counts["unsent"]) == (4000, 4000, 0)
    assert not lab.ring_file.exists()


def test_the_manuals_ring_senders_are_received(lab, fringeview, tmp_path):
    lab.listen("--samples", 1024, "--lines", 512, endpoint=lab.ring)
    exec(manuals_example("python", lab))
    (tmp_path / "sender.c").write_text(manuals_example("c", lab))
    library = [f"-I{ROOT}/app/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lfringeview"]
    subprocess.run(["cc", "-Wall", "-Werror", "sender.c", *library], check=True)
    subprocess.run(["./a.out"], check=True)
    assert lab.end(signal.SIGINT)["received"] == 201


def test_a_killed_sender_leaves_no_half_frame_and_its_child_blocks_no_other(lab, fringeview):
    lab.listen(*LAYOUT, "--record", "live.raw", endpoint=lab.ring)
    script = f"""if True:
        import os, sys, numpy, fringeview
        sender = fringeview.Sender("{lab.ring}", (32, 256))
        sender.send(numpy.load("scan.npy")[7])
        with sender.slot() as frame:
            frame[:16] = 1
            os.kill(os.getpid(), 9) if os.fork() else sys.stdin.read()
            os._exit(0)
    """
    env = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, env=env) as first:
        assert first.wait(120) == -signal.SIGKILL
        assert lab.send(lab.ring, "--rate", 0).wait(120) == 0
    lab.end(signal.SIGINT)
    assert lab.recorded() == lab.frames[np.r_[7, :40]].tobytes()


def test_a_killed_viewer_blocks_no_other_and_its_sender_goes_on(lab):
    lab.listen(*LAYOUT, endpoint=lab.ring)
    lab.end(signal.SIGKILL, status=-signal.SIGKILL)
    lab.listen(*LAYOUT, "--record", "first.raw", endpoint=lab.ring)
    lab.send(lab.ring, "--loop", "--rate", 30000)
    wait_for((lab.folder / "first.raw").exists)
    lab.end(signal.SIGKILL, status=-signal.SIGKILL)
    wait_for(lambda: not lab.ring_file.exists())
    lab.listen(*LAYOUT, "--record", "live.raw", endpoint=lab.ring)
    wait_for(lambda: len(lab.recorded()) >= 50 * FRAME_BYTES)
    frames = lab.end(signal.SIGINT)["recorded"]
    first = [frame.tobytes() for frame in lab.frames].index(lab.recorded()[:FRAME_BYTES])
    assert lab.recorded() == lab.frames[np.arange(first, first + frames) % 40].tobytes()


@pytest.mark.parametrize(
    ("flags", "group"),
    [([], 1), (["--repeats", 7, "--flip"], 14), (["--volume-frames", 5, "--average", 3], 15)],
)
def test_a_sender_that_never_waits_drops_whole_groups_and_counts(lab, fringeview, flags, group):
    lab.listen(*LAYOUT, *flags, "--record", "live.raw", endpoint=lab.ring)
    with fringeview.Sender(lab.ring, (32, 256), wait=False) as sender:
        lab.viewer.send_signal(signal.SIGSTOP)
        for number in range(3000):
            sender.send(np.full((32, 256), number, np.uint16))
        assert sender.dropped > 900
        lab.viewer.send_signal(signal.SIGCONT)
        wait_for(lambda: len(lab.recorded()) == (3000 - sender.dropped) * FRAME_BYTES)
        for number in range(3000, 3050):
            sender.send(np.full((32, 256), number, np.uint16))
    counts = lab.end(signal.SIGINT)
    assert (counts["received"], counts["unsent"]) == (3050 - sender.dropped, sender.dropped)
    assert "the sender drops frames" in lab.log()
    numbers = np.frombuffer(lab.recorded(), np.uint16)[:: 32 * 256]
    assert numbers[-1] == 3049 and (np.diff(numbers.astype(int)) > 0).all()
    np.testing.assert_array_equal(numbers % group, np.arange(len(numbers)) % group)


def test_send_says_how_many_frames_it_dropped(lab, fv):
    flags = ("scan.npy", "--to", lab.ring, "--no-wait", "--rate", 0, "--count", 5000)
    assert "dropped 5000 frames" in fv("send", *flags).stderr
    lab.listen(*LAYOUT, endpoint=lab.ring)
    lab.viewer.send_signal(signal.SIGSTOP)
    dropped = int(re.search(r"dropped (\d+)", fv("send", *flags).stderr)[1])
    lab.viewer.send_signal(signal.SIGCONT)
    counts = lab.end(signal.SIGINT)
    assert 0 < dropped == counts["unsent"] == 5000 - counts["received"] < 5000


def test_a_sender_that_starts_inside_a_group_is_named(lab):
    lab.listen(*LAYOUT, "--repeats", 4, endpoint=lab.ring)
    for count in (4, 6):
        assert lab.send(lab.ring, "--count", count).wait(120) == 0
    assert "out of step" not in lab.log()
    assert lab.send(lab.ring, "--count", 4).wait(120) == 0
    assert lab.end(signal.SIGINT)["received"] == 14 and "out of step" in lab.log()


def test_a_ring_refuses_what_does_not_belong(lab, fv, fringeview):
    def refusal(*flags):
        return fv("send", "scan.npy", "--to", lab.ring, *flags, status=1).stderr

    lab.listen(*LAYOUT, "--record", "live.raw", endpoint=lab.ring)
    assert "in use" in fv("--headless", *LAYOUT, "--listen", lab.ring, status=1).stderr
    assert "frames of 16384 bytes, but the sender's have 8192" in refusal("--crop-lines", "0:16")
    with fringeview.Sender(lab.ring, (32, 256)) as sender:
        assert "has a sender already" in refusal()
        sender.send(lab.frames[0])
    lab.ring_file.chmod(0o640)
    assert "not this user's alone" in refusal()
    lab.ring_file.chmod(0o600)
    wait_for(lab.recorded)
    lab.viewer.send_signal(signal.SIGSTOP)
    with lab.ring_file.open("r+b") as ring:
        ring.write(b"other")
    assert "header is wrong" in refusal()
    lab.end(signal.SIGCONT, status=1)
    assert "header is wrong after 1 frames" in lab.log()
    assert lab.recorded() == lab.frames[0].tobytes() and not lab.ring_file.exists()


def test_pythons_sender_checks_its_frames_and_outlives_its_slots(lab, fringeview):
    with fringeview.Sender(lab.ring, (32, 256), wait=False) as sender:
        sender.send(lab.frames[0])
        assert sender.dropped == 1
        lab.listen(*LAYOUT, "--record", "live.raw", endpoint=lab.ring)
        for wrong in (lab.frames[0].T, lab.frames[0].astype(">u2"), lab.frames[0] * 1.0):
            with pytest.raises(fringeview.ArgumentError, match="expected"):
                sender.send(wrong)
        with pytest.raises(fringeview.ArgumentError, match="filling"), sender.slot():
            sender.send(lab.frames[0])
        sender.send(np.asfortranarray(lab.frames[1]))
        with sender.slot() as frame:
            frame[:] = lab.frames[2]
    assert lab.end(signal.SIGINT)["unsent"] == 0
    assert lab.recorded() == lab.frames[1:3].tobytes()
    assert not frame.flags.writeable and (frame == lab.frames[2]).all()
    with pytest.raises(fringeview.ArgumentError, match="closed"):
        sender.send(lab.frames[0])


def test_the_live_benchmark_runs(lab, fv):
    done = fv("bench", "--only", "live", "--quick", "--json", "--backend", "cpu")
    figures = {figure["name"]: figure["median"] for figure in json.loads(done.stdout)["figures"]}
    assert figures["live.lost"] == 0 and figures["live.rate"] > 0
    assert figures["live.volumes"] > 0

"""Seeded random events. FRINGEVIEW_RANDOM_EVENTS=10000 gives the long run."""

import os
import random

from viewing import save, stairs, view

EVENTS = int(os.environ.get("FRINGEVIEW_RANDOM_EVENTS", "250"))
SIZES = ["1x1", "0x0", "40x700", "301x226", "480x360", "600x450", "600x450", "610x580"]
NAMES = "Right Left Up Down PageUp PageDown Home End Tab Enter Backspace Delete Space".split()
SIGNS = "ABDEFGHIJKLMNORSTUVWXYZ0123456789+-=[]{}<>.,();'/\\|"
WITH_CTRL = "ZZZZYYNNLLUEOR.,"


def random_word(rng, files):
    makers = {
        lambda: rng.choice(["", "", "Shift+", "Ctrl+", "Alt+"]) + rng.choice(NAMES): 25,
        lambda: rng.choice(["", "", "", "Shift+"]) + rng.choice(SIGNS): 25,
        lambda: f"move:{rng.uniform(-30, 640):.1f},{rng.uniform(-30, 600):.1f}": 22,
        lambda: rng.choice(["press", "press", "press-right", "release", "click"]): 20,
        lambda: f"wheel:{rng.choice([-50, -2, -1, -0.1, 0, 0.3, 1, 3, 50])}": 6,
        lambda: f"size:{rng.choice(SIZES)}": 1,
        lambda: f"drop:{rng.choice(files)}": 0.5,
        lambda: "Ctrl+" + rng.choice(WITH_CTRL): 8,
        lambda: rng.choice(["C", "P", "Ctrl+M", "Ctrl+G", "Ctrl+P"]): 0.5,
    }
    return rng.choices(list(makers), list(makers.values()))[0]()


def test_random_events_do_no_harm_and_take_no_more_memory(tmp_path, backend):
    files = [
        save(tmp_path, stairs(6, 24, 128)),
        save(tmp_path, stairs(1, 1, 16), "line.npy"),
        save(tmp_path, stairs(3, 9, 100).astype("f4") * 1e-9, "faint.npy"),
        "absent.npy",
        "scan-001.ini",
    ]
    rng = random.Random(int(os.environ.get("FRINGEVIEW_RANDOM_SEED", "1")))
    start = f"Delete size:610x580 move:0,0 click drop:{files[0]}"
    words = "\n".join([start, *(random_word(rng, files) for _ in range(EVENTS))])
    # Drivers load what they need at its first use, so growth is judged on a second round.
    (tmp_path / "events.txt").write_text(f"V H C settle H V {words} mark {words}")
    # A sanitizer keeps freed memory for a while, which would look like growth.
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=8"
    env = os.environ | {"ASAN_OPTIONS": sanitizer}
    shown = view(tmp_path, files[0], keys="@events.txt", backend=backend, env=env, timeout=3000)
    assert shown["draws"] > EVENTS / 3
    assert shown["registrations"] == shown["interop"]
    assert shown["peak_memory_bytes"] - shown.marks[0]["peak_memory_bytes"] < 16 << 20

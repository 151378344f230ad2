"""The C interface of release a44c86f stands still.

Beside its header lie options.txt, which program.c printed with its library, and abi.xml.gz, which
`abidw` with the flags of DUMP made of a debug build. None of them is ever edited."""

import gzip
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT, SANITIZED

RELEASE = ROOT / "tests" / "data" / "a44c86f"
INCLUDE = ROOT / "app" / "include"
DUMP = """--drop-private-types --exported-interfaces-only --no-architecture --no-corpus-path
    --no-comp-dir-path --no-show-locs --no-elf-needed --no-parameter-names"""


def run(*command, **more):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def code_of(folder):
    text = "".join(path.read_text() for path in sorted(folder.glob("*.h")))
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)


def structs_of(code):
    found = re.findall(r"struct (fv_\w+) \{(.*?)\} \1;", code, re.S)
    return {name: " ".join(fields.split()) for name, fields in found}


def test_released_structs_keep_their_fields_and_new_ones_start_with_their_size():
    released, today = structs_of(code_of(RELEASE)), structs_of(code_of(INCLUDE))
    assert len(released) == 21
    assert {name: today.pop(name, None) for name in released} == released
    assert not [name for name in today if not re.match(r"size_t \w*size;", today[name])]


def test_enumerators_and_constants_keep_their_numbers(tmp_path):
    names = sorted(set(re.findall(r"\bFV_[A-Z0-9_]+", code_of(RELEASE))))
    assert {"FV_ERR_CANCELLED", "FV_PHANTOM_VEIN", "FV_MAX_PSFS"} < set(names)
    prints = "".join(f'printf("{name} %.17g\\n", (double){name});' for name in names)
    source = f"#include <fringeview.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}"

    def numbers(folder):
        run("cc", "-I", folder, "-x", "c", "-", "-o", "numbers", input=source)
        return run(tmp_path / "numbers").splitlines()

    assert numbers(INCLUDE) == numbers(RELEASE)


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    flags = [f"-Wl,-rpath,{BUILD}", "-lm", *["-fsanitize=address,undefined"] * SANITIZED]
    run("cc", RELEASE / "program.c", BUILD / "libfringeview.so.0", *flags, cwd=folder)
    return run("./a.out", cwd=folder)


def options_of(text):
    rows = (line.split(" ") for line in text.splitlines())
    return {key: (int(kind), default, " ".join(value)) for key, kind, default, *value in rows}


def test_a_program_of_the_release_runs_and_finds_its_options_and_words(printed):
    today = options_of(printed)
    for key, (kind, default, value) in options_of((RELEASE / "options.txt").read_text()).items():
        assert today[key][:2] == (kind, default), key
        if kind in (3, 8):  # a choice, or a curve, whose placeholders such as FILE stay last
            words, placeholders = re.fullmatch(r"([^A-Z]*)(.*)", value + "|").groups()
            pattern = f"{re.escape(words)}([^A-Z|]+\\|)*{re.escape(placeholders)}"
            assert re.fullmatch(pattern, today[key][2] + "|"), key


@pytest.fixture(scope="module")
def abidiff(tmp_path_factory):
    """Compares today's library with the release's, in whose dump `old` may be replaced by `new`."""
    if not SANITIZED or not shutil.which("abidiff"):
        pytest.skip("needs abigail-tools, and the debug information of tests/run --sanitize")
    folder = tmp_path_factory.mktemp("abi")
    dump = run("abidw", "--headers-dir", INCLUDE, *DUMP.split(), BUILD / "libfringeview.so.0")
    (folder / "today.xml").write_text(dump)
    released = gzip.decompress((RELEASE / "abi.xml.gz").read_bytes()).decode()

    def compare(old="", new=""):
        (folder / "release.xml").write_text(released.replace(old, new))
        command = ["abidiff", "--no-added-syms", "release.xml", "today.xml"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    return compare


def test_abidiff_finds_nothing_but_additions(abidiff):
    done = abidiff()
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("'fv_job' size-in-bits='384'", "'fv_job' size-in-bits='320'", "fv_job"),
        ("'FV_ORDER_LINES' value='1'", "'FV_ORDER_LINES' value='2'", "FV_ORDER_LINES"),
        ("fv_dc_rows", "fv_gone", "fv_gone"),
    ],
)
def test_abidiff_would_notice(abidiff, old, new, named):
    done = abidiff(old, new)
    assert done.returncode & 4 and named in done.stdout

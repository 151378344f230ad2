"""What `cmake --install` delivers, used as the manual says."""

import os
import re
import subprocess

import numpy as np
import pytest
from conftest import BUILD, ROOT, SANITIZED


def run(*command, **more):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after the installation, so that an absolute path in it would fail."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libfringeview.so.0"))


def test_the_library_exports_the_headers_calls_and_no_others(prefix, library):
    exported = set(run("nm", "-D", "--defined-only", "-j", library).stdout.split())
    headers = "".join(path.read_text() for path in (prefix / "include").iterdir())
    # What only the program and Python call is marked in headers that are not installed.
    for path in (ROOT / "app").rglob("*.h"):
        marked = r"visibility push.*?visibility pop|^FV_FOR_PROGRAM.*?\("
        headers += "\n".join(re.findall(marked, path.read_text(), re.S | re.M))
    declared = set(re.findall(r"\b(fv_\w+)\(", headers))
    assert exported == {name for name in declared if not name.endswith("_fn")}


def test_it_loads_without_gl_or_anything_of_nvidias(prefix, library):
    needed = re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", library).stdout)
    assert needed and not [name for name in needed if re.search("GL|glfw|libcu|libnv", name)]
    program = prefix / "bin" / "fringeview"
    loaded = run("ldd", program).stdout
    assert str(prefix) in loaded and not re.search("libcufft|libcuda", loaded)
    assert run(program, "--version").stdout.startswith("fringeview ")


@pytest.mark.skipif(SANITIZED, reason="needs a plain library")
@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_manuals_example_builds_and_runs(prefix, library, tool, fv, export, tmp_path):
    page = (ROOT / "docs" / "library.md").read_text()
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.S)))
    (tmp_path / "peak.c").write_text("".join(re.findall(r"```c\n(.*?)```", page, re.S)))
    (tmp_path / "CMakeLists.txt").write_text(blocks["cmake"])
    env = os.environ | {"CFLAGS": "-std=c11 -Wall -Wextra -Wpedantic -Werror"}
    if tool == "cmake":
        run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path, env=env)
        run("cmake", "--build", ".", cwd=tmp_path)
    else:
        env["PKG_CONFIG_PATH"] = str(library.parent / "pkgconfig")
        env["LD_LIBRARY_PATH"] = f"{library.parent}:{env.get('LD_LIBRARY_PATH', '')}"
        run("sh", "-c", blocks["sh"], cwd=tmp_path, env=env)

    fv("phantom", "-o", "scan.npy", "--frames", 1, "--lines", 32)
    image = export("scan.npy", "--window", "tukey")[0]
    depth, line = np.unravel_index(image.argmax(), image.shape)
    printed = run("./peak", "scan.npy", cwd=tmp_path, env=env).stdout
    assert printed.endswith(f" dB at depth {depth}, line {line}\n")
    assert float(printed.split()[0]) == pytest.approx(image.max(), abs=0.01)


def test_missing_packages_are_named_together_and_the_manual_lists_them_all(tmp_path):
    env = os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}

    def named(*options):
        command = ["cmake", "-S", ROOT, "-B", tmp_path, *options]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode != 0
        return set(re.search("sudo apt install (.*)", done.stderr)[1].split())

    with_viewer, without = named(), named("-DFRINGEVIEW_VIEWER=OFF")
    assert {"libzmq3-dev", "libhdf5-dev"} < without < with_viewer
    assert "libglfw3-dev" in with_viewer - without
    assert with_viewer < set((ROOT / "docs" / "install.md").read_text().split())


def test_a_second_run_keeps_the_flags_of_the_first_and_so_builds_nothing(tmp_path):
    commands = []
    for _ in range(2):
        run("cmake", "-S", ROOT, "-B", tmp_path, "-DFRINGEVIEW_CUDA=OFF")
        commands.append((tmp_path / "compile_commands.json").read_text().splitlines())
    assert not set(commands[0]) ^ set(commands[1])


def flags_by_command(fv):
    commands = re.findall(r"^  ([a-z]+)  ", fv("--help").stdout, re.M)
    assert "export" in commands
    return {
        command: set(
            re.findall(r"^  (?:-o, )?(--[a-z-]+)", fv(*command.split(), "--help").stdout, re.M)
        )
        for command in ["", *commands]
    }


def test_the_manual_page_has_every_flag(prefix, fv):
    page = prefix / "share" / "man" / "man1" / "fringeview.1.gz"
    text = run("gzip", "-dc", page).stdout.replace("\\-", "-")
    for command, flags in flags_by_command(fv).items():
        assert f"\\fBfringeview {command}".strip() in text
        assert flags <= set(re.findall(r"\\fB(--[a-z-]+)\\fR", text))


def complete(prefix, folder, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _fringeview "$1" "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}"
    """
    source = prefix / "share" / "bash-completion" / "completions" / "fringeview"
    done = run("bash", "-c", script, "bash", source, "fringeview", *words, cwd=folder)
    assert not done.stderr
    return set(done.stdout.splitlines()) - {""}


def test_completion_offers_commands_flags_words_and_files(prefix, fv, tmp_path):
    (tmp_path / "my scan.raw").touch()
    (tmp_path / "example.raw").touch()
    for command, flags in flags_by_command(fv).items():
        offered = complete(prefix, tmp_path, *command.split(), "--")
        assert offered - {"--help", "--version"} == flags
    assert complete(prefix, tmp_path, "ex") == {"export", "example.raw"}
    assert complete(prefix, tmp_path, "export", "--window", "ha") == {"hann", "hamming"}
    assert complete(prefix, tmp_path, "export", "--window", "=", "t") == {"tukey"}
    offered = complete(prefix, tmp_path, "export", "--background", "m")
    assert offered == {"mean", "median", "my scan.raw"}
    assert complete(prefix, tmp_path, "export", "--samples", "") == set()
    assert complete(prefix, tmp_path, "send", "--to", "") == set()
    assert complete(prefix, tmp_path, "export", "-o", "m") == {"my scan.raw"}
    assert complete(prefix, tmp_path, "export", "--flip", "m") == {"my scan.raw"}


def test_doctor_names_the_program_and_the_ffmpeg_that_it_would_run(prefix, tmp_path):
    program = prefix / "bin" / "fringeview"
    env = os.environ | {"PATH": str(tmp_path), "TMPDIR": str(tmp_path)}
    text = run(program, "doctor", "--headless", env=env).stdout
    assert re.search(rf"program +{re.escape(str(program))}\n", text)
    assert re.search("ffmpeg +not on the PATH", text)
    assert not list(tmp_path.glob("fringeview*"))

    (tmp_path / "ffmpeg").write_text("#!/bin/sh\necho 'ffmpeg version 9'; echo 'built with'\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    text = run(program, "doctor", "--headless", env=env).stdout
    assert re.search("ffmpeg +ffmpeg version 9\n", text) and "built with" not in text

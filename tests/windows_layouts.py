"""Checks that the two compilers of a Windows build lay out alike the structs that both of them see.

    windows_layouts.py OBJDUMP BUILD_FOLDER

It reads the debugging information of GCC's objects and of clang's. See cmake/windows/cuda.cmake.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:.*: )?(.*)")


def entries_of(objdump, path):
    printed = subprocess.run([objdump, "--dwarf=info", path], capture_output=True, check=True)
    entries, parents = {}, {}
    for line in printed.stdout.decode(errors="replace").splitlines():
        if found := ENTRY.match(line):
            depth = int(found[1])
            entry = entries[f"<0x{found[2]}>"] = parents[depth] = {"tag": found[3], "members": []}
            if found[3] == "member":
                parents[depth - 1]["members"].append(entry)
        elif found := ATTRIBUTE.match(line):
            entry[found[1]] = found[2].strip()
    return entries


def element_bytes(entries, entry):
    while "byte_size" not in entry and entry["tag"] != "pointer_type" and "type" in entry:
        entry = entries[entry["type"]]
    return 8 if entry["tag"] == "pointer_type" else int(entry.get("byte_size", "0"), 0)


def layouts_in(objdump, paths):
    """Each struct's size, with the offset and size of its members, by its name and theirs."""
    layouts = defaultdict(set)
    for path in paths:
        entries = entries_of(objdump, path)
        for entry in entries.values():
            members = [m for m in entry["members"] if "name" in m]
            if entry["tag"] != "structure_type" or not members:
                continue
            places = tuple(
                (int(m.get("data_member_location", "-1"), 0), element_bytes(entries, m))
                for m in members
            )
            name = entry.get("name", ""), *(m["name"] for m in members)
            layouts[name].add((int(entry["byte_size"], 0), places))
    return layouts


def main(objdump, build):
    objects = Path(build, "app/CMakeFiles/fv_objects.dir")
    gcc = layouts_in(objdump, [*objects.rglob("*_cuda.c.obj"), *objects.glob("stages/*.obj")])
    clang = layouts_in(objdump, Path(build, "kernels").glob("*.obj"))
    shared = sorted(gcc.keys() & clang.keys())
    assert {"fv_gpu_lines", "fv_fold", "fv_boxes"} <= {name[0] for name in shared}
    unlike = [name for name in shared if gcc[name] != clang[name]]
    for name in unlike:
        print(f"{name}\n  GCC:   {gcc[name]}\n  clang: {clang[name]}")
    print(f"{len(shared)} structs are shared, and {len(unlike)} of them differ")
    return bool(unlike)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

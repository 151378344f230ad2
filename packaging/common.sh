# shellcheck shell=bash
# What the scripts of this folder share. They source it at the top of the tree.
. cmake/packages.sh
. cmake/fetch.sh

if [[ $# -gt 1 || ${1---fetch} != --fetch ]]; then
    echo "usage: $0 [--fetch]" >&2
    exit 2
fi

version=$(sed -n 's/^project(fringeview VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fringeview/packaging
fetched=$cache tools=$cache/tools/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
licences=$work/licences
mkdir -p dist "$licences"
export PIP_DISABLE_PIP_VERSION_CHECK=1

get_tools() {
    python3 -m venv .
    bin/pip install 'auditwheel>=6.4' patchelf 'scikit-build-core>=0.11' wheel
}

keep_debian_licence() { # PACKAGE
    local name
    name=$(dpkg-query --show --showformat '${source:Package}-${source:Upstream-Version}' "$1")
    install -D -m 644 "/usr/share/doc/$1/copyright" "$licences/$name/copyright"
}

# list_licences FOLDER...: adds what each has kept in licences/, and writes the index. Whatever has no
# row in licences.txt stops it, so nothing is shipped whose licence nobody has read.
list_licences() {
    local folder row
    for folder in "$@"; do
        cp -r "$folder/licences/." "$licences"
    done
    keep_debian_licence fonts-dejavu-core
    {
        sed -n '1,/^$/p' packaging/licences.txt
        for folder in "$licences"/*/; do
            folder=$(basename "$folder")
            if ! row=$(grep "^${folder%-[0-9]*} " packaging/licences.txt); then
                echo "$folder has no row in packaging/licences.txt. Read its licence, and add one." >&2
                return 1
            fi
            printf '%s\n    %s\n' "$folder" "$(sed -E 's/^\S+ +//; s/  +/, /' <<<"$row")"
        done
    } >"$licences/README.txt"
    cp LICENSE "$licences"
}

# unpacked_wheel FOLDER: the Python sources and their metadata, with nothing compiled yet.
unpacked_wheel() {
    "$tools/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/sources" \
        --config-settings=wheel.cmake=false --config-settings=wheel.platlib=true .
    "$tools/python" -m zipfile --extract "$work"/sources/*.whl "$1"
}

pack_wheel() { # FOLDER
    cp -r "$licences/." "$1/fringeview-$version.dist-info/licenses"
    "$tools/wheel" pack --dest-dir dist "$1" >/dev/null
}

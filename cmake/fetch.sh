# shellcheck shell=bash disable=SC2154
# Gets tools and libraries of pinned versions into a cache. The caller has set -e and $fetched.

# fetch NAME... has each get_NAME fill the folder $fetched/NAME, in which it runs, with $work for what
# is not kept. It runs again only when its own text has changed, as with a new version.
fetch() {
    local part folder recipe work
    mkdir -p "$fetched"
    for part in "$@"; do
        folder=$fetched/$part recipe=$(declare -f "get_$part") work=$(mktemp -u)
        (
            flock 9
            [[ ! -f $folder/recipe || $(<"$folder/recipe") != "$recipe" ]] || exit 0
            echo "Fetching: $part" >&2
            exec 3>&2 >"$folder.log" 2>&1 </dev/null
            mkdir "$work"
            trap '(($? == 0)) || tail -n 30 "$folder.log" >&3; rm -rf "$work"' EXIT
            rm -rf "$folder"
            mkdir "$folder"
            cd "$folder" || exit
            "get_$part"
            echo "$recipe" >recipe
        ) 9>"$folder.lock"
    done
}

conda() { # FOLDER PACKAGE...
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba on the PATH, for tools and libraries from conda-forge." >&2
        return 1
    fi
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --override-channels --channel conda-forge \
        --prefix "$@"
}

# Unpacks upstream's archives from Debian 13 as $work/NAME, by way of this system's mirror.
debian_sources() { # NAME_VERSION...
    local source apt=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) trixie main' \
        'Identifier: Packages' | grep '/debian/ ' | sort -u >"$work/sources.list" || {
        echo "This needs a Debian system, from whose mirror it takes sources." >&2
        return 1
    }
    mkdir "$work/lists"
    apt-get "${apt[@]}" update
    (cd "$work" && apt-get "${apt[@]}" source --download-only "${@%_*}")
    for source in "$@"; do
        mkdir "$work/${source%_*}"
        tar -xf "$work/$source".orig.tar.?z -C "$work/${source%_*}" --strip-components=1
    done
}

keep_licence() { # NAME-VERSION FILE...
    mkdir -p "licences/$1"
    cp -r "${@:2}" "licences/$1"
}

keep_conda_licences() { # FOLDER PACKAGE...
    local package record unpacked
    for package in "${@:2}"; do
        record=$(echo "$1/conda-meta/$package"-[0-9]*.json)
        unpacked=$(grep -oP '"extracted_package_dir": "\K[^"]*' "$record")
        keep_licence "$(basename "${record%-*}")" "$unpacked"/info/licenses/*
    done
}

# shellcheck disable=SC2016
describe() { # MODULE VERSION LIBRARIES [FLAGS]
    mkdir -p lib/pkgconfig
    printf 'Name: %s\nDescription: %s\nVersion: %s\nLibs: -L%s %s\nCflags: -I%s %s\n' "$1" "$1" \
        "$2" '${pcfiledir}/..' "$3" '${pcfiledir}/../../include' "${4:-}" >"lib/pkgconfig/$1.pc"
}

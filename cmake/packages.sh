# shellcheck shell=bash disable=SC2034
# The system packages that ./run, tests/run and .ci/run need, and how they build. They source this.
# prerequisites.cmake reads the first two lists.

# Each entry is Debian's name, then how to tell on any system that it is there: by a command, or by
# a pkg-config module. Only dpkg can tell of the others.
packages_to_compute=(
    gcc:command:cc g++:command:c++ make:command:make cmake:command:cmake
    pkg-config:command:pkg-config
    libpng-dev:module:libpng libtiff-dev:module:libtiff-4 libzip-dev:module:libzip
    libexpat1-dev:module:expat libinih-dev:module:inih
    libhdf5-dev:module:hdf5 zlib1g-dev:module:zlib
    libjansson-dev:module:jansson libzmq3-dev:module:libzmq libfreetype-dev:module:freetype2
    libc6-dev fonts-dejavu-core
)
packages_to_view=(
    libglfw3-dev:module:glfw3 libglew-dev:module:glew libegl-dev:module:egl
    libopengl-dev:module:opengl libegl-mesa0 libgl1-mesa-dri
)
packages_to_build=("${packages_to_compute[@]}" "${packages_to_view[@]}")
packages_to_test=(
    libcmocka-dev:module:cmocka python3:command:python3 python3-venv
    xvfb:command:Xvfb xdotool:command:xdotool ffmpeg:command:ffmpeg zenity:command:zenity
)

has_apt() {
    command -v dpkg-query >/dev/null && command -v apt-get >/dev/null
}

is_present() {
    local package kind name
    IFS=: read -r package kind name <<<"$1"
    case $kind in
    command) command -v "$name" >/dev/null ;;
    module) pkg-config --exists "$name" 2>/dev/null ;;
    *) ! has_apt || [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) == installed* ]] ;;
    esac
}

# Installs those of the given entries that are missing or, where it cannot, lists them and fails.
need_packages() {
    local entry missing=() as_root=()
    for entry in "$@"; do
        is_present "$entry" || missing+=("${entry%%:*}")
    done
    ((${#missing[@]})) || return 0
    if ! has_apt; then
        echo "Install what Debian calls: ${missing[*]}. Then run this again." >&2
        return 1
    fi
    echo "Installing missing packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    # One stale package source does not make the others useless.
    # Scripts that run side by side take turns, by a lock on apt's folder.
    as_root+=(flock /var/lib/apt)
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
    if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null </dev/null; then
        echo "That failed. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

# Turns a build's output into its notices and its progress: one changing line on a terminal, and
# elsewhere a line for each tenth. A build with nothing to do shows no progress.
show_progress() {
    local line tenth=-1 step='^\[ *([0-9]+)%\] (Building|Linking) .* ([^ ]+)$'
    while IFS= read -r line; do
        if [[ $line == "-- CUDA: "* ]]; then
            echo "${line#-- }"
        elif [[ $line =~ $step ]]; then
            local percent=${BASH_REMATCH[1]} file=${BASH_REMATCH[3]##*/}
            if [[ -t 1 ]]; then
                printf '\r\e[KBuilding: %3d%% %s' "$percent" "${file%.o}"
            elif ((percent / 10 > tenth)); then
                printf 'Building: %3d%% %s\n' "$percent" "${file%.o}"
            fi
            tenth=$((percent / 10))
        fi
    done
    [[ ! -t 1 || $tenth -lt 0 ]] || printf '\r\e[K'
}

# build SOURCE FOLDER TARGET [OPTION...] keeps its output in FOLDER/build.log, and shows a failure.
# The caller has set pipefail.
build() {
    local source=$1 folder=$2 target=$3
    shift 3
    [ -e "$folder/fringeview" ] || echo "Building in $folder. The first time takes about two minutes." >&2
    mkdir -p "$folder"
    if ! { cmake -S "$source" -B "$folder" "$@" &&
        NINJA_STATUS='[%p] ' cmake --build "$folder" --target "$target" --parallel "$(nproc)"; } \
        2>&1 </dev/null | tee "$folder/build.log" | show_progress >&2; then
        tail -n 40 "$folder/build.log" >&2
        echo "The build failed. All its output is in $folder/build.log" >&2
        return 1
    fi
}

# Makes the virtual environment $1/.venv, with the Python packages of the tests.
need_python() {
    local venv=$1/.venv wanted=$1/tests/requirements.txt
    cmp -s "$wanted" "$venv/requirements.txt" && return
    echo "Installing Python packages in $venv" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$wanted"
    cp "$wanted" "$venv/requirements.txt"
}

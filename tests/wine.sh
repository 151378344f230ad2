# shellcheck shell=bash
# A desktop for the Windows program: `start_wine` gives this shell a display and a Wine server of
# its own, and ends both when the shell ends. Source this from the repository's root.
# shellcheck source=cmake/windows/cache.sh
. cmake/windows/cache.sh

stop_wine() {
    wineserver --kill || true
    wineserver --wait
    kill "$wine_display"
    rm -rf "$WINEPREFIX"
}

start_wine() {
    local model=$WINEPREFIX number
    export LC_ALL=C.UTF-8 # Wine reads the names of files by the locale
    export WINEPREFIX
    WINEPREFIX=$(mktemp -d)
    cp -r "$model"/{*.reg,.update-timestamp,dosdevices} "$WINEPREFIX"
    ln -s "$model/drive_c" "$WINEPREFIX"

    mkfifo "$WINEPREFIX/display"
    Xvfb -displayfd 1 -screen 0 1280x800x24 -nolisten tcp -noreset >"$WINEPREFIX/display" &
    wine_display=$!
    trap stop_wine EXIT
    read -r number <"$WINEPREFIX/display"
    export DISPLAY=:$number FRINGEVIEW_DISPLAY=:$number

    # Wine's services and its desktop take seconds to start, and end with the last program. One
    # that waits for its input keeps them, and keeps them from inheriting a test's pipes.
    mkfifo "$WINEPREFIX/never"
    wineserver --persistent 2>/dev/null # at its end it lists what killed programs have left
    wine wineboot >/dev/null 2>&1
    wine cmd <>"$WINEPREFIX/never" >/dev/null 2>&1 &
    wine explorer /desktop >/dev/null 2>&1 &
}

# Writes a script that runs a Windows program, whatever environment a test gives it.
wrap_program() { # PROGRAM SCRIPT
    local name TMPDIR=${TMPDIR:-/tmp} # where Wine finds its server
    {
        echo '#!/bin/sh'
        for name in TMPDIR WINEPREFIX WINEDEBUG WINEDLLOVERRIDES LC_ALL; do
            echo "export $name=${!name@Q}"
        done
        printf 'exec %q %q "$@"\n' "$(command -v wine)" "$(realpath "$1")"
    } >"$2"
    chmod +x "$2"
}

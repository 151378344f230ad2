# shellcheck shell=bash disable=SC2034
# Where the tools for Windows are kept, and how Wine is run. Source this, then call `wine PROGRAM`.
export FRINGEVIEW_WINDOWS=${FRINGEVIEW_WINDOWS:-${XDG_CACHE_HOME:-$HOME/.cache}/fringeview/windows}
windows_python=$FRINGEVIEW_WINDOWS/python/python.exe

# Wine downloads nothing and opens no debugger, and programs get Microsoft's C runtime.
export WINEPREFIX=$FRINGEVIEW_WINDOWS/wine WINEDEBUG=${WINEDEBUG:--all}
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b"

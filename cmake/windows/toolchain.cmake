# Compiles for 64-bit Windows with what cmake/windows/build has fetched.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

set(FRINGEVIEW_WINDOWS $ENV{FRINGEVIEW_WINDOWS} CACHE PATH "What cmake/windows/build has fetched")
if(NOT FRINGEVIEW_WINDOWS)
  message(FATAL_ERROR "Run cmake/windows/build, which fetches what this toolchain needs.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FRINGEVIEW_WINDOWS)

set(CMAKE_C_COMPILER ${FRINGEVIEW_WINDOWS}/compiler/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_RC_COMPILER ${FRINGEVIEW_WINDOWS}/compiler/bin/x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/wine)

set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR} "")
foreach(part ready compiled cuda)
  set(ENV{PKG_CONFIG_LIBDIR} "${FRINGEVIEW_WINDOWS}/${part}/lib/pkgconfig:$ENV{PKG_CONFIG_LIBDIR}")
endforeach()

set(CMAKE_CUDA_COMPILER ${FRINGEVIEW_WINDOWS}/cuda/toolkit/bin/nvcc)

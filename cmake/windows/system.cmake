# What a build for Windows does otherwise than one for Linux.
enable_language(RC)
find_package(PkgConfig REQUIRED)
set(FV_SYSTEM_LIBRARIES advapi32 ole32 shell32 user32 uuid)

# Windows aligns the stack to 16 bytes, and GCC may spill wider vectors as if it were more.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wa,-muse-unaligned-vector-move>)
# A thread's stack is as large as on Linux, and not 2 MiB.
add_link_options(-static-libgcc LINKER:--stack,8388608 $<$<CONFIG:Release>:LINKER:--strip-debug>)

# Windows looks for a program's DLLs beside it.
file(GLOB dlls ${FRINGEVIEW_WINDOWS}/ready/bin/*.dll)
file(COPY ${dlls} DESTINATION ${PROJECT_BINARY_DIR})

# Has a DLL export each function that a header declares, so that the header needs no marks.
function(fv_export_header target header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} lines REGEX "^([a-z][a-z0-9_ *]*[ *])?fv_[a-z0-9_]+\\(")
  list(FILTER lines EXCLUDE REGEX "^(typedef|static) ")
  string(REGEX MATCHALL "fv_[a-z0-9_]+\\(" names "${lines}")
  string(REGEX REPLACE "\\(;?" "\n" names "${names}")
  file(CONFIGURE OUTPUT ${target}.def CONTENT "EXPORTS\n${names}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
endfunction()

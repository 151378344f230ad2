# Files named *_cuda.c need the toolkit, and those named *_nocuda.c stand in for them without it.
# Those named *_windows.c and *_posix.c are for those systems.
macro(fv_keep_for_this_build files)
  if(FV_HAVE_CUDA)
    list(FILTER ${files} EXCLUDE REGEX "_nocuda[.]c$")
  else()
    list(FILTER ${files} EXCLUDE REGEX "_cuda[.]c$")
  endif()
  if(WIN32)
    list(FILTER ${files} EXCLUDE REGEX "_posix[.]c$")
  else()
    list(FILTER ${files} EXCLUDE REGEX "_windows[.]c$")
  endif()
endmacro()

# The C files of the given folders.
function(fv_sources out)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  fv_keep_for_this_build(found)
  set(${out} ${found} PARENT_SCOPE)
endfunction()

# Errors, names, threads and the platform. The library and the program each have a private copy.
fv_sources(sources core)
list(FILTER sources EXCLUDE REGEX "/shape\\.c$")
add_library(fv_core STATIC ${sources})
target_compile_definitions(fv_core PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:_GNU_SOURCE>)
target_link_libraries(fv_core PUBLIC fv_options)

pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET libpng libtiff-4 libzip expat hdf5 zlib inih
  libzmq)
# CMake sorts -isystem flags differently once they are cached, so a second run would build anew.
set_target_properties(PkgConfig::FORMATS PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "$CACHE{FORMATS_INCLUDE_DIRS}"
  INTERFACE_COMPILE_OPTIONS "$CACHE{FORMATS_CFLAGS_OTHER}")
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

# The library's objects. Tests link them, to reach what is hidden in the shared library.
fv_sources(sources math device settings io recon stages engine calibrate phantom)
set(vector_sources ${sources})
list(FILTER vector_sources INCLUDE REGEX "_vector\\.c$")
list(FILTER sources EXCLUDE REGEX "_vector\\.c$")
list(APPEND vector_sources ${FV_KERNEL_SOURCES})
add_library(fv_objects OBJECT core/shape.c ${sources})

# See math/vector.h.
function(fv_vector_width lanes)
  add_library(fv_lanes_${lanes} OBJECT ${vector_sources})
  target_compile_definitions(fv_lanes_${lanes} PRIVATE LANES=${lanes} FV_KERNELS)
  target_compile_options(fv_lanes_${lanes} PRIVATE -ffp-contract=fast ${ARGN})
  target_link_libraries(fv_lanes_${lanes} PRIVATE fv_options)
  target_sources(fv_objects INTERFACE $<TARGET_OBJECTS:fv_lanes_${lanes}>)
endfunction()
fv_vector_width(4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  fv_vector_width(8 -mavx2 -mfma)
  fv_vector_width(16 -mavx512f -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512)
endif()
target_link_libraries(fv_objects PUBLIC fv_core PkgConfig::FORMATS)
if(FV_HAVE_CUDA)
  string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
  target_compile_definitions(fv_objects PRIVATE FV_CUDA_ARCHITECTURES="${architectures}"
    FV_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(fv_objects PUBLIC fv_kernels)
endif()

add_library(fringeview SHARED)
target_link_libraries(fringeview PRIVATE fv_objects)
if(WIN32)
  fv_export_header(fringeview include/fringeview.h)
else()
  target_link_options(fringeview PRIVATE LINKER:--exclude-libs,ALL
    $<$<NOT:$<BOOL:${FRINGEVIEW_SANITIZE}>>:LINKER:--no-undefined>)
endif()
set_target_properties(fringeview PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

fv_sources(sources cli)
if(NOT FRINGEVIEW_VIEWER)
  list(FILTER sources EXCLUDE REGEX "/(cmd_view|view_[a-z_]+)\\.c$")
endif()
set(commands "")
foreach(source IN LISTS sources)
  if(source MATCHES "/cmd_([a-z]+)\\.c$")
    string(APPEND commands "COMMAND(cli_${CMAKE_MATCH_1})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}")

add_subdirectory(text)
add_executable(fv_program main.c ${sources})
if(WIN32)
  file(GLOB resources CONFIGURE_DEPENDS *.rc)
  target_sources(fv_program PRIVATE ${resources})
endif()
fv_embed(fv_program numpy_baseline ${PROJECT_SOURCE_DIR}/data/numpy_baseline.py)
set_target_properties(fv_program PROPERTIES OUTPUT_NAME fringeview)
target_include_directories(fv_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fv_program PRIVATE FV_HAVE_VIEWER=$<BOOL:${FRINGEVIEW_VIEWER}>)
target_link_libraries(fv_program PRIVATE fringeview fv_core fv_font PkgConfig::JANSSON)
if(FV_HAVE_CUDA)
  target_link_libraries(fv_program PRIVATE fv_kernels)
endif()
if(FRINGEVIEW_VIEWER)
  add_subdirectory(view)
  target_link_libraries(fv_program PRIVATE fv_view)
endif()

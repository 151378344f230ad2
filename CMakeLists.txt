cmake_minimum_required(VERSION 3.22)
project(fringeview VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Viewer and reconstructor for raw optical coherence tomography data")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(FRINGEVIEW_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(FRINGEVIEW_THIS_MACHINE "Compile the kernels only for the cards that are present" OFF)
option(FRINGEVIEW_VIEWER "Build the viewer, which needs GL" ON)
option(FRINGEVIEW_TESTS "Build the tests, which need cmocka" OFF)
option(FRINGEVIEW_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(FRINGEVIEW_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_file(FRINGEVIEW_FONT DejaVuSansMono.ttf DOC "The font to embed: DejaVu Sans Mono"
  PATHS /usr/share/fonts /usr/local/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu-sans-mono-fonts dejavu truetype TTF)
if(WIN32)
  include(cmake/windows/system.cmake)
else()
  include(cmake/prerequisites.cmake)
  find_package(Threads REQUIRED)
  set(FV_SYSTEM_LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})
endif()
include(cmake/cuda.cmake)

# What every target of ours is compiled with.
add_library(fv_options INTERFACE)
target_include_directories(fv_options INTERFACE app app/include .)
target_compile_definitions(fv_options INTERFACE
  FV_VERSION="${PROJECT_VERSION}" FV_HAVE_CUDA=$<BOOL:${FV_HAVE_CUDA}>)
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
    -Wno-missing-field-initializers $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
    $<$<BOOL:${FRINGEVIEW_WERROR}>:-Werror>)
target_compile_options(fv_options INTERFACE "$<$<COMPILE_LANGUAGE:C>:${warnings};-fno-math-errno>")
target_link_libraries(fv_options INTERFACE ${FV_SYSTEM_LIBRARIES})
if(FRINGEVIEW_SANITIZE)
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(fv_options INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitize};-g>")
  target_link_options(fv_options INTERFACE ${sanitize})
endif()

# The C files with kernels that are written once for both devices. See app/device/kernel.h.
file(GLOB stages CONFIGURE_DEPENDS app/stages/*.c)
foreach(source IN LISTS stages)
  file(STRINGS ${source} guard REGEX "^#ifdef FV_KERNELS")
  if(guard)
    list(APPEND FV_KERNEL_SOURCES ${source})
  endif()
endforeach()

if(FV_HAVE_CUDA)
  add_subdirectory(kernels)
endif()
add_subdirectory(app)
if(FRINGEVIEW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NOT WIN32)
  include(cmake/install.cmake)
endif()

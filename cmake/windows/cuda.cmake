# nvcc does not take MinGW as its host compiler. So it compiles the kernels as for Linux, and leaves
# the host's half as C++, which clang compiles for Cygwin's target. That has Linux's sizes of types
# with Windows' calling convention, and needs no Cygwin DLL. A `long` has 64 bits there and 32 in the
# C files, so none may pass between them. tests/windows_layouts.py compares the structs.
find_program(FRINGEVIEW_CLANG clang++-19 REQUIRED)
pkg_check_modules(CUDART REQUIRED IMPORTED_TARGET GLOBAL cudart)
file(GLOB dlls ${FRINGEVIEW_WINDOWS}/cuda/bin/*.dll)
file(COPY ${dlls} DESTINATION ${PROJECT_BINARY_DIR})

function(fv_add_windows_kernels target sources flags)
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    string(REGEX MATCH "^[0-9]+" number ${architecture})
    if(NOT architecture MATCHES "-virtual$")
      list(APPEND flags -gencode=arch=compute_${number},code=sm_${number})
    endif()
    if(NOT architecture MATCHES "-real$")
      list(APPEND flags -gencode=arch=compute_${number},code=compute_${number})
    endif()
  endforeach()
  set(includes $<TARGET_PROPERTY:fv_options,INTERFACE_INCLUDE_DIRECTORIES>)
  set(definitions $<TARGET_PROPERTY:fv_options,INTERFACE_COMPILE_DEFINITIONS>)
  list(APPEND flags "-I$<JOIN:${includes},$<SEMICOLON>-I>" "-D$<JOIN:${definitions},$<SEMICOLON>-D>")

  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    set(out ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_command(OUTPUT ${out}.ii DEPENDS ${source} DEPFILE ${out}.d
      COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -O3 -DNDEBUG -ccbin ${FRINGEVIEW_CLANG} "${flags}"
              -MD -MF ${out}.d -MT ${out}.ii -cuda ${source} -o ${out}.ii
      COMMENT "Building CUDA kernels ${name}.ii" COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_command(OUTPUT ${out}.obj DEPENDS ${out}.ii
      COMMAND ${FRINGEVIEW_CLANG} --target=x86_64-pc-cygwin -std=gnu++17 -O2 -w -fno-exceptions
              -fno-threadsafe-statics -gdwarf-4 -fstandalone-debug -c ${out}.ii -o ${out}.obj
      COMMENT "Building CUDA object ${name}.obj" VERBATIM)
    list(APPEND objects ${out}.obj)
  endforeach()
  add_library(${target} STATIC ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${target} PUBLIC PkgConfig::CUDART)
endfunction()

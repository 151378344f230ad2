# nvcc takes longer over its own headers than over most of our files, so it is given only three:
# fused.cu, the other files here, and the stages.
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cu)
list(REMOVE_ITEM others kernels/fused.cu)
file(GLOB stage_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ../app/stages/*.h)
set(stages "")
foreach(source IN LISTS FV_KERNEL_SOURCES)
  get_filename_component(name ${source} NAME_WE)
  string(APPEND stages "namespace stage_${name} {\n#include \"stages/${name}.c\"\n}\n")
endforeach()
foreach(files others stage_headers)
  list(TRANSFORM ${files} REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN ${files} "" ${files})
endforeach()
file(CONFIGURE OUTPUT others.cu CONTENT "${others}")
# The headers come first, to stay outside the namespaces that keep the stages' names apart.
file(CONFIGURE OUTPUT stages.cu CONTENT "#define FV_KERNELS\n${stage_headers}${stages}")
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/fused.cu ${CMAKE_CURRENT_BINARY_DIR}/others.cu
  ${CMAKE_CURRENT_BINARY_DIR}/stages.cu)

set(flags --threads=0 -Xfatbin=-compress-all -Wno-deprecated-gpu-targets
  -Xcompiler=-Wall,-Wextra,-fno-exceptions $<$<BOOL:${FRINGEVIEW_WERROR}>:-Werror=all-warnings>)
if(WIN32)
  fv_add_windows_kernels(fv_kernels "${sources}" "${flags}")
else()
  add_library(fv_kernels STATIC ${sources})
  target_link_libraries(fv_kernels PRIVATE fv_options PUBLIC CUDA::cudart_static)
  target_compile_options(fv_kernels PRIVATE ${flags})
endif()

# A static library, so that libfringeview and the viewer each take only the kernels that they call.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(fv_kernels STATIC ${sources})
target_link_libraries(fv_kernels PRIVATE fv_options PUBLIC CUDA::cudart_static)
target_compile_options(fv_kernels PRIVATE --threads=0 -Xfatbin=-compress-all -Wno-deprecated-gpu-targets
  -Xcompiler=-Wall,-Wextra,-fno-exceptions $<$<BOOL:${FRINGEVIEW_WERROR}>:-Werror=all-warnings>)

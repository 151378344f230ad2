# Sets FV_HAVE_CUDA and, if there is a toolkit that will do, enables it.
set(FV_HAVE_CUDA OFF)
if(NOT FRINGEVIEW_CUDA)
  return()
endif()

include(cmake/nvcc.cmake)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

set(FV_HAVE_CUDA ON)
if(WIN32)
  include(cmake/windows/cuda.cmake)
  return()
endif()

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

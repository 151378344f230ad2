include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
pkg_check_modules(WINDOW REQUIRED IMPORTED_TARGET glfw3>=3.3 glew)

fv_sources(sources .)
add_library(fv_view STATIC ${sources})
target_link_libraries(fv_view PUBLIC fringeview fv_core fv_font PkgConfig::WINDOW OpenGL::EGL
  OpenGL::OpenGL)
target_compile_definitions(fv_view PUBLIC GLEW_NO_GLU)
if(FV_HAVE_CUDA)
  target_link_libraries(fv_view PRIVATE fv_kernels)
endif()

file(GLOB shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
foreach(shader IN LISTS shaders)
  get_filename_component(name ${shader} NAME)
  fv_embed(fv_view ${name} ${shader})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
pkg_check_modules(FREETYPE REQUIRED IMPORTED_TARGET freetype2)

fv_sources(sources .)
add_library(fv_font STATIC ${sources})
target_link_libraries(fv_font PUBLIC fv_core PRIVATE PkgConfig::FREETYPE)
fv_embed(fv_font font_file ${FRINGEVIEW_FONT})

# What `cmake --install` and CPack deliver. A wheel takes only what python.cmake lists.
include(cmake/python.cmake)
if(SKBUILD)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(made ${PROJECT_BINARY_DIR}/install)

# The library. Every path in what is installed is relative, so the prefix may be moved.
target_include_directories(fringeview INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS fringeview EXPORT fringeview)
install(DIRECTORY app/include/ TYPE INCLUDE)
install(EXPORT fringeview NAMESPACE fringeview:: FILE fringeview-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/fringeview)
write_basic_package_version_file(${made}/fringeview-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${made}/fringeview-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/fringeview)
file(RELATIVE_PATH pc_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/fringeview.pc.in ${made}/fringeview.pc @ONLY)
install(FILES ${made}/fringeview.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program, which prints its own manual page and completion.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET fv_program APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS fv_program)
add_custom_command(OUTPUT ${made}/fringeview.1.gz ${made}/completion.bash
  COMMAND fv_program manual > ${made}/fringeview.1
  COMMAND gzip -9nf ${made}/fringeview.1
  COMMAND fv_program completion > ${made}/completion.bash
  DEPENDS fv_program VERBATIM)
add_custom_target(fv_manual ALL DEPENDS ${made}/fringeview.1.gz ${made}/completion.bash)
install(FILES ${made}/fringeview.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/completion.bash RENAME fringeview
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
file(READ LICENSE ours)
file(READ packaging/built-in.txt others)
file(WRITE ${made}/copyright "${ours}\n${others}")
install(FILES ${made}/copyright TYPE DOC)
if(FRINGEVIEW_VIEWER)
  install(FILES data/fringeview.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES data/fringeview.svg
          DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()

# A package is for other machines too, whatever their cards.
if(FRINGEVIEW_THIS_MACHINE)
  file(REMOVE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
  return()
endif()

# The Debian package. dpkg-shlibdeps finds the libraries that are linked. The driver and cuFFT are
# loaded only when they are used, so the package installs and runs without them.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The fringeview project")
set(CPACK_PACKAGE_DESCRIPTION "The program, the C library with its header, and the manual.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
if(FRINGEVIEW_VIEWER)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libegl1, libgl1-mesa-dri, libegl-mesa0, zenity")
endif()
if(FV_HAVE_CUDA)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libcufft-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}")
endif()
include(CPack)

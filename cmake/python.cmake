# The Python package: its sources, with the library and the program in the same folder.
set(library libfringeview.so.${PROJECT_VERSION_MAJOR})

if(SKBUILD)
  # A wheel holds no links, so the library's one file takes the name that is loaded.
  set_target_properties(fringeview PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  set_target_properties(fv_program PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS fringeview LIBRARY DESTINATION fringeview NAMELINK_SKIP)
  install(TARGETS fv_program RUNTIME DESTINATION fringeview)
  return()
endif()

# The same folder made of links, so that PYTHONPATH=build/python imports the working tree.
set(package ${PROJECT_BINARY_DIR}/python/fringeview)
file(GLOB sources CONFIGURE_DEPENDS app/python/fringeview/*.py app/python/fringeview/*.yaml
  app/python/fringeview/py.typed)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(target IN LISTS sources ITEMS ../../${library} ../../fringeview)
  get_filename_component(name ${target} NAME)
  file(CREATE_LINK ${target} ${package}/${name} SYMBOLIC)
endforeach()

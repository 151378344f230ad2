# fv_embed(TARGET NAME FILE) lets TARGET's sources fill a byte array with #include "NAME.inc".
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${FROM}" bytes HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(WRITE "${TO}" "${bytes}\n")
  return()
endif()

function(fv_embed target name file)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
  add_custom_command(OUTPUT ${out} DEPENDS ${file} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFROM=${file} -DTO=${out} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${out})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

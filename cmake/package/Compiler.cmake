# Questions about the compilers of the project that uses us.

# Sets OUT to those of C and CXX that the project has enabled.
function(wasmlower_languages out)
  set(languages "")
  foreach(language CXX C)
    if(CMAKE_${language}_COMPILER_LOADED)
      list(APPEND languages ${language})
    endif()
  endforeach()
  set(${out} "${languages}" PARENT_SCOPE)
endfunction()

# Sets OUT to the command that compiles LANGUAGE for the project's target.
function(wasmlower_compile_command language out)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS}")
  if(CMAKE_${language}_COMPILER_TARGET)
    list(APPEND flags "--target=${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  set(${out} "${CMAKE_${language}_COMPILER}" ${flags} PARENT_SCOPE)
endfunction()

# Sets OUT_name, and for a clang also OUT_major, OUT_directory and OUT_triple.
function(wasmlower_describe_compiler out)
  set(${out}_name "not chosen yet, as neither C nor CXX is enabled" PARENT_SCOPE)
  set(${out}_major "" PARENT_SCOPE)
  wasmlower_languages(languages)
  list(POP_FRONT languages language)
  if(language)
    set(${out}_name "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}" PARENT_SCOPE)
  endif()
  if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    return()
  endif()

  string(REGEX MATCH "^[0-9]+" major "${CMAKE_${language}_COMPILER_VERSION}")
  wasmlower_compile_command(${language} command)
  execute_process(COMMAND ${command} -v OUTPUT_QUIET ERROR_VARIABLE banner)
  string(REGEX MATCH "Target: ([^\n]*).*InstalledDir: ([^\n]*)" ignored "${banner}")
  set(${out}_major ${major} PARENT_SCOPE)
  set(${out}_triple "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(${out}_directory "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# Sets OUT to why a compiler of the project does not run our passes, or to "" if all do. Some builds
# of clang export nothing to plugins, and only a try can tell.
function(wasmlower_try_plugin tree out)
  set(${out} "" PARENT_SCOPE)
  set(probe "${CMAKE_BINARY_DIR}/CMakeFiles/wasmlower-probe")
  wasmlower_languages(languages)
  foreach(language IN LISTS languages)
    wasmlower_compile_command(${language} command)
    list(GET CMAKE_${language}_SOURCE_FILE_EXTENSIONS 0 extension)
    file(WRITE "${probe}.${extension}" "__thread int count;\nint next(void) { return ++count; }\n")
    # The IR tells whether the pass ran, as the project's flags may reword or silence any diagnostic.
    execute_process(
      COMMAND ${command} "--config=${tree}/share/wasmlower/fibers.cfg" -w
              -S -emit-llvm "${probe}.${extension}" -o -
      OUTPUT_VARIABLE ir ERROR_VARIABLE output WORKING_DIRECTORY "${CMAKE_BINARY_DIR}/CMakeFiles")
    if(NOT ir MATCHES "!\"wasmlower.fibers\"")
      set(${out} "${CMAKE_${language}_COMPILER} does not run the passes of ${tree}/lib/libwasmlower.so. \
Use a clang that loads plugins, or wasmlower-cc as docs/toolchains.md shows. It printed:\n${output}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

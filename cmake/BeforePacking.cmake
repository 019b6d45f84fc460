# CPack installs to a temporary directory, whose name must not end up in the package.
set(tree "${CPACK_TEMPORARY_DIRECTORY}/${CPACK_PACKAGING_INSTALL_PREFIX}/${CPACK_WASMLOWER_DESTINATION}")
if(CPACK_GENERATOR STREQUAL DEB)
  set(final_tree "${CPACK_PACKAGING_INSTALL_PREFIX}/${CPACK_WASMLOWER_DESTINATION}")
else()
  set(final_tree "/usr/local/${CPACK_WASMLOWER_DESTINATION}")
endif()
include("${tree}/cmake/Relocate.cmake")

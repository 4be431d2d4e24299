# Installs the public headers, and the package that find_package(spotweld) reads.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spotweld)
list(TRANSFORM public_folders APPEND /spotweld OUTPUT_VARIABLE header_folders)

install(DIRECTORY ${header_folders} TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT spotweld-targets NAMESPACE spotweld:: DESTINATION ${package_folder})

write_basic_package_version_file(spotweld-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/spotweld-config.cmake ${PROJECT_BINARY_DIR}/spotweld-config-version.cmake
        DESTINATION ${package_folder})

# The `spotweld` command. Like any other client, it sees only the public headers and the shared library.

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(spotweld_cli ${cli_sources})
target_include_directories(spotweld_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(spotweld_cli PRIVATE spotweld::spotweld CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
compile_by_folder(spotweld_cli)

file(RELATIVE_PATH path_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(
  spotweld_cli PROPERTIES OUTPUT_NAME spotweld RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                          INSTALL_RPATH "$ORIGIN/${path_to_library}")
install(TARGETS spotweld_cli)

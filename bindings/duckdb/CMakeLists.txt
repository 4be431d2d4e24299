# The DuckDB extension: one file, which holds the library and exports only its entry point.

include(headers.cmake)
set(SPOTWELD_DUCKDB_PLATFORM linux_amd64 CACHE STRING "What PRAGMA platform gives in the DuckDB that is to load it")

file(GLOB duckdb_sources CONFIGURE_DEPENDS *.cpp)
add_library(spotweld_duckdb MODULE ${duckdb_sources})
target_include_directories(spotweld_duckdb SYSTEM PRIVATE ${SPOTWELD_DUCKDB_HEADERS})
target_compile_definitions(spotweld_duckdb PRIVATE DUCKDB_EXTENSION_NAME=spotweld DUCKDB_EXTENSION_API_VERSION_MAJOR=1
                           DUCKDB_EXTENSION_API_VERSION_MINOR=2 DUCKDB_EXTENSION_API_VERSION_PATCH=0)
target_link_libraries(spotweld_duckdb PRIVATE spotweld_objects)
compile_by_folder(spotweld_duckdb)
target_link_options(spotweld_duckdb PRIVATE ${guest_link_options}
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(spotweld_duckdb PROPERTIES PREFIX "" OUTPUT_NAME spotweld SUFFIX .duckdb_extension
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET spotweld_duckdb POST_BUILD VERBATIM
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/append-footer $<TARGET_FILE:spotweld_duckdb> v${PROJECT_VERSION}
                           ${SPOTWELD_DUCKDB_PLATFORM})
install(FILES $<TARGET_FILE:spotweld_duckdb> DESTINATION ${CMAKE_INSTALL_LIBDIR}/spotweld)
